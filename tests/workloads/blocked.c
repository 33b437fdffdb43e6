/* Waits once for each kind of thing, in a function that is named after it. It fails if a wait ends
 * early. An argument chooses another pattern of waits: see main(). */
#define _GNU_SOURCE
#include <alloca.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noipa))
#define WAIT_US 80000

typedef struct {
  pthread_mutex_t index_mutex;
} Store;

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t settings_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t taken;
static Store *store;
static int ends[2], is_ready;

static APART void check(int is_fine)
{
  if (!is_fine)
    exit(1);
}

static APART void nap(unsigned us)
{
  check(usleep(us) == 0);
}

static APART void hold(void)
{
  pthread_barrier_wait(&taken);
  nap(WAIT_US);
  check(1);
}

static void *be_the_other(void *unused)
{
  pthread_setname_np(pthread_self(), "holder");
  pthread_mutex_lock(&table_mutex);
  hold();
  pthread_mutex_unlock(&table_mutex);
  pthread_mutex_lock(&store->index_mutex);
  hold();
  pthread_mutex_unlock(&store->index_mutex);
  pthread_rwlock_wrlock(&settings_lock);
  hold();
  pthread_rwlock_unlock(&settings_lock);
  hold();
  pthread_mutex_lock(&table_mutex);
  is_ready = 1;
  pthread_mutex_unlock(&table_mutex);
  pthread_cond_signal(&ready);
  for (int i = 0; i < 3; i++) {
    hold();
    check(write(ends[1], "x", 1) == 1);
  }
  hold();
  return NULL;
}

static APART void for_global_mutex(void)
{
  check(pthread_mutex_lock(&table_mutex) == 0);
  pthread_mutex_unlock(&table_mutex);
}

static APART void for_member_mutex(void)
{
  check(pthread_mutex_lock(&store->index_mutex) == 0);
  pthread_mutex_unlock(&store->index_mutex);
}

static APART void for_rwlock(void)
{
  check(pthread_rwlock_rdlock(&settings_lock) == 0);
}

static APART void for_condition(void)
{
  pthread_mutex_lock(&table_mutex);
  while (!is_ready)
    pthread_cond_wait(&ready, &table_mutex);
  pthread_mutex_unlock(&table_mutex);
}

static APART void for_pipe(void)
{
  check(read(ends[0], &(char){0}, 1) == 1);
}

static APART void for_socket(void)
{
  check(recv(ends[0], &(char){0}, 1, 0) == 1);
}

static APART void for_server(void)
{
  check(poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) == 1);
}

static APART void for_thread(pthread_t thread)
{
  check(pthread_join(thread, NULL) == 0);
}

static APART void for_events(void)
{
  check(pipe(ends) == 0 && poll(&(struct pollfd){ends[0], POLLIN}, 1, WAIT_US / 1000) == 0);
}

static APART void for_child(pid_t child)
{
  check(waitpid(child, NULL, 0) == child);
}

static APART void for_file_lock(void)
{
  check(flock(open("locked", O_RDONLY), LOCK_EX) == 0);
}

static APART void for_file(void)
{
  check(open("fifo", O_RDONLY) >= 0);
}

static APART void for_nothing(size_t size, unsigned us)
{
  volatile char *room = alloca(size);
  room[0] = 1;
  check(usleep(us) == 0 && room[0]);
}

static void connect_ends(void)
{
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  int server = socket(AF_INET, SOCK_STREAM, 0);

  check(bind(server, (struct sockaddr *)&address, sizeof address) == 0 && listen(server, 1) == 0);
  getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  ends[0] = socket(AF_INET, SOCK_STREAM, 0);
  check(connect(ends[0], (struct sockaddr *)&address, sizeof address) == 0);
  ends[1] = accept(server, NULL, NULL);
}

static void wait_for_threads(void)
{
  void (*const waits[])(void) = {for_global_mutex, for_member_mutex, for_rwlock, for_condition,
                                 for_pipe,         for_socket,       for_server};
  pthread_t thread;

  store = calloc(1, sizeof *store);
  pthread_barrier_init(&taken, NULL, 2);
  check(pipe(ends) == 0);
  pthread_create(&thread, NULL, be_the_other, NULL);
  for (size_t i = 0; i < sizeof waits / sizeof *waits; i++) {
    if (waits[i] == for_socket)
      connect_ends();
    pthread_barrier_wait(&taken);
    waits[i]();
  }
  pthread_barrier_wait(&taken);
  for_thread(thread);
}

static void wait_for_a_child(void)
{
  int locked = open("locked", O_CREAT | O_RDONLY, 0600);

  check(flock(locked, LOCK_EX) == 0 && mkfifo("fifo", 0600) == 0);
  pid_t child = fork();
  close(child ? locked : -1);
  if (child == 0) {
    nap(WAIT_US);
    close(locked);
    nap(WAIT_US);
    check(open("fifo", O_WRONLY) >= 0);
    nap(WAIT_US);
    _exit(0);
  }
  for_file_lock();
  for_file();
  for_child(child);
}

static APART void nap_briefly(void)
{
  for (int i = 0; i < 8; i++)
    nap(200);
}

static APART void nap_longer(void)
{
  nap(2000);
  check(1);
}

static APART void descend(int depth)
{
  volatile char room[1000];
  room[0] = 1;
  if (depth > 0)
    descend(depth - 1);
  else
    nap(3 * WAIT_US);
  check(room[0]);
}

static APART void for_first_lock(pthread_mutex_t *first)
{
  check(pthread_mutex_lock(first) == 0);
}

static APART void for_second_lock(pthread_mutex_t *second)
{
  check(pthread_mutex_lock(second) == 0);
}

static void *hold_mutex(void *mutex)
{
  pthread_mutex_lock(mutex);
  hold();
  pthread_mutex_unlock(mutex);
  return NULL;
}

static void reuse_an_address(void)
{
  pthread_mutex_t mutex;
  pthread_t thread;

  pthread_barrier_init(&taken, NULL, 2);
  for (int i = 0; i < 2; i++) {
    pthread_mutex_init(&mutex, NULL);
    pthread_create(&thread, NULL, hold_mutex, &mutex);
    pthread_barrier_wait(&taken);
    (i == 0 ? for_first_lock : for_second_lock)(&mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
  }
}

/* A socket leaves an epoll set at its last close, so a copy that an onlooker holds would show. The
 * kernel itself holds it for an instant while it names it, which may show once in many runs. */
static void close_sockets(void)
{
  int set = epoll_create1(0);
  struct epoll_event event = {EPOLLOUT};
  int last_stale = -1000, n_stale = 0;

  for (int i = 0; i < 6000; i++) {
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    check(epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLOUT}) == 0);
    check(ppoll(&(struct pollfd){fd, POLLIN}, 1, &(struct timespec){0, 20000}, NULL) == 0);
    close(fd);
    if (epoll_wait(set, &event, 1, 0) != 0) {
      n_stale += i > last_stale + 1;
      last_stale = i;
    }
  }
  check(n_stale <= 1);
}

static void trickle_through_fifo(void)
{
  char byte = 0;

  check(mkfifo("trickle", 0600) == 0);
  pid_t child = fork();
  int fd = open("trickle", child ? O_RDONLY : O_WRONLY);
  for (int i = 0; i < 1000; i++) {
    if (child == 0)
      nap(200);
    check((child ? read(fd, &byte, 1) : write(fd, &byte, 1)) == 1);
  }
}

/* A child stops this process once in its own code and once in a sleep. */
static void be_stopped(void)
{
  volatile int *phase =
      mmap(NULL, sizeof *phase, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  if (fork() == 0) {
    for (int i = 1; i <= 2; i++) {
      nap(WAIT_US / 2);
      kill(getppid(), SIGSTOP);
      nap(WAIT_US);
      *phase = i;
      kill(getppid(), SIGCONT);
    }
    _exit(0);
  }
  while (*phase == 0)
    ;
  for_nothing(1, 5 * WAIT_US);
}

int main(int argc, char **argv)
{
  if (argc > 1 && strcmp(argv[1], "deep") == 0) {
    descend(500);
  } else if (argc > 1 && strcmp(argv[1], "reuse") == 0) {
    reuse_an_address();
  } else if (argc > 1 && strcmp(argv[1], "close") == 0) {
    close_sockets();
  } else if (argc > 1 && strcmp(argv[1], "trickle") == 0) {
    trickle_through_fifo();
  } else if (argc > 1 && strcmp(argv[1], "stop") == 0) {
    be_stopped();
  } else if (argc > 1 && strcmp(argv[1], "private") == 0) {
    check(prctl(PR_SET_DUMPABLE, 0) == 0);
    nap(3 * WAIT_US);
  } else if (argc > 1) {
    for (int i = 0; i < 150; i++) {
      nap_briefly();
      nap_longer();
    }
  } else {
    wait_for_threads();
    wait_for_a_child();
    for_events();
    for_nothing(100 * (size_t)argc, WAIT_US);
  }
  return 0;
}
