#include "perf/draft.h"

#include "base/limits.h"

/* The marks count towards a stack's depth too. */
#define MOST_FRAMES (OPF_MAX_STACK_DEPTH - 8)

void opf_draft_init(OpfDraft *draft, OpfBuilder *builder, const OpfPerfHost *host,
                    OpfImages *images, OpfTasks *tasks)
{
  *draft = (OpfDraft){builder, host, images, tasks};
  opf_marks_init(&draft->marks, builder);
  memset(draft->memos, 0xff, sizeof draft->memos);
}

void opf_draft_clear(OpfDraft *draft)
{
  opf_column_clear(&draft->frames);
  opf_column_clear(&draft->sps);
}

void opf_draft_begin(OpfDraft *draft, OpfLiveProcess *process, guint32 tid, guint64 time)
{
  draft->process = process;
  draft->tid = tid;
  draft->time = time;
  draft->frames.length = draft->sps.length = 0;
  draft->root = OPF_NONE;
}

guint opf_draft_room(const OpfDraft *draft)
{
  guint depth = draft->host->max_depth ? MIN(draft->host->max_depth, MOST_FRAMES) : MOST_FRAMES;
  return depth - (guint)MIN(draft->frames.length, depth);
}

OpfMap *opf_draft_find_map(OpfDraft *draft, guint64 address)
{
  OpfMap *map = draft->process ? opf_address_space_find(draft->process->space, address) : NULL;

  if (G_UNLIKELY(map && map->replaced))
    opf_images_check_moved(draft->images, map, draft->tid, address);
  return map;
}

OpfFrameId opf_draft_user_frame(OpfDraft *draft, OpfMap *map, guint64 address, guint32 key)
{
  if (!map)
    return opf_images_unknown_frame(draft->images);
  if (!map->image)
    return opf_jit_frame(opf_tasks_jit(draft->tasks, draft->process), address, draft->time);
  return opf_images_frame(draft->images, map, address, key);
}

void opf_draft_replace_frames(OpfDraft *draft, OpfColumn *frames)
{
  OpfColumn old = draft->frames;

  draft->frames.length = draft->sps.length = 0;
  gsize room = opf_draft_room(draft);
  draft->frames = *frames;
  *frames = old;
  if (draft->frames.length > room) {
    draft->frames.length = room;
    draft->root = opf_marks_root(&draft->marks, OPF_CUT_DEPTH_LIMIT);
  }
}

void opf_draft_cut(OpfDraft *draft, OpfCut cause)
{
  if (draft->root == OPF_NONE)
    draft->root = opf_marks_root(&draft->marks, cause);
}

OpfStackId opf_draft_intern_frame(OpfDraft *draft, OpfStackId parent, OpfFrameId frame, gsize depth)
{
  OpfStackMemo *memo = &draft->memos[draft->tid % OPF_DRAFT_MEMOS];
  gsize slot = depth % OPF_DRAFT_MEMO_DEPTH;

  if (memo->rows[slot].parent != parent || memo->rows[slot].frame != frame) {
    memo->rows[slot] = (OpfStack){parent, frame};
    memo->ids[slot] = opf_builder_stack(draft->builder, parent, frame);
  }
  return memo->ids[slot];
}

OpfStackId opf_draft_finish(OpfDraft *draft)
{
  const OpfFrameId *frames = draft->frames.data;
  gsize length = draft->frames.length;
  OpfStackId stack = draft->root;

  for (gsize depth = 0; depth < length; depth++)
    stack = opf_draft_intern_frame(draft, stack, frames[length - 1 - depth], depth);
  return stack;
}
