#include "recorder/process/watch/system-calls.h"

#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/proc.h"

/* A client that waits for a server polls that one socket, and a few things to be woken by. An
 * event loop has more. */
#define MOST_POLLED 4
#define CONTENDED 2

/* The 32-bit words of glibc's locks. */
enum {
  MUTEX_OWNER = 2,
  RWLOCK_PHASE_FUTEX = 2,
  RWLOCK_WRITERS_FUTEX = 3,
  RWLOCK_PADDING = 4,
  RWLOCK_WRITER = 6,
  N_LOCK_WORDS = 5
};

typedef enum {
  BY_KIND,
  BY_DESCRIPTOR, /* the first argument */
  BY_PATH,
  BY_PATH_AT, /* the second argument */
  BY_FILE_LOCK,
  BY_POLL,
  BY_SELECT,
  BY_FUTEX,
  BY_WAIT,
  BY_WAIT_ID,
  BY_STATE,
} Reading;

static const struct {
  guint64 number;
  Reading reading;
  OpfCauseKind kind;
} calls[] = {
    {SYS_futex, BY_FUTEX},
    {SYS_read, BY_DESCRIPTOR},
    {SYS_write, BY_DESCRIPTOR},
    {SYS_readv, BY_DESCRIPTOR},
    {SYS_writev, BY_DESCRIPTOR},
    {SYS_pread64, BY_DESCRIPTOR},
    {SYS_pwrite64, BY_DESCRIPTOR},
    {SYS_preadv, BY_DESCRIPTOR},
    {SYS_pwritev, BY_DESCRIPTOR},
    {SYS_preadv2, BY_DESCRIPTOR},
    {SYS_pwritev2, BY_DESCRIPTOR},
    {SYS_recvfrom, BY_DESCRIPTOR},
    {SYS_recvmsg, BY_DESCRIPTOR},
    {SYS_recvmmsg, BY_DESCRIPTOR},
    {SYS_sendto, BY_DESCRIPTOR},
    {SYS_sendmsg, BY_DESCRIPTOR},
    {SYS_sendmmsg, BY_DESCRIPTOR},
    {SYS_connect, BY_DESCRIPTOR},
    {SYS_fsync, BY_DESCRIPTOR},
    {SYS_fdatasync, BY_DESCRIPTOR},
    {SYS_syncfs, BY_DESCRIPTOR},
    {SYS_ftruncate, BY_DESCRIPTOR},
    {SYS_fallocate, BY_DESCRIPTOR},
    {SYS_getdents64, BY_DESCRIPTOR},
    {SYS_sendfile, BY_DESCRIPTOR},
    {SYS_splice, BY_DESCRIPTOR},
    {SYS_copy_file_range, BY_DESCRIPTOR},
    {SYS_ioctl, BY_DESCRIPTOR},
    {SYS_flock, BY_FILE_LOCK},
    {SYS_fcntl, BY_FILE_LOCK},
    {SYS_execve, BY_PATH},
    {SYS_openat, BY_PATH_AT},
    {SYS_statx, BY_PATH_AT},
    {SYS_mkdirat, BY_PATH_AT},
    {SYS_unlinkat, BY_PATH_AT},
    {SYS_renameat2, BY_PATH_AT},
    {SYS_ppoll, BY_POLL},
    {SYS_pselect6, BY_SELECT},
    {SYS_wait4, BY_WAIT},
    {SYS_waitid, BY_WAIT_ID},
    {SYS_clone, BY_KIND, OPF_CAUSE_CHILD},
    {SYS_clone3, BY_KIND, OPF_CAUSE_CHILD},
    {SYS_nanosleep, BY_KIND, OPF_CAUSE_SLEEP},
    {SYS_clock_nanosleep, BY_KIND, OPF_CAUSE_SLEEP},
    {SYS_sync, BY_KIND, OPF_CAUSE_FILE},
    {SYS_msync, BY_KIND, OPF_CAUSE_FILE},
    {SYS_io_getevents, BY_KIND, OPF_CAUSE_FILE},
    {SYS_mmap, BY_KIND, OPF_CAUSE_MEMORY},
    {SYS_munmap, BY_KIND, OPF_CAUSE_MEMORY},
    {SYS_mprotect, BY_KIND, OPF_CAUSE_MEMORY},
    {SYS_madvise, BY_KIND, OPF_CAUSE_MEMORY},
    {SYS_brk, BY_KIND, OPF_CAUSE_MEMORY},
    {G_MAXUINT64, BY_STATE},
    {SYS_epoll_pwait, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_epoll_pwait2, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_io_uring_enter, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_accept4, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_msgrcv, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_mq_timedreceive, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_rt_sigsuspend, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_rt_sigtimedwait, BY_KIND, OPF_CAUSE_EVENTS},
#ifdef SYS_newfstatat
    {SYS_newfstatat, BY_PATH_AT},
#endif
/* Newer kinds of processor have only the calls above. */
#ifdef SYS_poll
    {SYS_poll, BY_POLL},
    {SYS_open, BY_PATH},
    {SYS_access, BY_PATH},
    {SYS_mkdir, BY_PATH},
    {SYS_unlink, BY_PATH},
    {SYS_rename, BY_PATH},
    {SYS_vfork, BY_KIND, OPF_CAUSE_CHILD},
    {SYS_epoll_wait, BY_KIND, OPF_CAUSE_EVENTS},
    {SYS_pause, BY_KIND, OPF_CAUSE_EVENTS},
#endif
#ifdef SYS_accept
    {SYS_accept, BY_KIND, OPF_CAUSE_EVENTS},
#endif
#ifdef SYS_semtimedop
    {SYS_semtimedop, BY_KIND, OPF_CAUSE_CONDITION},
#endif
/* 32-bit processors have these too. */
#ifdef SYS_futex_time64
    {SYS_futex_time64, BY_FUTEX},
    {SYS_ppoll_time64, BY_POLL},
    {SYS_pselect6_time64, BY_SELECT},
    {SYS_fcntl64, BY_FILE_LOCK},
    {SYS_clock_nanosleep_time64, BY_KIND, OPF_CAUSE_SLEEP},
#endif
#if defined(SYS__newselect)
    {SYS__newselect, BY_SELECT},
#elif defined(SYS_select)
    {SYS_select, BY_SELECT},
#endif
};

/* Signal 0 is never delivered. */
static gboolean is_sibling(guint32 pid, guint32 tid, guint32 other)
{
  return other != tid && other > 0 && other <= FUTEX_TID_MASK &&
         syscall(SYS_tgkill, pid, other, 0) == 0;
}

guint32 opf_look_read_holder(guint32 pid, guint32 tid, guint64 address)
{
  guint32 word = 0;

  opf_look_read_memory(tid, address, &word, sizeof word);
  return is_sibling(pid, tid, word & FUTEX_TID_MASK) ? word & FUTEX_TID_MASK : 0;
}

static void see_lock(OpfLook *look, const guint32 *words, guint holder_word)
{
  guint32 holder = words[holder_word] & FUTEX_TID_MASK;

  look->kind = OPF_CAUSE_LOCK;
  look->other = is_sibling(look->pid, look->tid, holder) ? holder : 0;
  /* Other libraries' locks have no such word. A lock of glibc's may be between two holders. */
  if (look->other || holder == 0)
    look->holder_address = look->futex + holder_word * sizeof *words;
}

/* Readers and writers wait on different words of one lock. */
static gboolean see_written_rwlock(OpfLook *look, const guint32 *words, guint waited_word)
{
  const guint32 *padding = words + RWLOCK_PADDING - waited_word;

  if (padding[0] != 0 || padding[1] != 0 ||
      !is_sibling(look->pid, look->tid, words[RWLOCK_WRITER - waited_word]))
    return FALSE;
  see_lock(look, words, RWLOCK_WRITER - waited_word);
  look->futex -= waited_word * sizeof *words;
  return TRUE;
}

/* This is a guess from glibc's layouts. The names of the waiting functions correct it later. */
static void read_futex(OpfLook *look)
{
  const guint64 *arguments = look->call.arguments;
  guint32 operation = (guint32)arguments[1] & (guint32)FUTEX_CMD_MASK;
  guint32 expected = (guint32)arguments[2], words[N_LOCK_WORDS] = {0};
  gboolean is_private = (arguments[1] & FUTEX_PRIVATE_FLAG) != 0;

  look->kind = OPF_CAUSE_CONDITION;
  if (!is_private && expected > CONTENDED && is_sibling(look->pid, look->tid, expected)) {
    look->kind = OPF_CAUSE_THREAD;
    look->other = expected;
    return;
  }
  look->futex = arguments[0];
  opf_look_read_memory(look->tid, look->futex, words, sizeof words);
  if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 ||
      ((expected & FUTEX_WAITERS) && is_sibling(look->pid, look->tid, expected & FUTEX_TID_MASK)))
    see_lock(look, words, 0);
  else if (operation == FUTEX_WAIT_BITSET && (expected & CONTENDED) &&
           (see_written_rwlock(look, words, RWLOCK_PHASE_FUTEX) ||
            see_written_rwlock(look, words, RWLOCK_WRITERS_FUTEX)))
    return;
  else if (expected == CONTENDED &&
           (operation == FUTEX_WAIT || is_sibling(look->pid, look->tid, words[MUTEX_OWNER])))
    see_lock(look, words, MUTEX_OWNER);
}

static void read_descriptor(OpfLook *look)
{
  OpfDescriptor described =
      opf_descriptor_describe(look->pid, look->tid, (guint32)look->call.arguments[0]);
  look->kind = described.kind;
  look->name = described.name;
  look->socket = described.socket;
}

static void read_path(OpfLook *look, guint64 address)
{
  char path[PATH_MAX];
  gsize size = opf_look_read_memory(look->tid, address, path, sizeof path);

  look->kind = OPF_CAUSE_FILE;
  look->name_is_from_memory = TRUE;
  if (size > 0 && *path && memchr(path, 0, size))
    look->name = g_strdup(path);
}

static void judge_polled(OpfLook *look, const guint32 *fds, guint n_fds)
{
  OpfNetworkSocket server = {0};
  guint n_local_sockets = 0;

  look->kind = n_fds == 0 ? OPF_CAUSE_SLEEP : OPF_CAUSE_EVENTS;
  for (guint i = 0; i < n_fds; i++) {
    OpfDescriptor described = opf_descriptor_describe(look->pid, look->tid, fds[i]);
    g_autofree char *path = described.name;
    if (described.socket.inode && !server.inode)
      server = described.socket;
    else if (path || described.socket.inode || described.kind == OPF_CAUSE_TERMINAL ||
             (described.kind == OPF_CAUSE_SOCKET && ++n_local_sockets > 1))
      return;
  }
  if (server.inode) {
    look->kind = OPF_CAUSE_SOCKET;
    look->socket = server;
  }
}

static void read_poll(OpfLook *look)
{
  struct pollfd polled[MOST_POLLED];
  guint32 fds[MOST_POLLED], n_polled = (guint32)look->call.arguments[1];
  gsize size = n_polled * sizeof *polled;
  guint n_fds = 0;

  look->kind = OPF_CAUSE_EVENTS;
  if (n_polled > MOST_POLLED ||
      opf_look_read_memory(look->tid, look->call.arguments[0], polled, size) != size)
    return;
  for (guint i = 0; i < n_polled; i++)
    if (polled[i].fd >= 0)
      fds[n_fds++] = (guint32)polled[i].fd;
  judge_polled(look, fds, n_fds);
}

static void read_select(OpfLook *look)
{
  guint32 fds[MOST_POLLED], limit = MIN((guint32)look->call.arguments[0], FD_SETSIZE);
  gsize size = (limit + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
  fd_set readable = {0}, writable = {0};
  guint n_fds = 0;

  look->kind = OPF_CAUSE_EVENTS;
  opf_look_read_memory(look->tid, look->call.arguments[1], &readable, size);
  opf_look_read_memory(look->tid, look->call.arguments[2], &writable, size);
  for (guint32 fd = 0; fd < limit; fd++) {
    if (!FD_ISSET(fd, &readable) && !FD_ISSET(fd, &writable))
      continue;
    if (n_fds == MOST_POLLED)
      return;
    fds[n_fds++] = fd;
  }
  judge_polled(look, fds, n_fds);
}

static void read_child(OpfLook *look, gint32 pid)
{
  look->kind = OPF_CAUSE_CHILD;
  look->other = (guint32)MAX(pid, 0);
}

/* Outside a system call, a thread is in a page fault or has been stopped. */
static void read_state(OpfLook *look)
{
  OpfTaskFacts facts;

  if (opf_proc_task(look->pid, look->tid, &facts))
    look->kind = strchr("Tt", facts.state) ? OPF_CAUSE_EVENTS : OPF_CAUSE_MEMORY;
}

void opf_look_find_cause(OpfLook *look)
{
  const guint64 *arguments = look->call.arguments;
  /* A 32-bit program on a 64-bit kernel has other numbers for its calls. */
  gboolean is_foreign =
      sizeof(long) == sizeof(guint64) && (look->call.sp | look->call.pc) <= G_MAXUINT32;
  gsize i = 0;

  look->kind = OPF_CAUSE_OTHER;
  while (i < G_N_ELEMENTS(calls) && calls[i].number != look->call.number)
    i++;
  if (i == G_N_ELEMENTS(calls) || is_foreign)
    return;

  switch (calls[i].reading) {
  case BY_KIND:
    look->kind = calls[i].kind;
    break;
  case BY_DESCRIPTOR:
    read_descriptor(look);
    break;
  case BY_PATH:
  case BY_PATH_AT:
    read_path(look, arguments[calls[i].reading == BY_PATH_AT]);
    break;
  case BY_FILE_LOCK:
    read_descriptor(look);
    look->kind = OPF_CAUSE_LOCK;
    break;
  case BY_POLL:
    read_poll(look);
    break;
  case BY_SELECT:
    read_select(look);
    break;
  case BY_FUTEX:
    read_futex(look);
    break;
  case BY_STATE:
    read_state(look);
    break;
  case BY_WAIT:
    read_child(look, (gint32)arguments[0]);
    break;
  case BY_WAIT_ID:
    read_child(look, (guint32)arguments[0] == P_PID ? (gint32)arguments[1] : 0);
    break;
  }
}
