#include "query/marks/frames.h"

#include <math.h>

#include "base/units.h"

#define USUAL_RATE 60
#define FEWEST_BEATS 20
/* The first so many frames tell the rate well enough. */
#define MOST_FRAMES 10000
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

guint64 opf_frame_budget(const OpfProfile *profile)
{
  guint32 n_beats[G_N_ELEMENTS(faster_rates)] = {0}, n_gaps = 0;
  g_auto(OpfIdMap) last_of_process = {0};

  /* The frames of one process come from one thread, and so are in order. */
  for (guint32 i = 0; i < MIN(opf_profile_count_spans(profile, OPF_SPAN_FRAME), MOST_FRAMES); i++) {
    const OpfSpan *frame = opf_profile_span(profile, OPF_SPAN_FRAME, i);
    const OpfSpan *before =
        opf_profile_span(profile, OPF_SPAN_FRAME, opf_id_map_get(&last_of_process, frame->process));

    opf_id_map_set(&last_of_process, frame->process, i);
    if (!before || before->start >= frame->start)
      continue;

    double gap = (double)(frame->start - before->start);
    guint32 rate = find_rate(gap);
    n_gaps++;
    if (rate != OPF_NONE && (double)(before->end - before->start) < FULLEST_BEAT * gap)
      n_beats[rate]++;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(faster_rates); i++)
    if (n_beats[i] >= FEWEST_BEATS && n_beats[i] > n_gaps / 2)
      return OPF_NS_PER_SECOND / faster_rates[i];
  return OPF_NS_PER_SECOND / USUAL_RATE;
}
