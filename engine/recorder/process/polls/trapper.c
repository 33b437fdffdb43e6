#include "recorder/process/polls/trapper.h"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "recorder/process/scheduling.h"

#define EVENTS_AT_ONCE 16

struct OpfTrapper {
  GThread *thread;
  OpfFd epoll, nudge;

  GMutex lock;
  GPtrArray *traps;
  pid_t tid; /* of `thread`, once it runs */
  gboolean is_real_time, ends;
};

static gboolean is_real_time(guint32 tid)
{
  int policy = sched_getscheduler((pid_t)tid) & ~SCHED_RESET_ON_FORK;
  return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

/* Call it with the lock. The lowest real-time priority takes no CPU from the program's threads, but
 * makes the kernel wake this one on a CPU that they leave free. */
static void become_real_time(const OpfTrapper *trapper)
{
  if (trapper->tid && trapper->is_real_time && !is_real_time((guint32)trapper->tid))
    sched_setscheduler(trapper->tid, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){1});
}

static gpointer tend(gpointer data)
{
  OpfTrapper *trapper = data;
  struct epoll_event events[EVENTS_AT_ONCE];

  opf_ask_for_prompt_service();
  g_mutex_lock(&trapper->lock);
  trapper->tid = gettid();
  become_real_time(trapper);
  while (!trapper->ends) {
    guint64 due = G_MAXUINT64;

    for (guint i = 0; i < trapper->traps->len; i++) {
      guint64 next = opf_traps_tend(trapper->traps->pdata[i]);
      due = MIN(due, next);
    }
    g_mutex_unlock(&trapper->lock);
    guint64 now = opf_now(), left = due - MIN(now, due);
    epoll_wait(trapper->epoll, events, EVENTS_AT_ONCE,
               due == G_MAXUINT64 ? -1 : (int)((left + OPF_NS_PER_MS - 1) / OPF_NS_PER_MS));
    g_mutex_lock(&trapper->lock);
  }
  g_mutex_unlock(&trapper->lock);
  return NULL;
}

/* The ring of a thread that has ended is hung up for good, so only changes are waited for. */
static void watch(const OpfTrapper *trapper, int fd)
{
  epoll_ctl(trapper->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET});
}

OpfTrapper *opf_trapper_new(void)
{
  OpfTrapper *trapper = g_new(OpfTrapper, 1);

  *trapper = (OpfTrapper){.epoll = epoll_create1(EPOLL_CLOEXEC),
                          .nudge = eventfd(0, EFD_CLOEXEC),
                          .traps = g_ptr_array_new_with_free_func((GDestroyNotify)opf_traps_free)};
  g_mutex_init(&trapper->lock);
  watch(trapper, trapper->nudge);
  /* Later it might be born on a CPU that a real-time thread never leaves. */
  trapper->thread = g_thread_new("trapper", tend, trapper);
  return trapper;
}

void opf_trapper_free(OpfTrapper *trapper)
{
  g_mutex_lock(&trapper->lock);
  trapper->ends = TRUE;
  g_mutex_unlock(&trapper->lock);
  eventfd_write(trapper->nudge, 1);
  g_thread_join(trapper->thread);
  g_ptr_array_unref(trapper->traps);
  g_mutex_clear(&trapper->lock);
  opf_fd_clear(&trapper->epoll);
  opf_fd_clear(&trapper->nudge);
  g_free(trapper);
}

void opf_trapper_add(OpfTrapper *trapper, OpfTraps *traps)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trapper->lock);

  g_ptr_array_add(trapper->traps, traps);
  watch(trapper, opf_traps_fd(traps));
}

void opf_trapper_keep_up_with(OpfTrapper *trapper, guint32 tid)
{
  if (trapper->is_real_time || !is_real_time(tid))
    return;

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trapper->lock);
  trapper->is_real_time = TRUE;
  become_real_time(trapper);
}

void opf_trapper_remove(OpfTrapper *trapper, OpfTraps *traps)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trapper->lock);
  g_ptr_array_remove_fast(trapper->traps, traps);
}

guint opf_trapper_count(const OpfTrapper *trapper)
{
  return trapper->traps->len;
}

GMutex *opf_trapper_lock(OpfTrapper *trapper)
{
  return &trapper->lock;
}
