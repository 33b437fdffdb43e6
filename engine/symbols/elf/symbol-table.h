/* The code symbols of a binary. Immutable once made. */
#pragma once

#include "symbols/elf/binary.h"

typedef struct {
  guint64 start, end;
  const char *name;        /* as in the file: see symbols/names/demangle.h */
  gboolean end_is_a_guess; /* it has no size, and ends where the next begins */
} OpfSymbol;

typedef struct OpfSymbolTable OpfSymbolTable;

/* Reads the binary's tables, its MiniDebugInfo and its separate `debug` file. Either may be NULL.
 * Of several names for one address, it keeps the one that programmers write. */
OpfSymbolTable *opf_symbol_table_new(OpfBinary *binary, OpfBinary *debug);
void opf_symbol_table_free(OpfSymbolTable *table);

/* The symbol that covers `address`, or NULL: never a neighbour. */
const OpfSymbol *opf_symbol_table_find(const OpfSymbolTable *table, guint64 address);

/* A new array of all the names of a symbol's code, with its own first. They stay the table's. */
GPtrArray *opf_symbol_table_names(const OpfSymbolTable *table, const OpfSymbol *symbol);

/* The address of the symbol with this name in the file, of whatever kind. It reads every name. */
gboolean opf_binary_find_symbol(OpfBinary *binary, const char *name, guint64 *address);

/* Whether a writable segment holds `address`. */
gboolean opf_binary_has_data_at(const OpfBinary *binary, guint64 address);

/* The symbol of the variable that covers `address`, or NULL. It reads every name. */
const char *opf_binary_variable_at(OpfBinary *binary, guint64 address, guint64 *size);

/* The file that has a full symbol table, or NULL if there are only the exported names. */
const OpfBinary *opf_symbol_table_source(const OpfSymbolTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSymbolTable, opf_symbol_table_free)
