#include "unwind/follow.h"

/* A slot below the stack pointer was popped by an epilogue, so the register has its value again. */
static inline void restore_from(OpfWalk *walk, guint number, guint64 address, guint64 sp)
{
  guint64 value;
  if (opf_walk_read(walk, address, &value))
    opf_walk_set(walk, number, value);
  else if (address >= sp)
    walk->registers.known &= ~(1U << number);
}

static OpfCursor expression_of(const OpfUnwindTable *table, gint32 index)
{
  return ((const OpfCursor *)table->expressions.data)[index];
}

/* Every rule reads the registers as they were before any was restored. */
static void restore_generally(OpfWalk *walk, const OpfUnwindTable *table, const OpfSaved *saved,
                              guint n_saved, guint64 cfa)
{
  OpfWalk callee = *walk;
  guint64 sp = opf_walk_sp(walk);

  opf_walk_set(walk, opf_walk_instructions(walk)->sp, cfa);
  for (; n_saved > 0; n_saved--, saved++) {
    guint64 value = cfa + (guint64)saved->operand;
    gboolean known = saved->kind != OPF_SAVED_UNDEFINED;

    if (saved->kind == OPF_SAVED_IN_REGISTER) {
      known = opf_walk_knows(&callee, (guint64)saved->operand);
      value = known ? callee.registers.values[saved->operand] : 0;
    } else if (saved->kind == OPF_SAVED_AT_EXPRESSION || saved->kind == OPF_SAVED_IS_EXPRESSION) {
      known = opf_walk_evaluate(&callee, expression_of(table, saved->operand), &cfa, &value);
    }
    if (!known)
      walk->registers.known &= ~(1U << saved->number);
    else if (saved->kind == OPF_SAVED_AT_OFFSET || saved->kind == OPF_SAVED_AT_EXPRESSION)
      restore_from(walk, saved->number, value, sp);
    else
      opf_walk_set(walk, saved->number, value);
  }
}

static gboolean find_cfa(OpfWalk *walk, const OpfUnwindTable *table, const OpfRule *rule,
                         guint64 *cfa)
{
  const OpfRegisters *registers = &walk->registers;

  if (G_UNLIKELY(rule->cfa_register == OPF_CFA_EXPRESSION))
    return opf_walk_evaluate(walk, expression_of(table, rule->cfa_operand), NULL, cfa);
  *cfa = registers->values[rule->cfa_register] + (guint64)rule->cfa_operand;

  /* The frame pointer is known to point at its own saved value, which fixes the frame's place. */
  if (G_UNLIKELY(walk->sp_is_a_guess) && rule->cfa_register == opf_walk_instructions(walk)->sp) {
    for (guint i = 0; i < rule->n_saved; i++) {
      const OpfSaved *saved = (const OpfSaved *)table->saved.data + rule->first_saved + i;
      if (saved->number == opf_walk_instructions(walk)->fp && saved->kind == OPF_SAVED_AT_OFFSET)
        *cfa = registers->values[saved->number] - (guint64)saved->operand;
    }
  }
  return opf_walk_knows(walk, rule->cfa_register) || opf_walk_miss(walk, rule->cfa_register);
}

/* A function that has made no call may still have its return address in the link register. */
static gboolean lacks_link(const OpfWalk *walk, const OpfSaved *saved, const OpfRule *rule)
{
  for (guint i = 0; i < rule->n_saved; i++)
    if (saved[i].number == rule->return_register)
      return FALSE;
  return !opf_walk_knows(walk, rule->return_register);
}

gboolean opf_walk_follow_rule(OpfWalk *walk, const OpfUnwindTable *table, const OpfRule *rule)
{
  OpfRegisters *registers = &walk->registers;
  const OpfArchitecture *architecture = registers->architecture;
  const OpfSaved *saved = rule->n_saved ? (OpfSaved *)table->saved.data + rule->first_saved : NULL;
  guint64 sp = opf_walk_sp(walk), cfa;

  if (G_UNLIKELY(walk->interrupted) && lacks_link(walk, saved, rule))
    return opf_walk_miss(walk, rule->return_register);
  if (!find_cfa(walk, table, rule, &cfa))
    return FALSE;
  /* Only a function that has made no call can be without a frame. */
  if (rule->kind != OPF_RULE_SIGNAL && (cfa < sp || (cfa == sp && !walk->interrupted)))
    return opf_walk_end(walk, OPF_UNWIND_LOST);

  if (G_LIKELY(rule->kind == OPF_RULE_SIMPLE)) {
    registers->values[architecture->instructions->sp] = cfa;
    for (guint i = 0; i < rule->n_saved; i++)
      restore_from(walk, saved[i].number, cfa + (guint64)saved[i].operand, sp);
  } else {
    restore_generally(walk, table, saved, rule->n_saved, cfa);
  }
  if (!opf_walk_knows(walk, rule->return_register))
    return FALSE;

  registers->pc = opf_walk_return_address(walk, registers->values[rule->return_register]);
  registers->known &= ~(1U << rule->return_register);
  walk->interrupted = rule->kind == OPF_RULE_SIGNAL;
  walk->sp_is_a_guess = FALSE;
  return TRUE;
}
