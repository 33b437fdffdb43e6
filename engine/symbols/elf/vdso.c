/* The kernel's vdso, which has no file. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "symbols/elf/sections.h"

/* Any program of i386 would do. Whoever runs one has its loader. */
#define I386_LOADER "/lib/ld-linux.so.2"

static OpfBinary *copy_from_process(pid_t pid)
{
  g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid);
  g_autofree char *memory_path = g_strdup_printf("/proc/%d/mem", pid);
  g_autofree char *maps = NULL;
  char *line = g_file_get_contents(maps_path, &maps, NULL, NULL) ? strstr(maps, " [vdso]\n") : NULL;
  int memory = line ? open(memory_path, O_RDONLY | O_CLOEXEC) : -1;
  if (memory < 0)
    return NULL;

  while (line > maps && line[-1] != '\n')
    line--;
  guint64 start = g_ascii_strtoull(line, &line, 16), end = g_ascii_strtoull(line + 1, NULL, 16);
  g_autoptr(GBytes) bytes = opf_read_at(memory, start, end - start);
  close(memory);
  return opf_binary_new_from_bytes(bytes, "[vdso]", NULL);
}

/* Only a 32-bit process has the 32-bit vdso. Tracing holds the child before its first step. */
static OpfBinary *copy_from_i386_child(void)
{
  int status;
  pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
      sigset_t none;
      sigemptyset(&none);
      sigprocmask(SIG_SETMASK, &none, NULL);
      execl(I386_LOADER, I386_LOADER, NULL);
    }
    _exit(1);
  }
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || !WIFSTOPPED(status))
    return NULL;

  OpfBinary *binary = copy_from_process(child);
  kill(child, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return binary;
}

OpfBinary *opf_binary_new_vdso(guint machine)
{
  g_autoptr(OpfBinary) own = copy_from_process(getpid());

  if (own && (machine == EM_NONE || machine == opf_binary_machine(own)))
    return g_steal_pointer(&own);
  if (own && machine == EM_386 && opf_binary_machine(own) == EM_X86_64)
    return copy_from_i386_child();
  return NULL;
}
