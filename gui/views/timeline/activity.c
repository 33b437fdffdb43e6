#include "config.h"

#include "views/timeline/activity.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "symbols/names/short-name.h"

/* Samples are painted singly once each has so many pixels. */
#define SAMPLE_PIXELS 4
/* In narrower bins the scheduler's time slices show as noise. */
#define BIN_PIXELS 4
#define MARGIN 2
/* Where one sample makes a pixel's whole level, it must not vanish. */
#define LEAST_HEIGHT 1.0

OpfColour opf_activity_colour(OpfActivity activity, const OpfTheme *theme)
{
  /* Light and dark, and the same in high contrast, where lightness alone tells them apart. */
  static const guint32 colours[][2][2] = {
      [OPF_ACTIVITY_RUNNING] = {{0xf5993d, 0xde8733}, {0xb84a00, 0xffa348}},
      [OPF_ACTIVITY_PREEMPTED] = {{0xb9988f, 0x7d5f57}, {0x0b2a7a, 0xe3edff}},
      [OPF_ACTIVITY_SLEEPING] = {{0xd6dee8, 0x4a525e}, {0x8c949c, 0x747b84}},
  };
  return opf_colour_from_hex(colours[activity][theme->high_contrast][theme->dark]);
}

/* The weight that accrued at each pixel, on average over its bin. */
static double *bin_pixels(const OpfLane *lane, const OpfPlot *plot, double *peak)
{
  int n_bins = MAX(plot->width / BIN_PIXELS, 1);
  g_autofree double *bins = g_new(double, n_bins);
  double *pixels = g_new(double, plot->width);

  opf_lane_bin(lane, plot->from, plot->to, (guint)n_bins, bins);
  for (int x = 0; x < plot->width; x++) {
    pixels[x] = bins[(gint64)x * n_bins / plot->width] * n_bins / plot->width;
    *peak = MAX(*peak, pixels[x]);
  }
  return pixels;
}

double *opf_activity_levels(const OpfLane *lane, const OpfLane *yardstick, const OpfPlot *plot)
{
  double full = 0;
  double *levels = bin_pixels(lane, plot, &full);

  if (lane->unit > 0) {
    double one_cpu = (double)(plot->to - plot->from) / plot->width / lane->unit;
    full = one_cpu * (yardstick ? 1 : MAX(1, round(full / one_cpu)));
  } else if (yardstick && yardstick != lane) {
    g_free(bin_pixels(yardstick, plot, &full));
  }
  for (int i = 0; i < plot->width; i++)
    levels[i] = full > 0 ? MIN(levels[i] / full, 1) : 0;
  return levels;
}

void opf_activity_fill(cairo_t *cr, const OpfPlot *plot, const double *floors, const double *levels)
{
  int room = plot->height - MARGIN, bottom = plot->y + plot->height;

  for (int i = 0, end; i < plot->width; i = end) {
    /* The pixels of one bin make one rectangle. */
    for (end = i + 1; end < plot->width; end++)
      if (levels[end] != levels[i] || (floors && floors[end] != floors[i]))
        break;
    if (levels[i] < 1e-6)
      continue;
    double low = floors ? round(MIN(floors[i], 1) * room) : 0;
    double high = MIN(round(((floors ? floors[i] : 0) + levels[i]) * room), room);
    double height = MAX(high - low, floors ? 0 : LEAST_HEIGHT);
    cairo_rectangle(cr, plot->x + i, bottom - low - height, end - i, height);
  }
  cairo_fill(cr);
}

static OpfFunctionId sampled_function(const OpfProfile *profile, const OpfLane *lane, gsize index)
{
  OpfStackId stack = opf_samples_stack(lane->samples, index);
  if (stack == OPF_NONE)
    return OPF_NONE;
  return profile->locations[profile->frames[profile->stacks[stack].frame].location].function;
}

/* Sets the positions of the samples that reach into the plot, and says whether they are few. */
static gboolean find_single_samples(const OpfLane *lane, const OpfPlot *plot, guint32 *first,
                                    guint32 *end)
{
  *first = opf_lane_count_before(lane, plot->from);
  *end = MIN(opf_lane_count_before(lane, plot->to) + 1, lane->length);
  if (*end <= *first || *end - *first > (guint32)plot->width / SAMPLE_PIXELS)
    return FALSE;

  double period = lane->unit > 0 ? lane->total * lane->unit / lane->length : lane->interval;
  return period == 0 || period * plot->width >= (double)(plot->to - plot->from) * SAMPLE_PIXELS;
}

static gboolean paint_samples(const OpfLane *lane, const OpfPlot *plot, cairo_t *cr)
{
  guint32 first, end;

  if (!find_single_samples(lane, plot, &first, &end))
    return FALSE;
  for (guint32 position = first; position < end; position++) {
    OpfLaneSpan span = opf_lane_span(lane, position);
    double right = round(opf_plot_x(plot, span.end));
    double width = MAX(right - round(opf_plot_x(plot, span.start)) - 1, 2);

    cairo_rectangle(cr, right - width, plot->y + MARGIN, width, plot->height - MARGIN);
    cairo_fill(cr);
  }
  return TRUE;
}

/* Counts are measured against the busiest thread or CPU, and a process only against itself. */
static const OpfLane *yardstick_for(const OpfTracks *tracks, const OpfTrack *track)
{
  if (track->kind == OPF_TRACK_PROCESS || track->kind == OPF_TRACK_ALL)
    return NULL;
  return &tracks->tracks[tracks->tracks[0].kind == OPF_TRACK_PROCESS].lanes[OPF_ACTIVITY_RUNNING];
}

double *opf_activity_part_levels(const OpfTracks *tracks, guint32 index, const OpfLane *part,
                                 const OpfPlot *plot)
{
  const OpfTrack *track = &tracks->tracks[index];
  const OpfLane *running = &track->lanes[OPF_ACTIVITY_RUNNING];
  double peak = 0;
  double *levels = opf_activity_levels(running, yardstick_for(tracks, track), plot);
  g_autofree double *wholes = bin_pixels(running, plot, &peak);
  g_autofree double *parts = bin_pixels(part, plot, &peak);

  for (int i = 0; i < plot->width; i++)
    levels[i] *= wholes[i] > 0 ? MIN(parts[i] / wholes[i], 1) : 0;
  return levels;
}

void opf_activity_paint_track(const OpfTracks *tracks, guint32 index, const OpfPlot *plot,
                              cairo_t *cr)
{
  const OpfTrack *track = &tracks->tracks[index];
  const OpfLane *running = &track->lanes[OPF_ACTIVITY_RUNNING];
  g_autofree double *floors = g_new0(double, plot->width);

  /* Waits hang from the top, so that they meet the running time whatever its unit. */
  for (OpfActivity activity = OPF_ACTIVITY_SLEEPING; activity > OPF_ACTIVITY_RUNNING; activity--) {
    const OpfLane *lane = &track->lanes[activity];
    if (lane->length == 0)
      continue;
    g_autofree double *levels = opf_activity_levels(lane, lane, plot);
    g_autofree double *starts = g_new(double, plot->width);
    for (int i = 0; i < plot->width; i++) {
      floors[i] += levels[i];
      starts[i] = MAX(1 - floors[i], 0);
    }
    opf_cairo_set_colour(cr, opf_activity_colour(activity, plot->theme));
    opf_activity_fill(cr, plot, starts, levels);
  }
  opf_cairo_set_colour(cr, opf_activity_colour(OPF_ACTIVITY_RUNNING, plot->theme));
  if (running->length == 0 || paint_samples(running, plot, cr))
    return;
  g_autofree double *levels = opf_activity_levels(running, yardstick_for(tracks, track), plot);
  opf_activity_fill(cr, plot, NULL, levels);
}

char *opf_activity_describe_running(const OpfTracks *tracks, const OpfLane *lane)
{
  const OpfEvent *event = &tracks->profile->events[tracks->event];
  g_autofree char *weight =
      opf_format_weight(lane->total, opf_shown_unit(event->name, event->unit));
  g_autofree char *share = opf_format_share(lane->total, lane->samples->total_weight);

  return g_strdup_printf(_("%s: %s (%s)"), opf_event_title(event->name), weight, share);
}

/* Finds the sample whose span holds `time`, give or take `slack`. */
static gboolean find_span(const OpfLane *lane, guint64 time, guint64 slack, OpfLaneSpan *span)
{
  guint32 position = opf_lane_count_before(lane, time - MIN(time, slack));

  if (position >= lane->length)
    return FALSE;
  *span = opf_lane_span(lane, position);
  return span->start - MIN(span->start, slack) <= time;
}

char *opf_activity_describe_moment(const OpfTracks *tracks, guint32 index, const OpfPlot *plot,
                                   guint64 time)
{
  const OpfTrack *track = &tracks->tracks[index];
  const OpfProfile *profile = tracks->profile;
  double pixel = MAX((double)(plot->to - plot->from) / plot->width, 1);
  const OpfLane *running = &track->lanes[OPF_ACTIVITY_RUNNING];
  OpfLaneSpan span;

  for (OpfActivity activity = OPF_ACTIVITY_PREEMPTED; activity < OPF_N_ACTIVITIES; activity++) {
    if (!find_span(&track->lanes[activity], time, 0, &span))
      continue;
    g_autofree char *length = opf_format_duration((double)(span.end - span.start));
    g_autofree char *start =
        opf_format_instant(span.start - MIN(span.start, profile->start), pixel);
    return g_strdup_printf(activity == OPF_ACTIVITY_SLEEPING ? _("Asleep for %s from %s")
                                                             : _("Preempted for %s from %s"),
                           length, start);
  }
  if (!find_span(running, time, 0, &span) && !find_span(running, time, (guint64)(2 * pixel), &span))
    return NULL;

  OpfFunctionId function = sampled_function(profile, running, span.index);
  g_autofree char *when = opf_format_instant(span.end - profile->start, pixel);
  if (function == OPF_NONE)
    return g_strdup_printf(_("Sample at %s"), when);
  g_autofree char *name = opf_short_name(profile->functions[function].name, OPF_NAME_NO_TEMPLATES);
  return g_strdup_printf(_("Sample at %s in %s"), when, name);
}

void opf_activity_describe_track(const OpfTracks *tracks, guint32 index, GPtrArray *lines)
{
  const OpfTrack *track = &tracks->tracks[index];

  if (tracks->event != OPF_NONE)
    g_ptr_array_add(lines,
                    opf_activity_describe_running(tracks, &track->lanes[OPF_ACTIVITY_RUNNING]));
  if (tracks->has_waits && track->kind == OPF_TRACK_THREAD) {
    g_autofree char *asleep = opf_format_duration(track->lanes[OPF_ACTIVITY_SLEEPING].total);
    g_autofree char *preempted = opf_format_duration(track->lanes[OPF_ACTIVITY_PREEMPTED].total);
    g_ptr_array_add(lines,
                    g_strdup_printf(_("Asleep for %s, preempted for %s"), asleep, preempted));
  }
}
