/* A call tree as a sheet, with a row for each node. */
#pragma once

#include "present/sheets/sheet.h"

OpfSheet *opf_tree_sheet_new(const OpfTree *tree);
