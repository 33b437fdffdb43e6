#include "config.h"

#include "views/latency/latency-view.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/latency-text.h"
#include "present/sheets/latency-sheets.h"
#include "query/live/live-filter.h"
#include "state/moments.h"
#include "views/latency/histogram.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfLatencyView, opf_latency_view, OPF, LATENCY_VIEW, GtkBox)

struct _OpfLatencyView {
  GtkBox parent;
  OpfState *state;
  GtkWidget *bar, *measure, *wakers, *charts;
  GtkComboBoxText *threads;
  OpfHistogram *periods, *wakeups;
  OpfSheetView *table;
  OpfLatency *latency;          /* or NULL */
  const OpfSheet *latest_sheet; /* the table may still show an earlier one */
  gboolean is_filling;
};

G_DEFINE_FINAL_TYPE(OpfLatencyView, opf_latency_view, GTK_TYPE_BOX)

static const OpfPeriodicThread *chosen_thread(const OpfLatencyView *self)
{
  int index = gtk_combo_box_get_active(GTK_COMBO_BOX(self->threads));

  return self->latency && index >= 0 && (guint)index < self->latency->n_threads
             ? &self->latency->threads[index]
             : NULL;
}

static const OpfOutlier *outlier_at(const OpfPeriodicThread *thread, guint row)
{
  return &g_array_index(thread->outliers, OpfOutlier, row);
}

static guint64 length_of(const OpfOutlier *outlier)
{
  return outlier->span->end - outlier->span->start;
}

static guint64 least_outlier(const OpfPeriodicThread *thread, OpfSpanKind kind)
{
  guint64 least = G_MAXUINT64;

  for (guint i = 0; thread && i < thread->outliers->len; i++)
    if (outlier_at(thread, i)->span->kind == kind)
      least = MIN(least, length_of(outlier_at(thread, i)));
  return least;
}

static void show_thread(OpfLatencyView *self)
{
  if (self->is_filling)
    return;

  const OpfPeriodicThread *thread = chosen_thread(self);
  g_autofree char *wakers = thread ? opf_wakers_text(thread) : NULL;
  g_autofree char *plain = opf_text_plain(wakers ? wakers : "");
  g_autoptr(OpfSheet) sheet =
      thread ? opf_outlier_sheet_new(self->latency->filter->profile, thread) : NULL;

  gtk_label_set_text(GTK_LABEL(self->wakers), plain);
  gtk_widget_set_visible(self->measure, thread && thread->wakeup.count == 0);
  opf_histogram_set(self->periods, thread ? &thread->period : NULL,
                    least_outlier(thread, OPF_SPAN_LONG_PERIOD));
  opf_histogram_set(self->wakeups, thread ? &thread->wakeup : NULL,
                    least_outlier(thread, OPF_SPAN_LATE_WAKEUP));
  self->latest_sheet = sheet;
  opf_sheet_view_set_sheet(self->table, sheet);
  gtk_widget_set_visible(GTK_WIDGET(self->table), sheet && sheet->n_rows > 0);
}

/* Takes `latency`, which may be NULL. The same thread stays chosen. */
static void set_latency(OpfLatencyView *self, OpfLatency *latency)
{
  OpfThreadId chosen = chosen_thread(self) ? chosen_thread(self)->thread : OPF_NONE;
  guint32 active = 0;

  self->is_filling = TRUE;
  g_clear_pointer(&self->latency, opf_latency_unref);
  self->latency = latency;
  gtk_combo_box_text_remove_all(self->threads);
  for (guint32 i = 0; latency && i < latency->n_threads; i++) {
    g_autofree char *title =
        opf_periodic_thread_title(latency->filter->profile, &latency->threads[i]);
    g_autofree char *plain = opf_text_plain(title);

    gtk_combo_box_text_append_text(self->threads, plain);
    active = latency->threads[i].thread == chosen ? i : active;
  }
  if (latency && latency->n_threads > 0)
    gtk_combo_box_set_active(GTK_COMBO_BOX(self->threads), (int)active);
  self->is_filling = FALSE;
  show_thread(self);
}

/* Choosing an outlier filters by it, which must not take the others off the page. */
static gpointer measure(gpointer filter, const OpfProgress *progress, GError **error)
{
  g_autoptr(OpfFilter) all = opf_filter_new_for_spans(filter);
  return opf_latency_new(all, progress->cancellable, error);
}

static void on_measured(gpointer view, gpointer latency, gpointer filter)
{
  set_latency(view, latency);
}

static const OpfJobKind latency_job = {
    N_("Finding periodic threads…"),   measure, on_measured, (GDestroyNotify)opf_filter_unref,
    (GDestroyNotify)opf_latency_unref,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfLatencyView *self = view;
  OpfJobs *jobs = opf_state_get_jobs(self->state);
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(jobs, self, &latency_job);
    set_latency(self, NULL);
  }
  if (filter)
    opf_jobs_start(jobs, self, &latency_job, opf_filter_ref(filter));
}

static void go_to(OpfLatencyView *self, const OpfOutlier *outlier)
{
  OpfSpan span = *outlier->span;

  /* What made a wake-up late is in the other threads. */
  if (!outlier->cause)
    span.thread = OPF_NONE;
  opf_moments_show(self->state, &span, outlier->cause ? outlier->cause->site : OPF_NONE);
}

static void on_cursor_moved(OpfLatencyView *self)
{
  const OpfPeriodicThread *thread = chosen_thread(self);
  guint32 row = opf_sheet_view_get_cursor(self->table);

  if (thread && opf_sheet_view_get_sheet(self->table) == self->latest_sheet &&
      row < thread->outliers->len)
    go_to(self, outlier_at(thread, row));
}

static void on_bar_chosen(OpfLatencyView *self, guint64 to, OpfHistogram *histogram)
{
  const OpfPeriodicThread *thread = chosen_thread(self);

  for (guint row = 0; row < thread->outliers->len; row++) {
    const OpfOutlier *outlier = outlier_at(thread, row);

    if ((outlier->cause != NULL) == (histogram == self->periods) && length_of(outlier) < to) {
      if (opf_sheet_view_get_sheet(self->table) == self->latest_sheet)
        opf_sheet_view_show_row(self->table, row);
      go_to(self, outlier);
      return;
    }
  }
}

static OpfHistogram *add_histogram(OpfLatencyView *self, OpfTimingKind kind)
{
  OpfHistogram *histogram = opf_histogram_new(kind);

  g_signal_connect_swapped(histogram, "chosen", G_CALLBACK(on_bar_chosen), self);
  gtk_container_add(GTK_CONTAINER(self->charts), GTK_WIDGET(histogram));
  return histogram;
}

GtkWidget *opf_latency_view_new(OpfState *state)
{
  OpfLatencyView *self = g_object_new(opf_latency_view_get_type(), NULL);
  g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(self->threads));

  g_object_set(cells->data, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
  self->state = state;
  self->periods = add_histogram(self, OPF_TIMING_PERIOD);
  self->wakeups = add_histogram(self, OPF_TIMING_WAKEUP);
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_TABLE, _("Outliers"), NULL);
  g_signal_connect_swapped(self->table, "cursor-moved", G_CALLBACK(on_cursor_moved), self);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bar), opf_sheet_view_new_buttons(self->table));
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE, update);
  return GTK_WIDGET(self);
}

gboolean opf_latency_view_applies(OpfState *state, GtkWidget *view)
{
  return opf_profile_has_notable_latency(opf_state_get_profile(state));
}

static void grab_focus(GtkWidget *widget)
{
  OpfLatencyView *self = OPF_LATENCY_VIEW(widget);
  GtkWidget *table = GTK_WIDGET(self->table);

  gtk_widget_grab_focus(gtk_widget_get_visible(table) ? table : GTK_WIDGET(self->threads));
}

static void opf_latency_view_dispose(GObject *object)
{
  OpfLatencyView *self = OPF_LATENCY_VIEW(object);

  self->is_filling = TRUE;
  g_clear_pointer(&self->latency, opf_latency_unref);
  G_OBJECT_CLASS(opf_latency_view_parent_class)->dispose(object);
}

static void opf_latency_view_class_init(OpfLatencyViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = opf_latency_view_dispose;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/latency/latency-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfLatencyView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfLatencyView, threads);
  gtk_widget_class_bind_template_child(widget_class, OpfLatencyView, measure);
  gtk_widget_class_bind_template_child(widget_class, OpfLatencyView, wakers);
  gtk_widget_class_bind_template_child(widget_class, OpfLatencyView, charts);
  gtk_widget_class_bind_template_callback(widget_class, show_thread);
}

static void opf_latency_view_init(OpfLatencyView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
