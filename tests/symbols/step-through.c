/* Runs a program one instruction at a time, and unwinds its stack at each. Prints where a stack
 * missed its root, or changed by more than one call or return can explain; and then the counts.
 *
 * step-through PROGRAM [ARGUMENT...]
 */
#include <elf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unwind/unwind.h"

#define STACK_BYTES 16384
#define MOST_FRAMES 64
#define CODE_SEGMENT_OF_I386 0x23

typedef struct {
  pid_t pid;
  guint machine;
  int memory;
  GArray *ranges; /* each owner is a binary */
  OpfUnwoundFrame frames[MOST_FRAMES], earlier[MOST_FRAMES];
  guint n_earlier;
  guint n_steps, n_cut, n_jumps;
} Tracee;

static void clear_range(gpointer data)
{
  OpfCodeRange *range = data;
  opf_unwind_table_free(range->table);
  opf_binary_unref(range->owner);
}

static void add_range(Tracee *tracee, char *line, guint64 address)
{
  char *at = line;
  OpfCodeRange range = {.start = g_ascii_strtoull(line, &at, 16)};
  range.end = g_ascii_strtoull(at + 1, &at, 16);
  if (address < range.start || address >= range.end || at[3] != 'x')
    return;

  guint64 offset = g_ascii_strtoull(at + strlen(" r-xp"), NULL, 16);
  const char *path = strchr(line, '/');
  OpfBinary *binary = path ? opf_binary_open(path, NULL, 0) : opf_binary_new_vdso(tracee->machine);
  g_assert_true(
      opf_binary_mapping_bias(binary, range.start, range.end - range.start, offset, &range.bias));
  range.owner = binary;
  range.table = opf_unwind_table_new(binary, NULL);
  g_array_append_val(tracee->ranges, range);
}

static gboolean find_known(const Tracee *tracee, guint64 address, OpfCodeRange *range)
{
  for (guint i = 0; i < tracee->ranges->len; i++) {
    *range = g_array_index(tracee->ranges, OpfCodeRange, i);
    if (address >= range->start && address < range->end)
      return TRUE;
  }
  return FALSE;
}

static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer data)
{
  Tracee *tracee = data;
  if (find_known(tracee, address, range))
    return TRUE;

  g_autofree char *path = g_strdup_printf("/proc/%d/maps", tracee->pid), *maps = NULL;
  g_assert_true(g_file_get_contents(path, &maps, NULL, NULL));
  g_auto(GStrv) lines = g_strsplit(g_strchomp(maps), "\n", -1);
  for (char **line = lines; *line; line++)
    add_range(tracee, *line, address);
  return find_known(tracee, address, range);
}

static guint64 read_registers(Tracee *tracee, OpfRegisters *registers)
{
  struct user_regs_struct r;
  g_assert_cmpint(ptrace(PTRACE_GETREGS, tracee->pid, NULL, &r), ==, 0);
  guint64 values[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                      r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
  gboolean is_32 = r.cs == CODE_SEGMENT_OF_I386;

  tracee->machine = is_32 ? EM_386 : EM_X86_64;
  g_assert_true(opf_registers_from_perf(registers, EM_X86_64,
                                        is_32 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
                                        opf_registers_perf_mask(EM_X86_64), values));
  return r.rsp;
}

static void print_stack(Tracee *tracee, const char *verdict, guint n_frames)
{
  printf("%s", verdict);
  for (guint i = 0; i < n_frames; i++) {
    OpfCodeRange range;
    if (find_known(tracee, tracee->frames[i].address, &range))
      printf(" %s+%#" G_GINT64_MODIFIER "x", opf_binary_path(range.owner),
             tracee->frames[i].address - range.bias);
  }
  printf("\n");
}

/* A call or a return changes one caller, and a signal two. */
static gboolean follows_from_earlier(const Tracee *tracee, guint n_frames, gboolean signalled)
{
  guint shared = 0, fewer = MIN(n_frames, tracee->n_earlier);
  while (shared + 1 < fewer && tracee->frames[n_frames - 1 - shared].address ==
                                   tracee->earlier[tracee->n_earlier - 1 - shared].address)
    shared++;
  return fewer == 0 || MAX(n_frames, tracee->n_earlier) - 1 - shared <= (signalled ? 2U : 1U);
}

static void check_stack(Tracee *tracee, gboolean signalled)
{
  static guint8 stack[STACK_BYTES];
  OpfUnwinder unwinder = {find_code, tracee, tracee->frames, MOST_FRAMES};
  OpfRegisters registers;
  ssize_t size =
      pread(tracee->memory, stack, sizeof stack, (off_t)read_registers(tracee, &registers));
  gboolean whole = opf_unwind(&unwinder, &registers, stack, MAX(size, 0)) == OPF_UNWIND_ROOT;

  tracee->n_steps++;
  if (!whole) {
    tracee->n_cut++;
    print_stack(tracee, "cut", unwinder.n_frames);
  } else if (!follows_from_earlier(tracee, unwinder.n_frames, signalled)) {
    tracee->n_jumps++;
    print_stack(tracee, "jump", unwinder.n_frames);
  }
  tracee->n_earlier = whole ? unwinder.n_frames : 0;
  memcpy(tracee->earlier, tracee->frames, sizeof tracee->frames);
}

int main(int argc, char **argv)
{
  Tracee tracee = {.pid = fork(), .ranges = g_array_new(FALSE, FALSE, sizeof(OpfCodeRange))};
  int status, pending = 0;

  if (tracee.pid == 0) {
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
      execv(argv[1], argv + 1);
    _exit(EXIT_FAILURE);
  }
  g_array_set_clear_func(tracee.ranges, clear_range);
  g_autofree char *memory = g_strdup_printf("/proc/%d/mem", tracee.pid);
  while (waitpid(tracee.pid, &status, 0) == tracee.pid && WIFSTOPPED(status)) {
    if (tracee.n_steps == 0)
      tracee.memory = open(memory, O_RDONLY);
    check_stack(&tracee, pending != 0);
    pending = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_SINGLESTEP, tracee.pid, NULL, GINT_TO_POINTER(pending));
  }
  printf("%u %u %u\n", tracee.n_steps, tracee.n_cut, tracee.n_jumps);
  g_array_unref(tracee.ranges);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
