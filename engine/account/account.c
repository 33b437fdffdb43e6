#include "account/account.h"

#include "account/crowd.h"
#include "account/deaths.h"
#include "account/wait-time.h"
#include "base/limits.h"

/* A thread is young for so many periods of the usual timer. */
#define YOUTH 4
#define SHORTEST_TO_SAMPLE (150 * OPF_NS_PER_US)
/* A wait that goes on is added in pieces, each a part of what has passed. A longer one would reach
 * back into the time that a live view has already added up. */
#define SHORTEST_PIECE (300 * OPF_NS_PER_MS)
#define LONGEST_PIECE (3 * OPF_NS_PER_SECOND)
#define PIECE_DIVISOR 8
/* After so long without a sign, a thread that seems to run may have lost its last record. */
#define LONG_SILENCE (100 * OPF_NS_PER_MS)
#define DEAREST_SWITCH (30 * OPF_NS_PER_US)
/* Less than this part of the CPU time is not worth a sample for each thread. */
#define NEGLIGIBLE_DIVISOR 200
#define NEGLIGIBLE_TIME (2 * OPF_NS_PER_MS)

typedef enum {
  RUNNING,
  SLEEPING,
  PREEMPTED,
  /* Its next record tells what it has been doing. */
  PROBABLY_RUNNING,
  PROBABLY_SLEEPING,
} State;

typedef struct {
  guint32 pid, tid;
  OpfCrowd *crowd;
  State state;
  guint64 began, since; /* the present state, and its part that has no sample yet */
  gboolean is_dense;

  /* Of the present wait. */
  OpfStackId place, stack;   /* without its cause, and with it */
  gboolean has_switch_stack; /* its place is known from the switch itself */
  OpfSeenCause cause;        /* with a name only for a futex */

  OpfCpuTime cpu;
  guint64 ran_before, n_stretches_paid;
  gint64 tallied, tallied_in_kernel; /* of its sums */
  OpfWaitTime waits;
} Thread;

/* A clock that runs only from `from` until `until`, and did so before for `total`. */
typedef struct {
  guint64 total, from, until;
} Blindness;

typedef struct {
  Thread *occupant;
  Blindness blindness;
} Cpu;

struct OpfAccount {
  OpfAccountSetup setup;
  OpfCpuOutput cpu_output;
  OpfWaitOutput wait_output;
  GHashTable *threads;        /* the living, by tid */
  GHashTable *crowds;         /* by pid */
  Cpu cpus[OPF_MAX_CPUS + 1]; /* the last stands for all, or an unknown one */
  OpfDeaths *deaths;
  guint64 dense_period;
  OpfAccountTotals totals;
};

OpfAccount *opf_account_new(OpfBuilder *builder, const OpfAccountSetup *setup)
{
  OpfAccount *account = g_new0(OpfAccount, 1);

  account->setup = *setup;
  account->cpu_output = (OpfCpuOutput){builder, setup->cpu_event, setup->hides_kernel};
  account->wait_output = (OpfWaitOutput){builder, setup->wait_event, opf_causes_new(builder)};
  account->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  account->crowds = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opf_crowd_free);
  account->deaths = opf_deaths_new();
  return account;
}

void opf_account_free(OpfAccount *account)
{
  opf_causes_free(account->wait_output.causes);
  g_hash_table_unref(account->threads);
  g_hash_table_unref(account->crowds);
  opf_deaths_free(account->deaths);
  g_free(account);
}

OpfCauses *opf_account_causes(OpfAccount *account)
{
  return account->wait_output.causes;
}

OpfAccountTotals opf_account_totals(const OpfAccount *account)
{
  OpfAccountTotals totals = account->totals;
  totals.n_living = g_hash_table_size(account->threads);
  return totals;
}

static gboolean counts_cpu(const OpfAccount *account)
{
  return account->setup.cpu_event != OPF_NONE;
}

static Cpu *cpu_of(OpfAccount *account, guint16 cpu)
{
  return &account->cpus[MIN(cpu, OPF_MAX_CPUS)];
}

static guint64 read_blindness(const Blindness *clock, guint64 now)
{
  return clock->total + CLAMP(now, clock->from, clock->until) - clock->from;
}

static guint64 blind_time(OpfAccount *account, guint16 cpu, guint64 now)
{
  return read_blindness(&cpu_of(account, OPF_NO_CPU)->blindness, now) +
         (cpu < OPF_MAX_CPUS ? read_blindness(&account->cpus[cpu].blindness, now) : 0);
}

void opf_account_go_blind(OpfAccount *account, const OpfMoment *at, guint64 until)
{
  Blindness *clock = &cpu_of(account, at->cpu)->blindness;
  *clock = (Blindness){read_blindness(clock, at->time), at->time, MAX(until, at->time)};
}

void opf_account_distrust_timer(OpfAccount *account)
{
  account->cpu_output.hides_kernel = FALSE;
}

void opf_account_set_dense_period(OpfAccount *account, guint64 period)
{
  account->dense_period = period;
}

/* The row comes into being only after the record that makes the thread known here. */
static Thread *with_row(const OpfAccount *account, Thread *thread)
{
  if (G_UNLIKELY(thread->cpu.thread == OPF_NONE))
    thread->cpu.thread = thread->waits.thread =
        account->setup.find_thread(thread->pid, thread->tid, account->setup.data);
  return thread;
}

static Thread *lookup(const OpfAccount *account, const OpfMoment *at)
{
  Thread *thread = g_hash_table_lookup(account->threads, GUINT_TO_POINTER(at->tid));
  return thread ? with_row(account, thread) : NULL;
}

static void tally(OpfAccount *account, Thread *thread)
{
  OpfCpuTime *cpu = &thread->cpu;

  thread->waits.preempted.length += (guint64)cpu->returned;
  cpu->returned = 0;
  account->totals.cpu_time += (guint64)(cpu->total - thread->tallied);
  thread->tallied = cpu->total;
  if (cpu->in_kernel > thread->tallied_in_kernel && thread->tid != thread->pid)
    opf_crowd_add_ticks(thread->crowd, OPF_NONE,
                        (guint64)(cpu->in_kernel - thread->tallied_in_kernel) / cpu->period);
  thread->crowd->kernel_time += (guint64)(cpu->in_kernel - thread->tallied_in_kernel);
  thread->tallied_in_kernel = cpu->in_kernel;
}

static void enter(Thread *thread, State state, guint64 time)
{
  thread->state = state;
  thread->began = thread->since = time;
}

static void forget_wait(Thread *thread)
{
  thread->place = thread->stack = OPF_NONE;
  thread->has_switch_stack = FALSE;
}

/* Adds the present wait up to `time`. */
static void add_wait(OpfAccount *account, Thread *thread, guint64 time)
{
  const OpfWaitOutput *output = &account->wait_output;
  OpfWaitSum sum = {time - MIN(thread->since, time), thread->since == thread->began};

  thread->since = MAX(thread->since, time);
  if (output->event == OPF_NONE || sum.length == 0)
    return;
  if (thread->state == PREEMPTED || thread->state == PROBABLY_RUNNING) {
    if (thread->has_switch_stack)
      thread->waits.last_place = thread->place;
    opf_wait_time_add_preemption(&thread->waits, output, sum, time);
    return;
  }
  OpfStackId stack = thread->stack == OPF_NONE && thread->has_switch_stack
                         ? opf_causes_plain_stack(output->causes, thread->place, OPF_CAUSE_OTHER)
                         : thread->stack;
  opf_wait_time_add_sleep(&thread->waits, output, thread->place, stack,
                          !thread->has_switch_stack && sum.count > 0, sum, time);
}

static void leave_cpu(OpfAccount *account, Thread *thread, guint64 time)
{
  Cpu *cpu = cpu_of(account, thread->cpu.cpu);

  if (cpu->occupant == thread)
    cpu->occupant = NULL;
  if (counts_cpu(account))
    opf_cpu_time_rest(&thread->cpu, &account->cpu_output, time,
                      blind_time(account, thread->cpu.cpu, time));
  tally(account, thread);
}

/* Nothing is known of a thread whose switch was lost, beyond its last sign of life. */
static void lose_sight(OpfAccount *account, Thread *thread, guint64 time)
{
  leave_cpu(account, with_row(account, thread), time);
  enter(thread, SLEEPING, time);
  forget_wait(thread);
}

static void take_cpu(OpfAccount *account, Thread *thread, guint16 number, guint64 time)
{
  Cpu *cpu = cpu_of(account, number);

  if (G_UNLIKELY(cpu->occupant) && number != OPF_NO_CPU)
    lose_sight(account, cpu->occupant, cpu->occupant->cpu.mark);
  cpu->occupant = number == OPF_NO_CPU ? NULL : thread;
  enter(thread, RUNNING, time);
  thread->waits.cpu = number;
  opf_cpu_time_run(&thread->cpu, number, time, blind_time(account, number, time));
}

/* For a record that only a running thread can cause. */
static void see_running(OpfAccount *account, Thread *thread, const OpfMoment *at)
{
  if (G_LIKELY(thread->state == RUNNING && thread->cpu.cpu == at->cpu))
    return;
  if (thread->state == RUNNING)
    lose_sight(account, thread, thread->cpu.mark);
  if (thread->state == SLEEPING || thread->state == PREEMPTED)
    add_wait(account, thread, at->time);
  forget_wait(thread);
  take_cpu(account, thread, at->cpu, thread->since);
}

static void close_thread(OpfAccount *account, Thread *thread, guint64 time)
{
  if (with_row(account, thread)->state == PROBABLY_RUNNING)
    take_cpu(account, thread, OPF_NO_CPU, thread->since);
  if (thread->state == RUNNING)
    leave_cpu(account, thread, time);
  else
    add_wait(account, thread, time);
  if (thread->tid != thread->pid)
    opf_crowd_stand_in(thread->crowd, &thread->cpu, &account->cpu_output, time);
  if (counts_cpu(account))
    opf_cpu_time_settle(&thread->cpu, &account->cpu_output, time);
  tally(account, thread);
  if (account->wait_output.event != OPF_NONE)
    opf_wait_time_flush(&thread->waits, &account->wait_output, time, TRUE);
}

static void remove_thread(OpfAccount *account, Thread *thread)
{
  if (--thread->crowd->n_living == 0)
    g_hash_table_remove(account->crowds, GUINT_TO_POINTER(thread->pid));
  g_hash_table_remove(account->threads, GUINT_TO_POINTER(thread->tid));
}

static Thread *add_thread(OpfAccount *account, const OpfMoment *at, State state,
                          OpfSchedulerSums sums)
{
  Thread *thread = g_new(Thread, 1);

  *thread =
      (Thread){at->pid, at->tid,
               .cpu = {OPF_NONE, MAX(account->setup.period, 1), OPF_NO_CPU, .stack = OPF_NONE}};
  opf_wait_time_init(&thread->waits, sums.delay);
  thread->ran_before = sums.running;
  forget_wait(thread);
  enter(thread, state, at->time);
  g_hash_table_insert(account->threads, GUINT_TO_POINTER(at->tid), thread);
  if (!(thread->crowd = g_hash_table_lookup(account->crowds, GUINT_TO_POINTER(at->pid))))
    g_hash_table_insert(account->crowds, GUINT_TO_POINTER(at->pid),
                        thread->crowd = g_new0(OpfCrowd, 1));
  thread->crowd->n_living++;
  thread->crowd->most_living = MAX(thread->crowd->most_living, thread->crowd->n_living);
  return thread;
}

void opf_account_add_living(OpfAccount *account, const OpfMoment *at, gboolean seems_asleep,
                            OpfSchedulerSums sums)
{
  if (!g_hash_table_contains(account->threads, GUINT_TO_POINTER(at->tid)))
    add_thread(account, at, seems_asleep ? PROBABLY_SLEEPING : PROBABLY_RUNNING, sums);
}

void opf_account_fork(OpfAccount *account, const OpfMoment *at)
{
  /* A thread that is covered twice reports twice. */
  if (g_hash_table_contains(account->threads, GUINT_TO_POINTER(at->tid)))
    return;
  Thread *thread = add_thread(account, at, PREEMPTED, (OpfSchedulerSums){0});
  thread->is_dense = account->dense_period > 0;
  if (thread->is_dense)
    thread->cpu.period = account->dense_period;
}

/* An exec ends the other threads, and the one that called it takes the first one's id. */
static void end_relatives(OpfAccount *account, const Thread *survivor, guint64 time)
{
  g_autoptr(GList) threads = g_hash_table_get_values(account->threads);

  for (const GList *item = threads; item; item = item->next) {
    Thread *thread = item->data;
    if (thread != survivor && thread->pid == survivor->pid) {
      close_thread(account, thread, time);
      remove_thread(account, thread);
    }
  }
}

void opf_account_exec(OpfAccount *account, const OpfMoment *at)
{
  Thread *thread = lookup(account, at);

  if (!thread)
    thread = add_thread(account, at, PROBABLY_RUNNING, (OpfSchedulerSums){0});
  if (thread->crowd->n_living > 1)
    end_relatives(account, thread, at->time);
  see_running(account, with_row(account, thread), at);
  if (counts_cpu(account))
    opf_cpu_time_catch_up(&thread->cpu, &account->cpu_output, at->time,
                          blind_time(account, at->cpu, at->time));
  if (account->wait_output.event != OPF_NONE)
    opf_wait_time_flush(&thread->waits, &account->wait_output, at->time, TRUE);
  /* The new program may get a new row, and must not be charged at the old one's places. */
  thread->cpu.thread = thread->waits.thread = OPF_NONE;
  thread->waits.last_place = thread->waits.last_seen = OPF_NONE;
  if (!thread->cpu.last_tick_was_missing)
    thread->cpu.n_ticks = 0;
  thread->cpu.stack = OPF_NONE;
}

void opf_account_exit(OpfAccount *account, const OpfMoment *at)
{
  Thread *thread = lookup(account, at);

  if (!thread)
    return;
  see_running(account, thread, at);
  close_thread(account, thread, at->time);

  guint64 total = (guint64)thread->cpu.total;
  if (total >= SHORTEST_TO_SAMPLE && total < YOUTH * account->setup.period) {
    account->totals.short_time += total;
    account->totals.n_short++;
  }
  if (counts_cpu(account) && thread->crowd->n_living > 1)
    opf_deaths_add_thread(account->deaths, &thread->cpu, at->time);
  else if (counts_cpu(account))
    opf_deaths_add_process(account->deaths, &thread->cpu, at->time, thread->crowd->kernel_time);
  remove_thread(account, thread);
}

void opf_account_switch(OpfAccount *account, const OpfMoment *at, OpfSwitch kind)
{
  Thread *occupant = cpu_of(account, at->cpu)->occupant;
  Thread *thread =
      occupant && occupant->tid == at->tid ? with_row(account, occupant) : lookup(account, at);

  if (!thread)
    return;
  if (kind == OPF_SWITCH_IN && thread->state != RUNNING) {
    add_wait(account, thread, at->time);
    forget_wait(thread);
    take_cpu(account, thread, at->cpu, at->time);
  } else if (kind == OPF_SWITCH_IN) {
    see_running(account, thread, at);
  } else if (thread->state != SLEEPING && thread->state != PREEMPTED) {
    see_running(account, thread, at);
    leave_cpu(account, thread, at->time);
    enter(thread, kind == OPF_SWITCH_PREEMPTED ? PREEMPTED : SLEEPING, at->time);
  }
}

void opf_account_lose_switches(OpfAccount *account, const OpfMoment *at)
{
  Thread *occupant = cpu_of(account, at->cpu)->occupant;

  if (occupant)
    lose_sight(account, occupant, at->time);
}

gboolean opf_account_wants_sample(OpfAccount *account, const OpfMoment *at, guint64 dense_period)
{
  gboolean is_dense = dense_period > 0;
  Thread *thread = lookup(account, at);

  /* The kernel stops reporting on a thread at its exit, so this one's birth was lost. */
  if (!thread)
    thread = with_row(account, add_thread(account, at, PROBABLY_RUNNING, (OpfSchedulerSums){0}));
  if (thread->is_dense && !is_dense &&
      (account->dense_period == 0 || (guint64)thread->cpu.total >= YOUTH * account->setup.period)) {
    thread->is_dense = FALSE;
    thread->cpu.period = account->setup.period;
    thread->cpu.mark_is_tick = FALSE;
  }
  if (thread->is_dense && is_dense)
    thread->cpu.period = dense_period;
  return thread->is_dense == is_dense;
}

void opf_account_sample(OpfAccount *account, const OpfMoment *at, OpfStackId stack)
{
  Thread *thread = lookup(account, at);

  see_running(account, thread, at);
  opf_cpu_time_sample(&thread->cpu, &account->cpu_output, stack, at->time,
                      blind_time(account, at->cpu, at->time));
  tally(account, thread);
  if (thread->tid != thread->pid)
    opf_crowd_add_ticks(thread->crowd, stack, 1);
  thread->waits.last_place = stack;
}

void opf_account_add_switch_stack(OpfAccount *account, const OpfMoment *at, OpfStackId place)
{
  Thread *thread = lookup(account, at);

  if (!thread)
    return;
  see_running(account, thread, at);
  thread->place = place;
  thread->has_switch_stack = TRUE;
}

void opf_account_see_wait(OpfAccount *account, const OpfMoment *at, OpfStackId place,
                          const OpfSeenCause *cause, gboolean is_present)
{
  const OpfWaitOutput *output = &account->wait_output;
  Thread *thread = lookup(account, at);

  if (thread && !is_present)
    opf_wait_time_add_glimpse(&thread->waits, output,
                              opf_causes_stack(output->causes, place, cause));
  if (!thread || !is_present || thread->state == RUNNING || thread->state == PREEMPTED)
    return;
  thread->state = SLEEPING;
  if (!thread->has_switch_stack)
    thread->place = place;
  thread->stack = opf_causes_stack(output->causes, thread->place, cause);
  thread->cause = *cause;
  thread->cause.name = cause->address ? cause->name : NULL;
}

void opf_account_change_holder(OpfAccount *account, const OpfMoment *at, OpfThreadId holder)
{
  Thread *thread = lookup(account, at);

  if (!thread || thread->state != SLEEPING || thread->stack == OPF_NONE || !thread->cause.address)
    return;
  if (thread->cause.thread != OPF_NONE)
    add_wait(account, thread, at->time);
  thread->cause.thread = holder;
  thread->stack = opf_causes_stack(account->wait_output.causes, thread->place, &thread->cause);
}

static void reconcile_cpu(OpfAccount *account, Thread *thread, guint64 running, guint64 now)
{
  OpfCpuTime *cpu = &thread->cpu;
  guint64 known = thread->ran_before + (guint64)cpu->total +
                  (thread->state == RUNNING ? now - MIN(cpu->mark, now) : 0);
  guint64 lag = thread->state == RUNNING ? account->setup.scheduler_tick : 0;
  guint64 cost = MIN(running - MIN(known, running),
                     (cpu->n_stretches - thread->n_stretches_paid) * DEAREST_SWITCH);

  opf_cpu_time_set_stolen(cpu, &account->cpu_output, (gint64)(known - MIN(running + lag, known)));
  if (cost >= cpu->period) {
    thread->n_stretches_paid = cpu->n_stretches;
    opf_wait_time_shorten(&thread->waits, cost);
    opf_cpu_time_add_switching(cpu, &account->cpu_output, (gint64)cost, now);
  }
  tally(account, thread);
}

void opf_account_reconcile(OpfAccount *account, const OpfMoment *at, OpfSchedulerSums sums)
{
  Thread *thread = lookup(account, at);

  if (thread && counts_cpu(account))
    reconcile_cpu(account, thread, sums.running, at->time);
  if (thread)
    opf_wait_time_set_delay(&thread->waits, &account->wait_output, sums.delay);
}

static void flush_running(OpfAccount *account, Thread *thread, guint64 now)
{
  if (now - MIN(thread->cpu.mark, now) >= LONG_SILENCE &&
      !account->setup.is_running(thread->pid, thread->tid, account->setup.data))
    return;
  opf_cpu_time_catch_up(&thread->cpu, &account->cpu_output, now,
                        blind_time(account, thread->cpu.cpu, now));
  tally(account, thread);
}

void opf_account_flush(OpfAccount *account, guint64 now)
{
  GHashTableIter iterator;
  gpointer each;

  g_hash_table_iter_init(&iterator, account->threads);
  while (g_hash_table_iter_next(&iterator, NULL, &each)) {
    Thread *thread = with_row(account, each);
    guint64 piece =
        CLAMP((thread->since - thread->began) / PIECE_DIVISOR, SHORTEST_PIECE, LONGEST_PIECE);

    if (thread->state == RUNNING && counts_cpu(account))
      flush_running(account, thread, now);
    else if (thread->state != RUNNING && thread->state != PROBABLY_RUNNING &&
             now >= thread->since + piece)
      add_wait(account, thread, now);
    if (account->wait_output.event != OPF_NONE)
      opf_wait_time_flush(&thread->waits, &account->wait_output, now, FALSE);
  }
}

void opf_account_close(OpfAccount *account, guint64 now)
{
  g_autoptr(GList) threads = g_hash_table_get_values(account->threads);

  for (const GList *item = threads; item; item = item->next) {
    close_thread(account, item->data, now);
    remove_thread(account, item->data);
  }
}

void opf_account_add_deaths(OpfAccount *account, guint64 charged, guint64 end)
{
  guint64 missing = charged - MIN(charged, account->totals.cpu_time);

  if (missing > MAX(charged / NEGLIGIBLE_DIVISOR, NEGLIGIBLE_TIME))
    opf_deaths_pay(account->deaths, &account->cpu_output, missing, end);
}
