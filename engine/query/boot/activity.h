/* What the processes of a systemd unit did in a stretch of a boot. */
#pragma once

#include "model/profile.h"

/* The one thing that took longest, in all the processes that have one name. */
typedef struct {
  OpfProcessId process; /* the first of them; OPF_NONE if nothing stands out */
  guint32 n_processes;
  double time;
  gboolean runs;           /* or else it waits */
  OpfCauseKind cause_kind; /* of a wait */
  const char *name;        /* of the file or the like that it waits for, or "" */
  OpfLocationId site;      /* that has most of it, or OPF_NONE */
} OpfUnitActivity;

OpfUnitActivity opf_unit_activity(const OpfProfile *profile, OpfRunId run, const char *unit,
                                  guint64 start, guint64 end);
