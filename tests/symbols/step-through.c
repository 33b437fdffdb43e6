/* Runs a program one instruction at a time, and unwinds its stack at each. The calls that it has
 * seen made are the exact reference. Prints each stack that is cut, inferred or wrong, and then the
 * counts of steps and of those three.
 *
 * step-through [--asleep] PROGRAM [ARGUMENT...]
 *
 * --asleep unwinds from the stack pointer and the program counter alone, as for a sleeping thread,
 * and takes the stack that all registers give for the reference.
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

#define STACK_BYTES (256 * 1024)
#define MOST_FRAMES 64
#define CODE_SEGMENT_OF_I386 0x23
#define LONGEST_INSTRUCTION 15

/* A call is over once the stack pointer is above `sp`. */
typedef struct {
  guint64 sp, return_address;
} Call;

typedef struct {
  pid_t pid;
  gboolean is_asleep;
  guint machine;
  int memory;
  GArray *ranges; /* each owner is a binary, or NULL */
  GArray *calls;
  guint64 sp, pc;
  OpfUnwoundFrame frames[MOST_FRAMES];
  guint n_steps, n_cut, n_inferred, n_wrong;
} Tracee;

static void clear_range(gpointer data)
{
  OpfCodeRange *range = data;
  opf_unwind_table_free(range->table);
  g_clear_pointer(&range->owner, opf_binary_unref);
}

static const guint8 *read_code(guint64 address, gsize *size, gpointer data)
{
  static guint8 code[LONGEST_INSTRUCTION];
  const Tracee *tracee = data;
  ssize_t n_read = pread(tracee->memory, code, sizeof code, (off_t)address);
  *size = (gsize)MAX(n_read, 0);
  return code;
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
  if (!path && !strstr(line, "[vdso]")) {
    range.table = opf_unwind_table_new_generated(read_code, tracee);
    g_array_append_val(tracee->ranges, range);
    return;
  }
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

static void read_registers(Tracee *tracee, OpfRegisters *registers)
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
  tracee->sp = r.rsp;
  tracee->pc = r.rip;
}

static void print_stack(Tracee *tracee, const char *verdict, guint n_frames)
{
  printf("%s", verdict);
  for (guint i = 0; i < n_frames; i++) {
    OpfCodeRange range;
    if (find_known(tracee, tracee->frames[i].address, &range))
      printf(" %s+%#" G_GINT64_MODIFIER "x",
             range.owner ? opf_binary_path(range.owner) : "generated",
             tracee->frames[i].address - range.bias);
  }
  printf("\n");
}

static gboolean is_push(Tracee *tracee, guint64 address)
{
  gsize size;
  const guint8 *code = read_code(address, &size, tracee);
  return (code[code[0] == 0x41] & 0xf8) == 0x50;
}

static void follow_calls(Tracee *tracee, guint64 old_sp, guint64 old_pc, const guint8 *stack,
                         gboolean signalled)
{
  GArray *calls = tracee->calls;
  guint word = tracee->machine == EM_386 ? 4 : 8;
  Call call = {tracee->sp};

  memcpy(&call.return_address, stack, word);
  while (calls->len > 0 && g_array_index(calls, Call, calls->len - 1).sp < tracee->sp)
    g_array_set_size(calls, calls->len - 1);
  if (signalled)
    g_array_append_vals(calls, &(Call){old_sp - 1, old_pc}, 1);
  guint64 length = call.return_address - old_pc;
  if (signalled || (tracee->sp == old_sp - word && length <= LONGEST_INSTRUCTION && length > 0 &&
                    tracee->pc - old_pc > length && !is_push(tracee, old_pc)))
    g_array_append_val(calls, call);
}

/* The return addresses that the stack should have, the innermost first. */
static GArray *expected_callers(Tracee *tracee, const OpfRegisters *registers, const guint8 *stack,
                                gsize size)
{
  GArray *callers = g_array_new(FALSE, FALSE, sizeof(guint64));
  OpfUnwinder unwinder = {find_code, tracee, tracee->frames, MOST_FRAMES};

  if (tracee->is_asleep) {
    opf_unwind(&unwinder, registers, stack, size);
    for (guint i = 1; i < unwinder.n_frames; i++)
      g_array_append_val(callers, tracee->frames[i].address);
  } else {
    for (guint i = tracee->calls->len; i > 0; i--)
      g_array_append_val(callers, g_array_index(tracee->calls, Call, i - 1).return_address);
  }
  return callers;
}

static gboolean is_right(const Tracee *tracee, guint n_frames, gboolean whole,
                         const GArray *callers)
{
  for (guint i = 1; i < n_frames; i++)
    if (i > callers->len || g_array_index(callers, guint64, i - 1) - tracee->frames[i].address > 1)
      return FALSE;
  return !whole || n_frames == callers->len + 1;
}

static void check_stack(Tracee *tracee, gboolean signalled)
{
  static guint8 stack[STACK_BYTES];
  OpfUnwinder unwinder = {find_code, tracee, tracee->frames, MOST_FRAMES};
  guint64 old_sp = tracee->sp, old_pc = tracee->pc;
  OpfRegisters registers;

  read_registers(tracee, &registers);
  ssize_t n_read = pread(tracee->memory, stack, sizeof stack, (off_t)tracee->sp);
  gsize size = (gsize)MAX(n_read, 0);
  follow_calls(tracee, old_sp, old_pc, stack, signalled);
  g_autoptr(GArray) callers = expected_callers(tracee, &registers, stack, size);
  if (tracee->is_asleep)
    g_assert_true(opf_registers_from_place(&registers, tracee->machine, tracee->sp, tracee->pc));
  gboolean whole = opf_unwind(&unwinder, &registers, stack, size) == OPF_UNWIND_ROOT;

  tracee->n_steps++;
  if (!is_right(tracee, unwinder.n_frames, whole, callers)) {
    tracee->n_wrong++;
    print_stack(tracee, "wrong", unwinder.n_frames);
  } else if (!whole) {
    tracee->n_cut++;
    print_stack(tracee, "cut", unwinder.n_frames);
  } else if (unwinder.first_inferred != G_MAXUINT) {
    tracee->n_inferred++;
    print_stack(tracee, "inferred", unwinder.n_frames);
  }
}

int main(int argc, char **argv)
{
  Tracee tracee = {.pid = fork(),
                   .is_asleep = g_strcmp0(argv[1], "--asleep") == 0,
                   .ranges = g_array_new(FALSE, FALSE, sizeof(OpfCodeRange)),
                   .calls = g_array_new(FALSE, FALSE, sizeof(Call))};
  char **command = argv + 1 + tracee.is_asleep;
  int status, pending = 0;

  if (tracee.pid == 0) {
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
      execv(*command, command);
    _exit(EXIT_FAILURE);
  }
  g_array_set_clear_func(tracee.ranges, clear_range);
  g_autofree char *memory = g_strdup_printf("/proc/%d/mem", tracee.pid);
  while (waitpid(tracee.pid, &status, 0) == tracee.pid && WIFSTOPPED(status)) {
    if (tracee.n_steps == 0) {
      tracee.memory = open(memory, O_RDONLY);
      ptrace(PTRACE_SETOPTIONS, tracee.pid, NULL, GINT_TO_POINTER(PTRACE_O_EXITKILL));
    }
    check_stack(&tracee, pending != 0);
    pending = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_SINGLESTEP, tracee.pid, NULL, GINT_TO_POINTER(pending));
  }
  printf("%u %u %u %u\n", tracee.n_steps, tracee.n_cut, tracee.n_inferred, tracee.n_wrong);
  g_array_unref(tracee.calls);
  g_array_unref(tracee.ranges);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
