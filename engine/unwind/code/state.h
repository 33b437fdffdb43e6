/* Runs instructions on symbols in the place of numbers. Each register holds what some register or
 * word of memory held when the run began, plus a constant. */
#pragma once

#include "base/column.h"
#include "base/id-map.h"
#include "unwind/code/effect.h"
#include "unwind/registers.h"

/* Symbols below OPF_N_REGISTERS are the registers' first values. */
#define OPF_SYMBOL_ZERO OPF_N_REGISTERS
#define OPF_SYMBOL_UNKNOWN (OPF_N_REGISTERS + 1)
#define OPF_FIRST_DERIVED_SYMBOL (OPF_N_REGISTERS + 2)
#define OPF_MOST_STORES 32

typedef struct {
  guint32 symbol;
  gint32 offset;
} OpfValue;

#define OPF_UNKNOWN_VALUE ((OpfValue){OPF_SYMBOL_UNKNOWN, 0})

typedef enum {
  OPF_DERIVED_LOADED,  /* the word that was at `from` when the run began */
  OPF_DERIVED_ALIGNED, /* `from`, rounded down */
  OPF_DERIVED_OPAQUE,  /* a new stack pointer, of which nothing else is known */
} OpfDerivedKind;

typedef struct {
  OpfDerivedKind kind;
  OpfValue from;
  guint32 alignment;
} OpfDerived;

/* What the paths of one run share. All zeros is an empty one. */
typedef struct {
  OpfColumn derived; /* OpfDerived, from OPF_FIRST_DERIVED_SYMBOL on */
  OpfIdMap loaded;   /* to symbols, by address */
} OpfSymbols;

typedef struct {
  OpfValue address, value;
} OpfStore;

/* One path through the code. */
typedef struct {
  guint64 address; /* of the next instruction */
  OpfValue registers[OPF_N_REGISTERS];
  OpfStore stores[OPF_MOST_STORES];
  guint n_stores;
  OpfValue compared_with_sp; /* by the last instruction */
  OpfValue sp_at_call;       /* the highest so far; unknown before the first call */
} OpfState;

static inline gboolean opf_value_equal(OpfValue a, OpfValue b)
{
  return a.symbol == b.symbol && a.offset == b.offset;
}

static inline OpfValue opf_value_plus(OpfValue value, gint64 amount)
{
  return value.symbol == OPF_SYMBOL_UNKNOWN
             ? value
             : (OpfValue){value.symbol, (gint32)((guint32)value.offset + (guint32)amount)};
}

OpfValue opf_symbols_add(OpfSymbols *symbols, OpfDerived derived);

/* What the symbol of `value` stands for, if it is a derived one of this kind; or NULL. */
const OpfDerived *opf_symbols_find(const OpfSymbols *symbols, OpfValue value, OpfDerivedKind kind);

void opf_symbols_clear(OpfSymbols *symbols);

void opf_state_begin(OpfState *state, guint64 address);
void opf_state_clobber(OpfState *state, guint32 registers);
OpfValue opf_state_load(const OpfState *state, OpfSymbols *symbols, OpfValue address);

/* Runs the instruction, and goes on to the one that lies after it. */
void opf_state_run(OpfState *state, OpfSymbols *symbols, const OpfInstructionSet *set,
                   const OpfEffect *effect);

/* Runs a branch. `state` goes straight on, and `taken` to the target. */
void opf_state_branch(OpfState *state, const OpfInstructionSet *set, const OpfEffect *effect,
                      OpfState *taken);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfSymbols, opf_symbols_clear)
