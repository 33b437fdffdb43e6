/* Where the time went: for each thread, and for the run. Times are nanoseconds. */
#pragma once

#include "query/account/code-weights.h"

typedef struct {
  double parts[OPF_N_ACCOUNT_PARTS];
  double total;
} OpfTimes;

/* One thread's waits at one stack. With a live filter, one stack may stand for others of its kind
 * that end in the same cause. */
typedef struct {
  OpfStackId stack;   /* or OPF_NONE */
  OpfThreadId thread; /* or OPF_NONE */
  OpfCauseKind cause_kind;
  OpfAccountPart part;
  OpfCost cost;
  double explained;
  OpfStackKind kind;
} OpfWaitCell;

/* A thread's own time adds up to its life. "Explained" time is its share of the wall clock
 * (query/account/blame.h), and adds up to the length of the run. */
typedef struct {
  /* The query that it was made from, but of the wall clock if there is one, and without a choice
   * of parts. */
  OpfFilter *filter;
  OpfAccountParts *parts;
  /* FALSE for a profile without times, and for one of the whole system: there all CPU time counts
   * as explained, and no wait does. FALSE too for one without waits, whose account is empty. */
  gboolean is_wall_clock;

  OpfTimes run;         /* explained */
  OpfTimes all_threads; /* the sum of `threads` */
  /* These three are by thread or stack plus one, so that OPF_NONE has the first place. */
  OpfTimes *threads, *explained_by_thread;
  double *explained_running;     /* by stack; NULL with a live filter, or without waits */
  OpfCodeWeights explained_code; /* the same by kind of stack */
  GArray *waits;                 /* of OpfWaitCell */
} OpfRunAccount;

OpfRunAccount *opf_run_account_new(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error);
OpfRunAccount *opf_run_account_ref(const OpfRunAccount *account);
void opf_run_account_unref(OpfRunAccount *account);

/* Whether opf_run_account_new() would make the same account from this filter. */
gboolean opf_run_account_fits(const OpfRunAccount *account, const OpfFilter *filter);

/* Whether the filter's samples are among those that the account is made of. */
gboolean opf_run_account_covers(const OpfRunAccount *account, const OpfFilter *filter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRunAccount, opf_run_account_unref)
