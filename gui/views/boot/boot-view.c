#include "config.h"

#include "views/boot/boot-view.h"

#include <glib/gi18n.h>

#include "present/messages/titles.h"
#include "state/boot-moments.h"
#include "views/boot/unit-rows.h"
#include "views/processes/load-rows.h"
#include "views/processes/process-rows.h"
#include "widgets/view.h"

/* Memory seldom delays a boot, and the Processes page has it. */
#define N_LOAD_ROWS OPF_LOAD_MEMORY

#define OPF_TYPE_BOOT_VIEW (opf_boot_view_get_type())
G_DECLARE_FINAL_TYPE(OpfBootView, opf_boot_view, OPF, BOOT_VIEW, GtkBox)

struct _OpfBootView {
  GtkBox parent;
  OpfState *state;
  OpfTimeRows *time_rows;
  GtkToggleButton *shows_all;
  OpfUnitChart *chart; /* or NULL */
  const GArray *rows;  /* one of the chart's */
  OpfSpanRow clicked;  /* the span of the row that was last asked about */
};

G_DEFINE_FINAL_TYPE(OpfBootView, opf_boot_view, GTK_TYPE_BOX)

/* NULL for a row of the machine's load. */
static const OpfUnitRow *row_at(const OpfBootView *self, guint32 index)
{
  return index < self->rows->len ? &g_array_index(self->rows, OpfUnitRow, index) : NULL;
}

static OpfTimeRowInfo row_info(gpointer owner, guint32 index)
{
  const OpfBootView *self = owner;
  const OpfUnitRow *row = row_at(self, index);

  if (!row || row->kind != OPF_UNIT_ROW_PROCESS)
    return (OpfTimeRowInfo){OPF_TRACK_ALL};
  return (OpfTimeRowInfo){OPF_TRACK_PROCESS, self->chart->processes->rows[row->process_row].process,
                          row->depth};
}

static char *row_name(gpointer owner, guint32 index)
{
  const OpfBootView *self = owner;
  const OpfUnitRow *row = row_at(self, index);

  if (!row)
    return g_strdup(opf_load_row_name(index - self->rows->len));
  if (row->kind != OPF_UNIT_ROW_PROCESS)
    return opf_unit_row_name(row);
  return opf_track_title(self->chart->processes->tracks,
                         &(OpfTrack){OPF_TRACK_PROCESS, row_info(owner, index).id});
}

static void describe_row(gpointer owner, guint32 index, GPtrArray *lines)
{
  const OpfBootView *self = owner;
  const OpfUnitRow *row = row_at(self, index);

  if (!row)
    opf_load_row_describe(self->chart->processes, index - self->rows->len, lines);
  else if (row->kind == OPF_UNIT_ROW_PROCESS)
    opf_process_row_describe(self->chart->processes, row->process_row, lines);
  else
    opf_unit_row_describe(self->chart->boot, row, lines);
}

static char *describe_moment(gpointer owner, guint32 index, const OpfPlot *plot, guint64 time)
{
  const OpfBootView *self = owner;

  return row_at(self, index)
             ? NULL
             : opf_load_row_describe_moment(self->chart->processes, index - self->rows->len, time);
}

static void paint_row(gpointer owner, guint32 index, const OpfPlot *plot, cairo_t *cr)
{
  const OpfBootView *self = owner;
  const OpfUnitRow *row = row_at(self, index);

  if (index == self->rows->len)
    opf_boot_paint_unrecorded(self->chart->boot, plot, cr);
  if (!row)
    opf_load_row_paint(self->chart->processes, index - self->rows->len, plot, cr);
  else if (row->kind == OPF_UNIT_ROW_PROCESS)
    opf_process_row_paint(self->chart->processes, row->process_row, plot, cr);
  else
    opf_unit_row_paint(self->chart->boot, row, plot, cr);
}

static const OpfSpanRow *row_spans(gpointer owner, guint32 index)
{
  OpfBootView *self = owner;
  const OpfUnitRow *row = row_at(self, index);
  const OpfSpan *span = row && row->unit ? row->span : NULL;

  if (!span)
    return NULL;
  g_array_index(self->clicked.spans, OpfRowSpan, 0) = (OpfRowSpan){
      span->start, span->end, span->end, (guint32)(span - self->chart->boot->profile->spans)};
  return &self->clicked;
}

static void show_span(gpointer owner, const OpfSpan *span)
{
  opf_boot_moments_show_unit(OPF_BOOT_VIEW(owner)->state, span);
}

static void show_rows(OpfBootView *self)
{
  const OpfUnitChart *chart = self->chart;
  const OpfProfile *profile = chart ? chart->boot->profile : NULL;

  self->rows = !chart                                          ? NULL
               : gtk_toggle_button_get_active(self->shows_all) ? chart->all
                                                               : chart->chain;
  opf_time_rows_set_rows(self->time_rows, profile, chart ? self->rows->len : 0,
                         profile && profile->n_loads > 0 ? N_LOAD_ROWS : 0);
}

static void show_chart(gpointer owner, gpointer result, gpointer profile)
{
  OpfBootView *self = owner;
  G_GNUC_UNUSED g_autoptr(OpfUnitChart) earlier = self->chart;

  self->chart = result;
  show_rows(self);
}

static gpointer build_chart(gpointer profile, const OpfProgress *progress, GError **error)
{
  return opf_unit_chart_new(profile);
}

static void update(gpointer view, OpfChanges changes)
{
  static const OpfJobKind building = {N_("Laying out the processes…"), build_chart, show_chart,
                                      (GDestroyNotify)opf_profile_unref,
                                      (GDestroyNotify)opf_unit_chart_free};
  OpfBootView *self = view;

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &building);
    show_chart(self, NULL, NULL);
    opf_time_rows_reset(self->time_rows);
  }
  if (opf_boot_view_applies(self->state, view))
    opf_jobs_start(opf_state_get_jobs(self->state), self, &building,
                   opf_profile_ref(opf_state_get_profile(self->state)));
}

static void show_legend(OpfBootView *self)
{
  OpfTheme theme = opf_theme_of(self);
  g_autoptr(GPtrArray) legend = opf_unit_rows_legend(&theme);

  opf_time_rows_set_legend(self->time_rows, legend);
}

gboolean opf_boot_view_applies(OpfState *state, GtkWidget *view)
{
  return opf_state_get_profile(state) && opf_profile_has_boot(opf_state_get_profile(state));
}

GtkWidget *opf_boot_view_new(OpfState *state)
{
  static const OpfTimeRowSource rows = {row_info,  row_name, describe_row, describe_moment,
                                        paint_row, 8.0,      row_spans,    show_span};
  OpfBootView *self = g_object_new(OPF_TYPE_BOOT_VIEW, "visible", TRUE, "orientation",
                                   GTK_ORIENTATION_VERTICAL, NULL);

  self->state = state;
  self->time_rows = opf_time_rows_new(state, _("Boot chart"), &rows, self);
  self->shows_all = g_object_new(
      GTK_TYPE_CHECK_BUTTON, "visible", TRUE, "label", _("All units"), "margin-start", 6,
      "tooltip-text", _("Show every unit and process, not only what the boot waited for"), NULL);
  opf_time_rows_add_control(self->time_rows, GTK_WIDGET(self->shows_all));
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->time_rows), TRUE, TRUE, 0);
  g_signal_connect_swapped(self->shows_all, "toggled", G_CALLBACK(show_rows), self);
  g_signal_connect(self, "style-updated", G_CALLBACK(show_legend), NULL);
  g_signal_connect(self, "map", G_CALLBACK(show_legend), NULL);
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE, update);
  return GTK_WIDGET(self);
}

static void opf_boot_view_finalize(GObject *object)
{
  OpfBootView *self = OPF_BOOT_VIEW(object);

  g_clear_pointer(&self->chart, opf_unit_chart_free);
  g_array_unref(self->clicked.spans);
  G_OBJECT_CLASS(opf_boot_view_parent_class)->finalize(object);
}

static void opf_boot_view_class_init(OpfBootViewClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_boot_view_finalize;
}

static void opf_boot_view_init(OpfBootView *self)
{
  GArray *one = g_array_new(FALSE, TRUE, sizeof(OpfRowSpan));
  self->clicked = (OpfSpanRow){OPF_SPAN_UNIT, OPF_NONE, g_array_set_size(one, 1)};
}
