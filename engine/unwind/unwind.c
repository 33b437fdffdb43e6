#include "unwind/unwind.h"

#include "unwind/search.h"
#include "unwind/step.h"
#include "unwind/tail-calls.h"

#define PREFETCHED_BYTES 768

/* Each step needs a word that the one before has found, so without this every frame would wait
 * for memory in turn. */
static void prefetch_stack(const OpfWalk *walk, gsize *prefetched)
{
  guint64 offset = opf_walk_sp(walk) - walk->stack_start;

  if (offset >= walk->stack_size)
    return;
  gsize end = MIN(offset + PREFETCHED_BYTES, walk->stack_size);
  for (*prefetched = MAX(*prefetched, offset); *prefetched < end;
       *prefetched += OPF_CACHE_LINE_BYTES)
    __builtin_prefetch(walk->stack + *prefetched, 0, 0);
}

/* Puts them between the last two frames. */
static void add_tail_calls(OpfWalk *walk, const OpfCodeRange *range, OpfUnwinder *unwinder)
{
  OpfUnwoundFrame *last = &unwinder->frames[unwinder->n_frames - 1], caller = *last;
  OpfUnwoundFrame between[OPF_MOST_TAIL_CALLS];
  guint count = opf_walk_tail_calls(walk, range, &caller, last[-1].address, between);

  if (G_LIKELY(count == 0))
    return;
  if (count > unwinder->capacity - unwinder->n_frames) {
    unwinder->met_capacity = TRUE;
    return;
  }
  unwinder->n_frames += count;
  while (count > 0)
    *last++ = between[--count];
  *last = caller;
}

static gboolean reads_later(const OpfUnwinder *unwinder)
{
  return unwinder->read_stack && !unwinder->is_read_exactly;
}

static OpfUnwindEnd walk_stack(OpfWalk *walk, OpfUnwinder *unwinder)
{
  gsize prefetched = 0;

  unwinder->n_frames = 0;
  unwinder->first_inferred = G_MAXUINT;
  for (;;) {
    const OpfCodeRange *found = opf_walk_find_code(walk, opf_walk_address(walk));
    OpfCodeRange range = found ? *found : (OpfCodeRange){0};

    if (!found && unwinder->n_frames > 0)
      return OPF_UNWIND_LOST;
    if (unwinder->n_frames == unwinder->capacity)
      return OPF_UNWIND_TOO_DEEP;
    if (G_UNLIKELY(walk->is_inferred))
      unwinder->first_inferred = MIN(unwinder->first_inferred, unwinder->n_frames);
    prefetch_stack(walk, &prefetched);
    unwinder->last_sp = opf_walk_sp(walk);

    gboolean made_call = !walk->interrupted;
    gboolean stepped = opf_walk_step(walk, &range, &unwinder->frames[unwinder->n_frames++]) ||
                       opf_walk_step_by_distance(walk, &range) ||
                       (!reads_later(unwinder) && (opf_walk_step_by_search(walk, &range) ||
                                                   opf_walk_step_by_scan(walk, &range)));
    if (unwinder->with_tail_calls && made_call && opf_code_range_has_file(&range) &&
        !unwinder->frames[unwinder->n_frames - 1].named)
      add_tail_calls(walk, &range, unwinder);
    if (!stepped)
      return walk->end;
  }
}

OpfUnwindEnd opf_unwind(OpfUnwinder *unwinder, const OpfRegisters *registers, const void *stack,
                        gsize size)
{
  const OpfInstructionSet *set = registers->architecture->instructions;
  const OpfWalk start = {.registers = *registers,
                         .interrupted = TRUE,
                         .care = reads_later(unwinder) ? OPF_CARE_REPAIR : OPF_CARE_NONE,
                         .stack = stack,
                         .stack_start = registers->values[set->sp],
                         .stack_size = size,
                         .word_size = set->word_size,
                         .unwinder = unwinder};
  OpfWalk walk = start;

  unwinder->met_capacity = FALSE;
  OpfUnwindEnd end = walk_stack(&walk, unwinder);

  /* Rules are trusted unless they lead nowhere, or straight to what may be a function pointer. */
  if (walk.care == OPF_CARE_NONE &&
      (end == OPF_UNWIND_LOST || (walk.ended_at_planted && unwinder->n_frames == 2))) {
    walk = start;
    walk.care = OPF_CARE_REPAIR;
    end = walk_stack(&walk, unwinder);
  }
  unwinder->unread = walk.unread;
  unwinder->met_capacity |= end == OPF_UNWIND_TOO_DEEP;
  return end;
}
