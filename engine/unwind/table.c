#include "unwind/table.h"

#include "symbols/elf/sections.h"
#include "unwind/traced.h"

/* The entry of the dynamic loader, or of a program with musl, is shorter than this. */
#define ENTRY_CODE_BYTES 128

static const struct {
  const char *name;
  OpfRuleKind kind;
} go_functions[] = {
    /* Where a goroutine, a thread or the scheduler's work begins. */
    {"runtime.goexit", OPF_RULE_ROOT},
    {"runtime.mstart", OPF_RULE_ROOT},
    {"runtime.rt0_go", OPF_RULE_ROOT},
    {"runtime.clone", OPF_RULE_ROOT},
    {"runtime.mcall", OPF_RULE_ROOT},
    /* Where a goroutine goes on with its work on the thread's own stack. */
    {"runtime.morestack", OPF_RULE_SWITCH},
    {"runtime.systemstack", OPF_RULE_SWITCH},
    {"runtime.asmcgocall", OPF_RULE_SWITCH},
    {"runtime.nanotime1", OPF_RULE_SWITCH},
    {"runtime.walltime", OPF_RULE_SWITCH},
    {"time.now", OPF_RULE_SWITCH},
};

static OpfUnwindTable *new_table(OpfBinary *binary, OpfFrameIndex *frames, OpfLessons *lessons)
{
  OpfUnwindTable *table = g_new0(OpfUnwindTable, 1);
  table->binary = opf_binary_ref(binary);
  table->lessons = lessons;
  table->calls = g_new0(OpfCallRule, 1 << OPF_CALL_RULE_BITS);
  table->frames = frames;
  table->is_go = opf_binary_section(binary, ".go.buildinfo") != NULL;
  table->code = opf_machine_code_new(binary, table->frames);
  return table;
}

OpfUnwindTable *opf_unwind_table_new(OpfBinary *binary, OpfLocator *locator)
{
  return new_table(binary, opf_frame_index_new(binary, locator), opf_lessons_new());
}

OpfUnwindTable *opf_unwind_table_new_twin(const OpfUnwindTable *table)
{
  return new_table(table->binary, opf_frame_index_new_twin(table->frames),
                   opf_lessons_ref(table->lessons));
}

OpfUnwindTable *opf_unwind_table_new_generated(OpfReadMemory read, gpointer data)
{
  OpfUnwindTable *table = g_new0(OpfUnwindTable, 1);
  table->code = opf_machine_code_new_generated(read, data);
  return table;
}

void opf_unwind_table_free(OpfUnwindTable *table)
{
  g_free(table->calls);
  opf_id_map_clear(&table->keys);
  opf_id_map_clear(&table->saved_lists);
  opf_column_clear(&table->rules);
  opf_column_clear(&table->saved);
  opf_column_clear(&table->expressions);
  opf_column_clear(&table->callees);
  opf_id_map_clear(&table->tail_jumps);
  opf_id_map_clear(&table->frame_pointers);
  opf_traced_clear(table);
  opf_machine_code_free(table->code);
  g_clear_pointer(&table->frames, opf_frame_index_free);
  g_clear_pointer(&table->lessons, opf_lessons_unref);
  g_clear_pointer(&table->binary, opf_binary_unref);
  g_free(table);
}

static OpfRuleKind kind_in_go(OpfUnwindTable *table, guint64 address)
{
  const OpfSymbol *symbol = opf_machine_code_symbol(table->code, address);

  for (gsize i = 0; symbol && i < G_N_ELEMENTS(go_functions); i++) {
    if (g_str_has_prefix(symbol->name, go_functions[i].name)) {
      const char *rest = symbol->name + strlen(go_functions[i].name);
      if (!*rest || strcmp(rest, ".abi0") == 0)
        return go_functions[i].kind;
    }
  }
  return OPF_RULE_NONE;
}

/* Older linkers give a library the start of its code as an entry, where nothing ever enters. The
 * loader, unlike a library, needs no versions of anyone else's symbols. */
static gboolean has_real_entry(const OpfBinary *binary)
{
  return opf_binary_entry(binary) != 0 &&
         (opf_binary_segment(binary, PT_INTERP) || !opf_binary_section(binary, ".gnu.version_r"));
}

/* The entry's code runs straight to a jump, or to a call that never comes back. */
static gboolean is_entry_code(OpfUnwindTable *table, guint64 address)
{
  const OpfInstructionSet *set = opf_instruction_set(opf_binary_machine(table->binary));
  guint64 at = opf_binary_entry(table->binary);
  OpfFlow previous = OPF_FLOW_NEXT;
  OpfFde fde;

  if (!set || address - at >= ENTRY_CODE_BYTES || !has_real_entry(table->binary) ||
      opf_frame_index_find(table->frames, at, &fde))
    return FALSE;
  while (at <= address) {
    OpfEffect effect = opf_machine_code_effect(table->code, set, at);
    if (previous == OPF_FLOW_STOP || previous == OPF_FLOW_JUMP || previous == OPF_FLOW_RETURN ||
        (previous == OPF_FLOW_CALL && effect.flow == OPF_FLOW_PADDING))
      return FALSE;
    previous = effect.flow;
    at += effect.size;
  }
  return TRUE;
}

static OpfRuleKind kind_without_cfi(OpfUnwindTable *table, guint64 address)
{
  if (opf_machine_code_is_stub(table->code, address))
    return OPF_RULE_STUB;
  return is_entry_code(table, address) ? OPF_RULE_ROOT : OPF_RULE_NONE;
}

static OpfRule work_out_rule(OpfUnwindTable *table, guint64 address)
{
  OpfRuleKind kind = table->is_go ? kind_in_go(table, address) : OPF_RULE_NONE;
  OpfFde fde;

  /* The rules of _start may say only after its first instruction that it has no caller. */
  if (address == opf_binary_entry(table->binary) && has_real_entry(table->binary))
    kind = OPF_RULE_ROOT;
  if (kind != OPF_RULE_NONE)
    return (OpfRule){.kind = kind};
  if (!opf_frame_index_find(table->frames, address, &fde))
    return (OpfRule){.kind = kind_without_cfi(table, address)};
  return opf_cfi_run(table, &fde, address);
}

guint32 opf_unwind_table_add_rule(OpfUnwindTable *table, guint64 address)
{
  OpfRule rule = work_out_rule(table, address);
  guint32 key = (guint32)table->rules.length;

  OPF_COLUMN_PUSH(&table->rules, OpfRule, rule);
  opf_id_map_set(&table->keys, address, key);
  return key;
}
