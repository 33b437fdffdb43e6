#include "unwind/unwind.h"

#include "base/limits.h"
#include "unwind/walk.h"

#define PREFETCHED_BYTES 768

const OpfCodeRange *opf_walk_find_code(OpfWalk *walk, guint64 address)
{
  for (guint i = 0; i < MIN(walk->n_found, OPF_RECENT_RANGES); i++)
    if (address >= walk->recent[i].start && address < walk->recent[i].end)
      return &walk->recent[i];

  OpfCodeRange range = {0};
  if (!walk->unwinder->find_code(address, &range, walk->unwinder->data))
    return NULL;
  OpfCodeRange *slot = &walk->recent[walk->n_found++ % OPF_RECENT_RANGES];
  *slot = range;
  return slot;
}

const guint8 *opf_walk_code(OpfWalk *walk, guint64 address, gsize size)
{
  const OpfCodeRange *range = opf_walk_find_code(walk, address);
  gsize held = 0;
  const guint8 *bytes = range && range->table ? opf_binary_bytes_at(range->table->binary,
                                                                    address - range->bias, &held)
                                              : NULL;
  return held >= size ? bytes : NULL;
}

gboolean opf_walk_follow_frame_pointer(OpfWalk *walk)
{
  const OpfArchitecture *architecture = walk->registers.architecture;
  guint64 fp = walk->registers.values[architecture->fp], outer_fp, pc;

  if (!opf_walk_knows(walk, architecture->fp) || fp % walk->word_size != 0 ||
      fp < walk->registers.values[architecture->sp])
    return opf_walk_end(walk, OPF_UNWIND_LOST);
  if (!opf_walk_read(walk, fp, &outer_fp) || !opf_walk_read(walk, fp + walk->word_size, &pc))
    return FALSE;
  opf_walk_set(walk, architecture->fp, outer_fp);
  opf_walk_set(walk, architecture->sp, fp + 2 * walk->word_size);
  walk->registers.pc = pc & architecture->code_mask;
  walk->interrupted = FALSE;
  return TRUE;
}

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
  guint64 sp = callee.registers.values[callee.registers.architecture->sp];

  opf_walk_set(walk, walk->registers.architecture->sp, cfa);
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
  if (G_UNLIKELY(walk->sp_is_a_guess) && rule->cfa_register == registers->architecture->sp) {
    for (guint i = 0; i < rule->n_saved; i++) {
      const OpfSaved *saved = (const OpfSaved *)table->saved.data + rule->first_saved + i;
      if (saved->number == registers->architecture->fp && saved->kind == OPF_SAVED_AT_OFFSET)
        *cfa = registers->values[saved->number] - (guint64)saved->operand;
    }
  }
  return opf_walk_knows(walk, rule->cfa_register);
}

static gboolean follow_rule(OpfWalk *walk, const OpfUnwindTable *table, const OpfRule *rule)
{
  OpfRegisters *registers = &walk->registers;
  const OpfArchitecture *architecture = registers->architecture;
  const OpfSaved *saved = rule->n_saved ? (OpfSaved *)table->saved.data + rule->first_saved : NULL;
  guint64 sp = registers->values[architecture->sp], cfa;

  if (!find_cfa(walk, table, rule, &cfa))
    return FALSE;
  /* Only a function that has made no call can be without a frame. */
  if (rule->kind != OPF_RULE_SIGNAL && (cfa < sp || (cfa == sp && !walk->interrupted)))
    return opf_walk_end(walk, OPF_UNWIND_LOST);

  if (G_LIKELY(rule->kind == OPF_RULE_SIMPLE)) {
    registers->values[architecture->sp] = cfa;
    for (guint i = 0; i < rule->n_saved; i++)
      restore_from(walk, saved[i].number, cfa + (guint64)saved[i].operand, sp);
  } else {
    restore_generally(walk, table, saved, rule->n_saved, cfa);
  }
  if (!opf_walk_knows(walk, rule->return_register))
    return FALSE;

  registers->pc = registers->values[rule->return_register] & architecture->code_mask;
  registers->known &= ~(1U << rule->return_register);
  walk->interrupted = rule->kind == OPF_RULE_SIGNAL;
  walk->sp_is_a_guess = FALSE;
  return TRUE;
}

static const OpfRule *rule_of(const OpfUnwindTable *table, guint32 key)
{
  return (const OpfRule *)table->rules.data + key;
}

/* The kernel and makecontext() plant return addresses that no call has pushed. They are the first
 * byte of their function, so the byte before belongs to another. */
static const OpfRule *allow_for_planted(OpfWalk *walk, const OpfCodeRange *range,
                                        OpfUnwoundFrame *frame)
{
  static const OpfRule root = {.kind = OPF_RULE_ROOT};
  OpfUnwindTable *table = range->table;
  gboolean is_signal = rule_of(table, frame->key)->kind == OPF_RULE_SIGNAL;
  guint32 next = opf_unwind_table_key(table, frame->address + 1 - range->bias);
  OpfRuleKind kind = rule_of(table, next)->kind;

  if (kind < OPF_RULE_SIMPLE ||
      (!is_signal && walk->registers.architecture->follows_call(walk, frame->address + 1)))
    return rule_of(table, frame->key);
  frame->address++;
  frame->key = next;
  return kind == OPF_RULE_SIGNAL ? rule_of(table, next) : &root;
}

static const OpfRule *rule_at_call(OpfUnwindTable *table, guint64 address, guint32 *key)
{
  OpfCallRule *call = &table->calls[opf_hash_mix(address) >> (64 - OPF_CALL_RULE_BITS)];

  if (G_UNLIKELY(call->address != address || call->key_plus_one == 0)) {
    *key = opf_unwind_table_key(table, address);
    *call = (OpfCallRule){address, *key + 1, *rule_of(table, *key)};
  }
  *key = call->key_plus_one - 1;
  return &call->rule;
}

/* Fills in the frame at the walk's program counter, and steps to its caller. */
static gboolean step(OpfWalk *walk, OpfCodeRange range, OpfUnwoundFrame *frame)
{
  const OpfArchitecture *architecture = walk->registers.architecture;

  walk->end = OPF_UNWIND_LOST;
  *frame = (OpfUnwoundFrame){walk->registers.pc - !walk->interrupted, range.owner, OPF_NONE};
  if (!range.table)
    return architecture->guess(walk, OPF_RULE_NONE);

  const OpfRule *rule;
  if (walk->interrupted) {
    frame->key = opf_unwind_table_key(range.table, frame->address - range.bias);
    rule = rule_of(range.table, frame->key);
  } else {
    rule = rule_at_call(range.table, frame->address - range.bias, &frame->key);
    if (G_UNLIKELY(rule->kind == OPF_RULE_SIGNAL || rule->kind == OPF_RULE_NONE))
      rule = allow_for_planted(walk, &range, frame);
  }

  if (rule->kind == OPF_RULE_ROOT)
    return opf_walk_end(walk, OPF_UNWIND_ROOT);
  if (rule->kind < OPF_RULE_ROOT)
    return architecture->guess(walk, rule->kind);
  return follow_rule(walk, range.table, rule);
}

/* Each step needs a word that the one before has found, so without this every frame would wait
 * for memory in turn. */
static void prefetch_stack(const OpfWalk *walk, gsize *prefetched)
{
  guint64 offset = walk->registers.values[walk->registers.architecture->sp] - walk->stack_start;

  if (offset >= walk->stack_size)
    return;
  gsize end = MIN(offset + PREFETCHED_BYTES, walk->stack_size);
  for (*prefetched = MAX(*prefetched, offset); *prefetched < end;
       *prefetched += OPF_CACHE_LINE_BYTES)
    __builtin_prefetch(walk->stack + *prefetched, 0, 0);
}

/* Steps from the sampled frame. Hand-written code often pushes registers without saying so in its
 * rules, so where those lead nowhere it is treated like a stub. */
static gboolean first_step(OpfWalk *walk, const OpfRegisters *sampled, OpfUnwoundFrame *frame)
{
  const OpfCodeRange *range = opf_walk_find_code(walk, walk->registers.pc);
  gboolean stepped = step(walk, range ? *range : (OpfCodeRange){0}, frame);

  if (frame->key == OPF_NONE || (stepped ? opf_walk_find_code(walk, walk->registers.pc) != NULL
                                         : walk->end != OPF_UNWIND_LOST))
    return stepped;
  walk->registers = *sampled;
  walk->interrupted = TRUE;
  return sampled->architecture->guess(walk, OPF_RULE_STUB) || opf_walk_end(walk, OPF_UNWIND_LOST);
}

OpfUnwindEnd opf_unwind(OpfUnwinder *unwinder, const OpfRegisters *registers, const void *stack,
                        gsize size)
{
  OpfWalk walk = {.registers = *registers,
                  .interrupted = TRUE,
                  .stack = stack,
                  .stack_start = registers->values[registers->architecture->sp],
                  .stack_size = size,
                  .word_size = registers->architecture->word_size,
                  .unwinder = unwinder};
  gsize prefetched = 0;

  prefetch_stack(&walk, &prefetched);
  unwinder->n_frames = 1;
  unwinder->last_sp = walk.stack_start;
  for (gboolean stepped = first_step(&walk, registers, unwinder->frames); stepped;) {
    const OpfCodeRange *range = opf_walk_find_code(&walk, walk.registers.pc - !walk.interrupted);
    if (!range)
      return OPF_UNWIND_LOST;
    if (unwinder->n_frames == unwinder->capacity)
      return OPF_UNWIND_TOO_DEEP;
    prefetch_stack(&walk, &prefetched);
    unwinder->last_sp = walk.registers.values[registers->architecture->sp];
    stepped = step(&walk, *range, &unwinder->frames[unwinder->n_frames++]);
  }
  return walk.end;
}
