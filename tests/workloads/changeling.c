/* changeling LIBRARY LIBRARY: processes whose code changes between their samples. They load two
 * libraries in turn at one address, run generated code there too, recurse beyond any copy of the
 * stack, and execute themselves again. With -DLIBRARY=NAME -DFRAME=BYTES it is such a library. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef void Work(void);

#ifdef LIBRARY
__attribute__((noinline)) static void LIBRARY(Work *work)
{
  volatile char frame[FRAME];
  frame[0] = 0;
  work();
  frame[1] = frame[0];
}

void enter(Work *work)
{
  LIBRARY(work);
}
#else
static volatile long sink;

static long spent(void)
{
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

__attribute__((noinline)) static void spin(void)
{
  for (long end = spent() + 12000000; spent() < end;)
    for (int i = 0; i < 20000; i++)
      sink += i;
}

__attribute__((noinline)) static void in_library(const char *path)
{
  void *library = dlopen(path, RTLD_NOW);
  ((void (*)(Work *))dlsym(library, "enter"))(spin);
  dlclose(library);
}

/* A function with a frame pointer that calls its argument. */
__attribute__((noinline)) static void in_generated_code(void)
{
#ifdef __aarch64__
  static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
  static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
  size_t size = 5 * (size_t)getpagesize();
  char *pages =
      mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  memcpy(pages, code, sizeof code);
  __builtin___clear_cache(pages, pages + sizeof code);
  ((void (*)(Work *))pages)(spin);
  munmap(pages, size);
}

__attribute__((noinline)) static void descend(int depth)
{
  if (depth == 0)
    spin();
  else
    descend(depth - 1);
  sink++;
}

int main(int argc, char **argv)
{
  for (int i = 0; argc == 3 && i < 2; i++)
    fork();
  in_library(argv[1]);
  in_library(argv[2]);
  in_generated_code();
  in_library(argv[1]);
  descend(50);
  descend(3000);
  if (argc == 3)
    execl("/proc/self/exe", argv[0], argv[2], argv[1], "again", NULL);
  while (wait(NULL) > 0)
    continue;
  return 0;
}
#endif
