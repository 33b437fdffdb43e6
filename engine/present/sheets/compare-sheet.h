/* A comparison's functions as a sheet. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/compare/compare.h"

typedef enum {
  OPF_COMPARED_SELF,
  OPF_COMPARED_TOTAL,
  /* Only own functions, with their self costs, and the library functions that they call, with their
   * total costs. These are what the comparison's sentence chooses from. */
  OPF_COMPARED_CHARGED,
} OpfComparedCost;

/* The functions, in the same order. People see `cost` before and after, and its change in each
 * of the groups that the query separates. */
OpfSheet *opf_comparison_sheet(const OpfComparison *comparison, OpfComparedCost cost);
