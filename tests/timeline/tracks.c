/* Holds tracks, bins and the process chart against naive references, on random profiles. */
#include <math.h>

#include "base/units.h"
#include "query/timeline/highlights.h"
#include "query/timeline/process-chart.h"
#include "support/random-profile.h"

#define N_SEEDS 30

static OpfProfile *profile_with_waits(guint32 seed)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  opf_test_fill_random(builder, random, seed * 20);
  OpfEventId waits = opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  for (guint i = 0; i < seed * 3; i++) {
    OpfSample sample = {.stack = OPF_NONE, .count = 1};
    sample.time = (guint64)g_rand_int_range(random, 1, OPF_NS_PER_SECOND);
    sample.weight = g_rand_int_range(random, 1, 200 * OPF_NS_PER_MS);
    sample.thread = (OpfThreadId)g_rand_int_range(random, 0, 5);
    sample.flags = g_rand_boolean(random) ? OPF_SAMPLE_PREEMPTED : 0;
    opf_builder_add_sample(builder, waits, &sample);
  }
  return opf_builder_snapshot(builder);
}

static gboolean belongs(const OpfProfile *profile, const OpfTrack *track, OpfActivity activity,
                        const OpfSample *sample)
{
  gboolean preempted = sample->flags & OPF_SAMPLE_PREEMPTED;
  if (activity != OPF_ACTIVITY_RUNNING &&
      (track->kind != OPF_TRACK_THREAD || preempted != (activity == OPF_ACTIVITY_PREEMPTED)))
    return FALSE;
  if (track->kind == OPF_TRACK_CPU)
    return sample->cpu == track->id;
  return track->id == (track->kind == OPF_TRACK_THREAD ? sample->thread
                                                       : profile->threads[sample->thread].process);
}

static double naive_weight(const OpfTracks *tracks, const OpfTrack *track, OpfActivity activity,
                           double from, double to)
{
  const OpfProfile *profile = tracks->profile;
  OpfEventId event = activity == OPF_ACTIVITY_RUNNING ? tracks->event : profile->n_events - 1;
  gboolean is_time = g_str_equal(profile->events[event].unit, OPF_UNIT_NANOSECONDS);
  double sum = 0, previous = 0;

  for (gsize i = 0; i < profile->samples[event].length; i++) {
    OpfSample sample = opf_samples_get(&profile->samples[event], i);
    if (!belongs(profile, track, activity, &sample))
      continue;
    double end = (double)sample.time, start = is_time ? MAX(previous, end - sample.weight) : end;
    if (start < end)
      sum += sample.weight * MAX(0, MIN(end, to) - MAX(start, from)) / (end - start);
    else if (end >= from && end < to)
      sum += sample.weight;
    previous = end;
  }
  return sum;
}

static void check_bins(const OpfTracks *tracks, const OpfTrack *track, GRand *random)
{
  double bins[24];
  guint n_bins = (guint)g_rand_int_range(random, 1, G_N_ELEMENTS(bins) + 1);
  guint64 from = (guint64)g_rand_int_range(random, 0, OPF_NS_PER_SECOND);
  guint64 span = (guint64)g_rand_int_range(random, 1, OPF_NS_PER_SECOND);

  for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++) {
    opf_lane_bin(&track->lanes[activity], from, from + span, n_bins, bins);
    for (guint i = 0; i < n_bins; i++) {
      guint64 start = from + span * i / n_bins, end = from + span * (i + 1) / n_bins;
      g_assert_cmpfloat_with_epsilon(
          bins[i], naive_weight(tracks, track, activity, (double)start, (double)end), 1e-3);
    }
  }
}

static void check_order(const OpfTracks *tracks)
{
  double outer = INFINITY, inner = INFINITY, sum = 0;
  const OpfTrack *leader = tracks->tracks;

  for (const OpfTrack *track = leader; track < tracks->tracks + tracks->n_tracks; track++) {
    double busy = track->lanes[OPF_ACTIVITY_RUNNING].total;
    g_assert_cmpfloat(busy, <=, track->nested ? inner : outer);
    inner = busy;
    if (track->nested) {
      g_assert_cmpint(leader->kind, ==, OPF_TRACK_PROCESS);
      g_assert_cmpuint(tracks->profile->threads[track->id].process, ==, leader->id);
    } else {
      leader = track;
      outer = busy;
      sum += busy;
    }
  }
  g_assert_cmpfloat(sum, ==, tracks->profile->samples[tracks->event].total_weight);
}

static void test_against_reference(void)
{
  for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
    g_autoptr(OpfProfile) profile = profile_with_waits(seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfTracks) tracks = opf_tracks_new_after(NULL, profile, seed % 3, seed % 2);

    g_assert_cmpuint(tracks->event, ==, seed % 3 == 1);
    g_assert_cmpint(tracks->has_waits, ==, !tracks->by_cpu);
    check_order(tracks);
    for (guint32 i = 0; i < tracks->n_tracks; i++)
      check_bins(tracks, &tracks->tracks[i], random);
  }
}

static gboolean is_under(const OpfProfile *profile, OpfStackId stack, const guint8 *functions)
{
  for (; stack != OPF_NONE; stack = profile->stacks[stack].parent)
    for (OpfLocationId id = profile->frames[profile->stacks[stack].frame].location; id != OPF_NONE;
         id = profile->locations[id].inlined_into)
      if (functions[profile->locations[id].function])
        return TRUE;
  return FALSE;
}

static void check_part(const OpfProfile *profile, const OpfLane *lane, const OpfLane *part,
                       const guint8 *functions)
{
  guint32 length = 0;
  double total = 0;

  for (guint32 i = 0; i < lane->length; i++) {
    gsize index = opf_lane_span(lane, i).index;
    if (!is_under(profile, opf_samples_stack(lane->samples, index), functions))
      continue;
    g_assert_cmpuint(length, <, part->length);
    g_assert_cmpuint(opf_lane_span(part, length++).index, ==, index);
    total += opf_samples_weight(lane->samples, index);
  }
  g_assert_cmpuint(part->length, ==, length);
  g_assert_cmpfloat(part->total, ==, total);
}

static void test_highlights(void)
{
  for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
    g_autoptr(OpfProfile) profile = profile_with_waits(seed);
    g_autoptr(OpfTracks) tracks = opf_tracks_new_after(NULL, profile, 0, seed % 2);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
    g_autofree guint8 *functions = g_new0(guint8, profile->n_functions);

    functions[seed % profile->n_functions] = functions[seed % 4] = TRUE;
    g_autoptr(OpfHighlights) highlights = opf_highlights_new(tracks, filter, functions, NULL, NULL);
    for (guint32 i = 0; i < tracks->n_tracks; i++)
      for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
        check_part(profile, &tracks->tracks[i].lanes[activity], &highlights->lanes[i][activity],
                   functions);
  }
}

static void test_missing_columns(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfSample sample = {0, 1, OPF_NONE, OPF_NONE, 1, OPF_NO_CPU};

  opf_builder_add_sample(builder, opf_builder_event(builder, "untimed", "samples"), &sample);
  g_autoptr(OpfProfile) untimed = opf_builder_snapshot(builder);
  g_autoptr(OpfTracks) none = opf_tracks_new_after(NULL, untimed, 0, FALSE);
  g_assert_cmpuint(none->n_tracks, ==, 0);

  sample.time = 5;
  opf_builder_add_sample(builder, opf_builder_event(builder, "timed", "samples"), &sample);
  g_autoptr(OpfProfile) timed = opf_builder_snapshot(builder);
  g_autoptr(OpfTracks) one = opf_tracks_new_after(NULL, timed, 1, TRUE);
  g_assert_cmpuint(one->n_tracks, ==, 1);
  g_assert_cmpint(one->tracks[0].kind, ==, OPF_TRACK_ALL);
}

static OpfProfile *random_family(GRand *random, guint32 n, gboolean chain)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfRun run = {.start = 100, .end = 900};
  OpfProcess process = {.run = opf_builder_add(builder, OPF_TABLE_RUNS, &run)};

  for (guint32 i = 0; i < n; i++) {
    process.pid = i;
    process.parent = chain ? i - 1 : (guint32)g_rand_int_range(random, -1, (gint32)i);
    process.start = (guint64)g_rand_int_range(random, 0, 1000);
    process.end = (guint64)g_rand_int_range(random, 0, 1000);
    opf_builder_add(builder, OPF_TABLE_PROCESSES, &process);
  }
  return opf_builder_snapshot(builder);
}

/* NOLINTNEXTLINE(misc-no-recursion): the reference is naive on purpose. */
static void check_children(const OpfProcessChart *chart, OpfProcessId parent, guint32 depth,
                           guint32 *next_row)
{
  const OpfProfile *profile = chart->tracks->profile;

  for (guint64 start = 0; start < 1000; start++) {
    for (OpfProcessId id = 0; id < profile->n_processes; id++) {
      if (profile->processes[id].parent != parent || profile->processes[id].start != start)
        continue;
      const OpfChartRow *row = &chart->rows[(*next_row)++];
      g_assert_cmpuint(row->process, ==, id);
      g_assert_cmpuint(row->depth, ==, depth);
      g_assert_cmpuint(depth ? chart->rows[row->parent].process : row->parent, ==, parent);
      g_assert_true(100 <= row->start && row->start <= row->end && row->end <= 900);
      check_children(chart, id, depth + 1, next_row);
    }
  }
}

static void test_chart_order(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_family(random, seed * 2, FALSE);
    g_autoptr(OpfProcessChart) chart = opf_process_chart_new(NULL, profile, OPF_NONE);
    guint32 n_rows = 0;

    check_children(chart, OPF_NONE, 0, &n_rows);
    g_assert_cmpuint(n_rows, ==, chart->n_rows);
  }
}

static void test_chart_of_a_long_chain(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(OpfProfile) profile = random_family(random, 200000, TRUE);
  g_autoptr(OpfProcessChart) chart = opf_process_chart_new(NULL, profile, OPF_NONE);

  g_assert_cmpuint(chart->rows[199999].depth, ==, 199999);
}

static void test_chart_has_all_weight(void)
{
  g_autoptr(OpfProfile) profile = profile_with_waits(9);
  g_autoptr(OpfProcessChart) chart = opf_process_chart_new(NULL, profile, 0);
  double sum = 0;

  for (guint32 i = 0; i < chart->n_rows; i++)
    sum += chart->rows[i].running->total;
  g_assert_cmpfloat(sum, ==, profile->samples[0].total_weight);
}

static void test_lane_with_distant_samples(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfEventId event = opf_builder_event(builder, "samples", "count");
  guint32 indexes[200] = {0};
  OpfLane lane;

  for (guint i = 1; i < G_N_ELEMENTS(indexes); i++)
    indexes[i] = indexes[i - 1] + (guint32)g_rand_int_range(random, 1, 9000);
  for (guint64 time = 0; time <= indexes[G_N_ELEMENTS(indexes) - 1]; time++)
    opf_builder_add_sample(builder, event, &(OpfSample){time});
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);

  opf_lane_init(&lane, profile, event, G_N_ELEMENTS(indexes));
  for (guint i = 0; i < G_N_ELEMENTS(indexes); i++)
    opf_lane_add(&lane, indexes[i]);
  g_assert_true(lane.far.length > 0 && lane.far.length < lane.length - 32);
  for (guint i = 0; i < G_N_ELEMENTS(indexes); i++)
    g_assert_cmpuint(opf_lane_span(&lane, i).index, ==, indexes[i]);
  opf_lane_clear(&lane);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/tracks/against-reference", test_against_reference);
  g_test_add_func("/tracks/highlights", test_highlights);
  g_test_add_func("/tracks/missing-columns", test_missing_columns);
  g_test_add_func("/chart/order", test_chart_order);
  g_test_add_func("/chart/long-chain", test_chart_of_a_long_chain);
  g_test_add_func("/chart/all-weight", test_chart_has_all_weight);
  g_test_add_func("/tracks/distant-samples", test_lane_with_distant_samples);
  return g_test_run();
}
