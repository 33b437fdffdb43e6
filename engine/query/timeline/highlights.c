#include "query/timeline/highlights.h"

/* By stack plus one. */
static guint8 *choose_stacks(const OpfExpandedStacks *stacks, const guint8 *functions)
{
  g_autofree guint8 *rows = g_new0(guint8, stacks->n_rows);
  guint8 *chosen = g_new0(guint8, (gsize)stacks->profile->n_stacks + 1);

  for (guint32 row = 1; row < stacks->n_rows; row++)
    rows[row] = rows[stacks->rows[row].parent] || functions[opf_expanded_function(stacks, row)];
  for (OpfStackId stack = 0; stack < stacks->profile->n_stacks; stack++) {
    guint32 row = opf_expanded_of_stack(stacks, stack);
    chosen[stack + 1] = row != OPF_NONE && rows[row];
  }
  return chosen;
}

OpfHighlights *opf_highlights_new(const OpfTracks *tracks, const OpfExpandedStacks *stacks,
                                  const guint8 *functions)
{
  g_autofree guint8 *chosen = choose_stacks(stacks, functions);
  OpfHighlights *highlights = g_new(OpfHighlights, 1);

  highlights->tracks = opf_tracks_ref(tracks);
  highlights->lanes = g_malloc_n(tracks->n_tracks, sizeof *highlights->lanes);
  for (guint32 i = 0; i < tracks->n_tracks; i++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      opf_lane_init_part(&highlights->lanes[i][activity], &tracks->tracks[i].lanes[activity],
                         chosen);
  return highlights;
}

void opf_highlights_free(OpfHighlights *highlights)
{
  for (guint32 i = 0; i < highlights->tracks->n_tracks; i++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      opf_lane_clear(&highlights->lanes[i][activity]);
  g_free(highlights->lanes);
  opf_tracks_unref(highlights->tracks);
  g_free(highlights);
}
