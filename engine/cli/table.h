/* The options that choose a table's rows and say where it goes. */
#pragma once

#include "present/sheets/sheet.h"

/* Splits at the commas that are not inside a C++ name's brackets. */
GStrv opf_cli_split_names(const char *list);

/* Reads a percentage as a share from 0 to 1. A NULL text leaves `share` alone. */
gboolean opf_cli_parse_threshold(const char *text, double *share, GError **error);

typedef struct OpfCliTable OpfCliTable;

/* Adds -o, --sort, --threshold, --limit, --include-symbols and --exclude-symbols to `context`. */
OpfCliTable *opf_cli_table_new(GOptionContext *context);
void opf_cli_table_free(OpfCliTable *table);

/* Call it once the context has been parsed. Refuses bad values with OPF_ERROR_USAGE. */
gboolean opf_cli_table_check(OpfCliTable *table, GError **error);

/* Whether rows go by total cost and not by self cost. */
gboolean opf_cli_table_is_by_total(const OpfCliTable *table);

/* The rows that the options keep, the largest in `column` first. */
GArray *opf_cli_table_rows(const OpfCliTable *table, const OpfSheet *sheet, guint column);

/* The same for a sheet that has an order of its own. */
GArray *opf_cli_table_rows_in_order(const OpfCliTable *table, const OpfSheet *sheet, guint column);

/* The path after -o, or NULL. */
const char *opf_cli_table_output(const OpfCliTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCliTable, opf_cli_table_free)
