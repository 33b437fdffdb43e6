/* A comparison's functions as a sheet. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/compare/compare.h"

typedef enum {
  OPF_COMPARED_SELF,
  OPF_COMPARED_TOTAL,
  /* Self costs, without the rows of libraries. For a comparison from opf_own_comparison_new(). */
  OPF_COMPARED_OWN,
} OpfComparedCost;

/* The functions, in the same order. People see `cost` before and after, and its change in each
 * of the groups that the query separates. */
OpfSheet *opf_comparison_sheet(const OpfComparison *comparison, OpfComparedCost cost);
