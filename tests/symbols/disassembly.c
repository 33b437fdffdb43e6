#include <elf.h>

#include "base/error.h"
#include "model/rows.h"
#include "symbols/elf/disassembly.h"
#include "unwind/code/effect.h"

#define START 0x1000

typedef struct {
  guint machine;
  const char *bytes;
  gsize size;
  const char *mnemonic; /* NULL where versions of Capstone differ */
  OpfInstructionKind kind;
  guint64 target;
} Case;

#define BYTES(text) text, sizeof(text) - 1

static const Case cases[] = {
    {EM_X86_64, BYTES("\xe8\x0b\0\0\0"), "call", OPF_INSTRUCTION_CALL, START + 0x10},
    {EM_X86_64, BYTES("\xff\x15\x0a\0\0\0"), "call", OPF_INSTRUCTION_CALL, START + 0x10},
    {EM_X86_64, BYTES("\xff\xd0"), "call", OPF_INSTRUCTION_CALL, OPF_NO_ADDRESS},
    {EM_X86_64, BYTES("\x75\xfe"), "jne", OPF_INSTRUCTION_BRANCH, START},
    {EM_X86_64, BYTES("\xeb\x02"), "jmp", OPF_INSTRUCTION_JUMP, START + 4},
    {EM_X86_64, BYTES("\xc3"), "ret", OPF_INSTRUCTION_RETURN, OPF_NO_ADDRESS},
    {EM_X86_64, BYTES("\xf3\x0f\x1e\xfa"), "endbr64", OPF_INSTRUCTION_PLAIN, OPF_NO_ADDRESS},
    /* kmovd and vpternlogd, which Capstone 4 lacks. */
    {EM_X86_64, BYTES("\xc5\xfb\x93\xc0"), NULL, 0, OPF_NO_ADDRESS},
    {EM_X86_64, BYTES("\x62\xe3\x75\x20\x25\x64\x17\xfe\xde"), NULL, 0, OPF_NO_ADDRESS},
    {EM_386, BYTES("\x40"), "inc", OPF_INSTRUCTION_PLAIN, OPF_NO_ADDRESS},
    {EM_AARCH64, BYTES("\x04\0\0\x94"), "bl", OPF_INSTRUCTION_CALL, START + 0x10},
    {EM_AARCH64, BYTES("\x41\0\0\x54"), "b.ne", OPF_INSTRUCTION_BRANCH, START + 8},
    {EM_AARCH64, BYTES("\x40\0\x08\x36"), "tbz", OPF_INSTRUCTION_BRANCH, START + 8},
    {EM_AARCH64, BYTES("\xc0\x03\x5f\xd6"), "ret", OPF_INSTRUCTION_RETURN, OPF_NO_ADDRESS},
};

static void test_single_instructions(void)
{
  for (const Case *c = cases; c < cases + G_N_ELEMENTS(cases); c++) {
    g_autoptr(GBytes) code = g_bytes_new(c->bytes, c->size);
    g_autoptr(GArray) list = opf_disassemble(code, START, c->machine, OPF_SYNTAX_INTEL, NULL);
    const OpfInstruction *only = &g_array_index(list, OpfInstruction, 0);
    g_assert_cmpuint(list->len, ==, 1);
    g_assert_cmphex(only->target, ==, c->target);
    if (c->mnemonic) {
      g_assert_cmpstr(only->mnemonic, ==, c->mnemonic);
      g_assert_cmpint(only->kind, ==, c->kind);
    }
  }
}

static void test_syntaxes_and_other_machines(void)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(GBytes) code = g_bytes_new(BYTES("\x48\x89\xe5"));
  g_autoptr(GArray) intel = opf_disassemble(code, 0, EM_X86_64, OPF_SYNTAX_INTEL, NULL);
  g_autoptr(GArray) att = opf_disassemble(code, 0, EM_X86_64, OPF_SYNTAX_ATT, NULL);

  g_assert_cmpstr(g_array_index(intel, OpfInstruction, 0).operands, ==, "rbp, rsp");
  g_assert_cmpstr(g_array_index(att, OpfInstruction, 0).operands, ==, "%rsp, %rbp");
  g_assert_null(opf_disassemble(code, 0, EM_MIPS, OPF_SYNTAX_INTEL, &error));
  g_assert_error(error, OPF_ERROR, OPF_ERROR_UNSUPPORTED);
}

static void test_any_bytes_are_covered(void)
{
  static const guint machines[] = {EM_X86_64, EM_386, EM_AARCH64};
  g_autoptr(GRand) dice = g_rand_new_with_seed(3);

  for (guint round = 0; round < 600; round++) {
    guint8 bytes[37];
    for (gsize i = 0; i < sizeof bytes; i++)
      bytes[i] = (guint8)g_rand_int(dice);
    g_autoptr(GBytes) code = g_bytes_new(bytes, sizeof bytes);
    g_autoptr(GArray) list = opf_disassemble(code, START, machines[round % 3], round % 2, NULL);
    guint64 next = START;
    for (guint i = 0; i < list->len; i++) {
      g_assert_cmphex(g_array_index(list, OpfInstruction, i).address, ==, next);
      next += g_array_index(list, OpfInstruction, i).size;
    }
    g_assert_cmphex(next, ==, START + sizeof bytes);
  }
}

static void test_aarch64_effects(void)
{
  /* Moves are written as their kind's letter, then the subject, the base and the amount. */
  static const struct {
    guint32 word;
    const char *moves;
    guint32 clobbered;
  } known[] = {
      {0xa9be7bfd, "W29,31,-32 W30,31,-24 S31,31,-32 "}, /* stp x29, x30, [sp, #-32]! */
      {0xa8c27bfd, "R29,31,0 R30,31,8 S31,31,32 "},      /* ldp x29, x30, [sp], #32 */
      {0xa9407bbd, "R30,29,8 R29,29,0 "},                /* ldp x29, x30, [x29] */
      {0x6dbf27e8, "S31,31,-16 "},                       /* stp d8, d9, [sp, #-16]! */
      {0xf81f0ffe, "W30,31,-16 S31,31,-16 "},            /* str x30, [sp, #-16]! */
      {0xf9400bf3, "R19,31,16 "},                        /* ldr x19, [sp, #16] */
      {0xb9400bf3, "", 1U << 19},                        /* ldr w19, [sp, #8] */
      {0x910003fd, "S29,31,0 "},                         /* mov x29, sp */
      {0xd14007ff, "S31,31,-4096 "},                     /* sub sp, sp, #1, lsl #12 */
      {0xd282020c, "S12,255,4112 "},                     /* mov x12, #4112 */
      {0xcb2c63ff, "A31,31,-1 "},                        /* sub sp, sp, x12 */
      {0x927ae53f, "L31,9,64 "},                         /* and sp, x9, #-64 */
      {0xeb2c63ff, "C31,12,0 "},                         /* cmp sp, x12 */
      {0x3100067f, ""},                                  /* cmn w19, #1 */
      {0x9e660013, "", 1U << 19},                        /* fmov x19, d0 */
      {0x9e670260, ""},                                  /* fmov d0, x19 */
  };
  g_autoptr(OpfDisassembler) disassembler = opf_disassembler_new(EM_AARCH64);

  for (gsize i = 0; i < G_N_ELEMENTS(known); i++) {
    guint32 word = GUINT32_TO_LE(known[i].word);
    g_autoptr(GString) moves = g_string_new(NULL);
    OpfEffect effect = {0};

    g_assert_true(opf_disassembler_read(disassembler, (guint8 *)&word, sizeof word, START));
    opf_aarch64_instructions.describe(disassembler, NULL, 0, &effect);
    for (const OpfMove *move = effect.moves; move < effect.moves + effect.n_moves; move++)
      g_string_append_printf(moves, "%c%u,%u,%d ", "SRWALC"[move->kind], move -> subject,
                             move -> base, move -> amount);
    g_assert_cmpstr(moves->str, ==, known[i].moves);
    g_assert_cmphex(effect.clobbered, ==, known[i].clobbered);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/disassembly/single", test_single_instructions);
  g_test_add_func("/disassembly/syntaxes", test_syntaxes_and_other_machines);
  g_test_add_func("/disassembly/any-bytes", test_any_bytes_are_covered);
  g_test_add_func("/disassembly/aarch64-effects", test_aarch64_effects);
  return g_test_run();
}
