/* Readings of a program that are taken while it stands still. The recorder has a thread on each CPU
 * that a sample wakes, and that takes the CPU from the sampled thread. It calls the readers of that
 * process, and keeps what they return until the sample is unwound. While no process has a reader,
 * nothing is woken. */
#pragma once

#include "base/units.h"
#include "perf/record.h"

/* A sample may be drained while its CPU is still reading, and then waits until it is so old. */
#define OPF_LONGEST_READING_WAIT (2 * OPF_NS_PER_MS)

typedef struct OpfReadings OpfReadings;

/* Appends what it reads of `sample`'s thread to `bytes`, which is empty. If it appends nothing,
 * there is no reading. The program waits for it, and several CPUs may be in it at once. */
typedef void (*OpfReader)(const OpfPerfRecord *sample, GByteArray *bytes, gpointer data);

typedef struct {
  const guint8 *bytes; /* aligned as by malloc() */
  gsize size;
  guint64 time; /* when it was complete */
  /* The thread left its CPU with the sample's interrupt, and did not run until `time`. The
   * process's other threads may have. */
  gboolean is_proven;
} OpfStillReading;

/* For the thread that drains the rings. */

/* Has `reader` called for the samples of `pid` from now on, in place of an earlier subscription of
 * the two. That ends when the process exits or executes a program, and a child does not inherit it.
 * `free_data` may be NULL, and is called once no CPU uses `data`. */
void opf_readings_subscribe(OpfReadings *readings, guint32 pid, OpfReader reader, gpointer data,
                            GDestroyNotify free_data);

/* Has a subscription end with the first drain after `time`, or after a later time that it was
 * given.
 */
void opf_readings_keep_until(OpfReadings *readings, guint32 pid, OpfReader reader, guint64 time);

/* A NULL `reader` stands for all. */
void opf_readings_unsubscribe(OpfReadings *readings, guint32 pid, OpfReader reader);

/* The `data` of a subscription, or NULL if there is none. */
gpointer opf_readings_subscription(const OpfReadings *readings, guint32 pid, OpfReader reader);

/* What `reader` read at `sample`, or NULL. It is valid until a later sample is asked for, or the
 * drain ends. Samples must be asked for in the order of their times. */
const OpfStillReading *opf_readings_find(OpfReadings *readings, const OpfPerfRecord *sample,
                                         OpfReader reader);

/* The rest is for the recorder. */

/* CPUs are numbered below `n_cpus`. `set_wanted` hears of the first subscription and the end of the
 * last, on the thread that drains. */
OpfReadings *opf_readings_new(guint n_cpus, void (*set_wanted)(gboolean wanted, gpointer data),
                              gpointer data);
void opf_readings_free(OpfReadings *readings);

/* Drops the readings of samples up to `time`, and the subscriptions that have run out. */
void opf_readings_end_drain(OpfReadings *readings, guint64 time);

/* These are for the thread on a sample's CPU. */

/* Fills in the `time` and `is_proven` of what has just been read. */
typedef void (*OpfJudgeReading)(const OpfPerfRecord *sample, OpfStillReading *reading,
                                gpointer data);

/* Calls the readers of the sample's process. Returns whether so much is kept that a drain is due.
 */
gboolean opf_readings_take(OpfReadings *readings, const OpfPerfRecord *sample,
                           OpfJudgeReading judge, gpointer data);

/* Says that no more will be taken of the samples of `cpu` up to `time`. */
void opf_readings_pass(OpfReadings *readings, guint cpu, guint64 time);
