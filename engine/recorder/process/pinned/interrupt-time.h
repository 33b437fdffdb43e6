/* Tells whether a thread was preempted by the interrupt that took its sample.
 *
 * A sample's time is taken before its stack is copied, and the reader is woken after that. That
 * takes about 25 µs, or several times as long in a slow virtual machine. A thread that is not
 * preempted by then runs on for far longer, mostly until the scheduler's next tick. */
#pragma once

#include <glib.h>

#define OPF_N_DELAY_BINS 7

/* How long it took from a sample to a preemption, lately. All zeros knows of none. */
typedef struct {
  guint counts[OPF_N_DELAY_BINS];
  guint total;
} OpfDelays;

/* Adds `delay`, in nanoseconds, and returns whether it is no longer than an interrupt takes here.
 */
gboolean opf_delays_judge(OpfDelays *delays, guint64 delay);

/* Whether it is no longer than an interrupt may take on any machine. */
gboolean opf_is_short_delay(guint64 delay);
