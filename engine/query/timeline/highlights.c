#include "query/timeline/highlights.h"

#include "model/changes.h"
#include "query/live/stack-marks.h"

/* What a live filter keeps. */
typedef struct {
  OpfStackMarks marks;
  OpfHighlights *latest; /* or NULL */
} Known;

static void known_free(gpointer data)
{
  g_autofree Known *known = data;

  opf_stack_marks_clear(&known->marks);
  g_clear_pointer(&known->latest, opf_highlights_unref);
}

static guint64 key_of(const OpfTrack *track)
{
  return opf_id_pair(track->kind, track->id);
}

/* How many of the event's samples a lane goes through just as it did in an earlier snapshot. */
static gsize count_known(const OpfLane *earlier, const OpfLane *lane)
{
  if (earlier->length == 0 || lane->length == 0)
    return 0;

  gsize count = OPF_BLOCK_LENGTH * opf_count_shared_blocks(earlier->samples, lane->samples);
  /* A process may have gained a thread that was thought to be another's. */
  return opf_lane_count_below(earlier, count) == opf_lane_count_below(lane, count) ? count : 0;
}

/* `earlier` may be NULL. */
static OpfHighlights *choose_samples(const OpfTracks *tracks, const guint8 *chosen,
                                     const OpfHighlights *earlier)
{
  OpfHighlights *highlights = g_atomic_rc_box_new(OpfHighlights);
  g_auto(OpfIdMap) old_tracks = {0};

  for (guint32 i = 0; earlier && i < earlier->tracks->n_tracks; i++)
    opf_id_map_set(&old_tracks, key_of(&earlier->tracks->tracks[i]), i);
  highlights->tracks = opf_tracks_ref(tracks);
  highlights->lanes = g_malloc_n(tracks->n_tracks, sizeof *highlights->lanes);
  for (guint32 i = 0; i < tracks->n_tracks; i++) {
    guint32 old = opf_id_map_get(&old_tracks, key_of(&tracks->tracks[i]));

    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++) {
      const OpfLane *lane = &tracks->tracks[i].lanes[activity];
      gsize n_known = !earlier || old == OPF_NONE
                          ? 0
                          : count_known(&earlier->tracks->tracks[old].lanes[activity], lane);

      opf_lane_init_part(&highlights->lanes[i][activity], lane, chosen,
                         n_known > 0 ? &earlier->lanes[old][activity] : NULL, n_known);
    }
  }
  return highlights;
}

static OpfHighlights *go_on(const OpfTracks *tracks, const OpfFilter *filter,
                            const guint8 *functions, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(filter->memo, "highlights", known_free);
  Known *known = slot->data = slot->data ?: g_new0(Known, 1);
  g_autoptr(OpfHighlights) earlier = g_steal_pointer(&known->latest);

  if (!opf_stack_marks_update(&known->marks, filter, functions, cancellable, error))
    return NULL;
  known->latest =
      choose_samples(tracks, known->marks.by_stack.data, known->marks.has_changed ? NULL : earlier);
  return g_atomic_rc_box_acquire(known->latest);
}

OpfHighlights *opf_highlights_new(const OpfTracks *tracks, const OpfFilter *filter,
                                  const guint8 *functions, GCancellable *cancellable,
                                  GError **error)
{
  if (filter->memo)
    return go_on(tracks, filter, functions, cancellable, error);

  g_autofree guint8 *chosen = opf_mark_stacks(filter->stacks, functions);
  return choose_samples(tracks, chosen, NULL);
}

static void clear_highlights(gpointer data)
{
  OpfHighlights *highlights = data;

  for (guint32 i = 0; i < highlights->tracks->n_tracks; i++)
    for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
      opf_lane_clear(&highlights->lanes[i][activity]);
  g_free(highlights->lanes);
  opf_tracks_unref(highlights->tracks);
}

void opf_highlights_unref(OpfHighlights *highlights)
{
  g_atomic_rc_box_release_full(highlights, clear_highlights);
}
