/* A profile's modules, and what is known of each. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/costs/costs.h"

/* A row for each module that has a path, with its self cost in `costs`, which are by module. */
OpfSheet *opf_module_sheet_new(const OpfCosts *costs);

/* The module of a row, and its self cost. */
OpfModuleId opf_module_sheet_module(const OpfSheet *sheet, guint32 row);
double opf_module_sheet_weight(const OpfSheet *sheet, guint32 row);

/* Where a module's symbols and lines were found, and what could not be read: lines of plain text.
 * The caller frees. */
char *opf_module_details(const OpfModule *module);
