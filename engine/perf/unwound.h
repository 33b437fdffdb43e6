/* Unwinds a copy of a stack in the draft's process, and holds the frames of the last attempt.
 * Private to engine/perf. */
#pragma once

#include "perf/draft.h"
#include "perf/live-memory.h"

#define OPF_OVERLAP 8

typedef struct {
  OpfRegisters registers;
  const guint8 *bytes; /* from the stack pointer up */
  gsize size;
  gsize asked_size; /* of the kernel; 0 for a sleeping thread, whose copy the caller can enlarge */
  const OpfPerfRecord *sample; /* or NULL */
} OpfStackCopy;

typedef struct {
  OpfDraft *draft;
  OpfLiveMemory *memory; /* only for live recordings */
  OpfUnwoundFrame *frames;
  guint n_frames, capacity;
  gboolean is_scouted; /* the frames' keys are of other tables than the images' */
  guint64 n_scouted;   /* copies whose frames were taken from a scout */
} OpfUnwound;

/* Where an attempt stopped. */
typedef struct {
  OpfUnwindEnd end;
  guint64 unread;
  guint room; /* how many frames it could have had */
  guint n_frames, n_overlapping;
  OpfUnwoundFrame overlap[OPF_OVERLAP]; /* the last frames */
} OpfStop;

/* `draft` must outlive it. */
void opf_unwound_init(OpfUnwound *unwound, OpfDraft *draft);
void opf_unwound_clear(OpfUnwound *unwound);

/* Uses the first `size` bytes of the copy, and beyond them whatever `unwinder` is set to read. */
OpfUnwindEnd opf_unwound_attempt(OpfUnwound *unwound, OpfUnwinder *unwinder,
                                 const OpfStackCopy *copy, gsize size, guint room);

/* The same for the whole copy and nothing else, which a scout may have unwound already. */
OpfUnwindEnd opf_unwound_copy_alone(OpfUnwound *unwound, OpfUnwinder *unwinder,
                                    const OpfStackCopy *copy, guint room);

OpfStop opf_unwound_stop(const OpfUnwound *unwound, const OpfUnwinder *unwinder, OpfUnwindEnd end,
                         guint room);

/* The profile's frame for one of `frames`. */
OpfFrameId opf_unwound_frame(const OpfUnwound *unwound, guint index);

/* Whether the kernel's copy stopped at a page that was never written. */
gboolean opf_stack_copy_met_unwritten_page(const OpfStackCopy *copy, OpfUnwindEnd end);

/* Whether the kernel can copy no more than this. */
gboolean opf_stack_copy_is_largest(const OpfStackCopy *copy);

/* Whether more of the program's memory would lead further. */
static inline gboolean opf_unwind_may_go_on(OpfUnwindEnd end)
{
  return end == OPF_UNWIND_OUT_OF_STACK || end == OPF_UNWIND_OTHER_STACK;
}

static inline const OpfUnwoundFrame *opf_stop_last_frame(const OpfStop *stop)
{
  return &stop->overlap[stop->n_overlapping - 1];
}
