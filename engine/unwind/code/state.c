#include "unwind/code/state.h"

OpfValue opf_symbols_add(OpfSymbols *symbols, OpfDerived derived)
{
  OPF_COLUMN_PUSH(&symbols->derived, OpfDerived, derived);
  return (OpfValue){OPF_FIRST_DERIVED_SYMBOL + (guint32)symbols->derived.length - 1, 0};
}

const OpfDerived *opf_symbols_find(const OpfSymbols *symbols, OpfValue value, OpfDerivedKind kind)
{
  if (value.symbol < OPF_FIRST_DERIVED_SYMBOL)
    return NULL;
  const OpfDerived *derived =
      (const OpfDerived *)symbols->derived.data + (value.symbol - OPF_FIRST_DERIVED_SYMBOL);
  return derived->kind == kind ? derived : NULL;
}

void opf_symbols_clear(OpfSymbols *symbols)
{
  opf_column_clear(&symbols->derived);
  opf_id_map_clear(&symbols->loaded);
}

void opf_state_begin(OpfState *state, guint64 address)
{
  *state = (OpfState){
      .address = address, .compared_with_sp = OPF_UNKNOWN_VALUE, .sp_at_call = OPF_UNKNOWN_VALUE};
  for (guint number = 0; number < OPF_N_REGISTERS; number++)
    state->registers[number].symbol = number;
}

void opf_state_clobber(OpfState *state, guint32 registers)
{
  for (; registers != 0; registers &= registers - 1)
    state->registers[__builtin_ctz(registers)] = OPF_UNKNOWN_VALUE;
}

static gboolean is_address(OpfValue value)
{
  return value.symbol != OPF_SYMBOL_UNKNOWN && value.symbol != OPF_SYMBOL_ZERO;
}

static guint find_store(const OpfState *state, OpfValue address)
{
  guint index = 0;
  while (index < state->n_stores && !opf_value_equal(state->stores[index].address, address))
    index++;
  return index;
}

OpfValue opf_state_load(const OpfState *state, OpfSymbols *symbols, OpfValue address)
{
  if (!is_address(address))
    return OPF_UNKNOWN_VALUE;
  guint index = find_store(state, address);
  if (index < state->n_stores)
    return state->stores[index].value;

  guint64 key = opf_id_pair(address.symbol, (guint32)address.offset);
  guint32 symbol = opf_id_map_get(&symbols->loaded, key);
  if (symbol == OPF_NONE) {
    symbol = opf_symbols_add(symbols, (OpfDerived){OPF_DERIVED_LOADED, address}).symbol;
    opf_id_map_set(&symbols->loaded, key, symbol);
  }
  return (OpfValue){symbol, 0};
}

/* Registers are saved early in a function, so it is the later stores that are left out. */
static void store(OpfState *state, OpfValue address, OpfValue value)
{
  guint index = find_store(state, address);

  if (index == state->n_stores) {
    if (index == OPF_MOST_STORES || !is_address(address) || !is_address(value))
      return;
    state->n_stores++;
  }
  state->stores[index] = (OpfStore){address, value};
}

static OpfValue result_of(const OpfState *state, OpfSymbols *symbols, const OpfMove *move,
                          OpfValue base)
{
  switch (move->kind) {
  case OPF_MOVE_LOAD:
    return opf_state_load(state, symbols, opf_value_plus(base, move->amount));
  case OPF_MOVE_ADD:
    return state->registers[move->other].symbol == OPF_SYMBOL_ZERO
               ? opf_value_plus(base, (gint64)move->amount * state->registers[move->other].offset)
               : OPF_UNKNOWN_VALUE;
  case OPF_MOVE_ALIGN:
    return is_address(base)
               ? opf_symbols_add(symbols, (OpfDerived){OPF_DERIVED_ALIGNED, base, move->amount})
               : OPF_UNKNOWN_VALUE;
  default:
    return opf_value_plus(base, move->amount);
  }
}

static void run_move(OpfState *state, OpfSymbols *symbols, guint sp, const OpfMove *move)
{
  OpfValue *registers = state->registers;
  OpfValue base =
      move->base == OPF_NO_REGISTER ? (OpfValue){OPF_SYMBOL_ZERO, 0} : registers[move->base];

  if (move->kind == OPF_MOVE_STORE)
    store(state, opf_value_plus(base, move->amount),
          move->subject == OPF_NO_REGISTER ? OPF_UNKNOWN_VALUE : registers[move->subject]);
  else if (move->kind != OPF_MOVE_COMPARE)
    registers[move->subject] = result_of(state, symbols, move, base);
  else if (move->subject == sp || move->base == sp)
    state->compared_with_sp = move->subject == sp ? base : registers[move->subject];
}

void opf_state_run(OpfState *state, OpfSymbols *symbols, const OpfInstructionSet *set,
                   const OpfEffect *effect)
{
  OpfValue sp = state->registers[set->sp];

  if (effect->flow == OPF_FLOW_CALL &&
      (state->sp_at_call.symbol == OPF_SYMBOL_UNKNOWN ||
       (sp.symbol == state->sp_at_call.symbol && sp.offset > state->sp_at_call.offset)))
    state->sp_at_call = sp;
  state->compared_with_sp = OPF_UNKNOWN_VALUE;
  for (guint i = 0; i < effect->n_moves; i++)
    run_move(state, symbols, set->sp, &effect->moves[i]);
  opf_state_clobber(state, effect->clobbered);
  state->address += effect->size;
}

void opf_state_branch(OpfState *state, const OpfInstructionSet *set, const OpfEffect *effect,
                      OpfState *taken)
{
  OpfValue compared = state->compared_with_sp;

  state->compared_with_sp = OPF_UNKNOWN_VALUE;
  *taken = *state;
  taken->address = effect->target;
  state->address += effect->size;
  /* A loop that probes a large frame page by page ends when the stack pointer equals a register. */
  if (compared.symbol != OPF_SYMBOL_UNKNOWN && effect->flow != OPF_FLOW_BRANCH)
    (effect->flow == OPF_FLOW_BRANCH_IF_EQUAL ? taken : state)->registers[set->sp] = compared;
}
