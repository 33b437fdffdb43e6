/* Makes a result for one snapshot from the result for the snapshot before. That suits what comes
 * from rows that are only ever appended, such as marks and readings. Sums by stack need
 * query/live/running.h instead. Private to engine/query. */
#pragma once

#include "query/filter/memo.h"

/* Both are NULL if there is nothing to go on from. */
typedef struct {
  const OpfProfile *profile;
  gconstpointer result;
} OpfEarlier;

/* Keep one of these, static and const, for each kind of result. A result is immutable, and must not
 * hold a filter, which holds the memo. */
typedef struct {
  const char *name;
  /* `profile` has grown from the earlier one, but rows may have been replaced. */
  gpointer (*make)(const OpfProfile *profile, OpfEarlier earlier, gconstpointer data);
  GBoxedCopyFunc ref;
  GDestroyNotify unref;
} OpfSequel;

/* `memo` may be NULL. */
gpointer opf_sequel_make(const OpfSequel *kind, OpfMemo *memo, const OpfProfile *profile,
                         gconstpointer data);
