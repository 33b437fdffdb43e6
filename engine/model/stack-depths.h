/* The depth of each row in a growing table of stacks. Most rows are one deeper than the row before,
 * and take two bits here. Private to engine/model. */
#pragma once

#include "base/column.h"
#include "model/rows.h"

#define OPF_DEPTH_BLOCK_ROWS 32

typedef struct {
  guint32 changes; /* a bit for each row at which the offset changes */
  guint32 n_earlier_changes;
} OpfDepthBlock;

/* All zeros is empty. */
typedef struct {
  OpfColumn blocks;
  OpfColumn offsets; /* guint32: a row's depth less its index, for each change */
  guint32 length;
  guint32 last; /* the last row's depth */
} OpfStackDepths;

static inline void opf_stack_depths_add(OpfStackDepths *depths, guint32 depth)
{
  guint32 row = depths->length++;

  if (row % OPF_DEPTH_BLOCK_ROWS == 0)
    OPF_COLUMN_PUSH(&depths->blocks, OpfDepthBlock,
                    ((OpfDepthBlock){0, (guint32)depths->offsets.length}));
  if (row == 0 || depth != depths->last + 1) {
    OpfDepthBlock *block = (OpfDepthBlock *)depths->blocks.data + row / OPF_DEPTH_BLOCK_ROWS;
    block->changes |= 1U << row % OPF_DEPTH_BLOCK_ROWS;
    OPF_COLUMN_PUSH(&depths->offsets, guint32, depth - row);
  }
  depths->last = depth;
}

/* The depth of a child of `parent`; 0 for OPF_NONE. */
static inline guint32 opf_stack_depths_under(const OpfStackDepths *depths, OpfStackId parent)
{
  if (parent == OPF_NONE)
    return 0;
  if (parent + 1 == depths->length)
    return depths->last + 1;

  const OpfDepthBlock *block =
      (const OpfDepthBlock *)depths->blocks.data + parent / OPF_DEPTH_BLOCK_ROWS;
  guint32 so_far = block->changes << (OPF_DEPTH_BLOCK_ROWS - 1 - parent % OPF_DEPTH_BLOCK_ROWS);
  guint32 n_changes = block->n_earlier_changes + (guint32)__builtin_popcount(so_far);
  return parent + ((const guint32 *)depths->offsets.data)[n_changes - 1] + 1;
}

static inline void opf_stack_depths_clear(OpfStackDepths *depths)
{
  opf_column_clear(&depths->blocks);
  opf_column_clear(&depths->offsets);
}
