/* Turns one thread's waits into off-cpu samples. Private to engine/account.
 *
 * A long wait is a sample of its own. Short ones are pooled, so that their number does not matter:
 * their sum is exact, and is shared among those few that were looked at. */
#pragma once

#include "account/causes.h"

#define OPF_N_SHORT_WAITS 8

/* Where the samples of all threads go. */
typedef struct {
  OpfBuilder *builder;
  OpfEventId event;
  OpfCauses *causes;
} OpfWaitOutput;

typedef struct {
  guint64 length;
  guint32 count;
} OpfWaitSum;

typedef struct {
  OpfStackId stack; /* with its cause */
  OpfWaitSum own;
  guint64 claim; /* on the pool of those that nobody looked at */
} OpfShortWait;

typedef struct {
  OpfThreadId thread;
  guint16 cpu;
  OpfStackId last_place; /* where the thread was last seen, or OPF_NONE */

  /* The last long wait is kept back, as its end may turn out to have been a wait for a CPU. */
  OpfShortWait pending;
  guint64 pending_end;
  OpfStackId pending_place;

  OpfShortWait seen[OPF_N_SHORT_WAITS];
  guint n_seen;
  OpfStackId last_seen;
  OpfWaitSum pool, unseen, preempted;
  guint64 pooled_since, pooled_until;

  guint64 excess;         /* see opf_wait_time_shorten() */
  gint64 explained_delay; /* see opf_wait_time_set_delay() */
} OpfWaitTime;

void opf_wait_time_init(OpfWaitTime *waits, guint64 delay);

/* A wait, or a piece of one, that ended at `now`. `place` is its stack and `stack` the same with
 * its cause, or both are OPF_NONE. `is_sampled` says that a look at a random moment found it. */
void opf_wait_time_add_sleep(OpfWaitTime *waits, const OpfWaitOutput *output, OpfStackId place,
                             OpfStackId stack, gboolean is_sampled, OpfWaitSum sum, guint64 now);

/* A look found the thread in a wait that was over before the look was. */
void opf_wait_time_add_glimpse(OpfWaitTime *waits, const OpfWaitOutput *output, OpfStackId stack);

void opf_wait_time_add_preemption(OpfWaitTime *waits, const OpfWaitOutput *output, OpfWaitSum sum,
                                  guint64 now);

/* `delay` is the kernel's sum of the thread's waits for a CPU. Switches show those after a
 * preemption, so the rest came after wakings, at the ends of what looked like sleep. */
void opf_wait_time_set_delay(OpfWaitTime *waits, const OpfWaitOutput *output, guint64 delay);

/* So much of the waits was really time on a CPU. It is taken from the pool and the next waits. */
void opf_wait_time_shorten(OpfWaitTime *waits, guint64 excess);

/* Adds what has been kept back for long enough, or with `is_last` all of it. */
void opf_wait_time_flush(OpfWaitTime *waits, const OpfWaitOutput *output, guint64 now,
                         gboolean is_last);
