/* Accounts for the time of each thread: feeds engine/account with the samples of the clock, and
 * with the watcher's news of switches and waits. */
#include "account/account.h"
#include "recorder/process/instruments/dense-timer.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"
#include "recorder/process/watch/peers.h"
#include "recorder/process/watch/watcher.h"

/* Switches may be lost for this part of a run without a warning. */
#define TOLERATED_DIVISOR 50

typedef struct {
  OpfRunState *run;
  OpfAccount *account;
  OpfWatcher *watcher;
  OpfPeers *peers;
  OpfDenseTimer dense_timer;
  GArray *news;          /* OpfNews */
  guint n_told;          /* of them */
  guint64 enabled_since; /* or 0 */
  guint64 disabled_at;
  gboolean was_enabled;
  gboolean saw_all; /* of a command's life, so far */
  guint64 time_without_switches;
} Accountant;

static OpfMoment moment(const Accountant *self, guint64 time, guint32 pid, guint32 tid, guint16 cpu)
{
  return (OpfMoment){MAX(time, self->enabled_since) - self->run->origin, pid, tid, cpu};
}

static OpfThreadId find_thread(guint32 pid, guint32 tid, gpointer data)
{
  const OpfRunState *run = data;
  return opf_perf_session_thread(run->session, pid, tid);
}

static gboolean is_running(guint32 pid, guint32 tid, gpointer data)
{
  OpfTaskFacts facts;
  return opf_proc_task(pid, tid, &facts) && facts.state == 'R';
}

static gpointer start(OpfRunState *run)
{
  const OpfPlan *plan = run->plan;
  const OpfMeter *clock = plan->clock == OPF_NONE ? NULL : opf_plan_meter(plan, plan->clock);

  if (!clock && plan->wait_event == OPF_NONE)
    return NULL;
  struct timespec tick = {0};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  OpfAccountSetup setup = {.cpu_event = clock ? clock->row : OPF_NONE,
                           .wait_event = plan->wait_event,
                           .period = clock ? opf_meter_clock_period(clock) : 0,
                           .hides_kernel = clock && clock->exclude_kernel,
                           .find_thread = find_thread,
                           .is_running = is_running,
                           .data = run,
                           .scheduler_tick = (guint64)tick.tv_nsec};
  Accountant *self = g_new(Accountant, 1);
  *self = (Accountant){run, opf_account_new(run->builder, &setup),
                       opf_watcher_new(run->meters, run->rings, run->alarm,
                                       plan->has_free_rate ? plan->clock : OPF_NONE,
                                       opf_perf_session_pythons(run->session)),
                       .news = g_array_new(FALSE, FALSE, sizeof(OpfNews))};
  self->peers = opf_peers_new();
  self->dense_timer = opf_dense_timer_new(run->meters, self->account);
  return self;
}

static void find_living(guint32 pid, guint32 tid, gpointer data)
{
  Accountant *self = data;
  OpfMoment at = moment(self, 0, pid, tid, OPF_NO_CPU);
  OpfTaskFacts facts;

  if (!opf_proc_task(pid, tid, &facts) || strchr("ZX", facts.state))
    return;
  opf_account_add_living(self->account, &at, facts.state != 'R', opf_look_read_sums(pid, tid));
  opf_watcher_add_thread(self->watcher, pid, tid, facts.state == 'R' ? 0 : self->enabled_since);
}

static void set_enabled(gpointer data, gboolean enabled, guint64 now)
{
  Accountant *self = data;
  const OpfRunState *run = self->run;
  /* A launched command is first heard of at its exec. */
  gboolean is_launch =
      run->plan->target == OPF_TARGET_COMMAND && run->options->delay == 0 && !self->was_enabled;

  opf_watcher_set_enabled(self->watcher, enabled);
  self->enabled_since = enabled ? now : 0;
  self->was_enabled = TRUE;
  self->disabled_at = now;
  self->saw_all =
      enabled ? is_launch && !run->options->cpus : self->saw_all && run->command->pid == 0;
  if (!enabled)
    opf_account_close(self->account, now - run->origin);
  else if (!is_launch && run->plan->target != OPF_TARGET_SYSTEM)
    opf_perf_session_foreach_thread(run->session, find_living, self);
}

/* The watcher may have looked at a new process before it was known to run Python. */
static OpfPythonStack *read_python_again(const OpfPerfSession *session, const OpfLook *look)
{
  g_autofree OpfPythonStack *stack = opf_python_processes_read(opf_perf_session_pythons(session),
                                                               look->pid, look->tid, look->futex);
  OpfSystemCall call;

  return stack && opf_look_read_call(look->pid, look->tid, &call) == OPF_LOOK_ASLEEP &&
                 memcmp(&call, &look->call, sizeof call) == 0
             ? g_steal_pointer(&stack)
             : NULL;
}

static void explain_python_wait(OpfPerfSession *session, const OpfPerfPlace *place,
                                OpfSeenCause *cause)
{
  OpfPythonWait wait;

  if (!opf_perf_session_explain_python_wait(session, place, cause->kind, &wait))
    return;
  *cause = (OpfSeenCause){wait.kind, wait.name, OPF_NONE};
  if (place->python->awaited)
    cause->thread = opf_perf_session_find_thread(session, place->python->awaited, NULL);
}

static void tell_look(Accountant *self, const OpfMoment *at, const OpfNews *item)
{
  OpfPerfSession *session = self->run->session;
  const OpfLook *look = item->look;
  OpfPerfPlace place = {item->time,    look->pid,   look->tid,       look->call.sp,
                        look->call.pc, look->stack, look->stack_size};
  OpfSeenCause cause = {look->kind, look->name, OPF_NONE, look->futex};
  gboolean listens = FALSE;
  guint64 stack_end;

  g_autofree OpfPythonStack *python = look->python ? NULL : read_python_again(session, look);
  place.python = look->python ?: python;
  place.without_callers = self->run->plan->call_graph == OPF_CALL_GRAPH_NONE;
  OpfStackId stack = opf_perf_session_unwind_place(session, &place, &stack_end);
  if (look->stack_may_go_on && stack_end != look->call.sp + look->stack_size)
    opf_watcher_set_stack_end(self->watcher, look, stack_end);
  if (look->other)
    cause.thread = opf_perf_session_find_thread(session, look->other, NULL);
  if (look->futex)
    cause.name =
        opf_perf_session_variable(session, look->pid, look->futex, &cause.name_is_of_container);
  if (look->socket.inode)
    cause.name = opf_peers_find(self->peers, look->pid, &look->socket, &listens);
  if (listens)
    cause.kind = OPF_CAUSE_EVENTS;
  explain_python_wait(session, &place, &cause);
  opf_account_see_wait(self->account, at, stack, &cause, item->kind == OPF_NEWS_WAIT);
  if (item->kind == OPF_NEWS_WAIT)
    OPF_TELL_LISTENERS(&self->run->listeners, see_wait, at, look, stack);
}

/* Of the whole system's threads, only those that do something are followed. */
static void tell_switch(Accountant *self, const OpfMoment *at, OpfSwitch kind)
{
  gboolean is_living = FALSE;

  if (self->run->plan->target == OPF_TARGET_SYSTEM)
    opf_perf_session_find_thread(self->run->session, at->tid, &is_living);
  if (is_living)
    opf_account_add_living(self->account, at, FALSE, (OpfSchedulerSums){0});
  opf_account_switch(self->account, at, kind);
  OPF_TELL_LISTENERS(&self->run->listeners, hear_switch, at, kind);
}

static void tell(Accountant *self, const OpfNews *item)
{
  OpfRunState *run = self->run;
  OpfMoment at = moment(self, item->time, item->pid, item->tid, item->cpu);

  switch ((OpfNewsKind)item->kind) {
  case OPF_NEWS_SWITCH:
    tell_switch(self, &at, (OpfSwitch)item->value);
    break;
  case OPF_NEWS_SWITCHES_LOST:
    opf_account_lose_switches(self->account, &at);
    OPF_TELL_LISTENERS(&run->listeners, lose_switches);
    self->time_without_switches += item->value;
    break;
  case OPF_NEWS_WAIT:
  case OPF_NEWS_GLIMPSE:
    if (opf_run_allows_stack(run, item->pid, item->tid))
      tell_look(self, &at, item);
    break;
  case OPF_NEWS_REFUSED:
    if (!run->plan->marks_waits)
      opf_control_notice(run->control, run->builder, NULL, "off-cpu-without-stacks");
    break;
  case OPF_NEWS_HOLDER:
    opf_account_change_holder(
        self->account, &at, opf_perf_session_find_thread(run->session, (guint32)item->value, NULL));
    break;
  case OPF_NEWS_SUMS:
    if (run->plan->target != OPF_TARGET_SYSTEM)
      opf_account_reconcile(self->account, &at, *item->sums);
    break;
  case OPF_NEWS_TIMER_HELD:
    opf_account_go_blind(self->account, &at, item->value ? G_MAXUINT64 : 0);
    break;
  }
}

static void tell_until(Accountant *self, guint64 until)
{
  const OpfNews *items = (const OpfNews *)self->news->data;

  for (; self->n_told < self->news->len && items[self->n_told].time <= until; self->n_told++) {
    const OpfNews *item = &items[self->n_told];
    if (self->enabled_since || item->kind == OPF_NEWS_TIMER_HELD)
      tell(self, item);
    opf_news_item_clear(item);
  }
}

static void begin_drain(gpointer data, guint64 until)
{
  Accountant *self = data;
  opf_watcher_fetch(self->watcher, self->news);
}

static void take_sample(Accountant *self, const OpfPerfRecord *record, const OpfMoment *at)
{
  OpfRunState *run = self->run;
  const OpfPerfSource *source = record->source;

  if (!source->is_for_account || record->tid == 0 || record->tid == G_MAXUINT32 ||
      opf_meters_is_echo(run->meters, record) ||
      !opf_run_allows_stack(run, record->pid, record->tid))
    return;
  /* Only a look can read the Python frames of a wait. */
  if (source->marks_waits &&
      opf_python_processes_find(opf_perf_session_pythons(run->session), record->pid))
    return;
  if (source->marks_waits) {
    opf_account_add_switch_stack(self->account, at, opf_perf_session_unwind(run->session, record));
  } else if (opf_account_wants_sample(self->account, at,
                                      source->event == OPF_NONE ? record->sample.period : 0)) {
    OpfStackId stack = opf_perf_session_unwind(run->session, record);
    opf_account_sample(self->account, at, stack);
    OPF_TELL_LISTENERS(&run->listeners, see_sample, at, stack);
  }
}

static void take(gpointer data, const OpfPerfRecord *record)
{
  Accountant *self = data;

  tell_until(self, record->time);
  if (!self->enabled_since)
    return;
  OpfMoment at = moment(self, record->time, record->pid, record->tid, record->cpu);
  if (record->type == PERF_RECORD_SAMPLE) {
    take_sample(self, record, &at);
  } else if (record->type == PERF_RECORD_FORK && record->time < self->enabled_since) {
    find_living(record->pid, record->tid, self);
  } else if (record->type == PERF_RECORD_FORK) {
    opf_account_fork(self->account, &at);
  } else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
    opf_account_exec(self->account, &at);
    opf_watcher_add_thread(self->watcher, record->pid, record->tid, 0);
  } else if (record->type == PERF_RECORD_EXIT) {
    opf_account_exit(self->account, &at);
    opf_watcher_end_thread(self->watcher, record->pid, record->tid, record->time);
  } else if (record->type == PERF_RECORD_THROTTLE) {
    opf_account_distrust_timer(self->account);
  } else if (record->type == OPF_RECORD_RING_FULL) {
    opf_account_go_blind(self->account, &at, record->full_until - self->run->origin);
    opf_dense_timer_back_off(&self->dense_timer, record->full_until);
  }
}

static void end_drain(gpointer data, guint64 until)
{
  Accountant *self = data;

  tell_until(self, until);
  g_array_remove_range(self->news, 0, self->n_told);
  self->n_told = 0;
  opf_dense_timer_adjust(&self->dense_timer, until);
}

static void tick(gpointer data, guint64 now, gboolean writes)
{
  Accountant *self = data;

  if (writes)
    opf_account_flush(self->account, now - self->run->origin);
  opf_causes_name_futexes(opf_account_causes(self->account), FALSE);
}

static void stop(gpointer data)
{
  Accountant *self = data;
  OpfRunState *run = self->run;

  if (self->saw_all) {
    guint64 user, system;
    opf_command_read_times(run->command, &user, &system);
    opf_account_add_deaths(self->account, user + system, self->disabled_at - run->origin);
  }
  if (self->time_without_switches > (self->disabled_at - run->start) / TOLERATED_DIVISOR)
    opf_control_notice(run->control, run->builder, NULL, "lost-switches");
  opf_namer_name_all(opf_perf_session_namer(run->session), NULL, NULL);
  opf_causes_name_futexes(opf_account_causes(self->account), TRUE);
}

static void free_accountant(gpointer data)
{
  Accountant *self = data;

  opf_watcher_free(self->watcher);
  for (guint i = self->n_told; i < self->news->len; i++)
    opf_news_item_clear(&g_array_index(self->news, OpfNews, i));
  g_array_unref(self->news);
  opf_peers_free(self->peers);
  opf_account_free(self->account);
  g_free(self);
}

const OpfInstrument opf_account_instrument = {.start = start,
                                              .set_enabled = set_enabled,
                                              .begin_drain = begin_drain,
                                              .take = take,
                                              .end_drain = end_drain,
                                              .tick = tick,
                                              .stop = stop,
                                              .free = free_accountant};
