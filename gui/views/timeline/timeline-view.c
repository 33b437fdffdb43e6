#include "config.h"

#include "views/timeline/timeline-view.h"

#include <glib/gi18n.h>

#include "present/messages/titles.h"
#include "views/timeline/activity.h"
#include "views/timeline/highlighting.h"
#include "views/timeline/request.h"
#include "widgets/view.h"

#define OPF_TYPE_TIMELINE_VIEW (opf_timeline_view_get_type())
G_DECLARE_FINAL_TYPE(OpfTimelineView, opf_timeline_view, OPF, TIMELINE_VIEW, GtkBox)

struct _OpfTimelineView {
  GtkBox parent;
  OpfState *state;
  OpfTimeRows *rows;
  GtkWidget *grouping;
  OpfTracks *tracks; /* or NULL */
  OpfHighlighting
      *highlighting; /* or NULL; until its successor is ready, it may be of earlier tracks */
  OpfTracksRequest asked;
};

G_DEFINE_FINAL_TYPE(OpfTimelineView, opf_timeline_view, GTK_TYPE_BOX)

static OpfTimeRowInfo row_info(gpointer owner, guint32 row)
{
  const OpfTrack *track = &OPF_TIMELINE_VIEW(owner)->tracks->tracks[row];
  return (OpfTimeRowInfo){track->kind, track->id, (guint32)track->nested};
}

static char *row_name(gpointer owner, guint32 row)
{
  const OpfTracks *tracks = OPF_TIMELINE_VIEW(owner)->tracks;
  return opf_track_title(tracks, &tracks->tracks[row]);
}

/* Highlights of the previous snapshot stay while their row does, or a live view would flicker. */
static gboolean has_highlights(OpfTimelineView *self, guint32 row)
{
  const OpfTracks *highlighted = self->highlighting ? self->highlighting->tracks : NULL;

  return highlighted && row < highlighted->n_tracks &&
         highlighted->tracks[row].kind == self->tracks->tracks[row].kind &&
         highlighted->tracks[row].id == self->tracks->tracks[row].id;
}

static void describe_row(gpointer owner, guint32 row, GPtrArray *lines)
{
  OpfTimelineView *self = owner;

  opf_activity_describe_track(self->tracks, row, lines);
  if (has_highlights(self, row))
    opf_highlighting_describe(self->highlighting, row, lines);
}

static char *describe_moment(gpointer owner, guint32 row, const OpfPlot *plot, guint64 time)
{
  return opf_activity_describe_moment(OPF_TIMELINE_VIEW(owner)->tracks, row, plot, time);
}

static void paint_row(gpointer owner, guint32 row, const OpfPlot *plot, cairo_t *cr)
{
  OpfTimelineView *self = owner;

  opf_activity_paint_track(self->tracks, row, plot, cr);
  if (has_highlights(self, row))
    opf_highlighting_paint(self->highlighting, row, plot, cr);
}

static void show_legend(OpfTimelineView *self)
{
  const char *const titles[] = {_("running"), _("preempted"), _("asleep")};
  g_autoptr(GString) legend = g_string_new(NULL);
  OpfTheme theme = opf_theme_of(self);

  if (self->highlighting)
    opf_highlighting_append_legend(self->highlighting, &theme, legend);
  for (OpfActivity i = 0; self->tracks && self->tracks->has_waits && i < OPF_N_ACTIVITIES; i++)
    opf_legend_append(legend, opf_activity_colour(i, &theme), titles[i]);
  opf_time_rows_set_legend(self->rows, legend->str);
}

static gpointer find_highlights(gpointer highlighting, const OpfProgress *progress, GError **error)
{
  opf_highlighting_compute(highlighting);
  return highlighting;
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
  OpfHighlighting *highlighting = opf_highlighting_new(self->state, self->tracks);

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
  const OpfTracks *tracks = result;

  g_clear_pointer(&self->tracks, opf_tracks_unref);
  self->tracks = result;
  opf_time_rows_set_rows(self->rows, tracks ? tracks->profile : NULL, tracks ? tracks->n_tracks : 0,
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
  return opf_tracks_new(request->profile, request->event, request->by_cpu);
}

static const OpfJobKind building = {N_("Laying out the timeline…"), build_tracks, show_tracks,
                                    opf_tracks_request_free, (GDestroyNotify)opf_tracks_unref};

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
  if (request)
    opf_jobs_start(opf_state_get_jobs(self->state), self, &building, request);
  else if (self->tracks && self->tracks->profile == opf_state_get_profile(self->state))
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
  static const OpfTimeRowSource rows = {row_info,        row_name,  describe_row,
                                        describe_moment, paint_row, 4.0};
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
  g_clear_pointer(&OPF_TIMELINE_VIEW(object)->tracks, opf_tracks_unref);
  G_OBJECT_CLASS(opf_timeline_view_parent_class)->finalize(object);
}

static void opf_timeline_view_class_init(OpfTimelineViewClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_timeline_view_finalize;
}

static void opf_timeline_view_init(OpfTimelineView *self)
{
}
