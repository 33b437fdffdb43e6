/* Lets the watcher sleep while no thread falls asleep or wakes. The bell is a second report of
 * switches and mappings, which wakes the watcher at once. That costs the program microseconds each
 * time, so it is armed only while all is quiet. */
#pragma once

#include "recorder/process/meters.h"

typedef struct {
  OpfMeters *meters;
  OpfRings *rings;
  gboolean is_armed;
  guint64 arms_at; /* unless something happens before */
  guint64 cost;    /* of arming it */
  guint64 counted_since;
  guint n_false_alarms;
} OpfDoorbell;

/* Call it after each round. `is_quiet` says that the round had nothing to do with waits. Returns
 * whether the bell has just been armed, and so may have missed a switch. */
gboolean opf_doorbell_update(OpfDoorbell *bell, gboolean is_quiet, guint64 now);
