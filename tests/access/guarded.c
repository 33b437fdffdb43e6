/* Waits in a state that forbids or allows tracing, and prints a line once it is in it.
 *   guarded undumpable         protects its memory, as ssh-agent does
 *   guarded ids R E S          takes these user ids, and R as its groups
 *   guarded groups R E S       takes these group ids, and R as its users
 *   guarded map PATH           maps a file as code, and prints where
 *   guarded exec PROGRAM...    runs a program, as the real user, after a line of input
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static int take_ids(char **ids, int of_users)
{
  int real = atoi(ids[0]), effective = atoi(ids[1]), saved = atoi(ids[2]);

  if (of_users)
    return setresgid(real, real, real) || setresuid(real, effective, saved);
  return setresgid(real, effective, saved) || setresuid(real, real, real);
}

int main(int argc, char **argv)
{
  void *address = NULL;

  if (strcmp(argv[1], "undumpable") == 0 && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0)
    return 1;
  /* Dumpable again, so that the ids alone stand in the way. */
  if ((strcmp(argv[1], "ids") == 0 || strcmp(argv[1], "groups") == 0) &&
      (take_ids(argv + 2, strcmp(argv[1], "ids") == 0) || prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)))
    return 1;
  if (strcmp(argv[1], "map") == 0)
    address = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[2], O_RDONLY), 0);
  printf("%lu\n", (unsigned long)address);
  fflush(stdout);
  if (strcmp(argv[1], "exec") == 0 && getchar() != EOF && seteuid(getuid()) == 0)
    execv(argv[2], argv + 2);
  return pause();
}
