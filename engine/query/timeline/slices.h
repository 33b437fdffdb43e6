/* One thread's time, cut into slices that follow each other without overlap or hole. */
#pragma once

#include "query/tree/tree.h"

typedef enum {
  OPF_SLICE_BLANK,     /* nothing is known of this time, or the filter leaves it out */
  OPF_SLICE_GAP,       /* a moment between samples, through which their common callers go on */
  OPF_SLICE_SAMPLE,    /* the time before a sample, which was taken at the slice's end */
  OPF_SLICE_UNSAMPLED, /* CPU time that is known from the thread's switches alone */
  OPF_SLICE_SLEEPING,
  OPF_SLICE_PREEMPTED,
} OpfSliceKind;

#define OPF_SLICE_GRAFT_BITS 28

/* It starts where the one before it ends. Time without a stack, such as "[kernel]", or with a
 * truncated one, would cut every call in two. So its `node` is the caller that the stacks before
 * and after it share, and its own node is the `graft`, whose stack is drawn under that. */
typedef struct {
  guint64 end;
  guint32 node;                         /* of a tree */
  guint32 graft : OPF_SLICE_GRAFT_BITS; /* OPF_ROOT for none */
  guint32 kind : 3;                     /* OpfSliceKind */
  guint32 is_moved : 1;                 /* its length is known, but not its exact moment */
} OpfSlice;

typedef struct OpfSliceBlock OpfSliceBlock;

typedef struct {
  guint64 start;
  OpfSlice *items;
  guint32 length;
  OpfSliceBlock *blocks; /* let a search skip many slices at once */
} OpfSlices;

/* What a call is made of: the slices under `node`, or with a `graft`, those that have this
 * very node and a graft under that one. */
typedef struct {
  guint32 node, graft;
} OpfCallee;

/* A run of neighbouring slices. */
typedef struct {
  guint32 first, last;
  guint32 n_samples;
  gboolean has_moved;
} OpfStretch;

/* Call it once the items are final. */
void opf_slices_index(OpfSlices *slices);
void opf_slices_clear(OpfSlices *slices);

static inline guint64 opf_slice_start(const OpfSlices *slices, guint32 index)
{
  return index > 0 ? slices->items[index - 1].end : slices->start;
}

/* The first slice from `low` on that ends after `time`, or the length. */
guint32 opf_slices_find(const OpfSlices *slices, guint32 low, guint64 time);

/* The longest run of the callee's slices around the slice `index`, which must be one of them. */
OpfStretch opf_slices_stretch(const OpfSlices *slices, const OpfTree *tree, OpfCallee callee,
                              guint32 index);

/* The first slice between two times that has `node` or a callee of it, as its node or its graft, or
 * OPF_NONE. */
guint32 opf_slices_find_node(const OpfSlices *slices, const OpfTree *tree, guint32 node,
                             guint64 from, guint64 to);
