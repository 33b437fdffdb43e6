/* A call tree as a sheet, with a row for each node. */
#pragma once

#include "present/sheets/sheet.h"

/* With NULL for `folds` nothing is folded. */
OpfSheet *opf_tree_sheet_new(const OpfTree *tree, const OpfFolds *folds);
