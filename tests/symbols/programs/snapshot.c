/* For AArch64. Traps in a signal handler, and writes what a sample taken there would hold: a line
 * with x0 to x30, sp, pc and the signal trampoline, a line for each executable segment, an empty
 * line and the stack. */
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))
#define ADDRESS_BITS 0xffffffffffffUL

extern char **environ;
static volatile int sink;

static int print_segments(struct dl_phdr_info *object, size_t size, void *unused)
{
  for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
       part++)
    if (part->p_type == PT_LOAD && (part->p_flags & PF_X))
      printf("%lu %lu %lu %s\n", object->dlpi_addr + part->p_vaddr, part->p_memsz, part->p_offset,
             object->dlpi_name);
  return 0;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
  const mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;

  for (int i = 0; i < 31; i++)
    printf("%llu ", state->regs[i]);
  printf("%llu %llu %lu\n", state->sp, state->pc,
         (unsigned long)__builtin_return_address(0) & ADDRESS_BITS);
  dl_iterate_phdr(print_segments, NULL);
  printf("\n");
  fwrite((char *)state->sp, 1, (char *)environ - (char *)state->sp, stdout);
  exit(0);
}

KEEP static void leaf(void)
{
  __asm__ volatile("brk #0");
}

static inline __attribute__((always_inline)) void middle(void)
{
  leaf();
  sink++;
}

KEEP static void on_signal(int number)
{
  middle();
  sink++;
}

KEEP static int compare(const void *a, const void *b)
{
  return raise(SIGUSR1) + sink;
}

int main(void)
{
  int numbers[] = {2, 1};
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
  signal(SIGUSR1, on_signal);
  qsort(numbers, 2, sizeof *numbers, compare);
  return 1;
}
