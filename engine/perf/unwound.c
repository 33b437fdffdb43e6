#include "perf/unwound.h"

#include "base/limits.h"
#include "perf/scout.h"

#define FIRST_CAPACITY (2 * OPF_MOST_SCOUTED_FRAMES)
/* The kernel shortens the largest copies by up to this much, to fit them into a record. */
#define RECORD_OVERHEAD (2 * OPF_KIB)

void opf_unwound_init(OpfUnwound *unwound, OpfDraft *draft)
{
  *unwound = (OpfUnwound){draft, draft->host->read_memory ? opf_live_memory_new(draft->host) : NULL,
                          g_new(OpfUnwoundFrame, FIRST_CAPACITY), .capacity = FIRST_CAPACITY};
}

void opf_unwound_clear(OpfUnwound *unwound)
{
  g_clear_pointer(&unwound->memory, opf_live_memory_free);
  g_free(unwound->frames);
}

static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer data)
{
  OpfUnwound *unwound = data;
  OpfDraft *draft = unwound->draft;
  OpfMap *map = opf_draft_find_map(draft, address);

  if (!map)
    return FALSE;
  opf_images_range(draft->images, map, range);
  if (!range->table && unwound->memory) {
    range->table = opf_live_memory_code(unwound->memory, draft->process, draft->tid, draft->time);
    range->bias = 0;
  }
  return TRUE;
}

OpfUnwindEnd opf_unwound_attempt(OpfUnwound *unwound, OpfUnwinder *unwinder,
                                 const OpfStackCopy *copy, gsize size, guint room)
{
  unwound->is_scouted = FALSE;
  unwinder->find_code = find_code;
  unwinder->data = unwound;
  unwinder->with_tail_calls = unwound->draft->host->live;
  unwinder->vm = unwound->draft->process ? unwound->draft->process->vm : NULL;
  if (unwinder->vm)
    opf_vm_begin_stack(unwinder->vm, unwound->draft->tid, unwound->draft->time);
  for (;;) {
    unwinder->frames = unwound->frames;
    unwinder->capacity = MIN(unwound->capacity, room);
    OpfUnwindEnd end = opf_unwind(unwinder, &copy->registers, copy->bytes, size);
    unwound->n_frames = unwinder->n_frames;
    if (end != OPF_UNWIND_TOO_DEEP || unwound->capacity >= room)
      return end;
    unwound->capacity = MIN(unwound->capacity * 8, room);
    unwound->frames = g_renew(OpfUnwoundFrame, unwound->frames, unwound->capacity);
  }
}

OpfUnwindEnd opf_unwound_copy_alone(OpfUnwound *unwound, OpfUnwinder *unwinder,
                                    const OpfStackCopy *copy, guint room)
{
  const OpfScouted *scouted = copy->sample ? copy->sample->sample.scouted : NULL;
  const OpfLiveProcess *process = unwound->draft->process;

  *unwinder = (OpfUnwinder){0};
  if (!scouted || !process || process->vm || !opf_scouted_fits(scouted, process->space, room))
    return opf_unwound_attempt(unwound, unwinder, copy, copy->size, room);
  *unwinder = scouted->unwinder;
  unwinder->frames =
      memcpy(unwound->frames, unwinder->frames, unwinder->n_frames * sizeof *unwinder->frames);
  unwound->n_frames = unwinder->n_frames;
  unwound->is_scouted = TRUE;
  unwound->n_scouted++;
  return scouted->end;
}

/* The innermost frame is not part of the overlap where that can be helped: it has moved on. */
OpfStop opf_unwound_stop(const OpfUnwound *unwound, const OpfUnwinder *unwinder, OpfUnwindEnd end,
                         guint room)
{
  OpfStop stop = {end, unwinder->unread, room, unwinder->n_frames,
                  CLAMP(unwinder->n_frames - 1, 1, OPF_OVERLAP)};

  memcpy(stop.overlap, &unwound->frames[stop.n_frames - stop.n_overlapping],
         stop.n_overlapping * sizeof *stop.overlap);
  return stop;
}

OpfFrameId opf_unwound_frame(const OpfUnwound *unwound, guint index)
{
  const OpfUnwoundFrame *frame = &unwound->frames[index];
  OpfMap *map = frame->owner;

  if (frame->named)
    return frame->named - 1;
  OpfFrameId id = opf_draft_user_frame(unwound->draft, map, frame->address,
                                       unwound->is_scouted ? OPF_NONE : frame->key);

  if (map && map->image && index + 1 < unwound->n_frames && frame[1].owner == map)
    return opf_images_frame_called_from(unwound->draft->images, map, id, frame[1].address);
  return id;
}

gboolean opf_stack_copy_is_largest(const OpfStackCopy *copy)
{
  return copy->size >= OPF_MAX_STACK_COPY_BYTES - RECORD_OVERHEAD;
}

gboolean opf_stack_copy_met_unwritten_page(const OpfStackCopy *copy, OpfUnwindEnd end)
{
  return end == OPF_UNWIND_OUT_OF_STACK && copy->size < copy->asked_size &&
         !opf_stack_copy_is_largest(copy);
}
