/* Finds the innermost of many address ranges, which may lie inside one another. */
#pragma once

#include "base/column.h"
#include "base/id-map.h"

typedef struct {
  guint64 start, end;
  guint32 value;
  guint32 outer; /* the nearest earlier range that is still open at `start` */
} OpfRange;

/* All zeros is an empty index. Add all ranges, seal it, and then search it from any thread. */
typedef struct {
  OpfColumn ranges;
} OpfRangeIndex;

/* An empty range is ignored. Of ranges with one start, the one that was added last is innermost. */
void opf_range_index_add(OpfRangeIndex *index, guint64 start, guint64 end, guint32 value);
void opf_range_index_seal(OpfRangeIndex *index);

/* The range that holds `address`, or NULL. */
const OpfRange *opf_range_index_find(const OpfRangeIndex *index, guint64 address);

/* The value of that range, or OPF_NONE. */
guint32 opf_range_index_get(const OpfRangeIndex *index, guint64 address);

void opf_range_index_clear(OpfRangeIndex *index);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfRangeIndex, opf_range_index_clear)
