/* Go's own table of functions. */
#pragma once

#include "base/column.h"
#include "symbols/elf/symbol-table.h"

/* Appends an OpfSymbol for each function that Go's runtime knows, which stripping leaves alone. */
void opf_go_read_symbols(const OpfBinary *binary, OpfColumn *symbols);
