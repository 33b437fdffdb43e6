/* The frames of the stack that is being worked out, and their way into the profile. Private to
 * engine/perf. */
#pragma once

#include "perf/images.h"
#include "perf/marks.h"
#include "perf/tasks.h"

#define OPF_DRAFT_MEMOS 8
#define OPF_DRAFT_MEMO_DEPTH 256

/* A recent stack, root first. The next one of the same thread mostly begins alike. */
typedef struct {
  OpfStack rows[OPF_DRAFT_MEMO_DEPTH];
  OpfStackId ids[OPF_DRAFT_MEMO_DEPTH];
} OpfStackMemo;

typedef struct {
  OpfBuilder *builder;
  const OpfPerfHost *host;
  OpfImages *images;
  OpfTasks *tasks;
  OpfMarks marks;
  OpfStackMemo memos[OPF_DRAFT_MEMOS];

  OpfLiveProcess *process; /* or NULL */
  guint32 tid;
  guint64 time;
  OpfColumn frames; /* OpfFrameId, the innermost first */
  OpfColumn sps;    /* guint64, for the first of the frames: see opf_draft_sp() */
  OpfStackId root;  /* what the outermost frame is under, or OPF_NONE */
} OpfDraft;

/* All four must outlive the draft. */
void opf_draft_init(OpfDraft *draft, OpfBuilder *builder, const OpfPerfHost *host,
                    OpfImages *images, OpfTasks *tasks);
void opf_draft_clear(OpfDraft *draft);

void opf_draft_begin(OpfDraft *draft, OpfLiveProcess *process, guint32 tid, guint64 time);

/* How many more frames the stack may have. */
guint opf_draft_room(const OpfDraft *draft);

/* The process's executable mapping at `address`, or NULL. */
OpfMap *opf_draft_find_map(OpfDraft *draft, guint64 address);

/* `map` may be NULL, and `key` is as in OpfUnwoundFrame. */
OpfFrameId opf_draft_user_frame(OpfDraft *draft, OpfMap *map, guint64 address, guint32 key);

static inline void opf_draft_push(OpfDraft *draft, OpfFrameId frame)
{
  OPF_COLUMN_PUSH(&draft->frames, OpfFrameId, frame);
}

/* The same for a frame whose stack pointer is known. */
static inline void opf_draft_push_at(OpfDraft *draft, OpfFrameId frame, guint64 sp)
{
  while (draft->sps.length < draft->frames.length)
    OPF_COLUMN_PUSH(&draft->sps, guint64, 0);
  OPF_COLUMN_PUSH(&draft->sps, guint64, sp);
  opf_draft_push(draft, frame);
}

/* The stack pointer of a frame, or 0. */
static inline guint64 opf_draft_sp(const OpfDraft *draft, gsize index)
{
  return index < draft->sps.length ? ((const guint64 *)draft->sps.data)[index] : 0;
}

/* Swaps the frames with those of `frames`, and cuts them at the limit on depth. */
void opf_draft_replace_frames(OpfDraft *draft, OpfColumn *frames);

/* Marks the stack as truncated, unless it is already. */
void opf_draft_cut(OpfDraft *draft, OpfCut cause);

/* The stack of `frame` under `parent`. `depth` only helps to find it again. */
OpfStackId opf_draft_intern_frame(OpfDraft *draft, OpfStackId parent, OpfFrameId frame,
                                  gsize depth);

/* Returns OPF_NONE for a stack without frames. */
OpfStackId opf_draft_finish(OpfDraft *draft);
