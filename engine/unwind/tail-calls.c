#include "unwind/tail-calls.h"

#include "base/limits.h"
#include "unwind/link.h"
#include "unwind/traced.h"

#define NO_JUMP 0

/* The function that holds `address`; an empty range for a stub, or if there is none. */
static OpfRange function_around(OpfUnwindTable *table, guint64 address)
{
  OpfRange bounds;
  return opf_machine_code_bounds(table->code, address, &bounds) &&
                 !opf_machine_code_is_stub(table->code, address)
             ? bounds
             : (OpfRange){0};
}

static OpfRange function_at(OpfUnwindTable *table, guint64 address)
{
  OpfRange function = function_around(table, address);
  return function.start == address ? function : (OpfRange){0};
}

static OpfRange function_called(OpfWalk *walk, const OpfCodeRange *range,
                                const OpfUnwoundFrame *caller)
{
  OpfColumn *callees = &range->table->callees;

  while (callees->length <= caller->key)
    OPF_COLUMN_PUSH(callees, OpfCallee, (OpfCallee){0});
  OpfCallee *callee = (OpfCallee *)callees->data + caller->key;
  if (G_UNLIKELY(!callee->is_known)) {
    OpfCall call = walk->registers.architecture->call_before(walk, caller->address + 1);
    OpfRange function = call.kind == OPF_CALL_DIRECT && !call.may_be_computed
                            ? function_at(range->table, call.target - range->bias)
                            : (OpfRange){0};
    *callee = (OpfCallee){function.start, (guint32)(function.end - function.start), TRUE};
  }
  return (OpfRange){.start = callee->start, .end = callee->start + callee->size};
}

/* Compilers name the pieces that they split off a function "name.cold" and "name.part.0". */
static gboolean is_piece_of(OpfUnwindTable *table, guint64 address, guint64 function)
{
  const OpfSymbol *whole = opf_machine_code_symbol(table->code, function);
  const OpfSymbol *piece = opf_machine_code_symbol(table->code, address);
  gsize length = whole ? strcspn(whole->name, ".") : 0;

  return whole && piece && strncmp(whole->name, piece->name, length) == 0 &&
         piece->name[length] == '.';
}

static gboolean has_frame_at(OpfUnwindTable *table, const OpfInstructionSet *set, guint64 address)
{
  const OpfRule *rule = opf_unwind_table_rule(table, address);
  return rule->kind >= OPF_RULE_SIMPLE &&
         (rule->cfa_register != set->sp ||
          rule->cfa_operand != (set->call_pushes ? (gint32)set->word_size : 0));
}

/* Hand-written code may jump past a function's start, here or after further jumps. */
static gboolean leads_inside(OpfWalk *walk, const OpfCodeRange *range, guint64 target,
                             guint64 callee)
{
  if (callee < range->start || callee >= range->end)
    return FALSE;
  OpfRange function = function_at(range->table, callee - range->bias);
  const OpfReach *reach = opf_traced_reach(range->table, opf_walk_instructions(walk), target);
  const OpfRange *parts = reach->ranges.ranges.data;

  for (gsize i = 0; i < reach->ranges.ranges.length; i++)
    if (parts[i].start >= function.start && parts[i].start < function.end)
      return TRUE;
  return FALSE;
}

static OpfLink link_of_jump(OpfWalk *walk, const OpfCodeRange *range, const OpfEffect *jump,
                            guint64 callee)
{
  OpfCall call = {jump->target_kind == OPF_TARGET_DIRECT ? OPF_CALL_DIRECT : OPF_CALL_IN_SLOT,
                  jump->target + range->bias};

  if (jump->target == 0)
    return OPF_LINK_POSSIBLE;
  OpfLink link = opf_walk_link_call(walk, range, &call, callee);
  return link != OPF_LINK_PROVEN && call.kind == OPF_CALL_DIRECT &&
                 leads_inside(walk, range, jump->target, callee)
             ? OPF_LINK_PROVEN
             : link;
}

/* One more than the offset at which `function` left for `callee`, or NO_JUMP. */
static guint32 find_jump(OpfWalk *walk, const OpfCodeRange *range, OpfRange function,
                         guint64 callee)
{
  const OpfInstructionSet *set = opf_walk_instructions(walk);
  OpfLink best = OPF_LINK_PLANTED;
  guint32 found = NO_JUMP;
  OpfEffect effect;

  if (function.end - function.start > OPF_MAX_TRACED_INSTRUCTIONS ||
      is_piece_of(range->table, callee - range->bias, function.start))
    return NO_JUMP;
  for (guint64 at = function.start; at < function.end; at += effect.size) {
    effect = opf_machine_code_effect(range->table->code, set, at);
    if (effect.flow < OPF_FLOW_JUMP || effect.flow == OPF_FLOW_RETURN ||
        (effect.target >= function.start && effect.target < function.end))
      continue;

    if (has_frame_at(range->table, set, at)) {
      /* The callee is a cold part of this very function. */
      OpfRange part;
      if (opf_machine_code_bounds(range->table->code, effect.target, &part) &&
          callee - range->bias - part.start < part.end - part.start)
        return NO_JUMP;
      continue;
    }
    OpfLink link = link_of_jump(walk, range, &effect, callee);
    if (link >= MAX(best, OPF_LINK_POSSIBLE)) {
      found = link > best ? (guint32)(at - function.start) + 1 : 1;
      best = link;
    }
  }
  return found;
}

/* The answer is that for the callee's start, so that it does not depend on which address came
 * first. It is quicker to find again by the address. */
static guint32 remembered_jump(OpfWalk *walk, const OpfCodeRange *range, OpfRange function,
                               guint64 callee)
{
  const OpfCodeRange *other = opf_walk_find_code(walk, callee);
  OpfIdMap *jumps = &range->table->tail_jumps;
  if (!other)
    return NO_JUMP;

  gboolean has_file = opf_code_range_has_file(other);
  guint64 pair =
      opf_hash_mix(opf_hash_mix(function.start) ^ (has_file ? (guintptr)other->table->lessons : 0));
  guint64 address = has_file ? callee - other->bias : 0;
  guint32 jump = opf_id_map_get(jumps, pair ^ address);
  if (jump != OPF_NONE)
    return jump;

  OpfRange bounds = {.start = address};
  if (has_file)
    opf_machine_code_bounds(other->table->code, address, &bounds);
  jump = opf_lessons_jump(range->table->lessons, pair ^ bounds.start);
  if (jump == OPF_NONE) {
    jump = find_jump(walk, range, function, has_file ? bounds.start + other->bias : callee);
    opf_lessons_add_jump(range->table->lessons, pair ^ bounds.start, jump);
  }
  opf_id_map_set(jumps, pair ^ address, jump);
  return jump;
}

guint opf_walk_tail_calls(OpfWalk *walk, const OpfCodeRange *range, const OpfUnwoundFrame *caller,
                          guint64 callee, OpfUnwoundFrame *frames)
{
  OpfUnwindTable *table = range->table;
  OpfRange function = function_called(walk, range, caller);
  guint count = 0;

  while (count < OPF_MOST_TAIL_CALLS && function.end > function.start &&
         callee - range->bias - function.start >= function.end - function.start) {
    guint32 jump = remembered_jump(walk, range, function, callee);
    if (jump == NO_JUMP)
      break;

    guint64 address = function.start + jump - 1;
    OpfEffect effect = opf_machine_code_effect(table->code, opf_walk_instructions(walk), address);
    frames[count++] = (OpfUnwoundFrame){address + range->bias, range->owner,
                                        opf_unwind_table_key(table, address), caller->sp - 1};
    function = effect.flow == OPF_FLOW_JUMP && effect.target_kind == OPF_TARGET_DIRECT
                   ? function_around(table, effect.target)
                   : (OpfRange){0};
  }
  return count;
}
