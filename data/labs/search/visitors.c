/* Counts the different visitors in a web server's log. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "set.h"

#define VISITS 1500000
#define POPULATION 400
#define RIGHT_CHECKSUM 0x2615eefdu

/* Whether this is the first visit under this name. It remembers the name. */
static bool is_new(const char *name)
{
  static char *seen[POPULATION];
  static int count;

  for (int i = 0; i < count; i++) {
    if (strcmp(seen[i], name) == 0) return false;
  }
  seen[count++] = strdup(name);
  return true;
}

/* Stands in for a log file: the same visits in every run. */
static void read_visit(char *name, size_t size)
{
  static unsigned long long state = 1;

  state = state * 6364136223846793005u + 1442695040888963407u;
  unsigned visitor = (unsigned)(state >> 33) % POPULATION;
  snprintf(name, size, "host-%u.floor-%u.example.org", visitor / 8, visitor % 8);
}

int main(void)
{
  unsigned checksum = 0, visitors = 0;
  char name[64];

  for (unsigned visit = 0; visit < VISITS; visit++) {
    read_visit(name, sizeof name);
    if (is_new(name)) {
      visitors++;
      checksum = checksum * 31 + visit;
    }
  }

  printf("%u visitors\n", visitors);
  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
