/* Holds up a boot: boot-delay sleep|spin SECONDS, read FIFO, or become UID. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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

int main(int argc, char **argv)
{
  if (argc < 3)
    return 2;
  if (strcmp(argv[1], "read") == 0)
    return read_diary(argv[2]);
  if (strcmp(argv[1], "become") == 0)
    return sleep(2) > 0 || write_letters((uid_t)strtoul(argv[2], NULL, 10));
  unsigned seconds = (unsigned)strtoul(argv[2], NULL, 10);
  return strcmp(argv[1], "sleep") == 0 ? wait_for_modem(seconds) : rebuild_cache(seconds);
}
