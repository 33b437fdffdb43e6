#include "unwind/step.h"

#include "unwind/follow.h"
#include "unwind/go.h"
#include "unwind/link.h"
#include "unwind/managed.h"
#include "unwind/traced.h"
#include "unwind/untabled.h"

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

  if (kind < OPF_RULE_SIMPLE || (!is_signal && opf_walk_follows_call(walk, frame->address + 1)))
    return rule_of(table, frame->key);
  frame->address++;
  frame->key = next;
  walk->ended_at_planted = kind != OPF_RULE_SIGNAL;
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

/* A deep stack is mostly one call over and over. */
static OpfLink check_link(OpfWalk *walk, guint64 callee)
{
  if (walk->interrupted ||
      (walk->registers.pc == walk->checked_return && callee == walk->checked_callee))
    return OPF_LINK_POSSIBLE;

  OpfLink link = opf_walk_link(walk, walk->registers.pc, callee);
  if (link >= OPF_LINK_POSSIBLE) {
    walk->checked_return = walk->registers.pc;
    walk->checked_callee = callee;
  }
  return link;
}

/* Hand-written code often has rules that do not mention what it pushes, or where it saved the frame
 * pointer that its caller's rule needs. */
static gboolean follow_with_care(OpfWalk *walk, const OpfCodeRange *range, OpfRule rule)
{
  OpfPlace start = opf_walk_place(walk);
  guint64 callee = opf_walk_address(walk);
  OpfLink link = OPF_LINK_NONE;

  if (opf_walk_follow_rule(walk, range->table, &rule))
    link = check_link(walk, callee);
  else if (walk->end != OPF_UNWIND_LOST || walk->missing != OPF_NO_REGISTER)
    return FALSE;
  if (link >= OPF_LINK_POSSIBLE || walk->care == OPF_CARE_CHECK)
    return link != OPF_LINK_NONE || opf_walk_end(walk, OPF_UNWIND_LOST);

  opf_walk_return_to(walk, &start);
  if (opf_walk_follow_instructions(walk, range))
    return TRUE;
  if (link == OPF_LINK_PLANTED)
    return opf_walk_follow_rule(walk, range->table, &rule);
  if (rule.cfa_register < OPF_N_REGISTERS && rule.cfa_register != opf_walk_instructions(walk)->sp)
    walk->missing = rule.cfa_register;
  return FALSE;
}

static gboolean step_native(OpfWalk *walk, const OpfCodeRange *range, OpfUnwoundFrame *frame)
{
  const OpfRule *rule;

  walk->end = OPF_UNWIND_LOST;
  walk->missing = OPF_NO_REGISTER;
  *frame = (OpfUnwoundFrame){opf_walk_address(walk), range->owner, OPF_NONE, opf_walk_sp(walk)};
  if (!opf_code_range_has_file(range))
    return opf_walk_without_tables(walk, range, OPF_RULE_NONE);

  if (walk->interrupted) {
    frame->key = opf_unwind_table_key(range->table, frame->address - range->bias);
    rule = rule_of(range->table, frame->key);
  } else {
    rule = rule_at_call(range->table, frame->address - range->bias, &frame->key);
    if (G_UNLIKELY(rule->kind == OPF_RULE_SIGNAL || rule->kind == OPF_RULE_NONE))
      rule = allow_for_planted(walk, range, frame);
  }

  if (G_LIKELY(rule->kind >= OPF_RULE_SIMPLE))
    return G_LIKELY(walk->care == OPF_CARE_NONE) ? opf_walk_follow_rule(walk, range->table, rule)
                                                 : follow_with_care(walk, range, *rule);
  if (rule->kind < OPF_RULE_ROOT)
    return opf_walk_without_tables(walk, range, rule->kind);
  return rule->kind == OPF_RULE_ROOT ? opf_walk_end(walk, OPF_UNWIND_ROOT)
                                     : opf_walk_leave_system_stack(walk, frame);
}

gboolean opf_walk_step(OpfWalk *walk, const OpfCodeRange *range, OpfUnwoundFrame *frame)
{
  guint32 named = 0;

  if (G_UNLIKELY(walk->unwinder->vm)) {
    if (opf_walk_step_in_vm(walk, range, frame, &named))
      return TRUE;
    /* The machine knew the frame, but its end is beyond the copy. */
    if (named && walk->end == OPF_UNWIND_OUT_OF_STACK && !walk->interrupted) {
      walk->missing = OPF_NO_REGISTER;
      return FALSE;
    }
  }
  gboolean stepped = step_native(walk, range, frame);
  frame->named = named;
  return stepped;
}

gboolean opf_walk_step_assuming(OpfWalk *walk, const OpfCodeRange *range, guint number,
                                guint64 value)
{
  OpfPlace start = opf_walk_place(walk);
  OpfUnwoundFrame frame;

  opf_walk_set(walk, number, value);
  if (opf_walk_step(walk, range, &frame))
    return TRUE;
  opf_walk_return_to(walk, &start);
  return FALSE;
}

gboolean opf_walk_step_by_distance(OpfWalk *walk, const OpfCodeRange *range)
{
  OpfPlace start = opf_walk_place(walk);
  guint64 callee = opf_walk_address(walk);
  guint number = walk->missing;

  if (number == OPF_NO_REGISTER || !range->table)
    return FALSE;
  OpfDistance distance =
      opf_traced_distance(range->table, opf_walk_instructions(walk), callee - range->bias, number);
  if (distance.slack != 0)
    return FALSE;

  if (opf_walk_step_assuming(walk, range, number, opf_walk_sp(walk) + (guint64)distance.least) &&
      opf_walk_link(walk, walk->registers.pc, callee) != OPF_LINK_NONE)
    return TRUE;
  opf_walk_return_to(walk, &start);
  walk->missing = walk->end == OPF_UNWIND_OUT_OF_STACK ? OPF_NO_REGISTER : number;
  return FALSE;
}
