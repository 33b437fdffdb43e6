/* Tells whether a thread wakes at regular times, and what its periods are. A period lasts from the
 * moment that it runs after its usual sleep to the next such moment. docs/latency.md explains the
 * rules. */
#pragma once

#include <glib.h>

typedef void (*OpfPeriodFunc)(guint64 start, guint64 end, gpointer data);

/* All zeros is a thread that has not woken yet. */
typedef struct {
  guint64 usual; /* period; 0 until the thread is known to be periodic */
  guint64 last_waking;
  GArray *held; /* the lengths of the periods up to `last_waking` that have yet to prove regular */
  guint n_regular; /* of the last of those */

  /* The place where most of its sleeps were seen, by a running vote. */
  guint64 usual_place;
  guint votes;
  gboolean is_at_usual_place, is_elsewhere; /* in the present sleep */
} OpfRhythm;

/* A look found the thread asleep. `place` is any number that tells its sleeps apart. */
void opf_rhythm_see_sleep(OpfRhythm *rhythm, guint64 place);

/* The thread runs after a sleep. `found` gets the periods that are now sure, in order. */
void opf_rhythm_wake(OpfRhythm *rhythm, guint64 time, OpfPeriodFunc found, gpointer data);

/* Wakings may have been missed, or the thread has ended. */
void opf_rhythm_break(OpfRhythm *rhythm, OpfPeriodFunc found, gpointer data);

void opf_rhythm_clear(OpfRhythm *rhythm);
