/* The function that explains a comparison best. */
#pragma once

#include "query/compare/functions.h"

typedef struct {
  guint32 id;        /* as in OpfFunctionChange; OPF_NONE if none changed beyond noise */
  OpfChange change;  /* from the function's row */
  gboolean is_total; /* that is its total cost, which is more than its self cost */
  gboolean is_wait;  /* that is the time that it slept, whatever the comparison's event */

  /* The own function whose calls to it explain most of the change, or OPF_NONE. */
  guint32 caller_id;
  gboolean has_other_callers;
  const OpfProfile *site_profile;
  OpfLocationId site; /* the costliest of those calls */
} OpfMainChange;

#define OPF_NO_MAIN_CHANGE ((OpfMainChange){.id = OPF_NONE, .caller_id = OPF_NONE})

/* `rows` are from opf_compare_function_costs(). If `trend` is not 0, the change has its sign. */
OpfMainChange opf_find_main_change(const OpfSides *sides, GArray *rows, double trend);

/* The same for rows of sleeping time, where it must explain a change in the elapsed time. */
OpfMainChange opf_find_main_wait(const OpfSides *sides, const GArray *rows, double elapsed_change);
