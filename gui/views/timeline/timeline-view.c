#include "config.h"

#include "views/timeline/timeline-view.h"

#include <glib/gi18n.h>

#include "model/shortener.h"
#include "present/colours/span-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "state/moments.h"
#include "views/timeline/activity.h"
#include "views/timeline/curve-plot.h"
#include "views/timeline/highlighting.h"
#include "views/timeline/request.h"
#include "views/timeline/span-plot.h"
#include "views/timeline/timeline-data.h"
#include "widgets/legend.h"
#include "widgets/view.h"

#define OPF_TYPE_TIMELINE_VIEW (opf_timeline_view_get_type())
G_DECLARE_FINAL_TYPE(OpfTimelineView, opf_timeline_view, OPF, TIMELINE_VIEW, GtkBox)

struct _OpfTimelineView {
  GtkBox parent;
  OpfState *state;
  OpfTimeRows *rows;
  GtkWidget *grouping;
  OpfTimelineData *data; /* or NULL */
  OpfHighlighting
      *highlighting; /* or NULL; until its successor is ready, it may be of earlier tracks */
  OpfTracksRequest asked;
};

G_DEFINE_FINAL_TYPE(OpfTimelineView, opf_timeline_view, GTK_TYPE_BOX)

/* Exactly one of `frames`, `track` and `counter` is set. */
typedef struct {
  const OpfSpanRow *frames;
  const OpfTrack *track;
  const OpfSeries *counter;
  guint32 index; /* of the track */
  const OpfSpanRow *spans;
  const OpfCurve *curve;
} Row;

static Row find_row(OpfTimelineView *self, guint32 index)
{
  const OpfTimelineData *data = self->data;

  if (index < data->frames->len) {
    const OpfSpanRow *frames = &g_array_index(data->frames, OpfSpanRow, index);
    return (Row){.frames = frames, .spans = frames};
  }
  index -= data->frames->len;
  if (index < data->tracks->n_tracks) {
    const OpfTrack *track = &data->tracks->tracks[index];
    return (Row){.track = track,
                 .index = index,
                 .spans = opf_timeline_stalls_of(data, track),
                 .curve = opf_timeline_resident_of(data, track)};
  }
  OpfSeriesId series = g_array_index(data->counters, OpfSeriesId, index - data->tracks->n_tracks);
  return (Row){.counter = &data->tracks->profile->series[series],
               .curve = &g_array_index(data->curves, OpfCurve, series)};
}

static OpfTimeRowInfo row_info(gpointer owner, guint32 index)
{
  const OpfTrack *track = find_row(owner, index).track;

  return track ? (OpfTimeRowInfo){track->kind, track->id, (guint32)track->nested}
               : (OpfTimeRowInfo){OPF_TRACK_ALL};
}

static char *row_name(gpointer owner, guint32 index)
{
  const OpfTimelineData *data = OPF_TIMELINE_VIEW(owner)->data;
  Row row = find_row(owner, index);

  if (row.track)
    return opf_track_title(data->tracks, row.track);
  if (row.counter)
    return *row.counter->group ? g_strdup_printf(_("%s: %s"), row.counter->group, row.counter->name)
                               : g_strdup(row.counter->name);
  if (data->frames->len == 1 || row.frames->owner == OPF_NONE)
    return g_strdup(_("Frame times"));
  return g_strdup_printf(_("Frames of %s"),
                         data->tracks->profile->processes[row.frames->owner].name);
}

static const OpfSpanRow *row_spans(gpointer owner, guint32 index)
{
  return find_row(owner, index).spans;
}

static void show_span(gpointer owner, const OpfSpan *span)
{
  OpfTimelineView *self = owner;
  opf_moments_show(self->state, span, opf_span_site(&self->data->notes, span));
}

/* Highlights of the previous snapshot stay while their track does, or a live view would flicker. */
static gboolean has_highlights(OpfTimelineView *self, Row row)
{
  const OpfTracks *earlier = self->highlighting ? self->highlighting->tracks : NULL;

  return earlier && row.track && row.index < earlier->n_tracks &&
         earlier->tracks[row.index].kind == row.track->kind &&
         earlier->tracks[row.index].id == row.track->id;
}

static void describe_row(gpointer owner, guint32 index, GPtrArray *lines)
{
  OpfTimelineView *self = owner;
  Row row = find_row(self, index);

  if (row.track)
    opf_activity_describe_track(self->data->tracks, row.index, lines);
  if (has_highlights(self, row))
    opf_highlighting_describe(self->highlighting, row.index, lines);
  if (row.spans)
    opf_span_row_describe(&self->data->notes, row.spans, lines);
  if (row.counter)
    opf_counter_describe(row.counter, row.curve, lines);
  else if (row.curve)
    opf_resident_describe(row.curve, lines);
}

static char *describe_moment(gpointer owner, guint32 index, const OpfPlot *plot, guint64 time)
{
  const OpfTimelineData *data = OPF_TIMELINE_VIEW(owner)->data;
  const OpfProfile *profile = data->tracks->profile;
  Row row = find_row(owner, index);

  if (row.counter)
    return opf_counter_describe_moment(profile, row.counter, row.curve, time);

  char *parts[] = {opf_span_row_describe_moment(&data->notes, row.spans, plot, time),
                   row.track ? opf_activity_describe_moment(data->tracks, row.index, plot, time)
                             : NULL,
                   row.curve ? opf_resident_describe_moment(row.curve, time) : NULL};
  GString *text = g_string_new(NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
    if (parts[i])
      g_string_append_printf(text, "%s%s", text->len > 0 ? " · " : "", parts[i]);
    g_free(parts[i]);
  }
  return g_string_free(text, text->len == 0);
}

static void paint_track(OpfTimelineView *self, Row row, const OpfPlot *plot, cairo_t *cr)
{
  opf_activity_paint_track(self->data->tracks, row.index, plot, cr);
  if (has_highlights(self, row))
    opf_highlighting_paint(self->highlighting, row.index, plot, cr);
  if (row.curve)
    opf_resident_paint(row.curve, self->data->largest_resident, plot, cr);
  if (row.spans)
    opf_stalls_paint(row.spans, plot, cr);
}

static void paint_row(gpointer owner, guint32 index, const OpfPlot *plot, cairo_t *cr)
{
  OpfTimelineView *self = owner;
  Row row = find_row(self, index);

  if (row.track)
    paint_track(self, row, plot, cr);
  else if (row.counter)
    opf_counter_paint(row.curve, plot, cr);
  else
    opf_frames_paint(&self->data->notes, row.frames, plot, cr);
}

static gboolean has_activity(const OpfTracks *tracks, OpfActivity activity)
{
  for (guint32 i = 0; i < tracks->n_tracks; i++)
    if (tracks->tracks[i].lanes[activity].length > 0)
      return TRUE;
  return FALSE;
}

/* The last ones are left out first. */
static void append_keys(const OpfTimelineData *data, const OpfTheme *theme, GPtrArray *legend)
{
  const char *const titles[] = {_("Running"), _("No CPU"), _("Waiting")};
  g_autofree char *size = opf_format_weight(data->largest_resident, OPF_UNIT_BYTES);
  g_autofree char *resident = g_strdup_printf(_("Memory, up to %s"), size);

  if (data->tracks->by_cpu)
    return;
  if (data->stalls->len > 0)
    opf_legend_append(legend, opf_palette_late(theme->dark), _("Stall"));
  for (OpfActivity i = 0; data->tracks->has_waits && i < OPF_N_ACTIVITIES; i++)
    if (has_activity(data->tracks, i))
      opf_legend_append(legend, opf_activity_colour(i, theme), titles[i]);
  if (data->largest_resident > 0)
    opf_legend_append_line(legend, opf_palette_curve(OPF_SERIES_RESIDENT, theme->dark), resident);
}

static void show_legend(OpfTimelineView *self)
{
  g_autoptr(GPtrArray) legend = opf_legend_new();
  OpfTheme theme = opf_theme_of(self);

  if (self->highlighting)
    opf_highlighting_append_legend(self->highlighting, &theme, legend);
  if (self->data)
    append_keys(self->data, &theme, legend);
  opf_time_rows_set_legend(self->rows, legend);
}

static gpointer find_highlights(gpointer highlighting, const OpfProgress *progress, GError **error)
{
  return opf_highlighting_compute(highlighting, progress->cancellable, error) ? highlighting : NULL;
}

static void set_highlighting(OpfTimelineView *self, OpfHighlighting *highlighting)
{
  g_clear_pointer(&self->highlighting, opf_highlighting_free);
  self->highlighting = highlighting;
  show_legend(self);
}

static void show_highlights(gpointer owner, gpointer result, gpointer input)
{
  OpfHighlighting *highlighting = result;

  set_highlighting(owner, g_memdup2(highlighting, sizeof *highlighting));
  *highlighting = (OpfHighlighting){0};
}

static void renew_highlights(OpfTimelineView *self)
{
  static const OpfJobKind kind = {NULL, find_highlights, show_highlights,
                                  (GDestroyNotify)opf_highlighting_free};
  OpfHighlighting *highlighting =
      opf_highlighting_new(self->state, self->data ? self->data->tracks : NULL);

  if (highlighting) {
    opf_jobs_start(opf_state_get_jobs(self->state), self, &kind, highlighting);
  } else {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &kind);
    set_highlighting(self, NULL);
  }
}

static void show_tracks(gpointer owner, gpointer result, gpointer request)
{
  OpfTimelineView *self = owner;
  const OpfTimelineData *data = result;
  const OpfTracks *tracks = data ? data->tracks : NULL;

  g_clear_pointer(&self->data, opf_timeline_data_free);
  self->data = result;
  opf_time_rows_set_rows(self->rows, tracks ? tracks->profile : NULL,
                         tracks ? data->frames->len + tracks->n_tracks + data->counters->len : 0,
                         0);
  show_legend(self);
  renew_highlights(self);
  if (tracks && tracks->event != OPF_NONE) {
    const OpfSamples *samples = &tracks->profile->samples[tracks->event];
    gtk_widget_set_visible(self->grouping, samples->has_cpus && samples->has_threads);
  }
}

static gpointer build_tracks(gpointer data, const OpfProgress *progress, GError **error)
{
  const OpfTracksRequest *request = data;
  return opf_timeline_data_new(request->shown, request->filter, request->event, request->by_cpu);
}

static const OpfJobKind building = {N_("Laying out the timeline…"), build_tracks, show_tracks,
                                    opf_tracks_request_free,
                                    (GDestroyNotify)opf_timeline_data_free};

static void update(gpointer view, OpfChanges changes)
{
  OpfTimelineView *self = view;
  gboolean by_cpu = g_settings_get_boolean(opf_state_get_settings(self->state), "timeline-by-cpu");

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &building);
    show_tracks(self, NULL, NULL);
    opf_time_rows_reset(self->rows);
  }
  OpfTracksRequest *request = opf_tracks_request_renew(&self->asked, self->state, changes, by_cpu);
  if (request && self->data)
    request->shown = opf_tracks_ref(self->data->tracks);
  if (request)
    opf_jobs_start(opf_state_get_jobs(self->state), self, &building, request);
  else if (self->data &&
           opf_profile_whole(self->data->tracks->profile) == opf_state_get_profile(self->state))
    renew_highlights(self);
}

static void on_by_cpu_changed(OpfTimelineView *self)
{
  update(self, 0);
}

static GtkWidget *add_choice(GtkWidget *box, const char *label, const char *tooltip,
                             GtkWidget *group)
{
  return g_object_new(GTK_TYPE_RADIO_BUTTON, "label", label, "tooltip-text", tooltip, "group",
                      group, "draw-indicator", FALSE, "visible", TRUE, "parent", box, NULL);
}

static GtkWidget *make_grouping(GSettings *settings)
{
  GtkWidget *box = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "margin-start", 2, NULL);
  GtkWidget *threads = add_choice(box, _("Threads"), _("Show a track for each thread"), NULL);
  GtkWidget *cpus = add_choice(box, _("CPUs"), _("Show a track for each CPU"), threads);

  g_settings_bind(settings, "timeline-by-cpu", cpus, "active", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind(settings, "timeline-by-cpu", threads, "active",
                  G_SETTINGS_BIND_GET | G_SETTINGS_BIND_INVERT_BOOLEAN);
  return box;
}

GtkWidget *opf_timeline_view_new(OpfState *state)
{
  static const OpfTimeRowSource rows = {row_info,  row_name, describe_row, describe_moment,
                                        paint_row, 4.0,      row_spans,    show_span};
  OpfTimelineView *self = g_object_new(OPF_TYPE_TIMELINE_VIEW, "visible", TRUE, "orientation",
                                       GTK_ORIENTATION_VERTICAL, NULL);
  GSettings *settings = opf_state_get_settings(state);

  self->state = state;
  self->rows = opf_time_rows_new(state, _("Timeline"), &rows, self);
  self->grouping = make_grouping(settings);
  opf_time_rows_add_control(self->rows, self->grouping);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->rows), TRUE, TRUE, 0);

  g_signal_connect_object(settings, "changed::timeline-by-cpu", G_CALLBACK(on_by_cpu_changed), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_swapped(self->rows, "style-updated", G_CALLBACK(show_legend), self);
  opf_view_watch(self, state,
                 OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER |
                     OPF_CHANGED_SELECTION | OPF_CHANGED_SEARCH,
                 update);
  return GTK_WIDGET(self);
}

static void opf_timeline_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_TIMELINE_VIEW(object)->highlighting, opf_highlighting_free);
  g_clear_pointer(&OPF_TIMELINE_VIEW(object)->data, opf_timeline_data_free);
  G_OBJECT_CLASS(opf_timeline_view_parent_class)->finalize(object);
}

static void opf_timeline_view_class_init(OpfTimelineViewClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_timeline_view_finalize;
}

static void opf_timeline_view_init(OpfTimelineView *self)
{
}
