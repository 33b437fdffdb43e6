/* An account's waits by what they waited for. */
#pragma once

#include "query/account/run-account.h"

/* The waits for one named thing, or those of one kind that have no name at one place. */
typedef struct {
  OpfCauseKind cause_kind;
  OpfAccountPart part;
  const char *name; /* of the lock, file or peer, or "" */
  OpfCost cost;     /* summed over threads */
  double explained;

  /* The place in the user's code that waited longest, or OPF_NONE, and how long. */
  OpfLocationId site;
  double site_weight;
  OpfThreadId thread; /* that waited longest, or OPF_NONE */

  /* The thread that was waited for longest, and where it was meanwhile; each may be OPF_NONE. */
  OpfThreadId holder;
  OpfLocationId holder_site;
} OpfWait;

typedef struct {
  OpfRunAccount *account;
  OpfWait *rows; /* those that explain most first, but idle ones after all others */
  guint32 n_rows;
} OpfWaits;

OpfWaits *opf_waits_new(const OpfRunAccount *account, GCancellable *cancellable, GError **error);
OpfWaits *opf_waits_ref(const OpfWaits *waits);
void opf_waits_unref(OpfWaits *waits);

/* Whether it is a wait for recorded threads or processes, which got most of the blame. The rest is
 * the time that it takes to wake one another. */
gboolean opf_wait_is_handed_on(const OpfWait *wait);

/* Whether they are worth showing unasked: idleness, joins and a moment without a CPU are not. */
gboolean opf_waits_are_notable(const OpfWaits *waits);

/* For scripts: lock, file, pipe, socket, child, sleep, idle, preempted or other. */
const char *opf_wait_kind_name(const OpfWait *wait);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfWaits, opf_waits_unref)
