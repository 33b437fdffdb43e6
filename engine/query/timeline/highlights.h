/* When some functions ran or waited: the samples of each track that have one of them in their
 * stack. Immutable, reference counted, and readable from any thread. */
#pragma once

#include "query/filter/filter.h"
#include "query/timeline/tracks.h"

typedef struct {
  OpfTracks *tracks;
  OpfLane (*lanes)[OPF_N_ACTIVITIES]; /* by track; each is a part of that track's lane */
} OpfHighlights;

/* `filter` is of the tracks' profile, and only its transforms count. `functions` has a flag for
 * each function. With a live filter it goes on from the previous call. */
OpfHighlights *opf_highlights_new(const OpfTracks *tracks, const OpfFilter *filter,
                                  const guint8 *functions, GCancellable *cancellable,
                                  GError **error);
void opf_highlights_unref(OpfHighlights *highlights);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfHighlights, opf_highlights_unref)
