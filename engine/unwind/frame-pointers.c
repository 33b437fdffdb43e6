#include "unwind/frame-pointers.h"

#include "unwind/traced.h"

#define LONGEST_STARTER 4096

static gboolean saves(const OpfUnwindTable *table, const OpfRule *rule, guint number)
{
  for (guint i = 0; i < rule->n_saved; i++)
    if (((const OpfSaved *)table->saved.data)[rule->first_saved + i].number == number)
      return TRUE;
  return FALSE;
}

/* The C library may keep no frame pointers, but calls main() and a thread's function from code that
 * is easy to know: it calls through a pointer, never returns, and ends the thread by itself. */
static gboolean is_starter(OpfUnwindTable *table, const OpfInstructionSet *set, guint64 call)
{
  gboolean calls_pointer = FALSE, enters_kernel = FALSE;
  OpfRange function;
  OpfEffect effect;

  if (!opf_machine_code_bounds(table->code, call, &function) ||
      function.end - function.start > LONGEST_STARTER)
    return FALSE;
  for (guint64 at = function.start; at < function.end; at += effect.size) {
    effect = opf_machine_code_effect(table->code, set, at);
    if (effect.flow == OPF_FLOW_RETURN)
      return FALSE;
    enters_kernel |= effect.enters_kernel;
    calls_pointer |= call - at < effect.size && effect.target_kind != OPF_TARGET_DIRECT;
  }
  return calls_pointer && enters_kernel;
}

static OpfFramePointer judge(OpfUnwindTable *table, guint64 address, gboolean is_caller)
{
  const OpfInstructionSet *set = opf_instruction_set(opf_binary_machine(table->binary));
  OpfRule rule = *opf_unwind_table_rule(table, address);

  if (rule.kind == OPF_RULE_ROOT)
    return OPF_FRAME_POINTER_AT_ROOT;
  if (!set || rule.kind == OPF_RULE_SWITCH ||
      (rule.kind >= OPF_RULE_SIMPLE && rule.kind != OPF_RULE_SIGNAL &&
       rule.cfa_register == set->fp))
    return OPF_FRAME_POINTER_KEPT;
  if (rule.kind == OPF_RULE_STUB || rule.kind == OPF_RULE_SIGNAL)
    return OPF_FRAME_POINTER_PASSED;
  if (opf_traced_keeps_frame_pointer(table, set, address))
    return OPF_FRAME_POINTER_KEPT;
  if (is_caller && is_starter(table, set, address))
    return OPF_FRAME_POINTER_AT_ROOT;
  /* In a prologue or an epilogue the register is saved, and yet holds the caller's value. */
  return is_caller && saves(table, &rule, set->fp) ? OPF_FRAME_POINTER_REUSED
                                                   : OPF_FRAME_POINTER_PASSED;
}

OpfFramePointer opf_frame_pointer_at(OpfUnwindTable *table, guint64 address, gboolean is_caller)
{
  guint32 verdict = opf_id_map_get(&table->frame_pointers, address);

  if (verdict == OPF_NONE) {
    verdict = judge(table, address, is_caller);
    opf_id_map_set(&table->frame_pointers, address, verdict);
  }
  return verdict;
}
