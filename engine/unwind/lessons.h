/* What takes longest to learn from a binary's instructions. All its tables share this, from any
 * thread. Private to engine/unwind. */
#pragma once

#include "base/id-map.h"
#include "base/range-index.h"

typedef struct OpfLessons OpfLessons;

/* See opf_trace_reach(). */
typedef struct {
  OpfRangeIndex ranges;
  gboolean is_whole;
} OpfReach;

OpfLessons *opf_lessons_new(void);
OpfLessons *opf_lessons_ref(OpfLessons *lessons);
void opf_lessons_unref(OpfLessons *lessons);

/* OPF_NONE if it is not known. */
guint32 opf_lessons_jump(OpfLessons *lessons, guint64 key);
void opf_lessons_add_jump(OpfLessons *lessons, guint64 key, guint32 jump);

/* NULL if it is not known. A reach lives as long as the lessons. */
const OpfReach *opf_lessons_reach(OpfLessons *lessons, guint64 entry);

/* Takes over the ranges of `reach`. */
const OpfReach *opf_lessons_add_reach(OpfLessons *lessons, guint64 entry, const OpfReach *reach);
