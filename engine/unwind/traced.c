#include "unwind/traced.h"

#include <dwarf.h>

/* Generated code comes and goes, so what was learnt of it is dropped when there is this much. */
#define MOST_GENERATED_RULES 200000
/* How many of the nearest likely starts are tried for a function without bounds. */
#define GUESSED_ENTRIES 4

struct OpfTraced {
  OpfIdMap rule_keys, distance_keys;
  OpfColumn rules;       /* OpfTracedRule */
  OpfColumn distances;   /* OpfDistance */
  GPtrArray *programs;   /* the bytes of expressions */
  GHashTable *functions; /* from a name to its address, or to NULL */
  OpfIdMap call_keys;
  GPtrArray *calls; /* of GArray */
};

/* Turns the values of a trace into a rule. */
typedef struct {
  OpfUnwindTable *table;
  const OpfSymbols *symbols;
  OpfValue cfa;
  OpfRule rule;
} Writer;

static OpfTraced *traced_of(OpfUnwindTable *table)
{
  if (!table->traced) {
    table->traced = g_new0(OpfTraced, 1);
    table->traced->programs = g_ptr_array_new_with_free_func(g_free);
    table->traced->calls = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    table->traced->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  }
  return table->traced;
}

void opf_traced_clear(OpfUnwindTable *table)
{
  g_autofree OpfTraced *traced = g_steal_pointer(&table->traced);
  if (!traced)
    return;

  opf_id_map_clear(&traced->rule_keys);
  opf_id_map_clear(&traced->distance_keys);
  opf_column_clear(&traced->rules);
  opf_column_clear(&traced->distances);
  opf_id_map_clear(&traced->call_keys);
  g_ptr_array_unref(traced->calls);
  g_ptr_array_unref(traced->programs);
  g_hash_table_unref(traced->functions);
}

/* The index of a new expression that works out `value`, or -1. */
static gint32 write_expression(Writer *writer, OpfValue value)
{
  g_autoptr(GByteArray) program = g_byte_array_new();

  for (;;) {
    const OpfDerived *loaded = opf_symbols_find(writer->symbols, value, OPF_DERIVED_LOADED);
    guint8 sum[] = {DW_OP_const4s, 0, 0, 0, 0, DW_OP_plus};
    memcpy(sum + 1, &value.offset, sizeof value.offset);
    g_byte_array_prepend(program, sum, sizeof sum);
    if (!loaded)
      break;
    g_byte_array_prepend(program, &(guint8){DW_OP_deref}, 1);
    value = loaded->from;
  }
  if (value.symbol >= OPF_N_REGISTERS)
    return -1;
  g_byte_array_prepend(program, (guint8[]){DW_OP_breg0 + value.symbol, 0}, 2);

  guint8 *bytes = g_memdup2(program->data, program->len);
  g_ptr_array_add(writer->table->traced->programs, bytes);
  OPF_COLUMN_PUSH(&writer->table->expressions, OpfCursor, opf_cursor(bytes, program->len));
  return (gint32)writer->table->expressions.length - 1;
}

static Writer begin_rule(OpfUnwindTable *table, const OpfInstructionSet *set,
                         const OpfSymbols *symbols, OpfValue cfa)
{
  Writer writer = {table, symbols, cfa,
                   .rule = {.cfa_operand = cfa.offset,
                            .first_saved = (guint32)table->saved.length,
                            .cfa_register = (guint8)cfa.symbol,
                            .return_register = (guint8)set->link,
                            .kind = OPF_RULE_GENERAL}};

  if (cfa.symbol >= OPF_N_REGISTERS) {
    writer.rule.cfa_register = OPF_CFA_EXPRESSION;
    writer.rule.cfa_operand = write_expression(&writer, cfa);
  }
  return writer;
}

static void write_saved(Writer *writer, guint number, OpfSavedKind kind, gint32 operand)
{
  OPF_COLUMN_PUSH(&writer->table->saved, OpfSaved, ((OpfSaved){operand, number, kind}));
  writer->rule.n_saved++;
}

/* Says that the caller's register `number` is `value`. */
static void write_value(Writer *writer, guint number, OpfValue value)
{
  const OpfDerived *loaded =
      value.offset == 0 ? opf_symbols_find(writer->symbols, value, OPF_DERIVED_LOADED) : NULL;

  if (opf_value_equal(value, (OpfValue){number, 0}))
    return;
  if (loaded && loaded->from.symbol == writer->cfa.symbol) {
    write_saved(writer, number, OPF_SAVED_AT_OFFSET,
                opf_value_plus(loaded->from, -(gint64)writer->cfa.offset).offset);
    return;
  }
  gint32 expression = write_expression(writer, loaded ? loaded->from : value);
  write_saved(writer, number,
              expression < 0 ? OPF_SAVED_UNDEFINED
              : loaded       ? OPF_SAVED_AT_EXPRESSION
                             : OPF_SAVED_IS_EXPRESSION,
              expression);
}

static guint32 restored_registers(const OpfInstructionSet *set)
{
  return set->preserved | 1U << set->link;
}

static OpfRule rule_from_exit(OpfUnwindTable *table, const OpfInstructionSet *set,
                              const OpfSymbols *symbols, const OpfState *state)
{
  Writer writer = begin_rule(table, set, symbols, state->registers[set->sp]);

  for (guint number = 0; number < OPF_N_REGISTERS; number++)
    if (restored_registers(set) >> number & 1)
      write_value(&writer, number, state->registers[number]);
  return writer.rule;
}

/* Where the value that a register had at the entry was stored, from the entry's stack pointer. */
static gboolean find_saved(const OpfState *state, guint sp, guint number, gint32 *offset)
{
  for (guint i = 0; i < state->n_stores; i++) {
    const OpfStore *store = &state->stores[i];
    if (store->address.symbol == sp && opf_value_equal(store->value, (OpfValue){number, 0})) {
      *offset = store->address.offset;
      return TRUE;
    }
  }
  return FALSE;
}

/* The kind is OPF_RULE_NONE if no register still tells where the frame began. */
static OpfRule rule_from_entry(OpfUnwindTable *table, const OpfInstructionSet *set,
                               const OpfSymbols *symbols, const OpfState *state)
{
  gint32 pushed = set->call_pushes ? (gint32)set->word_size : 0, offset;
  guint base = state->registers[set->sp].symbol == set->sp ? set->sp : set->fp;

  for (guint number = 0; number < OPF_N_REGISTERS && state->registers[base].symbol != set->sp;
       number++)
    base = set->preserved >> number & 1 ? number : base;
  if (state->registers[base].symbol != set->sp)
    return (OpfRule){.kind = OPF_RULE_NONE};

  Writer writer =
      begin_rule(table, set, symbols,
                 opf_value_plus((OpfValue){base, pushed}, -(gint64)state->registers[base].offset));
  for (guint number = 0; number < OPF_N_REGISTERS; number++) {
    if (!(restored_registers(set) >> number & 1))
      continue;
    if (number == set->link && set->call_pushes)
      write_saved(&writer, number, OPF_SAVED_AT_OFFSET, -pushed);
    else if (find_saved(state, set->sp, number, &offset))
      write_saved(&writer, number, OPF_SAVED_AT_OFFSET, (gint32)((gint64)offset - pushed));
    else if (!opf_value_equal(state->registers[number], (OpfValue){number, 0}))
      write_saved(&writer, number, OPF_SAVED_UNDEFINED, 0);
  }
  return writer.rule;
}

static gboolean trace_from_entry(OpfUnwindTable *table, const OpfInstructionSet *set,
                                 guint64 address, OpfSymbols *symbols, OpfState *state)
{
  OpfRange function = {.start = address + 1};

  if (opf_machine_code_bounds(table->code, address, &function))
    return opf_trace_from_entry(table->code, set, function, address, symbols, state);
  for (guint i = 0; i < GUESSED_ENTRIES &&
                    opf_machine_code_guess_entry(table->code, function.start - 1, &function.start);
       i++)
    if (opf_trace_from_entry(table->code, set, function, address, symbols, state))
      return TRUE;
  return FALSE;
}

/* The way to the exit needs no symbols, and is the shorter one. A function that never returns has
 * only the way from its entry. */
static OpfTracedRule trace_rule(OpfUnwindTable *table, const OpfInstructionSet *set, guint64 pc,
                                gboolean is_after_call)
{
  g_auto(OpfSymbols) symbols = {0};
  OpfState at_exit, here;
  OpfExit exit = opf_trace_to_exit(table->code, set, pc, is_after_call, &symbols, &at_exit);

  if (exit < OPF_EXIT_LIKELY && trace_from_entry(table, set, pc - is_after_call, &symbols, &here)) {
    OpfRule rule = rule_from_entry(table, set, &symbols, &here);
    if (rule.kind != OPF_RULE_NONE)
      return (OpfTracedRule){rule, OPF_EXIT_LIKELY};
  }
  if (exit < OPF_EXIT_DOUBTFUL)
    return (OpfTracedRule){.trust = exit};
  return (OpfTracedRule){rule_from_exit(table, set, &symbols, &at_exit), exit};
}

static guint32 generated_code_at(OpfUnwindTable *table, guint64 pc)
{
  guint32 code = 0;
  const guint8 *bytes = table->binary ? NULL : opf_machine_code_bytes(table->code, pc, sizeof code);
  if (bytes)
    memcpy(&code, bytes, sizeof code);
  return code;
}

OpfTracedRule opf_traced_rule(OpfUnwindTable *table, const OpfInstructionSet *set, guint64 pc,
                              gboolean is_after_call)
{
  if (!table->binary && traced_of(table)->rules.length == MOST_GENERATED_RULES) {
    opf_traced_clear(table);
    table->saved.length = table->expressions.length = 0;
  }
  OpfTraced *traced = traced_of(table);
  guint64 key = pc << 1 | (guint64)is_after_call;
  guint32 index = opf_id_map_get(&traced->rule_keys, key), code = generated_code_at(table, pc);

  if (index == OPF_NONE || ((const OpfTracedRule *)traced->rules.data)[index].code != code) {
    OpfTracedRule rule = trace_rule(table, set, pc, is_after_call);
    rule.code = code;
    index = (guint32)traced->rules.length;
    OPF_COLUMN_PUSH(&traced->rules, OpfTracedRule, rule);
    opf_id_map_set(&traced->rule_keys, key, index);
  }
  return ((const OpfTracedRule *)traced->rules.data)[index];
}

static OpfDistance trace_distance(OpfUnwindTable *table, const OpfInstructionSet *set,
                                  guint64 address, guint number)
{
  g_auto(OpfSymbols) symbols = {0};
  OpfState state;

  if (!trace_from_entry(table, set, address, &symbols, &state))
    return (OpfDistance){0, OPF_ANY_SLACK};

  OpfValue value = state.registers[number], sp = state.registers[set->sp];
  const OpfDerived *aligned = opf_symbols_find(&symbols, sp, OPF_DERIVED_ALIGNED);
  guint32 slack = 0;
  if (aligned && sp.symbol != value.symbol) {
    sp = opf_value_plus(aligned->from, sp.offset);
    slack = aligned->alignment - 1;
  }
  if (sp.symbol != value.symbol || sp.symbol == OPF_SYMBOL_UNKNOWN)
    return (OpfDistance){0, OPF_ANY_SLACK};
  return (OpfDistance){opf_value_plus(value, -(gint64)sp.offset).offset, slack};
}

OpfDistance opf_traced_distance(OpfUnwindTable *table, const OpfInstructionSet *set,
                                guint64 address, guint number)
{
  if (!table->binary)
    return (OpfDistance){0, OPF_ANY_SLACK};

  OpfTraced *traced = traced_of(table);
  guint64 key = address * OPF_N_REGISTERS + number;
  guint32 index = opf_id_map_get(&traced->distance_keys, key);
  if (index == OPF_NONE) {
    OpfDistance distance = trace_distance(table, set, address, number);
    index = (guint32)traced->distances.length;
    OPF_COLUMN_PUSH(&traced->distances, OpfDistance, distance);
    opf_id_map_set(&traced->distance_keys, key, index);
  }
  return ((const OpfDistance *)traced->distances.data)[index];
}

gboolean opf_traced_keeps_frame_pointer(OpfUnwindTable *table, const OpfInstructionSet *set,
                                        guint64 address)
{
  g_auto(OpfSymbols) symbols = {0};
  OpfState state;

  return trace_from_entry(table, set, address, &symbols, &state) &&
         opf_value_equal(opf_state_load(&state, &symbols, state.registers[set->fp]),
                         (OpfValue){set->fp, 0});
}

const OpfReach *opf_traced_reach(OpfUnwindTable *table, const OpfInstructionSet *set, guint64 entry)
{
  const OpfReach *known = opf_lessons_reach(table->lessons, entry);
  OpfReach reach = {0};

  if (known)
    return known;
  reach.is_whole = opf_trace_reach(table->code, set, entry, &reach.ranges);
  opf_range_index_seal(&reach.ranges);
  return opf_lessons_add_reach(table->lessons, entry, &reach);
}

gboolean opf_traced_find_function(OpfUnwindTable *table, const char *name, guint64 *entry)
{
  GHashTable *functions = traced_of(table)->functions;
  gpointer known = NULL;

  if (!g_hash_table_lookup_extended(functions, name, NULL, &known)) {
    if (opf_binary_find_symbol(table->binary, name, entry))
      known = g_memdup2(entry, sizeof *entry);
    g_hash_table_insert(functions, g_strdup(name), known);
  }
  if (known)
    *entry = *(const guint64 *)known;
  return known != NULL;
}

const GArray *opf_traced_calls(OpfUnwindTable *table, OpfUnwindTable *callee, guint64 entry)
{
  OpfTraced *traced = traced_of(table);
  guint64 key = opf_hash_mix((guintptr)callee) ^ entry;

  if (opf_id_map_get(&traced->call_keys, key) == OPF_NONE) {
    g_autoptr(GPtrArray) names = opf_machine_code_names(callee->code, entry);
    opf_id_map_set(&traced->call_keys, key, traced->calls->len);
    g_ptr_array_add(traced->calls,
                    opf_machine_code_find_calls(table->code, table == callee ? entry : 0, names));
  }
  return traced->calls->pdata[opf_id_map_get(&traced->call_keys, key)];
}
