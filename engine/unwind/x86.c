/* x86-64 and i386: their registers, and the way out of code without call frame information. */
#include "unwind/walk.h"

#define CALL_DIRECT 0xe8
#define LONGEST_CALL 7
/* A lazily bound PLT stub pushes two words, and i386's memset() four. */
#define STUB_WORDS 5
/* How far after its start a function without a frame is believed to reach. */
#define LEAF_BYTES 4096

/* The length of an indirect call, from its ModRM and SIB bytes. */
static guint indirect_call_length(guint8 modrm, guint8 sib)
{
  guint mode = modrm >> 6, base = modrm & 7;
  gboolean has_sib = mode != 3 && base == 4;
  gboolean is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
  return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static gboolean follows_call(OpfWalk *walk, guint64 address)
{
  const guint8 *code = opf_walk_code(walk, address - LONGEST_CALL, LONGEST_CALL);
  if (!code)
    return FALSE;

  for (guint length = 2; length <= LONGEST_CALL; length++) {
    const guint8 *at = code + LONGEST_CALL - length;
    if (at[0] == 0xff && (at[1] & 0x38) == 0x10 &&
        indirect_call_length(at[1], length > 2 ? at[2] : 0) == length)
      return TRUE;
  }
  return code[LONGEST_CALL - 5] == CALL_DIRECT;
}

/* Whether a direct call before `address` leads to shortly before the program counter. */
static gboolean calls_here(OpfWalk *walk, guint64 address)
{
  const guint8 *code = opf_walk_code(walk, address - 5, 5);
  gint32 distance;
  if (!code || code[0] != CALL_DIRECT)
    return FALSE;
  memcpy(&distance, code + 1, sizeof distance);
  return walk->registers.pc - (address + (guint64)GINT32_FROM_LE(distance)) < LEAF_BYTES;
}

static gboolean code_is(OpfWalk *walk, guint64 address, const char *bytes)
{
  const guint8 *code = opf_walk_code(walk, address, strlen(bytes));
  return code && memcmp(code, bytes, strlen(bytes)) == 0;
}

static gboolean read_slot(OpfWalk *walk, guint slot, guint64 *value)
{
  guint64 sp = walk->registers.values[walk->registers.architecture->sp];
  return opf_walk_read(walk, sp + slot * walk->word_size, value);
}

/* Returns to the address in a slot counted from the top of the stack. */
static gboolean return_through(OpfWalk *walk, guint slot)
{
  if (!read_slot(walk, slot, &walk->registers.pc))
    return FALSE;
  walk->registers.values[walk->registers.architecture->sp] += (slot + 1) * walk->word_size;
  walk->interrupted = FALSE;
  return TRUE;
}

/* glibc ends the information for clone() and clone3() just before their system call, as parent and
 * child come back from it on different stacks. A test and two jumps part them. */
static gboolean is_around_clone(OpfWalk *walk)
{
  for (guint back = 0; back <= 9; back++) {
    const guint8 *code = opf_walk_code(walk, walk->registers.pc - back, 10);
    if (code && memcmp(code, "\x0f\x05\x48\x85\xc0\x7c", 6) == 0 && code[7] == 0x74 &&
        code[9] == 0xc3)
      return TRUE;
  }
  return FALSE;
}

/* At a function's first and last instructions the frame pointer is the caller's. */
static gboolean is_at_edge(OpfWalk *walk)
{
  guint64 pc = walk->registers.pc;
  return code_is(walk, pc, "\xc3") || code_is(walk, pc, "\xf3\x0f\x1e") ||
         code_is(walk, pc, "\x55\x48\x89\xe5") || code_is(walk, pc, "\x55\x89\xe5");
}

/* The slot that holds the return address of a function that has not set up a frame, or -1. An old
 * return address may lie in any unused slot, so each case asks for a second sign. */
static int find_return_slot(OpfWalk *walk, OpfRuleKind kind)
{
  const OpfRegisters *registers = &walk->registers;
  guint64 fp = registers->values[registers->architecture->fp], top, next;
  /* Trampolines, such as Python's, only align the stack and call. */
  int n_slots = kind == OPF_RULE_STUB ? STUB_WORDS : opf_walk_may_be_stack(walk, fp) ? 0 : 2;
  for (int slot = 0; slot < n_slots; slot++)
    if (read_slot(walk, slot, &top) && follows_call(walk, top))
      return slot;
  if (!walk->interrupted || !read_slot(walk, 0, &top))
    return -1;

  if (kind == OPF_RULE_STUB || is_at_edge(walk) || calls_here(walk, top))
    return 0;
  /* Between pushing the frame pointer and setting it. */
  if (top == fp && read_slot(walk, 1, &next) && opf_walk_find_code(walk, next))
    return 1;
  return -1;
}

static gboolean guess(OpfWalk *walk, OpfRuleKind kind)
{
  if (walk->interrupted && is_around_clone(walk)) {
    gboolean is_child = opf_walk_knows(walk, 0) && walk->registers.values[0] == 0;
    return is_child ? opf_walk_end(walk, OPF_UNWIND_ROOT) : return_through(walk, 0);
  }
  int slot = find_return_slot(walk, kind);
  return slot >= 0 ? return_through(walk, (guint)slot) : opf_walk_follow_frame_pointer(walk);
}

/* perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, and from 16 on r8 to r15. */
const OpfArchitecture opf_x86_64 = {
    .word_size = 8,
    .sp = 7,
    .fp = 6,
    .pc = 16,
    .code_mask = G_MAXUINT64,
    .perf_pc = 8,
    .from_perf = {1, 4, 3, 2, 5, 6, 7, 8, [16] = 9, 10, 11, 12, 13, 14, 15, 16},
    .guess = guess,
    .follows_call = follows_call,
};

const OpfArchitecture opf_i386 = {
    .word_size = 4,
    .sp = 4,
    .fp = 5,
    .pc = 8,
    .code_mask = G_MAXUINT32,
    .perf_pc = 8,
    .from_perf = {1, 4, 2, 3, 7, 8, 6, 5},
    .guess = guess,
    .follows_call = follows_call,
};
