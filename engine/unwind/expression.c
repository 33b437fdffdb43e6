/* The DWARF expressions that call frame information may use. */
#include <dwarf.h>

#include "base/limits.h"
#include "symbols/elf/sections.h"
#include "unwind/walk.h"

#define OPERAND_SLOTS 32

typedef struct {
  OpfWalk *walk;
  OpfCursor code;
  const guint8 *start;
  guint64 slots[OPERAND_SLOTS];
  guint depth;
  gboolean failed;
} Evaluation;

static void push(Evaluation *e, guint64 value)
{
  if (e->depth == OPERAND_SLOTS)
    e->failed = TRUE;
  else
    e->slots[e->depth++] = e->walk->word_size == 4 ? (guint32)value : value;
}

static guint64 peek(Evaluation *e, guint below)
{
  e->failed |= below >= e->depth;
  return e->failed ? 0 : e->slots[e->depth - 1 - below];
}

static guint64 pop(Evaluation *e)
{
  guint64 value = peek(e, 0);
  e->depth -= !e->failed;
  return value;
}

static gint64 as_signed(const Evaluation *e, guint64 value)
{
  return e->walk->word_size == 4 ? (gint32)value : (gint64)value;
}

static guint64 combine(Evaluation *e, guint8 opcode, guint64 a, guint64 b)
{
  gint64 left = as_signed(e, a), right = as_signed(e, b);

  switch (opcode) {
  case DW_OP_and:
    return a & b;
  case DW_OP_or:
    return a | b;
  case DW_OP_xor:
    return a ^ b;
  case DW_OP_plus:
    return a + b;
  case DW_OP_minus:
    return a - b;
  case DW_OP_mul:
    return a * b;
  case DW_OP_div:
    e->failed |= b == 0;
    return right == 0 || right == -1 ? -a : (guint64)(left / right);
  case DW_OP_mod:
    e->failed |= b == 0;
    return b ? a % b : 0;
  case DW_OP_shl:
    return b < 64 ? a << b : 0;
  case DW_OP_shr:
    return b < 64 ? a >> b : 0;
  case DW_OP_shra:
    return (guint64)(left >> MIN(b, 63));
  case DW_OP_eq:
    return left == right;
  case DW_OP_ne:
    return left != right;
  case DW_OP_lt:
    return left < right;
  case DW_OP_le:
    return left <= right;
  case DW_OP_gt:
    return left > right;
  case DW_OP_ge:
    return left >= right;
  default:
    e->failed = TRUE;
    return 0;
  }
}

static void push_register(Evaluation *e, guint64 number)
{
  const OpfRegisters *registers = &e->walk->registers;
  guint64 offset = opf_cursor_signed_varint(&e->code);

  if (number == registers->architecture->pc)
    push(e, registers->pc + offset);
  else if (opf_walk_knows(e->walk, number))
    push(e, registers->values[number] + offset);
  else
    e->failed = !opf_walk_miss(e->walk, number < OPF_N_REGISTERS ? number : OPF_NO_REGISTER);
}

/* DW_OP_const1u to DW_OP_const8s alternate between unsigned and signed. */
static void push_constant(Evaluation *e, guint8 opcode)
{
  guint size = 1U << (opcode - DW_OP_const1u) / 2, unused = 64 - size * 8;
  guint64 value = opf_cursor_sized(&e->code, size);
  push(e, (opcode - DW_OP_const1u) % 2 ? (guint64)((gint64)(value << unused) >> unused) : value);
}

static void jump(Evaluation *e, gboolean taken)
{
  gint16 distance = (gint16)opf_cursor_u16(&e->code);
  if (taken && (distance < e->start - e->code.at || distance > e->code.end - e->code.at))
    e->failed = TRUE;
  else if (taken)
    e->code.at += distance;
}

/* Moves the top value down, below the next `count` - 1. */
static void rotate(Evaluation *e, guint count)
{
  guint64 top = peek(e, 0);
  peek(e, count - 1);
  if (!e->failed) {
    guint64 *lowest = &e->slots[e->depth - count];
    memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
    *lowest = top;
  }
}

/* OpenSSL keeps the caller's stack pointer just below its own. */
static void push_word_at(Evaluation *e, guint64 address)
{
  OpfWalk *walk = e->walk;
  guint64 value = walk->registers.values[OPF_RED_ZONE_REGISTER];

  if (!opf_walk_is_in_red_zone(walk, address) || !opf_walk_instructions(walk)->call_pushes)
    e->failed |= !opf_walk_read(walk, address, &value);
  else if (!opf_walk_knows(walk, OPF_RED_ZONE_REGISTER))
    e->failed = !opf_walk_miss(walk, OPF_RED_ZONE_REGISTER);
  push(e, value);
}

static void run_operation(Evaluation *e, guint8 opcode)
{
  guint64 value = 0;

  switch (opcode) {
  case DW_OP_nop:
    break;
  case DW_OP_lit0 ... DW_OP_lit31:
    push(e, opcode - DW_OP_lit0);
    break;
  case DW_OP_const1u ... DW_OP_const8s:
    push_constant(e, opcode);
    break;
  case DW_OP_constu:
    push(e, opf_cursor_varint(&e->code));
    break;
  case DW_OP_consts:
    push(e, opf_cursor_signed_varint(&e->code));
    break;
  case DW_OP_breg0 ... DW_OP_breg31:
    push_register(e, opcode - DW_OP_breg0);
    break;
  case DW_OP_bregx:
    push_register(e, opf_cursor_varint(&e->code));
    break;
  case DW_OP_dup:
  case DW_OP_over:
    push(e, peek(e, opcode == DW_OP_over));
    break;
  case DW_OP_pick:
    push(e, peek(e, opf_cursor_u8(&e->code)));
    break;
  case DW_OP_drop:
    pop(e);
    break;
  case DW_OP_swap:
  case DW_OP_rot:
    rotate(e, opcode == DW_OP_swap ? 2 : 3);
    break;
  case DW_OP_deref:
    push_word_at(e, pop(e));
    break;
  case DW_OP_plus_uconst:
    push(e, pop(e) + opf_cursor_varint(&e->code));
    break;
  case DW_OP_abs:
    value = pop(e);
    push(e, as_signed(e, value) < 0 ? -value : value);
    break;
  case DW_OP_neg:
    push(e, -pop(e));
    break;
  case DW_OP_not:
    push(e, ~pop(e));
    break;
  case DW_OP_skip:
  case DW_OP_bra:
    jump(e, opcode == DW_OP_skip || pop(e) != 0);
    break;
  default:
    value = pop(e);
    push(e, combine(e, opcode, pop(e), value));
  }
}

gboolean opf_walk_evaluate(OpfWalk *walk, OpfCursor expression, const guint64 *cfa, guint64 *result)
{
  Evaluation e = {.walk = walk, .code = expression, .start = expression.at};

  if (cfa)
    push(&e, *cfa);
  for (guint steps = 0; opf_cursor_left(&e.code) > 0 && !e.failed; steps++) {
    if (steps == OPF_MAX_EXPRESSION_STEPS)
      return FALSE;
    run_operation(&e, opf_cursor_u8(&e.code));
  }
  *result = pop(&e);
  return !e.failed && !e.code.failed;
}
