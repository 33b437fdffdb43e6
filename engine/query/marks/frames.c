#include "query/marks/frames.h"

#include <math.h>

#include "base/units.h"
#include "model/changes.h"
#include "query/live/sequel.h"

#define USUAL_RATE 60
#define FEWEST_BEATS 20
/* How far from the beat a frame may start, and how much of it the frame may fill. A program that
 * draws as fast as it can fills all of it, and says nothing about the screen. */
#define TOLERANCE 0.08
#define FULLEST_BEAT 0.9

/* Toolkits do not mark the screen's rate, so it is told from the frames' starts. */
static const guint faster_rates[] = {75, 90, 100, 120, 144, 165, 240};

/* The rate that `gap` is nearest to, as an index, or OPF_NONE if it is near to none. */
static guint32 find_rate(double gap)
{
  guint32 nearest = OPF_NONE;
  double least = TOLERANCE;

  for (guint32 i = 0; i < G_N_ELEMENTS(faster_rates); i++) {
    double error = fabs(gap * faster_rates[i] / OPF_NS_PER_SECOND - 1);
    if (error < least) {
      least = error;
      nearest = i;
    }
  }
  return nearest;
}

typedef struct {
  guint32 n_beats[G_N_ELEMENTS(faster_rates)], n_gaps;
  OpfIdMap last_of_process;
} Beats;

static void count_gap(Beats *beats, const OpfSpan *before, const OpfSpan *frame)
{
  double gap = (double)(frame->start - before->start);
  guint32 rate = find_rate(gap);

  beats->n_gaps++;
  if (rate != OPF_NONE && (double)(before->end - before->start) < FULLEST_BEAT * gap)
    beats->n_beats[rate]++;
}

/* The frames of one process come from one thread, and so are in order. */
static gpointer count_beats(const OpfProfile *profile, OpfEarlier earlier, gconstpointer unused)
{
  Beats *beats = g_atomic_rc_box_new0(Beats);
  guint32 first = 0;

  if (earlier.profile && opf_profile_keeps_spans(earlier.profile, profile, OPF_SPAN_FRAME)) {
    *beats = *(const Beats *)earlier.result;
    beats->last_of_process = opf_id_map_copy(&beats->last_of_process);
    first = opf_profile_count_spans(earlier.profile, OPF_SPAN_FRAME);
  }
  for (guint32 i = first; i < opf_profile_count_spans(profile, OPF_SPAN_FRAME); i++) {
    const OpfSpan *frame = opf_profile_span(profile, OPF_SPAN_FRAME, i);
    const OpfSpan *before = opf_profile_span(
        profile, OPF_SPAN_FRAME, opf_id_map_get(&beats->last_of_process, frame->process));

    opf_id_map_set(&beats->last_of_process, frame->process, i);
    if (before && before->start < frame->start)
      count_gap(beats, before, frame);
  }
  return beats;
}

static void clear_beats(gpointer beats)
{
  opf_id_map_clear(&((Beats *)beats)->last_of_process);
}

static void unref_beats(gpointer beats)
{
  g_atomic_rc_box_release_full(beats, clear_beats);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Beats, unref_beats)

guint64 opf_frame_budget(const OpfProfile *profile, OpfMemo *memo)
{
  static const OpfSequel counting = {"beats", count_beats, g_atomic_rc_box_acquire, unref_beats};
  g_autoptr(Beats) beats = opf_sequel_make(&counting, memo, profile, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS(faster_rates); i++)
    if (beats->n_beats[i] >= FEWEST_BEATS && beats->n_beats[i] > beats->n_gaps / 2)
      return OPF_NS_PER_SECOND / faster_rates[i];
  return OPF_NS_PER_SECOND / USUAL_RATE;
}
