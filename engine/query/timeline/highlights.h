/* When some functions ran or waited: the samples of each track that have one of them in their
 * stack. Immutable, and readable from any thread. */
#pragma once

#include "query/filter/expanded-stacks.h"
#include "query/timeline/tracks.h"

typedef struct {
  OpfTracks *tracks;
  OpfLane (*lanes)[OPF_N_ACTIVITIES]; /* by track; each is a part of that track's lane */
} OpfHighlights;

/* `stacks` are of the tracks' profile, and `functions` has a flag for each of its functions. */
OpfHighlights *opf_highlights_new(const OpfTracks *tracks, const OpfExpandedStacks *stacks,
                                  const guint8 *functions);
void opf_highlights_free(OpfHighlights *highlights);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfHighlights, opf_highlights_free)
