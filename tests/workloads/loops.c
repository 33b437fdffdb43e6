/* Event loops with known stalls. Usage: loops WAIT SCENE [MILLISECONDS]
 *
 * WAIT is how the loop waits for its timer: poll, ppoll, select or epoll. Built with -DGLIB,
 * -DGTK3, -DGTK4 or -DSDL it uses that library in their place, and with -DRAW_POLL it goes past
 * the C library's poll(). SCENE is one of the table at the end. For each stall it prints
 * "TRUTH FUNCTION EARLIER START END", in nanoseconds of CLOCK_MONOTONIC. EARLIER is in the turn
 * before. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L
#define STALL (80 * MS)
#define TICK_MS 5
#define APART __attribute__((noinline, noclone))

#ifdef RAW_POLL
static int raw_poll(struct pollfd *set, nfds_t count, int ms)
{
  struct timespec timeout = {ms / 1000, ms % 1000 * MS};
  return (int)syscall(SYS_ppoll, set, count, ms < 0 ? NULL : &timeout, NULL, 0);
}
#define poll raw_poll
#endif

typedef int (*Turn)(void *unused); /* returns whether the loop goes on */

static const char *way;
static long began, last_turn, length = 400 * MS, n_turns;
static volatile double sink;

static long now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 * MS + time.tv_nsec;
}

/* A macro, so that the time is its user's own. */
#define WORK(time)                                                                                 \
  for (long done = now() + (time); now() < done;)                                                  \
    for (int i = 0; i < 2000; i++)                                                                 \
  sink += i

APART static void computes(void)
{
  WORK(STALL);
}

APART static void sleeps(void)
{
  usleep(STALL / 1000);
  sink++;
}

/* No reply ever comes, and it asks again and again. */
APART static void awaits_reply(void)
{
  int ends[2];

  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  for (int i = 0; i < 4; i++)
    poll(&(struct pollfd){ends[0], POLLIN}, 1, STALL / MS / 4);
  close(ends[0]);
  close(ends[1]);
}

/* As thousands of requests to a display do. */
APART static void chatters(void)
{
  for (long end = now() + STALL; now() < end;) {
    poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, 0);
    WORK(20000);
  }
}

static void stall(void (*function)(void), const char *name)
{
  long start = now();

  function();
  printf("TRUTH %s %ld %ld %ld\n", name, last_turn, start, now());
}

#define STALL_IN(function) stall(function, #function)

/* Returns 0 after the last stall and a few more turns. */
static int stall_now_and_then(long gap)
{
  static long last;
  static int step;

  if (!last)
    last = now();
  long time = now();
  if (time - last < gap) {
    last_turn = time;
    return 1;
  }
  switch (step++) {
  case 0:
    STALL_IN(computes);
    break;
  case 1:
    STALL_IN(sleeps);
    break;
  case 2:
    STALL_IN(awaits_reply);
    break;
  case 3:
    STALL_IN(chatters);
    break;
  default:
    return 0;
  }
  last = last_turn = now();
  return 1;
}

static int stutter(void *unused)
{
  return stall_now_and_then(length / 4);
}

static int rest(void *unused)
{
  n_turns++;
  long time = now();
  if (time - began < length)
    last_turn = time;
  return time - began < length;
}

static int work_briefly(void *unused)
{
  WORK(8 * MS);
  return rest(NULL);
}

/* The loop's own poll comes after a burst of others. */
static int chatter_briefly(void *unused)
{
  WORK(8 * MS);
  for (int i = 0; i < 200; i++)
    poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, 0);
  return rest(NULL);
}

static int stall_and_quit(void *unused)
{
  if (rest(NULL))
    return 1;
  STALL_IN(computes);
  return 0;
}

static int work_and_stall_at_last(void *unused)
{
  WORK(3 * MS);
  return stall_and_quit(NULL);
}

#if defined(GLIB) || defined(GTK3) || defined(GTK4)
/* These declarations spare the tests the libraries' large packages of headers. */
void *g_main_loop_new(void *context, int is_running);
void g_main_loop_run(void *loop);
void g_main_loop_quit(void *loop);
unsigned g_timeout_add(unsigned interval, Turn turn, void *data);
void gtk_init(void *argc, void *argv);
void *gtk_window_new(int type);
void gtk_window_present(void *window);

static void *innermost;

static int take_turn(void *turn)
{
  if (((Turn)turn)(NULL))
    return 1;
  g_main_loop_quit(innermost);
  return 0;
}

static void run_loop(Turn turn, int is_busy)
{
  void *outer = innermost;

#ifndef GLIB
  if (!outer) {
    gtk_init(NULL, NULL);
    gtk_window_present(gtk_window_new(0));
  }
#endif
  innermost = g_main_loop_new(NULL, 0);
  g_timeout_add(is_busy ? 0 : TICK_MS, take_turn, (void *)turn);
  began = now();
  g_main_loop_run(innermost);
  innermost = outer;
}
#elif defined(SDL)
int SDL_Init(uint32_t parts);
void *SDL_CreateWindow(const char *title, int x, int y, int width, int height, uint32_t flags);
int SDL_PollEvent(void *event);
int SDL_WaitEventTimeout(void *event, int milliseconds);
void SDL_Delay(uint32_t milliseconds);

static void run_loop(Turn turn, int is_busy)
{
  uint64_t event[16];

  if (SDL_Init(0x20) != 0 || !SDL_CreateWindow("loops", 0, 0, 100, 100, 0))
    exit(1);
  began = now();
  do {
    if (strcmp(way, "wait") == 0) {
      SDL_WaitEventTimeout(event, is_busy ? 0 : 70);
    } else {
      SDL_Delay(is_busy ? 0 : 1);
      while (SDL_PollEvent(event))
        continue;
    }
  } while (turn(NULL));
}
#else
static struct pollfd watched[2];
static int epoll;

APART static void wait_for_timer(int is_busy)
{
  struct timeval no_time = {0};
  uint64_t ticks;
  fd_set set;

  FD_ZERO(&set);
  FD_SET(watched[0].fd, &set);
  if (strcmp(way, "poll") == 0)
    poll(watched, 2, is_busy ? 0 : -1);
  else if (strcmp(way, "ppoll") == 0)
    ppoll(watched, 1, is_busy ? &(struct timespec){0} : NULL, NULL);
  else if (strcmp(way, "select") == 0)
    select(watched[0].fd + 1, &set, NULL, NULL, is_busy ? &no_time : NULL);
  else
    epoll_wait(epoll, &(struct epoll_event){0}, 1, is_busy ? 0 : -1);
  if (!is_busy)
    sink += (double)read(watched[0].fd, &ticks, sizeof ticks);
}

APART static void run_loop(Turn turn, int is_busy)
{
  if (!epoll) {
    const struct itimerspec tick = {{0, TICK_MS * MS}, {0, TICK_MS * MS}};
    int ends[2];

    sink += pipe(ends);
    watched[0] = (struct pollfd){timerfd_create(CLOCK_MONOTONIC, 0), POLLIN};
    watched[1] = (struct pollfd){ends[0], POLLIN};
    timerfd_settime(watched[0].fd, 0, &tick, NULL);
    epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, watched[0].fd, &(struct epoll_event){EPOLLIN});
  }
  began = now();
  do
    wait_for_timer(is_busy);
  while (turn(NULL));
}
#endif

/* A modal dialog runs the loop again inside a turn. */
static int show_dialog(void *unused)
{
  static int n_calls;

  if (++n_calls == 10)
    run_loop(rest, 0);
  return n_calls < 20;
}

static const struct Scene {
  const char *name;
  Turn turn;
  int is_busy, is_threaded;
} scenes[] = {
    {"stutter", stutter},
    {"stutter-busily", stutter, 1},
    {"stutter-in-thread", stutter, 0, 1},
    {"stall-and-quit", stall_and_quit},
    {"work-and-stall-at-last", work_and_stall_at_last},
    {"idle", rest},
    {"spin", rest, 1},
    {"work", work_briefly, 1},
    {"chatter", chatter_briefly, 1},
    {"dialog", show_dialog},
    {"no-loop"},
};

static void *play(void *data)
{
  const struct Scene *scene = data;

  /* Neither the start nor the end is a turn. */
  awaits_reply();
  computes();
  if (scene->turn)
    run_loop(scene->turn, scene->is_busy);
  else
    sleeps();
  computes();
  return NULL;
}

int main(int argc, char **argv)
{
  way = argv[1];
  if (argc > 3)
    length = atol(argv[3]) * MS;
  for (size_t i = 0; argc > 2 && i < sizeof scenes / sizeof *scenes; i++) {
    pthread_t thread;

    if (strcmp(argv[2], scenes[i].name) != 0)
      continue;
    if (!scenes[i].is_threaded)
      play((void *)&scenes[i]);
    else if (pthread_create(&thread, NULL, play, (void *)&scenes[i]) == 0)
      pthread_join(thread, NULL);
    printf("TURNS %ld\n", n_turns);
    return 0;
  }
  return 2;
}
