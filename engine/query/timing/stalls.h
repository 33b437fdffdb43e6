/* The long turns of event loops, and what each was spent on. Times are nanoseconds. */
#pragma once

#include "model/turn-times.h"
#include "query/filter/filter.h"

/* What a stall was mostly spent on. */
typedef struct {
  OpfThreadState state;
  /* The innermost place in the user's code that has most of that time, or else in any code; or
   * OPF_NONE. */
  OpfLocationId site;
  OpfFunctionId callee; /* a library's function that ran for most of it, or OPF_NONE */
  OpfCauseKind wait;    /* these two are of a thread that slept */
  const char *name;     /* of the lock, file or peer, or "" */
  gboolean is_doubtful; /* samples cover under half of it, as pooled waits have no exact moments */
} OpfStallCause;

typedef struct {
  const OpfSpan *span;
  OpfStallCause cause;
  double times[OPF_N_THREAD_STATES];
  guint32 group;
  guint32 n_stacks; /* above all of those that were sampled in it */
} OpfStall;

/* The stalls with one state, function and kind of wait. */
typedef struct {
  guint32 count;
  guint64 total;
  const OpfStall *worst;
} OpfStallGroup;

typedef struct {
  OpfFilter *filter;
  OpfStall *list; /* in the order of time */
  guint32 length;
  OpfStallGroup *groups; /* the longest total first */
  guint32 n_groups;
  guint64 total, shortest, median, longest;
} OpfStalls;

/* Whether a profile has any, which is quick to tell. */
gboolean opf_profile_has_stalls(const OpfProfile *profile);

/* Whether it comes from a recording that looked for them. */
gboolean opf_profile_sought_stalls(const OpfProfile *profile);

/* Whether that also found an event loop, so that having no stalls means something. */
gboolean opf_profile_knows_stalls(const OpfProfile *profile);

/* The turns of over `longer_than` that lie in the filter's threads and wholly in its time range.
 * OPF_STALL_TIME gives the stalls. The filter's other parts make no difference. */
OpfStalls *opf_stalls_new(const OpfFilter *filter, guint64 longer_than, GCancellable *cancellable,
                          GError **error);

/* The same for the longest periods of periodic threads, whatever the time range. `periods` has the
 * usual one of each thread, and a cause is what a long period has beyond that. */
OpfStalls *opf_stalls_new_of_long_periods(const OpfFilter *filter, const guint64 *periods,
                                          GCancellable *cancellable, GError **error);

/* The one of the list that has this span, or NULL. */
const OpfStall *opf_stalls_find(const OpfStalls *stalls, const OpfSpan *span);

OpfStalls *opf_stalls_ref(const OpfStalls *stalls);
void opf_stalls_unref(OpfStalls *stalls);

static inline guint64 opf_stall_length(const OpfStall *stall)
{
  return stall->span->end - stall->span->start;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfStalls, opf_stalls_unref)
