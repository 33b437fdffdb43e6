/* Makes one thread's samples add up to its time on a CPU, which its switches tell exactly. Private
 * to engine/account.
 *
 * The timer ticks once in each period of that time. A tick in the kernel gives an ordinary user no
 * sample, so a tick that is missing is a period in the kernel. */
#pragma once

#include "model/builder.h"

/* Where the samples of all threads go. */
typedef struct {
  OpfBuilder *builder;
  OpfEventId event;
  gboolean hides_kernel; /* otherwise nothing is known of a missing tick */
} OpfCpuOutput;

typedef struct {
  OpfThreadId thread;
  guint64 period;
  guint16 cpu;
  guint64 cpus_used; /* a bit for each, modulo 64 */

  guint64 mark;       /* its time on the CPU is counted up to here */
  guint64 blind_mark; /* see opf_cpu_time_run() */
  gboolean mark_is_tick;

  gint64 total, in_kernel;
  gint64 balance;   /* the part of `total` that no sample holds yet */
  gint64 undecided; /* of that, what was in stretches too short to be sure of a tick */
  gint64 lost;      /* and what was while samples could not be had */

  /* When the host of a virtual machine takes the CPU away, ticks go missing too. */
  gint64 stolen;   /* as far as `total` still includes it */
  gint64 returned; /* taken out of `total`, and still to be added to the waits */
  struct {
    gint64 amount;
    guint64 from, until;
  } suspect; /* the last long gap, kept back until it is known whether it was stolen */

  guint64 n_ticks, n_stretches;
  OpfStackId stack; /* of the last sample, or OPF_NONE */
  gboolean last_tick_was_missing;
} OpfCpuTime;

/* `blind` is a clock that runs only while samples of the CPU cannot be had. */
void opf_cpu_time_run(OpfCpuTime *time, guint16 cpu, guint64 now, guint64 blind);

/* The thread leaves its CPU. */
void opf_cpu_time_rest(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now, guint64 blind);

/* Adds a sample of the running thread, with the weight that is due to it. */
void opf_cpu_time_sample(OpfCpuTime *time, const OpfCpuOutput *output, OpfStackId stack,
                         guint64 now, guint64 blind);

/* Adds the ticks that the running thread has missed so far. */
void opf_cpu_time_catch_up(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now,
                           guint64 blind);

/* Says by how much `total` is more than the kernel has charged. */
void opf_cpu_time_set_stolen(OpfCpuTime *time, const OpfCpuOutput *output, gint64 stolen);

/* Adds time that the kernel spent on switching to and from the thread, outside its stretches. */
void opf_cpu_time_add_switching(OpfCpuTime *time, const OpfCpuOutput *output, gint64 amount,
                                guint64 now);

/* Pays up to a period of `lost`, to a stack or with OPF_NONE as a missing tick. */
void opf_cpu_time_pay_lost(OpfCpuTime *time, const OpfCpuOutput *output, OpfStackId stack,
                           guint64 now);

/* Adds all that is still owed, for a thread that is at rest. */
void opf_cpu_time_settle(OpfCpuTime *time, const OpfCpuOutput *output, guint64 now);

/* The stack that is just "[kernel]", or else just "[not sampled]". */
OpfStackId opf_cpu_time_unsampled_stack(OpfBuilder *builder, gboolean in_kernel);
