/* Turns Sysprof's marks, log lines and counters into spans and readings, from a ring or a file. */
#pragma once

#include "formats/sysprof/record.h"
#include "model/builder.h"

typedef struct OpfSysprofMarks OpfSysprofMarks;

/* Where a record comes from. */
typedef struct {
  OpfProcessId process; /* or OPF_NONE */
  guint32 ring;         /* each thread and library numbers its counters by itself; 0 in a file */
  guint64 now;          /* CLOCK_MONOTONIC by which it had been sent */
  gboolean is_paused;   /* only the definitions of counters are wanted */
} OpfSysprofSender;

/* What was left out so far. */
typedef struct {
  guint64 past_limits, counters, out_of_time;
} OpfSysprofLosses;

/* `origin` is CLOCK_MONOTONIC at the profile's time 0. With `is_limited`, the limits for a
 * recording apply. The builder must outlive the result. */
OpfSysprofMarks *opf_sysprof_marks_new(OpfBuilder *builder, OpfRunId run, guint64 origin,
                                       gboolean is_limited);
void opf_sysprof_marks_free(OpfSysprofMarks *marks);

gboolean opf_sysprof_is_for_marks(const OpfSysprofRecord *record);

/* Takes such a record. Returns FALSE if it is too short for its type. */
gboolean opf_sysprof_marks_add(OpfSysprofMarks *marks, const OpfSysprofRecord *record,
                               const OpfSysprofSender *sender);

OpfSysprofLosses opf_sysprof_marks_losses(const OpfSysprofMarks *marks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSysprofMarks, opf_sysprof_marks_free)
