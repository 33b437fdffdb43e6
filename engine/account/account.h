/* Accounts for every moment of each thread's life, as CPU time or as a wait with its cause. It is
 * told what happened in the order of time, on the profile's clock, and adds samples to a builder.
 * It knows nothing of where the news comes from. */
#pragma once

#include "account/causes.h"

typedef struct OpfAccount OpfAccount;

typedef struct {
  OpfEventId cpu_event, wait_event; /* either may be OPF_NONE */
  guint64 period;                   /* of `cpu_event` */
  gboolean hides_kernel;            /* its timer gives no sample in the kernel */
  OpfThreadId (*find_thread)(guint32 pid, guint32 tid, gpointer data);
  gboolean (*is_running)(guint32 pid, guint32 tid, gpointer data);
  gpointer data;
  guint64 scheduler_tick; /* its sums for a running thread are up to so much behind */
} OpfAccountSetup;

/* Who and when, and on which CPU if any. */
typedef struct {
  guint64 time;
  guint32 pid, tid;
  guint16 cpu;
} OpfMoment;

/* The scheduler's own sums for a thread, since its birth. */
typedef struct {
  guint64 running;
  guint64 delay; /* waiting for a CPU */
} OpfSchedulerSums;

typedef enum {
  OPF_SWITCH_IN,
  OPF_SWITCH_TO_SLEEP,
  OPF_SWITCH_PREEMPTED,
} OpfSwitch;

typedef struct {
  guint64 cpu_time;
  guint64
      short_time; /* of threads that ended after a few periods, and that dense samples can see */
  guint n_short;
  guint n_living;
} OpfAccountTotals;

/* `builder` must outlive it. */
OpfAccount *opf_account_new(OpfBuilder *builder, const OpfAccountSetup *setup);
void opf_account_free(OpfAccount *account);

OpfCauses *opf_account_causes(OpfAccount *account);
OpfAccountTotals opf_account_totals(const OpfAccount *account);

/* Threads. */

/* A thread that was there before. */
void opf_account_add_living(OpfAccount *account, const OpfMoment *at, gboolean seems_asleep,
                            OpfSchedulerSums sums);
void opf_account_fork(OpfAccount *account, const OpfMoment *at);
/* Call these two while find_thread() still gives the thread's old row. */
void opf_account_exec(OpfAccount *account, const OpfMoment *at);
void opf_account_exit(OpfAccount *account, const OpfMoment *at);

void opf_account_switch(OpfAccount *account, const OpfMoment *at, OpfSwitch kind);

/* Switches on a CPU were lost after this moment, for an unknown thread. */
void opf_account_lose_switches(OpfAccount *account, const OpfMoment *at);

/* CPU time. */

/* Threads that are born from now on have a second timer with at most this period, or with 0 none
 * has. It stands in for the usual one while they are young. */
void opf_account_set_dense_period(OpfAccount *account, guint64 period);

/* Whether a sample counts. `dense_period` is that of the dense timer that took it, as threads pass
 * theirs on to each other; or 0 for the usual timer. */
gboolean opf_account_wants_sample(OpfAccount *account, const OpfMoment *at, guint64 dense_period);
void opf_account_sample(OpfAccount *account, const OpfMoment *at, OpfStackId stack);

/* The CPU, or with OPF_NO_CPU every one, gives no samples from `at` until that time. A later call
 * may cut that short. */
void opf_account_go_blind(OpfAccount *account, const OpfMoment *at, guint64 until);

/* From now on a missing tick need not have been in the kernel. */
void opf_account_distrust_timer(OpfAccount *account);

/* Waits. */

/* The thread is about to leave its CPU at this place. */
void opf_account_add_switch_stack(OpfAccount *account, const OpfMoment *at, OpfStackId place);

/* A look at a random moment found the thread's present wait, or else one that is over already. The
 * name of a futex must outlive the account. */
void opf_account_see_wait(OpfAccount *account, const OpfMoment *at, OpfStackId place,
                          const OpfSeenCause *cause, gboolean is_present);

/* The lock that the thread waits for has gone to another. */
void opf_account_change_holder(OpfAccount *account, const OpfMoment *at, OpfThreadId holder);

/* Switches show neither the wait for a CPU after a waking, nor what they themselves cost. Both are
 * taken out of the thread's last waits. Time that the host of a virtual machine took is added to
 * them. */
void opf_account_reconcile(OpfAccount *account, const OpfMoment *at, OpfSchedulerSums sums);

/* Totals. */

/* Adds samples for what has been going on for long, so that a live view has it. */
void opf_account_flush(OpfAccount *account, guint64 now);

/* Ends the accounts of all threads, as for a pause. */
void opf_account_close(OpfAccount *account, guint64 now);

/* `charged` is the kernel's sum of CPU time for all of the threads. It includes what they spent in
 * dying, after their last record. No thread is made to live beyond `end`. */
void opf_account_add_deaths(OpfAccount *account, guint64 charged, guint64 end);
