#include "recorder/process/watch/watcher.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "account/causes.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/limits.h"
#include "base/proc.h"
#include "recorder/process/scheduling.h"
#include "recorder/process/watch/dither.h"
#include "recorder/process/watch/doorbell.h"
#include "recorder/process/watch/system-calls.h"

/* Rounds come at random moments, so that they keep step with nothing. */
#define SHORTEST_INTERVAL (OPF_LOOK_INTERVAL * 5 / 6)
#define LONGEST_INTERVAL (OPF_LOOK_INTERVAL * 7 / 6)
#define IDLE_INTERVAL (100 * OPF_NS_PER_MS)
#define LONGEST_ROUND (OPF_LOOK_INTERVAL / 2)
/* A thread that wakes so often in a round is looked at in only one of so many. */
#define RESTLESS 20
#define RESTLESS_ROUNDS 8
/* A lock that has been waited for this long is checked in only one of so many. */
#define LONG_LOCK_WAIT (20 * OPF_NS_PER_MS)
#define LONG_LOCK_ROUNDS 8
/* The scheduler's sums are read so often for a thread that wakes, and for one that just runs. */
#define RUNNING_SUMS_INTERVAL (40 * OPF_NS_PER_MS)
#define SUMS_INTERVAL (10 * OPF_NS_PER_MS)
/* A process that is ending refuses too, but not for long. */
#define MOST_REFUSALS 10
/* Of waits that are so short, the descriptors are read only so often. */
#define SHORT_WAIT (OPF_LOOK_INTERVAL / 2)
#define DESCRIPTOR_INTERVAL (100 * OPF_NS_PER_MS)
#define JUST_NOW (100 * OPF_NS_PER_US)
#define MOVING_INTERVAL (20 * OPF_NS_PER_MS)
#define USUAL_STACK_COPY (64 * OPF_KIB)
#define LARGEST_STACK_COPY (16 * OPF_MIB)
#define STACK_GROWTH 16
/* A boot is not to be slowed, even on a small board: this thread rests for so many times the CPU
 * time that it has used. */
#define THRIFTY_REST_FACTOR 20
#define LONGEST_THRIFTY_REST (50 * OPF_NS_PER_MS)
#define SIZE_TO_WAKE_AT (2 * OPF_MIB)

struct OpfWatcher {
  GThread *thread;
  gboolean looks, dithers, is_thrifty;
  guint32 recorder; /* its pid if the whole system is watched, else 0 */
  OpfPythonProcesses *pythons;
  int alarm, nudge; /* eventfds to wake the main thread, and this one */
  GArray *polled;
  GRand *random;
  guint n_rounds;
  guint64 moved_at;
  guint64 cpu_time; /* at its last rest */
  OpfDither dither;
  OpfDoorbell doorbell;

  GMutex lock;
  OpfNewsQueue news;
  gboolean enabled, ends;
};

/* The functions that take a thread are called with the lock, and give it up while they look. */

static gsize stack_size_of(const OpfWatched *thread, guint64 sp)
{
  gsize limit = thread->stack_limit ? thread->stack_limit : USUAL_STACK_COPY;
  return sp < thread->stack_end ? MIN(limit, thread->stack_end - sp) : limit;
}

/* The kernel holds a descriptor open while it names it. If the thread wakes and closes it just
 * then, the close takes effect late. So a thread that is about to wake again keeps its last cause.
 */
static gboolean reuse_cause(OpfLook *look, const OpfWatched *thread)
{
  const OpfSystemCall *call = &look->call, *last = &thread->last_call;
  guint64 now = opf_now();

  if (thread->last_wait_length >= SHORT_WAIT || now - thread->asleep_since >= SHORT_WAIT ||
      now - thread->cause_read_at >= DESCRIPTOR_INTERVAL || call->number != last->number ||
      call->pc != last->pc || call->sp != last->sp || call->arguments[0] != last->arguments[0] ||
      (thread->last_kind != OPF_CAUSE_SOCKET && thread->last_kind != OPF_CAUSE_PIPE &&
       thread->last_kind != OPF_CAUSE_EVENTS))
    return FALSE;
  look->kind = thread->last_kind;
  look->socket = thread->last_socket;
  look->name = g_strdup(thread->last_fifo);
  return look->cause_is_reused = TRUE;
}

/* A restless thread has been through other waits by the end of a look. If it is then in the same
 * call with the same stack pointer, the copy is taken to be whole. */
static OpfLookResult take_look(OpfLook *look, const OpfWatched *thread, gboolean is_restless,
                               OpfPythonProcesses *pythons)
{
  OpfLookResult result = opf_look_read_call(look->pid, look->tid, &look->call);
  OpfSystemCall again;

  if (result == OPF_LOOK_ASLEEP)
    result = opf_look_copy_stack(look, stack_size_of(thread, look->call.sp));
  /* A timed wait that was stopped and continued goes on under another number. */
  if (look->call.number == SYS_restart_syscall && look->call.pc == thread->last_call.pc)
    look->call.number = thread->last_call.number;
  if (result == OPF_LOOK_ASLEEP) {
    if (!reuse_cause(look, thread))
      opf_look_find_cause(look);
    look->python = opf_python_processes_read(pythons, look->pid, look->tid, look->futex);
  }
  if (result == OPF_LOOK_ASLEEP && is_restless &&
      (opf_look_read_call(look->pid, look->tid, &again) != OPF_LOOK_ASLEEP ||
       again.sp != look->call.sp || again.pc != look->call.pc))
    result = OPF_LOOK_AWAKE;
  return result;
}

static void look_at(OpfWatcher *watcher, OpfWatched *thread, gboolean is_restless)
{
  OpfWatched before = *thread;
  g_autoptr(OpfLook) look = g_new0(OpfLook, 1);

  *look = (OpfLook){thread->pid, thread->tid};
  g_mutex_unlock(&watcher->lock);
  OpfLookResult result = take_look(look, &before, is_restless, watcher->pythons);
  g_mutex_lock(&watcher->lock);
  opf_news_catch_up(&watcher->news);

  gboolean has_slept_on = thread->asleep_since == before.asleep_since;
  if (has_slept_on) {
    thread->was_looked_at = result != OPF_LOOK_REFUSED || ++thread->n_refusals == MOST_REFUSALS;
    /* If this wait goes on, its own cause is read in the next round. */
    thread->was_looked_at &= !look->cause_is_reused;
    thread->holder = look->other;
    thread->holder_address = look->holder_address;
    if (result == OPF_LOOK_REFUSED && thread->was_looked_at)
      opf_news_add(&watcher->news, OPF_NEWS_REFUSED, thread, 0);
  }
  if (result != OPF_LOOK_ASLEEP || !(has_slept_on || is_restless))
    return;
  /* Memory that held a path may hold anything by now. */
  if (look->name_is_from_memory && !has_slept_on)
    g_clear_pointer(&look->name, g_free);
  /* The main thread has to find the stack's end, or the peer, while the wait lasts. */
  if ((look->stack_may_go_on && look->call.sp + look->stack_size != thread->stack_end) ||
      (look->socket.inode && look->socket.inode != thread->last_socket.inode))
    eventfd_write(watcher->alarm, 1);
  /* Its loop's stalls go unseen until the main thread has set traps. */
  if (look->kind == OPF_CAUSE_EVENTS && !thread->has_polled)
    eventfd_write(watcher->alarm, 1);
  thread->has_polled |= look->kind == OPF_CAUSE_EVENTS;
  thread->last_call = look->call;
  thread->last_kind = look->kind;
  thread->last_socket = look->socket;
  g_free(thread->last_fifo);
  thread->last_fifo = look->kind == OPF_CAUSE_PIPE ? g_strdup(look->name) : NULL;
  if (!look->cause_is_reused)
    thread->cause_read_at = watcher->news.until;
  opf_news_add_look(&watcher->news, has_slept_on ? OPF_NEWS_WAIT : OPF_NEWS_GLIMPSE,
                    g_steal_pointer(&look));
}

/* Only one of a lock's waiters is woken when it changes hands. */
static void check_holder(OpfWatcher *watcher, OpfWatched *thread)
{
  OpfWatched before = *thread;

  g_mutex_unlock(&watcher->lock);
  guint32 holder = opf_look_read_holder(before.pid, before.tid, before.holder_address);
  g_mutex_lock(&watcher->lock);
  if (holder == 0 || holder == before.holder)
    return;
  opf_news_catch_up(&watcher->news);
  if (thread->asleep_since == before.asleep_since)
    opf_news_add(&watcher->news, OPF_NEWS_HOLDER, thread, thread->holder = holder);
}

static void read_sums(OpfWatcher *watcher, OpfWatched *thread)
{
  OpfWatched before = *thread;

  thread->woke_from_long_wait = FALSE;
  g_mutex_unlock(&watcher->lock);
  OpfSchedulerSums sums = opf_look_read_sums(before.pid, before.tid);
  g_mutex_lock(&watcher->lock);
  thread->sums_read_at = opf_news_catch_up(&watcher->news);
  /* No switch tells of a thread's end. */
  if (sums.running == 0 || sums.running == thread->last_running)
    thread->running_since = 0;
  thread->last_running = sums.running;
  if (sums.running > 0)
    opf_news_add_sums(&watcher->news, thread, sums);
}

/* Returns whether the thread needs attention in the next round too. */
static gboolean attend_to(OpfWatcher *watcher, OpfWatched *thread)
{
  guint n_wakings = thread->n_wakings;
  guint64 now = watcher->news.until, asleep_for = now - MIN(thread->asleep_since, now);
  gboolean is_restless = n_wakings >= RESTLESS && asleep_for < OPF_LOOK_INTERVAL / 4;

  thread->n_wakings = 0;
  if (thread->pid == watcher->recorder)
    return FALSE;
  if (thread->asleep_since && !thread->was_looked_at) {
    if (!is_restless || watcher->n_rounds % RESTLESS_ROUNDS == 0)
      look_at(watcher, thread, is_restless);
  } else if (thread->asleep_since && thread->holder_address &&
             (asleep_for < LONG_LOCK_WAIT || watcher->n_rounds % LONG_LOCK_ROUNDS == 0)) {
    check_holder(watcher, thread);
  }
  /* The account of the whole system has no use for the scheduler's sums. */
  if (watcher->recorder)
    return thread->asleep_since && (!thread->was_looked_at || thread->holder_address);
  if (thread->woke_from_long_wait ||
      ((n_wakings > 0 || thread->running_since) &&
       now >= thread->sums_read_at + (n_wakings > 0 ? SUMS_INTERVAL : RUNNING_SUMS_INTERVAL)))
    read_sums(watcher, thread);
  return thread->running_since ||
         (thread->asleep_since && (!thread->was_looked_at || thread->holder_address));
}

/* Those that a round has no time for come first in the next. */
static void make_round(OpfWatcher *watcher)
{
  GPtrArray *listed = watcher->news.listed;
  guint64 end = watcher->news.until + LONGEST_ROUND;
  guint n_due = listed->len, n_done = 0;

  watcher->n_rounds++;
  for (; n_done < n_due && opf_now() < end; n_done++) {
    OpfWatched *thread = listed->pdata[n_done];
    thread->is_listed = FALSE;
    if (watcher->looks && watcher->enabled && attend_to(watcher, thread)) {
      opf_news_list(&watcher->news, thread);
      watcher->news.has_waits |= thread->asleep_since != 0;
    }
  }
  watcher->news.has_waits |= n_done < n_due;
  g_ptr_array_remove_range(listed, 0, n_done);
}

/* The main thread must hear that the timer is held before it meets the gap in the samples. */
static void step_dither(OpfWatcher *watcher)
{
  gboolean holds = watcher->dither.held_since == 0;

  if (holds)
    opf_news_add(&watcher->news, OPF_NEWS_TIMER_HELD, NULL, TRUE);
  g_mutex_unlock(&watcher->lock);
  opf_dither_step(&watcher->dither);
  g_mutex_lock(&watcher->lock);
  opf_news_catch_up(&watcher->news);
  if (!holds)
    opf_news_add(&watcher->news, OPF_NEWS_TIMER_HELD, NULL, FALSE);
}

static void sleep_until(OpfWatcher *watcher, guint64 until)
{
  guint64 now = opf_now(), left = until - MIN(now, until);
  struct timespec timeout = {(time_t)(left / OPF_NS_PER_SECOND), (long)(left % OPF_NS_PER_SECOND)};
  struct pollfd *polled = (struct pollfd *)watcher->polled->data;
  /* The end of any thread wakes whoever polls a ring, even an empty one. */
  guint n_polled = watcher->looks && !watcher->doorbell.is_armed ? 1 : watcher->polled->len;
  eventfd_t count;

  if (ppoll(polled, n_polled, &timeout, NULL) > 0 && polled[0].revents)
    eventfd_read(watcher->nudge, &count);
}

/* In a virtual machine the scheduler often wakes this thread on the program's CPU, although another
 * is idle. Once it has been moved, it stays there. */
static void get_out_of_the_way(OpfWatcher *watcher, guint64 now)
{
  int cpu = sched_getcpu();
  cpu_set_t allowed, others;

  if (cpu != watcher->news.preempted_on || now - watcher->news.preempted_at > JUST_NOW ||
      now - watcher->moved_at < MOVING_INTERVAL ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  watcher->moved_at = now;
  others = allowed;
  CPU_CLR(cpu, &others);
  if (CPU_COUNT(&others) == 0)
    return;
  g_mutex_unlock(&watcher->lock);
  sched_setaffinity(0, sizeof others, &others);
  sched_setaffinity(0, sizeof allowed, &allowed);
  g_mutex_lock(&watcher->lock);
}

/* Returns whether another round is due at once. */
static gboolean tend_doorbell(OpfWatcher *watcher, guint64 now)
{
  gboolean is_quiet = !watcher->news.has_waits;

  watcher->news.has_waits = FALSE;
  g_mutex_unlock(&watcher->lock);
  gboolean may_have_missed = opf_doorbell_update(&watcher->doorbell, is_quiet, now);
  g_mutex_lock(&watcher->lock);
  return may_have_missed;
}

static guint64 next_interval(OpfWatcher *watcher)
{
  if (!watcher->looks || !watcher->enabled)
    return IDLE_INTERVAL;
  if (watcher->doorbell.is_armed)
    return watcher->news.listed->len > 0 ? RUNNING_SUMS_INTERVAL : IDLE_INTERVAL;
  return (guint64)g_rand_int_range(watcher->random, SHORTEST_INTERVAL, LONGEST_INTERVAL);
}

static guint64 shortest_rest(OpfWatcher *watcher)
{
  if (!watcher->is_thrifty)
    return LONGEST_ROUND;

  guint64 before = watcher->cpu_time;
  watcher->cpu_time = opf_read_clock(CLOCK_THREAD_CPUTIME_ID);
  return CLAMP((watcher->cpu_time - before) * THRIFTY_REST_FACTOR, LONGEST_ROUND,
               LONGEST_THRIFTY_REST);
}

static gpointer watch(gpointer data)
{
  OpfWatcher *watcher = data;
  OpfDither *dither = &watcher->dither;
  guint64 due = opf_now();

  opf_ask_for_prompt_service();
  prctl(PR_SET_TIMERSLACK, 1);
  g_mutex_lock(&watcher->lock);
  while (!watcher->ends) {
    guint64 now = opf_news_catch_up(&watcher->news);

    if (now > due + OPF_LOOK_INTERVAL || !watcher->enabled)
      opf_dither_postpone(dither, now);
    if (watcher->dithers && now >= dither->due)
      step_dither(watcher);
    else
      opf_dither_confirm(dither);
    make_round(watcher);
    if (watcher->news.size >= SIZE_TO_WAKE_AT || opf_rings_hold_tasks(watcher->news.rings))
      eventfd_write(watcher->alarm, 1);

    if (watcher->looks && tend_doorbell(watcher, now))
      continue;
    guint64 planned = now + next_interval(watcher), soonest = opf_now() + shortest_rest(watcher);
    due = MAX(planned, soonest);
    if (!dither->held_since)
      get_out_of_the_way(watcher, now);
    if (dither->held_since ||
        (watcher->dithers && watcher->doorbell.is_armed && watcher->news.listed->len > 0))
      due = MIN(due, dither->is_unconfirmed ? now + OPF_LOOK_INTERVAL : dither->due);
    g_mutex_unlock(&watcher->lock);
    sleep_until(watcher, due);
    g_mutex_lock(&watcher->lock);
  }
  g_mutex_unlock(&watcher->lock);
  return NULL;
}

OpfWatcher *opf_watcher_new(OpfMeters *meters, OpfRings *rings, int alarm, guint dithered,
                            OpfPythonProcesses *pythons)
{
  OpfWatcher *watcher = g_new(OpfWatcher, 1);

  *watcher =
      (OpfWatcher){.looks = meters->plan->wait_event != OPF_NONE,
                   .dithers = dithered != OPF_NONE,
                   .recorder = meters->plan->target == OPF_TARGET_SYSTEM ? (guint32)getpid() : 0,
                   .is_thrifty = meters->plan->options->is_boot,
                   .pythons = pythons,
                   .enabled = meters->enabled,
                   .doorbell = {meters, rings},
                   .alarm = alarm,
                   .nudge = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                   .polled = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                   .random = g_rand_new()};
  g_array_append_vals(watcher->polled, &(struct pollfd){watcher->nudge, POLLIN}, 1);
  opf_rings_watch(rings, watcher->looks ? OPF_RINGS_OF_DOORBELL : OPF_RINGS_OF_WATCHER,
                  watcher->polled);
  if (watcher->dithers)
    watcher->dither = opf_dither_new(meters, dithered, opf_now());
  g_mutex_init(&watcher->lock);
  opf_news_init(&watcher->news, rings, meters->decoder);
  watcher->thread = g_thread_new("watcher", watch, watcher);
  return watcher;
}

static void set_flag(OpfWatcher *watcher, gboolean *flag, gboolean value)
{
  g_mutex_lock(&watcher->lock);
  *flag = value;
  g_mutex_unlock(&watcher->lock);
  eventfd_write(watcher->nudge, 1);
}

void opf_watcher_free(OpfWatcher *watcher)
{
  set_flag(watcher, &watcher->ends, TRUE);
  g_thread_join(watcher->thread);
  opf_news_clear(&watcher->news);
  g_mutex_clear(&watcher->lock);
  opf_fd_clear(&watcher->nudge);
  g_array_unref(watcher->polled);
  g_rand_free(watcher->random);
  g_free(watcher);
}

void opf_watcher_set_enabled(OpfWatcher *watcher, gboolean enabled)
{
  set_flag(watcher, &watcher->enabled, enabled);
}

void opf_watcher_add_thread(OpfWatcher *watcher, guint32 pid, guint32 tid, guint64 asleep_since)
{
  g_mutex_lock(&watcher->lock);
  OpfWatched *thread = opf_news_thread(&watcher->news, pid, tid);

  if (asleep_since) {
    thread->asleep_since = MAX(thread->asleep_since, asleep_since);
    thread->was_looked_at = FALSE;
    thread->n_refusals = 0;
  } else if (!thread->asleep_since && !thread->running_since) {
    thread->running_since = watcher->news.until;
  }
  opf_news_list(&watcher->news, thread);
  if (asleep_since)
    eventfd_write(watcher->nudge, 1);
  g_mutex_unlock(&watcher->lock);
}

void opf_watcher_end_thread(OpfWatcher *watcher, guint32 pid, guint32 tid, guint64 time)
{
  g_mutex_lock(&watcher->lock);
  OpfWatched *thread = opf_news_thread(&watcher->news, pid, tid);

  if (thread->running_since <= time)
    thread->running_since = 0;
  g_mutex_unlock(&watcher->lock);
}

void opf_watcher_fetch(OpfWatcher *watcher, GArray *items)
{
  g_mutex_lock(&watcher->lock);
  opf_news_catch_up(&watcher->news);
  opf_news_take(&watcher->news, items);
  g_mutex_unlock(&watcher->lock);
}

void opf_watcher_set_stack_end(OpfWatcher *watcher, const OpfLook *look, guint64 end)
{
  g_mutex_lock(&watcher->lock);
  OpfWatched *thread = opf_news_thread(&watcher->news, look->pid, look->tid);

  if (end != G_MAXUINT64) {
    thread->stack_end = end;
  } else if (look->stack_may_go_on && look->stack_size < LARGEST_STACK_COPY) {
    thread->stack_end = 0;
    thread->stack_limit = CLAMP(look->stack_size * STACK_GROWTH,
                                MAX(thread->stack_limit, USUAL_STACK_COPY), LARGEST_STACK_COPY);
    thread->was_looked_at = FALSE;
    opf_news_list(&watcher->news, thread);
    eventfd_write(watcher->nudge, 1);
  }
  g_mutex_unlock(&watcher->lock);
}
