#include "unwind/table.h"

#include "symbols/elf/sections.h"
#include "unwind/rule.h"

/* The dynamic loader's entry is about this long, and has no call frame information. */
#define ENTRY_CODE_BYTES 96

/* Go's stacks begin in these: a goroutine's, a thread's, or one that the runtime switched to. */
static const char *const go_roots[] = {
    "runtime.goexit",      "runtime.mstart",     "runtime.rt0_go",
    "runtime.clone",       "runtime.mcall",      "runtime.morestack",
    "runtime.systemstack", "runtime.asmcgocall", "runtime.sigtramp",
};

OpfUnwindTable *opf_unwind_table_new(OpfBinary *binary, OpfLocator *locator)
{
  OpfUnwindTable *table = g_new0(OpfUnwindTable, 1);
  table->binary = opf_binary_ref(binary);
  table->calls = g_new0(OpfCallRule, 1 << OPF_CALL_RULE_BITS);
  table->frames = opf_frame_index_new(binary, locator);
  table->is_go = opf_binary_section(binary, ".go.buildinfo") != NULL;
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
  g_clear_pointer(&table->symbols, opf_symbol_table_free);
  opf_frame_index_free(table->frames);
  opf_binary_unref(table->binary);
  g_free(table);
}

const OpfSymbol *opf_unwind_table_symbol(OpfUnwindTable *table, guint64 address)
{
  if (!table->symbols)
    table->symbols = opf_symbol_table_new(table->binary, NULL);
  return opf_symbol_table_find(table->symbols, address);
}

static gboolean is_go_root(OpfUnwindTable *table, guint64 address)
{
  const OpfSymbol *symbol = opf_unwind_table_symbol(table, address);

  for (gsize i = 0; symbol && i < G_N_ELEMENTS(go_roots); i++) {
    if (g_str_has_prefix(symbol->name, go_roots[i])) {
      const char *rest = symbol->name + strlen(go_roots[i]);
      if (!*rest || strcmp(rest, ".abi0") == 0)
        return TRUE;
    }
  }
  return FALSE;
}

/* Older linkers give a library the start of its code as an entry, where nothing ever enters. The
 * loader, unlike a library, needs no versions of anyone else's symbols. */
static gboolean has_real_entry(const OpfBinary *binary)
{
  return opf_binary_entry(binary) != 0 &&
         (opf_binary_segment(binary, PT_INTERP) || !opf_binary_section(binary, ".gnu.version_r"));
}

static OpfRuleKind kind_without_cfi(OpfUnwindTable *table, guint64 address)
{
  guint64 entry = opf_binary_entry(table->binary);
  const OpfSection *section = opf_binary_section_at(table->binary, address);
  OpfFde fde;

  if (section && (opf_section_is_plt(section) || strcmp(section->name, ".init") == 0 ||
                  strcmp(section->name, ".fini") == 0))
    return OPF_RULE_STUB;
  if (address - entry < ENTRY_CODE_BYTES && has_real_entry(table->binary) &&
      !opf_frame_index_find(table->frames, entry, &fde))
    return OPF_RULE_ROOT;
  return OPF_RULE_NONE;
}

static OpfRule work_out_rule(OpfUnwindTable *table, guint64 address)
{
  OpfFde fde;

  if (table->is_go && is_go_root(table, address))
    return (OpfRule){.kind = OPF_RULE_ROOT};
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
