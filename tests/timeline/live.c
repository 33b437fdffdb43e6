/* Holds the tracks and highlights that go on from an earlier snapshot against fresh ones. */
#include "query/live/live-filter.h"
#include "query/names.h"
#include "query/timeline/highlights.h"
#include "support/growing-program.h"

static void assert_same_lane(const OpfLane *lane, const OpfLane *other, guint64 end)
{
  double bins[2][50];

  g_assert_cmpuint(lane->length, ==, other->length);
  g_assert_cmpfloat(lane->total, ==, other->total);
  for (guint32 i = 0; i < lane->length; i++)
    g_assert_cmpuint(opf_lane_span(lane, i).index, ==, opf_lane_span(other, i).index);
  opf_lane_bin(lane, 0, end, G_N_ELEMENTS(*bins), bins[0]);
  opf_lane_bin(other, 0, end, G_N_ELEMENTS(*bins), bins[1]);
  g_assert_cmpmem(bins[0], sizeof bins[0], bins[1], sizeof bins[1]);
}

/* Threads start in turn. The last has so few samples that their indexes lie far apart. */
static OpfProfile *add_busy_samples(Program *program, guint update)
{
  OpfStackId newest = opf_builder_stack(program->builder, update, program->newest_frame);

  for (guint n = 0; n < 15000; n++) {
    OpfSample sample = {++program->now -
                            (program_pick(program, 100) ? 0 : program_pick(program, 5000)),
                        1 + program_pick(program, 9),
                        n % 100 == 0 ? newest : program_pick(program, 20),
                        update > 0 && n % 5000 == 0 ? 4 : program_pick(program, 1 + update / 3),
                        .count = 1,
                        .cpu = (guint16)program_pick(program, 2)};
    opf_builder_add_sample(program->builder, n % 8 == 1 ? program->waits : 0, &sample);
  }
  return opf_builder_snapshot(program->builder);
}

static void test_tracks(void)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfTracks) shown = NULL;

  opf_builder_drop_samples(program.builder);
  for (guint update = 0; update < 12; update++) {
    g_autoptr(OpfProfile) profile = add_busy_samples(&program, update);
    g_autoptr(OpfTracks) earlier = shown;
    g_autoptr(OpfTracks) fresh = opf_tracks_new_after(NULL, profile, 0, update >= 10);

    shown = opf_tracks_new_after(earlier, profile, 0, update >= 10);
    g_assert_cmpuint(shown->n_tracks, ==, fresh->n_tracks);
    for (guint32 i = 0; i < fresh->n_tracks; i++) {
      g_assert_cmpuint(shown->tracks[i].kind, ==, fresh->tracks[i].kind);
      g_assert_cmpuint(shown->tracks[i].id, ==, fresh->tracks[i].id);
      for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
        assert_same_lane(&shown->tracks[i].lanes[activity], &fresh->tracks[i].lanes[activity],
                         profile->end);
    }
  }
}

static void test_highlights(void)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_builder_drop_samples(program.builder);
  for (guint update = 0; update < 12; update++) {
    /* Old samples come under another function, the user selects one, and then hides one. */
    if (update == 4)
      opf_builder_set(program.builder, OPF_TABLE_FRAMES, 0,
                      opf_builder_row(program.builder, OPF_TABLE_FRAMES, 5));
    g_autoptr(OpfProfile) profile = add_busy_samples(&program, update);
    g_autofree guint8 *functions = g_new0(guint8, profile->n_functions);
    functions[opf_frame_function(profile, update < 7 ? 5 : 1)] = TRUE;
    if (update == 9)
      opf_query_add_function_transform(query, OPF_TRANSFORM_DROP, profile,
                                       opf_frame_function(profile, 3));

    g_autoptr(OpfTracks) tracks = opf_tracks_new_after(NULL, profile, 0, FALSE);
    g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
    g_autoptr(OpfFilter) plain = opf_filter_new(profile, query, NULL, NULL);
    g_autoptr(OpfHighlights) found = opf_highlights_new(tracks, live, functions, NULL, NULL);
    g_autoptr(OpfHighlights) fresh = opf_highlights_new(tracks, plain, functions, NULL, NULL);

    g_assert_true(update < 4 || fresh->lanes[0][OPF_ACTIVITY_RUNNING].length > 0);
    for (guint32 i = 0; i < tracks->n_tracks; i++)
      for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
        assert_same_lane(&found->lanes[i][activity], &fresh->lanes[i][activity], profile->end);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/live/continued-tracks-equal-fresh-ones", test_tracks);
  g_test_add_func("/live/continued-highlights-equal-fresh-ones", test_highlights);
  return g_test_run();
}
