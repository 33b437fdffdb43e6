#include "config.h"

#include "views/processes/processes-view.h"

#include <glib/gi18n.h>

#include "present/messages/titles.h"
#include "views/processes/load-rows.h"
#include "views/processes/process-rows.h"
#include "views/timeline/request.h"
#include "widgets/view.h"

#define OPF_TYPE_PROCESSES_VIEW (opf_processes_view_get_type())
G_DECLARE_FINAL_TYPE(OpfProcessesView, opf_processes_view, OPF, PROCESSES_VIEW, GtkBox)

struct _OpfProcessesView {
  GtkBox parent;
  OpfState *state;
  OpfTimeRows *time_rows;
  GtkWidget *count;
  OpfProcessChart *chart; /* or NULL */
  OpfTracksRequest asked;
};

G_DEFINE_FINAL_TYPE(OpfProcessesView, opf_processes_view, GTK_TYPE_BOX)

static OpfTimeRowInfo row_info(gpointer owner, guint32 row)
{
  const OpfProcessChart *chart = OPF_PROCESSES_VIEW(owner)->chart;

  if (row >= chart->n_rows)
    return (OpfTimeRowInfo){OPF_TRACK_ALL};
  return (OpfTimeRowInfo){OPF_TRACK_PROCESS, chart->rows[row].process, chart->rows[row].depth};
}

static char *row_name(gpointer owner, guint32 row)
{
  const OpfProcessChart *chart = OPF_PROCESSES_VIEW(owner)->chart;

  if (row >= chart->n_rows)
    return g_strdup(opf_load_row_name(row - chart->n_rows));
  return opf_track_title(chart->tracks, &(OpfTrack){OPF_TRACK_PROCESS, chart->rows[row].process});
}

static void describe_row(gpointer owner, guint32 row, GPtrArray *lines)
{
  const OpfProcessChart *chart = OPF_PROCESSES_VIEW(owner)->chart;

  if (row >= chart->n_rows)
    opf_load_row_describe(chart, row - chart->n_rows, lines);
  else
    opf_process_row_describe(chart, row, lines);
}

static char *describe_moment(gpointer owner, guint32 row, const OpfPlot *plot, guint64 time)
{
  const OpfProcessChart *chart = OPF_PROCESSES_VIEW(owner)->chart;
  return row >= chart->n_rows ? opf_load_row_describe_moment(chart, row - chart->n_rows, time)
                              : NULL;
}

static void paint_row(gpointer owner, guint32 row, const OpfPlot *plot, cairo_t *cr)
{
  const OpfProcessChart *chart = OPF_PROCESSES_VIEW(owner)->chart;

  if (row >= chart->n_rows)
    opf_load_row_paint(chart, row - chart->n_rows, plot, cr);
  else
    opf_process_row_paint(chart, row, plot, cr);
}

static void show_chart(gpointer owner, gpointer result, gpointer request)
{
  OpfProcessesView *self = owner;
  const OpfProcessChart *chart = result;
  const OpfProfile *profile = chart ? chart->tracks->profile : NULL;
  guint32 n_rows = chart ? chart->n_rows : 0;
  g_autofree char *count = g_strdup_printf(ngettext("%u process", "%u processes", n_rows), n_rows);

  g_clear_pointer(&self->chart, opf_process_chart_free);
  self->chart = result;
  opf_time_rows_set_rows(self->time_rows, profile, n_rows,
                         profile && profile->n_loads > 0 ? OPF_N_LOAD_ROWS : 0);
  gtk_label_set_text(GTK_LABEL(self->count), chart ? count : "");
}

static gpointer build_chart(gpointer data, const OpfProgress *progress, GError **error)
{
  const OpfTracksRequest *request = data;
  return opf_process_chart_new(request->shown, request->profile, request->event);
}

static void update(gpointer view, OpfChanges changes)
{
  static const OpfJobKind building = {N_("Laying out the processes…"), build_chart, show_chart,
                                      opf_tracks_request_free,
                                      (GDestroyNotify)opf_process_chart_free};
  OpfProcessesView *self = view;
  OpfTracksRequest *request = opf_tracks_request_renew(&self->asked, self->state, changes, FALSE);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &building);
    show_chart(self, NULL, NULL);
    opf_time_rows_reset(self->time_rows);
  }
  if (request && self->chart)
    request->shown = opf_tracks_ref(self->chart->tracks);
  if (request)
    opf_jobs_start(opf_state_get_jobs(self->state), self, &building, request);
}

GtkWidget *opf_processes_view_new(OpfState *state)
{
  static const OpfTimeRowSource rows = {row_info,        row_name,  describe_row,
                                        describe_moment, paint_row, 8.0};
  OpfProcessesView *self = g_object_new(OPF_TYPE_PROCESSES_VIEW, "visible", TRUE, "orientation",
                                        GTK_ORIENTATION_VERTICAL, NULL);

  self->state = state;
  self->time_rows = opf_time_rows_new(state, _("Process chart"), &rows, self);
  self->count = g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "margin-start", 8, NULL);
  opf_widget_set_class(self->count, "dim-label", TRUE);
  opf_time_rows_add_control(self->time_rows, self->count);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->time_rows), TRUE, TRUE, 0);
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

static void opf_processes_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_PROCESSES_VIEW(object)->chart, opf_process_chart_free);
  G_OBJECT_CLASS(opf_processes_view_parent_class)->finalize(object);
}

static void opf_processes_view_class_init(OpfProcessesViewClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_processes_view_finalize;
}

static void opf_processes_view_init(OpfProcessesView *self)
{
}
