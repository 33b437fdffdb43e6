/* The table of modules. */
#pragma once

#include <gtk/gtk.h>

#include "query/costs/costs.h"

/* Gives an empty tree view its model and columns. Returns the cell of the "Own Code" column. */
GtkCellRenderer *opf_module_table_set_up(GtkTreeView *table);

/* Lists the modules of the profile of `costs`, which are by module, or NULL for none. The
 * selection stays on its module; without one it goes to the heaviest that lacks names or lines. */
void opf_module_table_fill(GtkTreeView *table, const OpfCosts *costs);

/* Each is OPF_NONE if there is no such row. */
OpfModuleId opf_module_table_get_selected(GtkTreeView *table);
OpfModuleId opf_module_table_get_at(GtkTreeView *table, const char *tree_path);

/* Where a module's symbols and lines were found, and what could not be read: lines of plain text.
 * The caller frees. */
char *opf_module_details(const OpfModule *module);
