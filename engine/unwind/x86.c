/* x86-64 and i386: their registers, their calls, and the code that is known by its looks. */
#include "unwind/walk.h"

#define CALL_DIRECT 0xe8
#define LONGEST_CALL 7
#define MODRM_OF_CALL_IN_SLOT 0x15
/* A lazily bound PLT stub pushes two words. */
#define STUB_WORDS 3
/* The kernel's ucontext_t begins with this much before the registers. */
#define SIGNAL_REGISTERS_OFFSET 40
#define SIGNAL_RETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

/* The length of an indirect call, from its ModRM and SIB bytes. */
static guint indirect_call_length(guint8 modrm, guint8 sib)
{
  guint mode = modrm >> 6, base = modrm & 7;
  gboolean has_sib = mode != 3 && base == 4;
  gboolean is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
  return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static OpfCall call_before(OpfWalk *walk, guint64 address)
{
  const guint8 *code = opf_walk_code(walk, address - LONGEST_CALL, LONGEST_CALL);
  OpfCall call = {OPF_CALL_UNREADABLE};
  guint32 distance;
  if (!code)
    return call;

  for (guint length = 2; length <= LONGEST_CALL; length++) {
    const guint8 *at = code + LONGEST_CALL - length;
    call.may_be_computed |= at[0] == 0xff && (at[1] & 0x38) == 0x10 &&
                            indirect_call_length(at[1], length > 2 ? at[2] : 0) == length;
  }
  guint8 opcode = code[LONGEST_CALL - 5];
  memcpy(&distance, code + LONGEST_CALL - 4, sizeof distance);
  call.target = (address + (guint64)(gint64)(gint32)GUINT32_FROM_LE(distance)) &
                walk->registers.architecture->code_mask;
  call.kind = opcode == CALL_DIRECT                                     ? OPF_CALL_DIRECT
              : !call.may_be_computed                                   ? OPF_CALL_NONE
              : opcode == MODRM_OF_CALL_IN_SLOT && walk->word_size == 8 ? OPF_CALL_IN_SLOT
                                                                        : OPF_CALL_COMPUTED;
  return call;
}

static gboolean read_slot(OpfWalk *walk, guint slot, guint64 *value)
{
  return opf_walk_read(walk, opf_walk_sp(walk) + (guint64)slot * walk->word_size, value);
}

/* Returns to the address in a slot counted from the top of the stack. */
static gboolean return_through(OpfWalk *walk, guint slot)
{
  if (!read_slot(walk, slot, &walk->registers.pc))
    return FALSE;
  walk->registers.values[opf_walk_instructions(walk)->sp] += (guint64)(slot + 1) * walk->word_size;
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

/* Returns through the first of the top slots that holds a return address. */
static gboolean return_through_any(OpfWalk *walk, guint n_slots)
{
  guint64 word;

  for (guint slot = 0; slot < n_slots; slot++)
    if (read_slot(walk, slot, &word) && opf_walk_follows_call(walk, word))
      return return_through(walk, slot);
  return FALSE;
}

/* musl calls a thread's function, makes the system call that ends the thread, and halts. */
static gboolean is_start_of_thread(OpfWalk *walk)
{
  const guint8 *code = opf_walk_code(walk, walk->registers.pc, 12);
  return code && (memmem(code, 12, "\x0f\x05\xf4", 3) || memmem(code, 12, "\xcd\x80\xf4", 3));
}

static gboolean is_signal_return(OpfWalk *walk, guint64 address)
{
  return opf_walk_code_is(walk, address, SIGNAL_RETURN, sizeof SIGNAL_RETURN - 1);
}

static gboolean leave_signal_frame(OpfWalk *walk)
{
  /* DWARF's numbers, in the kernel's order. */
  static const guint8 numbers[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
  guint64 values[G_N_ELEMENTS(numbers)];

  for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
    if (!read_slot(walk, SIGNAL_REGISTERS_OFFSET / 8 + i, &values[i]))
      return FALSE;
  for (guint i = 0; i + 1 < G_N_ELEMENTS(numbers); i++)
    opf_walk_set(walk, numbers[i], values[i]);
  walk->registers.pc = values[G_N_ELEMENTS(numbers) - 1];
  walk->interrupted = TRUE;
  return TRUE;
}

static gboolean leave_known_code(OpfWalk *walk, OpfRuleKind kind)
{
  guint64 pc = walk->registers.pc;

  if (kind == OPF_RULE_STUB)
    return return_through_any(walk, STUB_WORDS) || (walk->interrupted && return_through(walk, 0));
  if (walk->word_size == 8 &&
      (is_signal_return(walk, pc) || (walk->interrupted && is_signal_return(walk, pc - 7))))
    return leave_signal_frame(walk);
  if (!walk->interrupted)
    return is_start_of_thread(walk) && opf_walk_end(walk, OPF_UNWIND_ROOT);
  if (!is_around_clone(walk))
    return FALSE;
  gboolean is_child = opf_walk_knows(walk, 0) && walk->registers.values[0] == 0;
  return is_child ? opf_walk_end(walk, OPF_UNWIND_ROOT) : return_through(walk, 0);
}

/* An old return address may lie in any unused slot, so each case asks for a second sign. */
static gboolean leave_frameless(OpfWalk *walk)
{
  guint64 fp = walk->registers.values[opf_walk_instructions(walk)->fp], top, next;

  if (opf_walk_code(walk, walk->registers.pc, 1))
    return FALSE;
  /* Trampolines, such as Python's, only align the stack and call. */
  if (!opf_walk_may_be_stack(walk, fp))
    return return_through_any(walk, 2);
  /* Between pushing the frame pointer and setting it. */
  return walk->interrupted && read_slot(walk, 0, &top) && top == fp && read_slot(walk, 1, &next) &&
         opf_walk_find_code(walk, next) && return_through(walk, 1);
}

/* perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, and from 16 on r8 to r15. */
const OpfArchitecture opf_x86_64 = {
    .instructions = &opf_x86_64_instructions,
    .pc = 16,
    .code_mask = G_MAXUINT64,
    .perf_pc = 8,
    .from_perf = {1, 4, 3, 2, 5, 6, 7, 8, [16] = 9, 10, 11, 12, 13, 14, 15, 16},
    .leave_known_code = leave_known_code,
    .leave_frameless = leave_frameless,
    .call_before = call_before,
    .is_signal_return = is_signal_return,
};

const OpfArchitecture opf_i386 = {
    .instructions = &opf_i386_instructions,
    .pc = 8,
    .code_mask = G_MAXUINT32,
    .perf_pc = 8,
    .from_perf = {1, 4, 2, 3, 7, 8, 6, 5},
    .leave_known_code = leave_known_code,
    .leave_frameless = leave_frameless,
    .call_before = call_before,
    .is_signal_return = is_signal_return,
};
