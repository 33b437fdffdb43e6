/* Measures the periods of threads that wake at regular times, and with the permission for the whole
 * system their delays from waking to running. */
#include "base/error.h"
#include "base/limits.h"
#include "model/wakers.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"
#include "recorder/process/wakeups/tracer.h"
#include "timing/rhythm.h"
#include "timing/tally.h"

/* With --latency, so many threads are traced from their birth, before they can show a rhythm. One
 * that then wakes so often without any is let go. */
#define EAGER_THREADS 16
#define EAGER_WAKINGS 2000
/* A period is an outlier if it is longer than usual by this part. */
#define OUTLIER_DIVISOR 20
/* Each flush replaces rows in the capture, so they come ever more seldom. */
#define FLUSH_DIVISOR 4

typedef struct Latency Latency;

typedef struct {
  Latency *owner;
  guint32 pid, tid;
  guint64 asleep_since; /* or 0 */
  guint64 n_wakings;
  OpfRhythm rhythm;
  OpfTimeTally *periods, *wakeups; /* each NULL until it has something */
  gboolean is_traced, was_offered;
} Thread;

struct Latency {
  OpfRunState *run;
  GHashTable *threads; /* the living, by tid */
  GHashTable *names;   /* of any thread, by tid, for one tick */
  guint n_periodic, n_eager;
  guint64 next_flush;
  OpfTracer *tracer; /* or NULL */
  gboolean tried_tracer, is_enabled, has_missed;
};

static OpfTimeTally *new_tally(const Thread *thread, OpfTimingKind kind)
{
  OpfRunState *run = thread->owner->run;
  return opf_time_tally_new(run->builder,
                            opf_perf_session_thread(run->session, thread->pid, thread->tid), kind);
}

static void add_period(guint64 start, guint64 end, gpointer data)
{
  Thread *thread = data;
  guint64 usual = thread->rhythm.usual;

  if (!thread->periods && thread->owner->n_periodic < OPF_MAX_PERIODIC_THREADS) {
    thread->periods = new_tally(thread, OPF_TIMING_PERIOD);
    thread->owner->n_periodic++;
  } else if (!thread->periods && !thread->owner->has_missed) {
    const OpfRunState *run = thread->owner->run;
    opf_control_notice(run->control, run->builder, NULL, "periods-missed");
    thread->owner->has_missed = TRUE;
  }
  if (!thread->periods)
    return;
  opf_time_tally_add(thread->periods, end - start);
  if (end - start > usual + usual / OUTLIER_DIVISOR)
    opf_time_tally_add_outlier(thread->periods, start, end, NULL, NULL);
}

static void flush(const Thread *thread)
{
  if (thread->periods)
    opf_time_tally_flush(thread->periods);
  if (thread->periods && thread->wakeups)
    opf_time_tally_flush(thread->wakeups);
}

static void stop_tracing(Thread *thread)
{
  if (thread->is_traced)
    opf_tracer_remove(thread->owner->tracer, thread->tid);
  thread->is_traced = FALSE;
}

static void free_thread(gpointer data)
{
  g_autofree Thread *thread = data;

  stop_tracing(thread);
  opf_rhythm_clear(&thread->rhythm);
  g_clear_pointer(&thread->periods, opf_time_tally_free);
  g_clear_pointer(&thread->wakeups, opf_time_tally_free);
}

static Thread *lookup(const Latency *self, guint32 tid)
{
  return g_hash_table_lookup(self->threads, GUINT_TO_POINTER(tid));
}

static Thread *find_thread(Latency *self, guint32 pid, guint32 tid)
{
  Thread *thread = lookup(self, tid);

  if (!thread) {
    thread = g_new(Thread, 1);
    *thread = (Thread){self, pid, tid};
    g_hash_table_insert(self->threads, GUINT_TO_POINTER(tid), thread);
  }
  return thread;
}

/* Unless it was asked for, the tracer is had only where that takes no password. */
static void open_tracer(Latency *self)
{
  OpfRunState *run = self->run;
  g_autoptr(GError) error = NULL;

  if (self->tried_tracer)
    return;
  self->tried_tracer = TRUE;
  self->tracer = opf_tracer_new(run->access, run->plan->online_cpus, &error);
  if (self->tracer || !run->options->latency)
    return;

  g_autofree char *reason = error ? opf_error_reason(error) : NULL;
  if (reason)
    opf_control_notice(run->control, run->builder, NULL, "no-wakeups/refused {%s}", reason);
  else
    opf_control_notice(run->control, run->builder, NULL, "no-wakeups/memory");
}

static void trace(Thread *thread)
{
  open_tracer(thread->owner);
  if (!thread->is_traced && thread->owner->tracer)
    thread->is_traced = opf_tracer_add(thread->owner->tracer, thread->tid);
}

static void trace_eagerly(guint32 pid, guint32 tid, gpointer data)
{
  Latency *self = data;

  if (self->run->options->latency && self->run->plan->target != OPF_TARGET_SYSTEM &&
      self->n_eager < EAGER_THREADS && !lookup(self, tid)) {
    self->n_eager++;
    trace(find_thread(self, pid, tid));
  }
}

/* It lasts until the next tick. */
static const char *name_of(const Latency *self, guint32 tid)
{
  char *name = g_hash_table_lookup(self->names, GUINT_TO_POINTER(tid));
  OpfTaskFacts facts;

  if (tid == 0 || tid == OPF_NONE)
    return tid == 0 ? OPF_NAME_IDLE : "";
  if (name)
    return name;

  OpfThreadId row = opf_perf_session_find_thread(self->run->session, tid, NULL);
  if (opf_proc_task(tid, tid, &facts))
    name = g_utf8_make_valid(facts.name, -1);
  else if (row != OPF_NONE)
    name = g_strdup(
        ((const OpfThread *)opf_builder_row(self->run->builder, OPF_TABLE_THREADS, row))->name);
  else
    name = g_strdup_printf("[thread %u]", tid);
  g_hash_table_insert(self->names, GUINT_TO_POINTER(tid), name);
  return name;
}

static void add_wakeup(Thread *thread, guint64 time)
{
  const Latency *self = thread->owner;
  guint64 origin = self->run->origin;
  OpfWakeup wakeup;

  if (!opf_tracer_find(self->tracer, thread->tid, thread->asleep_since + origin, time + origin,
                       &wakeup))
    return;
  if (!thread->wakeups)
    thread->wakeups = new_tally(thread, OPF_TIMING_WAKEUP);

  const char *waker = wakeup.is_by_interrupt ? OPF_NAME_INTERRUPT : name_of(self, wakeup.waker);
  guint64 woken = wakeup.time - origin;
  opf_time_tally_add(thread->wakeups, time - woken);
  opf_time_tally_add_waker(thread->wakeups, waker);
  if (opf_time_tally_wants_outlier(thread->wakeups, time - woken))
    opf_time_tally_add_outlier(thread->wakeups, woken, time, waker, name_of(self, wakeup.occupant));
}

static void hear_switch(gpointer data, const OpfMoment *at, OpfSwitch kind)
{
  Thread *thread = kind == OPF_SWITCH_TO_SLEEP ? find_thread(data, at->pid, at->tid)
                   : kind == OPF_SWITCH_IN     ? lookup(data, at->tid)
                                               : NULL;

  if (thread && kind == OPF_SWITCH_TO_SLEEP)
    thread->asleep_since = at->time;
  if (!thread || kind != OPF_SWITCH_IN || !thread->asleep_since)
    return;
  if (thread->is_traced)
    add_wakeup(thread, at->time);
  thread->asleep_since = 0;
  opf_rhythm_wake(&thread->rhythm, at->time, add_period, thread);

  if (thread->periods && !thread->was_offered) {
    thread->was_offered = TRUE;
    trace(thread);
  } else if (++thread->n_wakings == EAGER_WAKINGS && !thread->periods) {
    stop_tracing(thread);
  }
}

static void break_rhythm(gpointer tid, gpointer value, gpointer data)
{
  Thread *thread = value;

  opf_rhythm_break(&thread->rhythm, add_period, thread);
  thread->asleep_since = 0;
}

static void lose_switches(gpointer data)
{
  g_hash_table_foreach(((Latency *)data)->threads, break_rhythm, NULL);
}

static void see_wait(gpointer data, const OpfMoment *at, const OpfLook *look, OpfStackId stack)
{
  Thread *thread = lookup(data, at->tid);

  if (thread && thread->asleep_since)
    opf_rhythm_see_sleep(&thread->rhythm, look->call.sp ^ look->call.number << 48);
}

static gpointer start(OpfRunState *run)
{
  /* Wakings on the other CPUs would be missing. A boot is not to be slowed by tracing them. */
  if (run->plan->wait_event == OPF_NONE || run->options->cpus || run->options->is_boot)
    return NULL;

  Latency *self = g_new(Latency, 1);
  *self = (Latency){run, g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                    g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  if (run->options->latency)
    open_tracer(self);
  opf_listeners_add(&run->listeners,
                    (OpfListener){hear_switch, lose_switches, see_wait, NULL, self});
  return self;
}

static void set_enabled(gpointer data, gboolean enabled, guint64 now)
{
  Latency *self = data;

  self->is_enabled = enabled;
  if (enabled)
    opf_perf_session_foreach_thread(self->run->session, trace_eagerly, self);
  else
    lose_switches(self);
}

static void begin_drain(gpointer data, guint64 until)
{
  const Latency *self = data;

  if (self->tracer)
    opf_tracer_fetch(self->tracer);
}

static void take(gpointer data, const OpfPerfRecord *record)
{
  Latency *self = data;
  gboolean is_exec =
      record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
  Thread *thread = is_exec || record->type == PERF_RECORD_EXIT ? lookup(self, record->tid) : NULL;

  if (thread) {
    break_rhythm(NULL, thread, NULL);
    flush(thread);
    g_hash_table_remove(self->threads, GUINT_TO_POINTER(record->tid));
  }
  if (self->is_enabled && (is_exec || record->type == PERF_RECORD_FORK))
    trace_eagerly(record->pid, record->tid, self);
}

static void flush_each(gpointer tid, gpointer thread, gpointer data)
{
  flush(thread);
}

static void stop(gpointer data)
{
  g_hash_table_foreach(((Latency *)data)->threads, flush_each, NULL);
}

static void tick(gpointer data, guint64 now, gboolean writes)
{
  Latency *self = data;

  g_hash_table_remove_all(self->names);
  if (writes && now >= self->next_flush && self->n_periodic > 0) {
    stop(self);
    self->next_flush = now + (now - self->run->start) / FLUSH_DIVISOR;
  }
}

static void free_latency(gpointer data)
{
  g_autofree Latency *self = data;

  g_hash_table_unref(self->threads);
  g_hash_table_unref(self->names);
  g_clear_pointer(&self->tracer, opf_tracer_free);
}

const OpfInstrument opf_latency_instrument = {.start = start,
                                              .set_enabled = set_enabled,
                                              .begin_drain = begin_drain,
                                              .take = take,
                                              .tick = tick,
                                              .stop = stop,
                                              .free = free_latency};
