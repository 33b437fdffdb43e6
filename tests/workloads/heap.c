/* Allocates in ways whose answers are known. The first argument chooses one. */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa)) static void
#define MIB ((size_t)1 << 20)
#define N_THREADS 4

static void *volatile kept;

static void use(void *block)
{
  kept = block;
}

static void check(int condition, const char *what)
{
  if (!condition) {
    fprintf(stderr, "wrong: %s\n", what);
    exit(1);
  }
}

/* 1,000 temporary blocks of 100 bytes. */
FUNCTION churn(void)
{
  for (int i = 0; i < 1000; i++) {
    use(malloc(100));
    free(kept);
  }
}

/* 300 blocks of 10,000 bytes that make the peak, and are then freed in their order. */
FUNCTION hoard(void)
{
  void *blocks[300];

  for (int i = 0; i < 300; i++)
    use(blocks[i] = calloc(10, 1000));
  use(malloc(0));
  for (int i = 0; i < 300; i++)
    free(blocks[i]);
}

/* 7 blocks of 11 bytes that are never freed. */
FUNCTION forget(void)
{
  for (int i = 0; i < 7; i++)
    use(malloc(11));
}

/* Blocks of 1,000 to 10,000 bytes, of which the last stays. */
FUNCTION grow(void)
{
  char *block = NULL;

  for (size_t size = 1000; size <= 10000; size += 1000)
    use(block = realloc(block, size));
  errno = 0;
  check(!realloc(block, (size_t)kept << 16 >> 1 | (size_t)1 << 62) && errno == ENOMEM, "a failure");
}

/* 5 blocks of 4,096 bytes. */
FUNCTION align(void)
{
  void *blocks[] = {aligned_alloc(256, 4096), memalign(256, 4096), valloc(4096), pvalloc(4096),
                    NULL};

  check(posix_memalign(&blocks[4], 256, 4096) == 0, "posix_memalign");
  for (int i = 0; i < 5; i++) {
    check((size_t)blocks[i] % 256 == 0, "alignment");
    free(blocks[i]);
  }
}

/* Mappings of 1 and of 2 MiB, of which 1.5 stay. What is only reserved does not count. */
FUNCTION map(void)
{
  char *pages = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  pages = mremap(pages, MIB, 2 * MIB, MREMAP_MAYMOVE);
  munmap(pages + MIB / 2, MIB / 2);
  use(mmap(NULL, 1000 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* In each thread, a block of 5,000 bytes that another thread frees. */
__attribute__((noipa)) static void *produce(void *unused)
{
  void *block = malloc(5000);

  use(block);
  return block;
}

FUNCTION run_threads(void)
{
  pthread_t threads[N_THREADS];
  pthread_attr_t small;

  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN);
  for (int i = 0; i < N_THREADS; i++)
    check(pthread_create(&threads[i], &small, produce, NULL) == 0, "a thread with a small stack");
  for (int i = 0; i < N_THREADS; i++) {
    void *block;
    pthread_join(threads[i], &block);
    free(block);
  }
}

/* 333 bytes that stay, on a stack that ends at a page that cannot be read. */
FUNCTION in_coroutine(void)
{
  use(malloc(333));
}

FUNCTION run_coroutine(void)
{
  static ucontext_t back, there;
  char *stack =
      mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

  mprotect(stack + MIB / 2, MIB / 2, PROT_NONE);
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = MIB / 2};
  there.uc_link = &back;
  makecontext(&there, in_coroutine, 0);
  swapcontext(&back, &there);
}

/* 777 bytes that stay. */
FUNCTION in_child(void)
{
  use(malloc(777));
}

/* 888 bytes that stay. */
FUNCTION after_exec(void)
{
  use(malloc(888));
}

/* 999 bytes that stay: only a child frees its copy. */
FUNCTION run_children(const char *self)
{
  void *inherited = malloc(999);

  use(inherited);
  for (int executes = 0; executes < 2; executes++) {
    if (fork() == 0) {
      free(inherited);
      if (executes)
        execl(self, self, "child", NULL);
      in_child();
      _exit(0);
    }
    wait(NULL);
  }
}

static void do_everything(const char *self)
{
  churn();
  hoard();
  forget();
  grow();
  align();
  run_threads();
  run_coroutine();
  run_children(self);
  map();
}

/* Each round allocates 10,000 bytes through one call site, so only the stack tells them apart. */
__attribute__((noipa)) static void *wrapper(size_t size)
{
  use(malloc(size));
  return kept;
}

#define SHARE(name, n_blocks)                                                                      \
  FUNCTION name(void)                                                                              \
  {                                                                                                \
    for (int i = 0; i < (n_blocks); i++)                                                           \
      free(wrapper(500));                                                                          \
  }
SHARE(share_5, 1)
SHARE(share_15, 3)
SHARE(share_80, 16)

/* 48 bytes that stay. */
FUNCTION drip(void)
{
  use(malloc(48));
}

/* 200,000 bytes that stay, and do not grow. */
FUNCTION load_once(void)
{
  use(memset(malloc(200000), 1, 200000));
}

static void share_out(long n_rounds)
{
  load_once();
  for (long i = 0; i < n_rounds; i++) {
    share_5();
    share_15();
    share_80();
    if (i % 100 == 0)
      drip();
  }
}

static void leak_slowly(void)
{
  load_once();
  for (int i = 0; i < 300; i++) {
    drip();
    usleep(1000);
  }
}

FUNCTION keep_secret(void)
{
  char secret[64];

  check(read(STDIN_FILENO, secret, sizeof secret) > 0, "input");
  drip();
  check(secret[0] != 0, "the secret");
}

/* Threads pass blocks to each other until standard input ends, and check what is in them. */
static void *swap_blocks(void *done)
{
  static char *slots[64];

  for (unsigned i = 0; !__atomic_load_n((int *)done, __ATOMIC_RELAXED); i++) {
    errno = EDOM;
    char *block = strcpy(realloc(malloc(10), 20 + i % 200), "intact");
    block = __atomic_exchange_n(&slots[i % 64], block, __ATOMIC_ACQ_REL);
    check(!block || strcmp(block, "intact") == 0, "a block's contents");
    free(block);
    check(errno == EDOM, "errno");
  }
  return NULL;
}

static void serve(void)
{
  pthread_t threads[N_THREADS];
  int done = 0;

  for (int i = 0; i < N_THREADS; i++)
    pthread_create(&threads[i], NULL, swap_blocks, &done);
  do {
    for (int i = 0; i < 20; i++)
      churn();
    if (fork() == 0) {
      churn();
      _exit(0);
    }
    wait(NULL);
    printf("served %d\n", getpid());
    fflush(stdout);
  } while (getchar() == '\n');
  __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < N_THREADS; i++)
    pthread_join(threads[i], NULL);
  puts("ended");
}

static void kill_busy_children(void)
{
  for (int i = 0; i < 100; i++) {
    if (fork() == 0) {
      int done = 0;
      for (int j = 0; j < N_THREADS; j++)
        pthread_create(&(pthread_t){0}, NULL, swap_blocks, &done);
      usleep(2000);
      raise(SIGKILL);
    }
    wait(NULL);
  }
  churn();
}

FUNCTION fill(size_t size)
{
  use(memset(malloc(size), 1, size));
  usleep(450000);
}

int main(int argc, char **argv)
{
  const char *way = argc > 1 ? argv[1] : "";

  if (strcmp(way, "child") == 0)
    after_exec();
  else if (strcmp(way, "shares") == 0)
    share_out(atol(argv[2]));
  else if (strcmp(way, "leak") == 0)
    leak_slowly();
  else if (strcmp(way, "secret") == 0)
    keep_secret();
  else if (strcmp(way, "killed") == 0)
    kill_busy_children();
  else if (strcmp(way, "serve") == 0)
    serve();
  else if (strcmp(way, "written") == 0)
    fill(64 * MIB);
  else
    do_everything(argv[0]);
  return 0;
}
