#include "recorder/process/marks/ring-server.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "base/fd.h"
#include "base/limits.h"
#include "base/units.h"
#include "formats/sysprof/ring.h"

#define REQUEST_BYTES sizeof "CreatRing"
#define ANSWERS_AHEAD 4
/* The server runs at least so often, and is taken to be stopped after twice as long. */
#define PULSE_MS 100

/* The server's only descriptors. */
enum {
  PROGRAM,
  RECORDER,
  NEW_RING
};
#define NEW_RING_PATH "/proc/self/fd/2"

struct OpfRingServer {
  pid_t pid;
  OpfFd link;
  gboolean has_refused;
};

typedef union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} OneDescriptor;

/* Sends one byte, with `fd` unless that is -1. */
static gboolean send_byte(int socket, int fd)
{
  char byte = 0;
  OneDescriptor control = {.bytes = {0}};
  struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1};

  if (fd >= 0) {
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    message.msg_control = &control;
    message.msg_controllen = sizeof control;
  }
  return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

static gboolean give_ring(void)
{
  g_auto(OpfFd) ring = opf_sysprof_ring_create(OPF_MAX_MARK_RING_BYTES);
  g_auto(OpfFd) writers = ring == NEW_RING ? opf_sysprof_ring_open_for_writer(NEW_RING_PATH) : -1;

  return writers >= 0 && send_byte(RECORDER, ring) && send_byte(PROGRAM, writers);
}

/* An answer without a ring makes a thread go on without marks. That is what it gets when a recorder
 * that does not read has let its queue fill up. Returns whether it got a ring. */
static gboolean answer(void)
{
  if (give_ring())
    return TRUE;
  if (!send_byte(PROGRAM, -1) && errno != EAGAIN)
    _exit(0);
  return FALSE;
}

static void go_on(int number)
{
}

/* SIGSTOP cannot be blocked, and a stopped server would hold up the program. So the kernel is told
 * to send it SIGCONT with each request, and by a timer for those that came before the stop. */
static timer_t guard_against_stops(void)
{
  timer_t timer = NULL;
  sigset_t continuing;

  /* The signal has to be taken, or it would pile up. */
  sigemptyset(&continuing);
  sigaddset(&continuing, SIGCONT);
  signal(SIGCONT, go_on);
  sigprocmask(SIG_UNBLOCK, &continuing, NULL);
  fcntl(PROGRAM, F_SETOWN, getpid());
  fcntl(PROGRAM, F_SETSIG, SIGCONT);
  fcntl(PROGRAM, F_SETFL, O_ASYNC);
  timer_create(CLOCK_MONOTONIC,
               &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT}, &timer);
  return timer;
}

/* A stop discards a SIGCONT that is pending, and the timer would then never fire again. So it is
 * put off for as long as the server runs. */
static void put_off(timer_t timer)
{
  const struct timespec later = {.tv_nsec = PULSE_MS * (long)OPF_NS_PER_MS * 2};

  timer_settime(timer, 0, &(struct itimerspec){later, later}, NULL);
}

/* This is a fork of a process with threads, and so makes system calls only. */
static G_NORETURN void serve(int program, int recorder)
{
  struct pollfd watched[] = {{PROGRAM, POLLIN}, {RECORDER, 0}};
  gboolean has_refused = FALSE, has_told = FALSE;
  gsize n_unanswered_bytes = 0;
  char requests[32 * REQUEST_BYTES];

  dup2(program, PROGRAM);
  dup2(recorder, RECORDER);
  closefrom(NEW_RING);
  /* The signals that stop the job are not for us. */
  setsid();
  prctl(PR_SET_NAME, "opflame-marks");
  timer_t timer = guard_against_stops();
  for (guint i = 0; i < ANSWERS_AHEAD; i++)
    give_ring();
  for (;;) {
    put_off(timer);
    for (; n_unanswered_bytes >= REQUEST_BYTES; n_unanswered_bytes -= REQUEST_BYTES)
      has_refused |= !answer();
    /* A byte without a ring tells the recorder of that, once its queue has room. */
    watched[RECORDER].events = has_refused && !has_told ? POLLOUT : 0;
    if (poll(watched, G_N_ELEMENTS(watched), PULSE_MS) < 0)
      continue;
    if (watched[RECORDER].revents & ~POLLOUT)
      _exit(0);
    if (watched[RECORDER].revents)
      has_told = send_byte(RECORDER, -1) || errno != EAGAIN;
    if (watched[PROGRAM].revents) {
      gssize size = read(PROGRAM, requests, sizeof requests);
      if (size <= 0)
        _exit(0);
      n_unanswered_bytes += (gsize)size;
    }
  }
}

OpfRingServer *opf_ring_server_new(int socket)
{
  sigset_t all, usual;
  int ends[2];

  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return NULL;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  pid_t pid = fork();
  if (pid == 0)
    serve(socket, ends[1]);
  pthread_sigmask(SIG_SETMASK, &usual, NULL);
  close(ends[1]);
  if (pid < 0) {
    close(ends[0]);
    return NULL;
  }
  OpfRingServer *server = g_new(OpfRingServer, 1);
  *server = (OpfRingServer){pid, ends[0]};
  return server;
}

void opf_ring_server_free(OpfRingServer *server)
{
  /* A debugger may be holding it. */
  kill(server->pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(server->pid, NULL, 0));
  opf_fd_clear(&server->link);
  g_free(server);
}

int opf_ring_server_take(OpfRingServer *server)
{
  int fd = -1;

  while (fd < 0) {
    OneDescriptor control;
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(server->link, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != 1)
      return -1;
    if (CMSG_FIRSTHDR(&message))
      memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    server->has_refused |= fd < 0;
  }
  return fd;
}

gboolean opf_ring_server_has_refused(const OpfRingServer *server)
{
  return server->has_refused;
}
