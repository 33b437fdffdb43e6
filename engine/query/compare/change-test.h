/* Tests whether the cost of a function or a stack has changed by more than noise. */
#pragma once

#include "query/compare/sides.h"

/* OpfRunSums over the runs of one side. A run without the function adds nothing. */
typedef struct {
  double squares;
  double shares, share_squares;
} OpfRunSums;

/* What the tests of one side share. */
typedef struct {
  guint n_runs;
  gboolean knows_runs; /* its samples tell which run they are from */
  double weight, sample_weight;
  double stray; /* a variance that any cost has */
} OpfSideScale;

typedef struct {
  OpfSideScale scales[OPF_N_SIDES];
  gboolean has_waits;
  gboolean is_simulated, is_of_heap;
  double usual_ratio; /* the logarithm of what most functions' costs were multiplied by */
} OpfChangeTest;

/* The caller sets `knows_runs` and `usual_ratio`, if it has sums to test. */
OpfChangeTest opf_change_test_new(const OpfSides *sides);

/* Adds a cost of one run. Both weights are that run's part in the mean of `n_runs`. */
void opf_run_sums_add(OpfRunSums *sums, double weight, double whole, guint n_runs);

/* Tests a function. `sums` has an item for each side. `overlap` is how many times the costs that
 * are tested alike cover the whole: 1 for self costs, and the mean depth for total costs. */
gboolean opf_change_is_real(const OpfChangeTest *test, OpfChange change, const OpfRunSums *sums,
                            double overlap);

/* Tests all samples together. */
gboolean opf_whole_change_is_real(const OpfChangeTest *test, OpfChange change,
                                  const OpfRunSums *sums);

/* For a change of which nothing is known run by run, such as that of one stack. */
gboolean opf_change_stands_out(const OpfChangeTest *test, OpfChange change);
