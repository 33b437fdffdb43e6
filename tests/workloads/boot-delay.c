/* Holds up a boot: boot-delay sleep|spin SECONDS, read FIFO, become UID, or hurry UID. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static int wait_for_modem(unsigned seconds)
{
  return sleep(seconds) > 0;
}

__attribute__((noinline)) static int rebuild_cache(unsigned seconds)
{
  for (time_t end = time(NULL) + seconds; time(NULL) <= end;)
    for (volatile long i = 0; i < 1000000; i++)
      continue;
  return 0;
}

__attribute__((noinline)) static int read_diary(const char *path)
{
  char letter;
  return read(open(path, O_RDWR), &letter, 1) < 0;
}

__attribute__((noinline)) static int write_letters(uid_t user)
{
  return setuid(user) != 0 || sleep(2) > 0;
}

static inline __attribute__((always_inline)) int work_and_nap(void)
{
  while (clock() < CLOCKS_PER_SEC / 100)
    for (volatile long i = 0; i < 100000; i++)
      continue;
  return usleep(3000) != 0;
}

__attribute__((noinline)) static int sort_letters(uid_t user)
{
  return setuid(user) != 0 || work_and_nap();
}

__attribute__((noinline)) static int sweep_floor(void)
{
  return work_and_nap();
}

/* Children that live for a moment. Every other one spends it as `user`. */
static int hurry(uid_t user)
{
  int status = 0;

  for (int i = 0; i < 60 && status == 0; i++) {
    if (fork() == 0)
      _exit(i % 2 ? sort_letters(user) : sweep_floor());
    wait(&status);
  }
  return status != 0;
}

int main(int argc, char **argv)
{
  if (argc < 3)
    return 2;
  if (strcmp(argv[1], "read") == 0)
    return read_diary(argv[2]);
  if (strcmp(argv[1], "become") == 0)
    return sleep(2) > 0 || write_letters((uid_t)strtoul(argv[2], NULL, 10));
  if (strcmp(argv[1], "hurry") == 0)
    return hurry((uid_t)strtoul(argv[2], NULL, 10));
  unsigned seconds = (unsigned)strtoul(argv[2], NULL, 10);
  return strcmp(argv[1], "sleep") == 0 ? wait_for_modem(seconds) : rebuild_cache(seconds);
}
