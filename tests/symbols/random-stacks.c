/* Unwinds random stacks through this program's own tables, whole and damaged. */
#include <elf.h>
#include <linux/perf_event.h>

#include "symbols/elf/sections.h"
#include "unwind/unwind.h"

#define STACK_START 0x7f0000000000U
#define CODE_START 0x400000U
#define STACK_WORDS 256
#define MOST_FRAMES 100

static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer data)
{
  *range = *(OpfCodeRange *)data;
  return address >= range->start && address < range->end;
}

/* Mostly addresses of code and of the stack, or the walk would end at once. */
static guint64 random_word(GRand *dice, const OpfCodeRange *code)
{
  guint32 number = g_rand_int(dice);
  return number % 8 == 0   ? (guint64)number * number
         : number % 8 == 1 ? STACK_START + (number >> 3) % (STACK_WORDS + 8) * 8
                           : code->start + (number >> 3) % (code->end - code->start);
}

/* The same few bytes stand for any other stack. */
static const guint8 *read_stack(guint64 address, gsize *size, gpointer data)
{
  const guint8 *bytes = g_bytes_get_data(data, size);
  gsize offset = address % *size;
  *size -= offset;
  return bytes + offset;
}

static guint unwind_at_random(GRand *dice, OpfCodeRange *code, guint machine, guint64 abi)
{
  guint64 values[64];
  gsize size = (gsize)g_rand_int_range(dice, 1, STACK_WORDS * 8);
  g_autofree guint8 *stack = g_malloc0(size);
  OpfUnwoundFrame frames[MOST_FRAMES];
  OpfUnwinder unwinder = {find_code, code, frames, MOST_FRAMES};
  OpfRegisters registers;

  for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
    values[i] = random_word(dice, code);
  for (gsize i = 0; i + 8 <= size; i += 8)
    memcpy(stack + i, &(guint64){random_word(dice, code)}, 8);
  values[machine == EM_AARCH64 ? 31 : 7] = STACK_START;
  g_assert_true(
      opf_registers_from_perf(&registers, machine, abi, opf_registers_perf_mask(machine), values));

  g_autoptr(GBytes) beyond = g_bytes_new_static(stack, size);
  unwinder.with_tail_calls = g_rand_boolean(dice);
  unwinder.read_stack = g_rand_int(dice) % 4 == 0 ? read_stack : NULL;
  unwinder.stack_data = beyond;
  if (g_rand_int(dice) % 4 == 0)
    g_assert_true(opf_registers_from_place(
        &registers, abi == PERF_SAMPLE_REGS_ABI_32 ? EM_386 : machine, STACK_START, registers.pc));

  OpfUnwindEnd end = opf_unwind(&unwinder, &registers, stack, size);
  g_assert_cmpuint(unwinder.n_frames, >=, end == OPF_UNWIND_TOO_DEEP ? MOST_FRAMES : 1);
  for (guint i = 1; i < unwinder.n_frames; i++)
    g_assert_true(frames[i].address >= code->start && frames[i].address <= code->end);
  return unwinder.n_frames;
}

static void test_random_stacks(void)
{
  g_autoptr(OpfBinary) whole = opf_binary_open("/proc/self/exe", NULL, NULL);
  const OpfSection *text = opf_binary_section(whole, ".text");
  const OpfSection *tables = opf_binary_section(whole, ".eh_frame");
  gsize size;
  const guint8 *bytes = g_bytes_get_data(opf_binary_contents(whole), &size);
  g_autofree guint8 *copy = g_memdup2(bytes, size);
  g_autoptr(GRand) dice = g_rand_new_with_seed(2);
  guint deepest = 0;

  for (guint round = 0; round < 60; round++) {
    g_autoptr(GBytes) contents = g_bytes_new_static(copy, size);
    g_autoptr(OpfBinary) binary = opf_binary_new_from_bytes(contents, "copy", NULL);
    g_autoptr(OpfUnwindTable) table = opf_unwind_table_new(binary, NULL);
    OpfCodeRange code = {text->address, text->address + text->size, 0, table};

    /* Few random stacks get far, and fewer still once the tables are damaged. */
    for (guint i = 0; i < (round < 3 ? 2000 : 100); i++) {
      guint depth =
          unwind_at_random(dice, &code, round % 3 ? EM_X86_64 : EM_AARCH64,
                           round % 3 == 1 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
      deepest = MAX(deepest, depth);
    }
    /* The low opcodes are those with operands and expressions. */
    for (gsize i = 0; i < tables->size / 200; i++)
      copy[tables->data - bytes + g_rand_int(dice) % tables->size] =
          (guint8)(g_rand_int(dice) % (i % 2 ? 0x17 : 0x100));
  }
  g_assert_cmpuint(deepest, >, 2);
}

static const guint8 *read_code(guint64 address, gsize *size, gpointer data)
{
  const guint8 *bytes = g_bytes_get_data(data, size);
  if (address - CODE_START >= *size)
    return NULL;
  *size -= address - CODE_START;
  return bytes + (address - CODE_START);
}

/* The code changes between stacks, as a JIT's does. */
static void test_random_code(void)
{
  static guint8 bytes[2048];
  g_autoptr(GBytes) memory = g_bytes_new_static(bytes, sizeof bytes);
  g_autoptr(OpfUnwindTable) table = opf_unwind_table_new_generated(read_code, memory);
  g_autoptr(GRand) dice = g_rand_new_with_seed(3);
  OpfCodeRange code = {CODE_START, CODE_START + sizeof bytes, 0, table};
  guint deepest = 0;

  for (guint round = 0; round < 1500; round++) {
    for (guint i = 0; i < 200; i++)
      bytes[g_rand_int(dice) % sizeof bytes] = (guint8)g_rand_int(dice);
    guint depth = unwind_at_random(dice, &code, round < 1000 ? EM_X86_64 : EM_AARCH64,
                                   round < 500 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
    deepest = MAX(deepest, depth);
  }
  g_assert_cmpuint(deepest, >, 2);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/unwind/random-stacks", test_random_stacks);
  g_test_add_func("/unwind/random-code", test_random_code);
  return g_test_run();
}
