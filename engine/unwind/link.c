#include "unwind/link.h"

#include "unwind/traced.h"

/* Both addresses are in the file of `table`. */
static OpfLink link_in_file(const OpfWalk *walk, OpfUnwindTable *table, guint64 entry,
                            guint64 callee)
{
  OpfRange bounds;

  if (opf_machine_code_bounds(table->code, callee, &bounds) && bounds.start == entry)
    return OPF_LINK_PROVEN;
  const OpfReach *reach = opf_traced_reach(table, opf_walk_instructions(walk), entry);
  return opf_range_index_find(&reach->ranges, callee) ? OPF_LINK_PROVEN
         : reach->is_whole                            ? OPF_LINK_NONE
                                                      : OPF_LINK_POSSIBLE;
}

/* The loader may have filled the slot otherwise than the files suggest, so this refutes nothing. */
static OpfLink link_through_slot(const OpfWalk *walk, const OpfSlot *slot,
                                 const OpfCodeRange *caller, const OpfCodeRange *range,
                                 guint64 callee)
{
  guint64 entry = slot->target;
  gboolean is_found = slot->name ? opf_code_range_has_file(range) &&
                                       opf_traced_find_function(range->table, slot->name, &entry)
                                 : range->table == caller->table;

  return is_found &&
                 link_in_file(walk, range->table, entry, callee - range->bias) == OPF_LINK_PROVEN
             ? OPF_LINK_PROVEN
             : OPF_LINK_POSSIBLE;
}

OpfLink opf_walk_link_call(OpfWalk *walk, const OpfCodeRange *caller, const OpfCall *call,
                           guint64 callee)
{
  const OpfCodeRange *found = opf_walk_find_code(walk, callee);
  OpfCodeRange range = found ? *found : (OpfCodeRange){0};
  guint64 target = call->target - caller->bias;

  if (!opf_code_range_has_file(caller))
    return OPF_LINK_POSSIBLE;
  if (call->kind == OPF_CALL_DIRECT && !opf_walk_find_code(walk, call->target))
    return OPF_LINK_NONE;

  const OpfSlot *slot = opf_machine_code_slot(caller->table->code, target);
  if (slot)
    return link_through_slot(walk, slot, caller, &range, callee);
  if (call->kind != OPF_CALL_DIRECT)
    return OPF_LINK_POSSIBLE;
  if (range.table == caller->table)
    return link_in_file(walk, range.table, target, callee - range.bias);
  return opf_traced_reach(caller->table, opf_walk_instructions(walk), target)->is_whole
             ? OPF_LINK_NONE
             : OPF_LINK_POSSIBLE;
}

static OpfLink link_without_call(OpfWalk *walk, const OpfCodeRange *caller, guint64 address)
{
  OpfRange bounds;

  /* Java's interpreter pushes an address of its own, and jumps. */
  if (!opf_code_range_has_file(caller) ||
      walk->registers.architecture->is_signal_return(walk, address))
    return OPF_LINK_POSSIBLE;

  address -= caller->bias;
  OpfRuleKind kind = opf_unwind_table_rule(caller->table, address)->kind;
  if (kind == OPF_RULE_SIGNAL || (kind == OPF_RULE_ROOT && caller->table->is_go))
    return OPF_LINK_POSSIBLE;
  return opf_machine_code_bounds(caller->table->code, address, &bounds) && bounds.start == address
             ? OPF_LINK_PLANTED
             : OPF_LINK_NONE;
}

OpfLink opf_walk_link(OpfWalk *walk, guint64 return_address, guint64 callee)
{
  const OpfCodeRange *found = opf_walk_find_code(walk, return_address - 1);
  if (!found)
    return OPF_LINK_NONE;

  OpfCodeRange caller = *found;
  OpfCall call = walk->registers.architecture->call_before(walk, return_address);
  if (call.kind == OPF_CALL_NONE)
    return link_without_call(walk, &caller, return_address);
  if (call.kind == OPF_CALL_UNREADABLE || call.kind == OPF_CALL_COMPUTED)
    return OPF_LINK_POSSIBLE;
  OpfLink link = opf_walk_link_call(walk, &caller, &call, callee);
  return link == OPF_LINK_NONE && call.may_be_computed ? OPF_LINK_POSSIBLE : link;
}
