/* A call tree as a sheet, with a row for each node. */
#pragma once

#include "query/sheet.h"

OpfSheet *opf_tree_sheet_new(const OpfTree *tree);
