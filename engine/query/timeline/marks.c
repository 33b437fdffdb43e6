#include "query/timeline/marks.h"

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

OpfMarks *opf_marks_new(const OpfTracks *tracks, const OpfExpandedStacks *stacks,
                        const guint8 *functions)
{
  g_autofree guint8 *chosen = choose_stacks(stacks, functions);
  OpfMarks *marks = g_new(OpfMarks, 1);

  marks->tracks = opf_tracks_ref(tracks);
  marks->lanes = g_malloc_n(tracks->n_tracks, sizeof *marks->lanes);
  for (guint32 i = 0; i < tracks->n_tracks; i++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      opf_lane_init_part(&marks->lanes[i][activity], &tracks->tracks[i].lanes[activity], chosen);
  return marks;
}

void opf_marks_free(OpfMarks *marks)
{
  for (guint32 i = 0; i < marks->tracks->n_tracks; i++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      opf_lane_clear(&marks->lanes[i][activity]);
  g_free(marks->lanes);
  opf_tracks_unref(marks->tracks);
  g_free(marks);
}
