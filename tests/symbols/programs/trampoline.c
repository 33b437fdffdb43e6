/* For x86-64. Calls through generated code that keeps no frame pointer, as Python's -X perf does.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile unsigned sink;

static void leaf(void)
{
  for (long step = 0; step < 20000000; step++)
    sink = sink * sink % 1000003 + 7;
}

int main(void)
{
  static const char code[] = "\x55\x31\xed\xff\xd7\x5d\xc3"; /* push rbp; clear it; call rdi; ... */
  void *page = mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char path[64];

  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE *map = fopen(path, "w");
  if (page == MAP_FAILED || !map)
    return 1;
  fprintf(map, "%p %zx py::f:a b.py\n", page, sizeof code);
  fclose(map);
  ((void (*)(void (*)(void)))memcpy(page, code, sizeof code))(leaf);
  return 0;
}
