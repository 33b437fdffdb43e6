/* Finds the stalls of event loops. It follows the main thread of each process that can poll, and
 * any other thread that is seen asleep in a poll. */
#include "base/error.h"
#include "base/limits.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/polls/loop-thread.h"

/* Most of the processes that a script or a build starts end too soon to be worth their traps. */
#define PROMPT_PROCESSES 16
#define LEAST_AGE (20 * OPF_NS_PER_MS)
/* Traps make each switch a little dearer. A thread that switches so often between two ticks, and
 * never polls, loses them until it is seen in a poll. */
#define MOST_SWITCHES 2000

/* Why a thread's stalls cannot be seen. */
typedef enum {
  NO_LACK,
  LACK_OF_BREAKPOINTS,
  LACK_OF_MEMORY,
  LACK_OF_CPUS,
  LACK_OF_ROOM,
} Lack;

typedef struct {
  OpfLoopThread *thread;
  guint32 pid;
  guint n_switches; /* since the last tick */
  Lack lack;        /* to warn of once it is seen in a loop */
} Followed;

typedef struct {
  OpfRunState *run;
  OpfPollFinder *finder;
  OpfTrapper *trapper;
  GHashTable *followed; /* by tid */
  GHashTable *changed;  /* by pid, for processes with new code: when to search it */
  Lack lack;            /* of all threads */
  guint n_programs;
  gboolean is_enabled, has_warned;
} Stalls;

static Followed *lookup(const Stalls *self, guint32 tid)
{
  return g_hash_table_lookup(self->followed, GUINT_TO_POINTER(tid));
}

static void set_traps(Followed *followed, const OpfPollPlaces *places)
{
  g_autoptr(GError) error = NULL;

  if (!opf_loop_thread_set_traps(followed->thread, places, &error) &&
      !g_error_matches(error, OPF_ERROR, OPF_ERROR_NOT_FOUND))
    followed->lack = error ? LACK_OF_BREAKPOINTS : LACK_OF_MEMORY;
}

static Followed *follow(Stalls *self, guint32 pid, guint32 tid)
{
  Followed *followed = lookup(self, tid);
  guint most = pid == tid ? OPF_MAX_LOOP_THREADS : OPF_MAX_LOOP_THREADS / 2;

  if (followed || self->lack || g_hash_table_size(self->followed) >= most)
    return followed;
  followed = g_new(Followed, 1);
  *followed = (Followed){opf_loop_thread_new(self->run, self->trapper, pid, tid), pid};
  g_hash_table_insert(self->followed, GUINT_TO_POINTER(tid), followed);
  return followed;
}

static void forget(Stalls *self, guint32 tid, guint64 now)
{
  const Followed *followed = lookup(self, tid);

  if (followed)
    opf_loop_thread_finish(followed->thread, now - self->run->origin);
  g_hash_table_remove(self->followed, GUINT_TO_POINTER(tid));
}

static void forget_all(Stalls *self, guint64 now)
{
  g_autoptr(GList) tids = g_hash_table_get_keys(self->followed);

  for (const GList *item = tids; item; item = item->next)
    forget(self, GPOINTER_TO_UINT(item->data), now);
  g_hash_table_remove_all(self->changed);
}

static void hear_switch(gpointer data, const OpfMoment *at, OpfSwitch kind)
{
  Followed *followed = lookup(data, at->tid);

  if (followed) {
    followed->n_switches++;
    opf_loop_thread_hear_switch(followed->thread, at->time, kind);
  }
}

static void lose_switches(gpointer data)
{
  const Stalls *self = data;
  GHashTableIter iterator;
  Followed *followed;

  g_hash_table_iter_init(&iterator, self->followed);
  while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&followed))
    opf_loop_thread_lose_switches(followed->thread);
}

static void warn(const OpfRunState *run, Lack lack)
{
  opf_control_notice(run->control, run->builder, NULL,
                     lack == LACK_OF_BREAKPOINTS ? "stalls-missed/breakpoints"
                     : lack == LACK_OF_MEMORY    ? "stalls-missed/memory"
                     : lack == LACK_OF_CPUS      ? "stalls-missed/cpus"
                                                 : "stalls-missed/threads");
}

static void see_wait(gpointer data, const OpfMoment *at, const OpfLook *look, OpfStackId stack)
{
  Stalls *self = data;
  gboolean polls = opf_poll_function_of_system_call(look->call.number) != OPF_NONE &&
                   look->kind != OPF_CAUSE_SLEEP;
  Followed *followed = polls ? follow(self, at->pid, at->tid) : lookup(self, at->tid);
  Lack lack = followed ? followed->lack : self->lack ?: LACK_OF_ROOM;

  if (polls && look->kind == OPF_CAUSE_EVENTS && at->pid == at->tid && lack && !self->has_warned) {
    warn(self->run, lack);
    self->has_warned = TRUE;
  }
  if (followed)
    opf_loop_thread_see_wait(followed->thread, at->time, look, stack);
}

static void see_sample(gpointer data, const OpfMoment *at, OpfStackId stack)
{
  const Followed *followed = lookup(data, at->tid);

  if (followed)
    opf_loop_thread_see_stack(followed->thread, at->time, stack);
}

static gpointer start(OpfRunState *run)
{
  if (run->plan->wait_event == OPF_NONE || run->plan->target == OPF_TARGET_SYSTEM)
    return NULL;

  Stalls *self = g_new(Stalls, 1);
  *self = (Stalls){run, opf_poll_finder_new(), opf_trapper_new(),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  if (!opf_breakpoints_are_supported())
    self->lack = LACK_OF_BREAKPOINTS;
  else if (run->options->cpus) /* switches on the other CPUs would be missing */
    self->lack = LACK_OF_CPUS;
  opf_listeners_add(&run->listeners,
                    (OpfListener){hear_switch, lose_switches, see_wait, see_sample, self});
  return self;
}

static void search_at(Stalls *self, guint32 pid, guint64 time)
{
  if (!self->lack && !g_hash_table_contains(self->changed, GUINT_TO_POINTER(pid)))
    g_hash_table_insert(self->changed, GUINT_TO_POINTER(pid), g_memdup2(&time, sizeof time));
}

static void find_living(guint32 pid, guint32 tid, gpointer data)
{
  if (pid == tid)
    search_at(data, pid, 0);
}

static void set_enabled(gpointer data, gboolean enabled, guint64 now)
{
  Stalls *self = data;

  self->is_enabled = enabled;
  if (enabled)
    opf_perf_session_foreach_thread(self->run->session, find_living, self);
  else
    forget_all(self, now);
}

static void begin_drain(gpointer data, guint64 until)
{
  const Stalls *self = data;
  GHashTableIter iterator;
  Followed *followed;

  g_hash_table_iter_init(&iterator, self->followed);
  while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&followed))
    opf_loop_thread_begin_drain(followed->thread);
}

static void take(gpointer data, const OpfPerfRecord *record)
{
  Stalls *self = data;
  gboolean is_exec =
      record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
  gboolean is_new_process = record->type == PERF_RECORD_FORK && record->pid == record->tid;

  if (!self->is_enabled)
    return;
  if (is_exec || record->type == PERF_RECORD_EXIT) {
    forget(self, record->tid, record->time);
    g_hash_table_remove(self->changed, GUINT_TO_POINTER(record->tid));
  }
  if (is_exec && self->n_programs++ < PROMPT_PROCESSES)
    search_at(self, record->pid, 0);
  else if (is_exec || is_new_process)
    search_at(self, record->pid, record->time + LEAST_AGE);
  else if (record->type == PERF_RECORD_MMAP2 && *record->mapping.path == '/' &&
           record->mapping.inode)
    search_at(self, record->pid, 0);
}

static void search(Stalls *self, guint32 pid)
{
  OpfPollPlaces places = opf_poll_finder_find(self->finder, self->run->session, pid);
  gboolean is_living = FALSE;

  opf_perf_session_find_thread(self->run->session, pid, &is_living);
  Followed *followed = places.called && is_living ? follow(self, pid, pid) : NULL;
  if (followed)
    set_traps(followed, &places);
}

static void end_drain(gpointer data, guint64 until)
{
  Stalls *self = data;
  GHashTableIter iterator;
  gpointer key, value;

  g_hash_table_iter_init(&iterator, self->followed);
  while (g_hash_table_iter_next(&iterator, NULL, &value)) {
    Followed *followed = value;

    opf_loop_thread_end_drain(followed->thread, until - self->run->origin);
    if (opf_loop_thread_needs_other_traps(followed->thread)) {
      OpfPollPlaces places = opf_poll_finder_find(self->finder, self->run->session, followed->pid);
      set_traps(followed, &places);
    }
  }

  g_hash_table_iter_init(&iterator, self->changed);
  while (g_hash_table_iter_next(&iterator, &key, &value)) {
    if (*(const guint64 *)value <= until) {
      search(self, GPOINTER_TO_UINT(key));
      g_hash_table_iter_remove(&iterator);
    }
  }
}

static void tick(gpointer data, guint64 now, gboolean writes)
{
  Stalls *self = data;
  g_autoptr(GList) tids = g_hash_table_get_keys(self->followed);

  for (const GList *item = tids; item; item = item->next) {
    Followed *followed = lookup(self, GPOINTER_TO_UINT(item->data));

    opf_trapper_keep_up_with(self->trapper, GPOINTER_TO_UINT(item->data));
    if (followed->n_switches > MOST_SWITCHES && !opf_loop_thread_has_polled(followed->thread))
      forget(self, GPOINTER_TO_UINT(item->data), now);
    else
      followed->n_switches = 0;
  }
}

static void free_stalls(gpointer data)
{
  Stalls *self = data;

  forget_all(self, self->run->origin);
  g_hash_table_unref(self->followed);
  g_hash_table_unref(self->changed);
  opf_trapper_free(self->trapper);
  opf_poll_finder_free(self->finder);
  g_free(self);
}

const OpfInstrument opf_stalls_instrument = {.start = start,
                                             .set_enabled = set_enabled,
                                             .begin_drain = begin_drain,
                                             .take = take,
                                             .end_drain = end_drain,
                                             .tick = tick,
                                             .free = free_stalls};
