#include "perf/stacks.h"

#include "perf/copies.h"
#include "perf/decoder.h"
#include "symbols/elf/sections.h"
#include "unwind/frame-pointers.h"

#define WORD sizeof(guint64)
#define KERNEL_DEFAULT_CHAIN_DEPTH 127
#define ROOT_FRAME_BYTES 256

typedef enum {
  SPACE_USER,
  SPACE_KERNEL,
  SPACE_GUEST,
} Space;

struct OpfStacks {
  OpfDraft draft;
  OpfCopies *copies;
  OpfPythonStacks *python; /* only for live recordings */
};

OpfStacks *opf_stacks_new(OpfBuilder *builder, const OpfPerfHost *host, OpfImages *images,
                          OpfTasks *tasks, OpfPythonProcesses *pythons)
{
  OpfStacks *stacks = g_new(OpfStacks, 1);
  opf_draft_init(&stacks->draft, builder, host, images, tasks);
  stacks->copies = opf_copies_new(&stacks->draft);
  stacks->python = pythons ? opf_python_stacks_new(&stacks->draft, pythons) : NULL;
  return stacks;
}

void opf_stacks_free(OpfStacks *stacks)
{
  g_clear_pointer(&stacks->python, opf_python_stacks_free);
  opf_copies_free(stacks->copies);
  opf_draft_clear(&stacks->draft);
  g_free(stacks);
}

OpfPythonStacks *opf_stacks_python(OpfStacks *stacks)
{
  return stacks->python;
}

guint64 opf_stacks_due(const OpfStacks *stacks)
{
  return opf_copies_due(stacks->copies);
}

guint64 opf_stacks_count_scouted(const OpfStacks *stacks)
{
  return opf_copies_count_scouted(stacks->copies);
}

void opf_stacks_add_code(OpfStacks *stacks, OpfLiveProcess *process, const OpfPerfRecord *mapped)
{
  opf_copies_add_code(stacks->copies, process, mapped);
}

static void push(OpfDraft *draft, Space space, guint64 address)
{
  OpfMap *map = space == SPACE_USER ? opf_draft_find_map(draft, address) : NULL;

  if (opf_draft_room(draft) == 0)
    opf_draft_cut(draft, OPF_CUT_DEPTH_LIMIT);
  else if (space == SPACE_KERNEL)
    opf_draft_push(draft, opf_images_kernel_frame(draft->images, address));
  else
    opf_draft_push(draft, opf_draft_user_frame(draft, map, address, OPF_NONE));
}

static Space space_of_sample(const OpfPerfRecord *record)
{
  switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
  case PERF_RECORD_MISC_KERNEL:
    return SPACE_KERNEL;
  case PERF_RECORD_MISC_USER:
  case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
    return SPACE_USER;
  default:
    return SPACE_GUEST;
  }
}

/* An address that no code is mapped at was never a return address. */
static OpfFramePointer frame_pointer_at(OpfDraft *draft, guint64 address, gboolean is_caller)
{
  OpfMap *map = opf_draft_find_map(draft, address);
  OpfCodeRange range;

  if (!map)
    return OPF_FRAME_POINTER_REUSED;
  opf_images_range(draft->images, map, &range);
  return range.table ? opf_frame_pointer_at(range.table, address - range.bias, is_caller)
                     : OPF_FRAME_POINTER_KEPT;
}

/* Pushes a chain of user frames that the kernel made from frame pointers, with marks wherever the
 * code keeps none. */
static void push_checked_chain(OpfDraft *draft, OpfCursor chain, gboolean is_at_limit)
{
  OpfFramePointer last = OPF_FRAME_POINTER_KEPT;

  for (gboolean is_caller = FALSE; opf_cursor_left(&chain) >= WORD; is_caller = TRUE) {
    guint64 address = opf_cursor_u64(&chain) - is_caller;
    if (is_caller && !opf_draft_find_map(draft, address))
      break;
    if (last == OPF_FRAME_POINTER_PASSED)
      opf_draft_push(draft, opf_marks_gap(&draft->marks));
    push(draft, SPACE_USER, address);
    last = frame_pointer_at(draft, address, is_caller);
    if (last == OPF_FRAME_POINTER_AT_ROOT)
      return;
    if (last == OPF_FRAME_POINTER_REUSED)
      break;
  }
  opf_draft_cut(draft, is_at_limit && last == OPF_FRAME_POINTER_KEPT ? OPF_CUT_DEPTH_LIMIT
                                                                     : OPF_CUT_NO_FRAME_POINTER);
}

/* The chains of a file stay as they are unless the code of their frames is at hand. */
static gboolean can_check(OpfDraft *draft, OpfCursor chain)
{
  if (opf_cursor_left(&chain) < WORD)
    return FALSE;
  for (gboolean is_caller = FALSE; !draft->host->live && opf_cursor_left(&chain) >= WORD;
       is_caller = TRUE) {
    OpfMap *map = opf_draft_find_map(draft, opf_cursor_u64(&chain) - is_caller);
    if (!map)
      return is_caller;
    const OpfBinary *binary = opf_images_binary(draft->images, map);
    if (map->image && !(binary && opf_binary_holds_code(binary)))
      return FALSE;
  }
  return TRUE;
}

/* Pushes the kernel's part of the call chain, and up to `n_user` frames of the rest. */
static void push_callchain(OpfDraft *draft, const OpfPerfRecord *record, guint n_user)
{
  guint limit = record->source->attr.sample_max_stack ?: KERNEL_DEFAULT_CHAIN_DEPTH;
  OpfCursor chain = record->sample.callchain;
  Space space = space_of_sample(record);
  gboolean is_caller = FALSE;
  guint length = 0;

  while (opf_cursor_left(&chain) >= WORD) {
    guint64 address = opf_cursor_u64(&chain);
    if (address == (guint64)PERF_CONTEXT_USER && n_user == G_MAXUINT && can_check(draft, chain)) {
      push_checked_chain(draft, chain, length + opf_cursor_left(&chain) / WORD >= limit);
      return;
    }
    if (address >= (guint64)PERF_CONTEXT_MAX) {
      space = address == (guint64)PERF_CONTEXT_KERNEL ? SPACE_KERNEL
              : address == (guint64)PERF_CONTEXT_USER ? SPACE_USER
                                                      : SPACE_GUEST;
      is_caller = FALSE;
      continue;
    }
    if (space == SPACE_USER && n_user-- == 0)
      return;
    if (address != 0 || !is_caller)
      push(draft, space, address - is_caller);
    is_caller = TRUE;
    length++;
  }
  if (length == limit)
    opf_draft_cut(draft, OPF_CUT_DEPTH_LIMIT);
}

static void push_branches(OpfDraft *draft, OpfCursor branches)
{
  while (opf_cursor_left(&branches) > 0) {
    push(draft, SPACE_USER, opf_cursor_u64(&branches));
    opf_cursor_take(&branches, 2 * WORD);
  }
}

OpfStackId opf_stacks_add(OpfStacks *stacks, OpfLiveProcess *process, const OpfPerfRecord *record)
{
  const OpfPerfSample *sample = &record->sample;
  const struct perf_event_attr *attr = &record->source->attr;
  OpfDraft *draft = &stacks->draft;
  OpfStackCopy copy = {.bytes = sample->stack.at,
                       .size = opf_cursor_left(&sample->stack),
                       .asked_size = MAX(attr->sample_stack_user, 1),
                       .sample = record};
  gboolean unwinds = opf_perf_sample_registers(record, draft->host->machine, &copy.registers);
  gboolean has_branch_stack = !unwinds &&
                              (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) &&
                              opf_cursor_left(&sample->branches) > 0;
  Space space = space_of_sample(record);
  guint64 last_sp;

  opf_draft_begin(draft, process, record->tid, record->time);
  push_callchain(draft, record, unwinds ? 0 : has_branch_stack ? 1 : G_MAXUINT);
  if (draft->frames.length == 0 && sample->has_ip && !(unwinds && space == SPACE_USER))
    push(draft, space, sample->ip);
  /* In exec and exit the registers are still those of a program that is gone. */
  if (unwinds && (draft->frames.length == 0 || opf_draft_find_map(draft, copy.registers.pc)))
    opf_copies_unwind(stacks->copies, &copy, &last_sp);
  else if (has_branch_stack)
    push_branches(draft, sample->branches);
  if (stacks->python && (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
    opf_python_stacks_merge_sample(stacks->python, record);
  return opf_draft_finish(draft);
}

OpfStackId opf_stacks_add_place(OpfStacks *stacks, OpfLiveProcess *process,
                                const OpfPerfPlace *place, guint64 *stack_end)
{
  OpfDraft *draft = &stacks->draft;
  OpfStackCopy copy = {.bytes = place->stack, .size = place->stack_size};
  guint64 last_sp = 0;

  opf_draft_begin(draft, process, place->tid, place->time);
  OpfMap *map = opf_draft_find_map(draft, place->pc);
  const OpfBinary *binary = map ? opf_images_binary(draft->images, map) : NULL;
  *stack_end = place->sp + place->stack_size;
  if (place->without_callers ||
      !opf_registers_from_place(&copy.registers,
                                binary ? opf_binary_machine(binary) : draft->host->machine,
                                place->sp, place->pc)) {
    push(draft, SPACE_USER, place->pc);
    if (!place->without_callers)
      opf_draft_cut(draft, OPF_CUT_UNKNOWN);
    return opf_draft_finish(draft);
  }

  OpfUnwindEnd end = opf_copies_unwind(stacks->copies, &copy, &last_sp);
  if (end == OPF_UNWIND_ROOT || end == OPF_UNWIND_OUT_OF_STACK)
    *stack_end = end == OPF_UNWIND_ROOT ? last_sp + ROOT_FRAME_BYTES : G_MAXUINT64;
  if (stacks->python)
    opf_python_stacks_merge(stacks->python, place->python);
  return opf_draft_finish(draft);
}
