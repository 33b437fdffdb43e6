/* The options that choose a table's rows and say where it goes. */
#pragma once

#include "base/output.h"
#include "query/sheet.h"

typedef struct OpfCliTable OpfCliTable;

/* Adds -o, --sort, --threshold, --limit, --include-symbols and --exclude-symbols to `context`. */
OpfCliTable *opf_cli_table_new(GOptionContext *context);
void opf_cli_table_free(OpfCliTable *table);

/* Call it once the context has been parsed. Refuses bad values with OPF_ERROR_USAGE. */
gboolean opf_cli_table_check(OpfCliTable *table, GError **error);

/* Whether rows go by total cost and not by self cost. */
gboolean opf_cli_table_is_by_total(const OpfCliTable *table);

/* Whether the options keep a row, --limit aside. */
gboolean opf_cli_table_keeps(const OpfCliTable *table, const char *name, double weight,
                             double whole);

/* The rows that the options keep, the largest in `column` first. */
GArray *opf_cli_table_rows(const OpfCliTable *table, const OpfSheet *sheet, guint column);

/* The file of -o, or standard output. */
OpfOutput *opf_cli_table_open(const OpfCliTable *table, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCliTable, opf_cli_table_free)
