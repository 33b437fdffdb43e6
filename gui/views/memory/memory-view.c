#include "config.h"

#include "views/memory/memory-view.h"

#include <glib/gi18n.h>

#include "model/own-code.h"
#include "present/messages/heap-text.h"
#include "present/sheets/heap-sheet.h"
#include "views/memory/heap-chart.h"
#include "views/sheet/sheet-view.h"
#include "widgets/split.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfMemoryView, opf_memory_view, OPF, MEMORY_VIEW, GtkBox)

struct _OpfMemoryView {
  GtkBox parent;
  OpfState *state;
  OpfHeapHistory *history; /* or NULL */
  OpfHeapChart *chart;
  OpfSheetView *table;
  GtkWidget *bar, *title, *back, *panes, *gap;
};

G_DEFINE_FINAL_TYPE(OpfMemoryView, opf_memory_view, GTK_TYPE_BOX)

typedef struct {
  OpfHeapHistory *history;
  guint64 from, to;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  opf_heap_history_unref(request->history);
}

static gpointer make_sheet(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  return opf_heap_sheet_new(request->history, request->from, request->to);
}

static void on_sheet_made(gpointer view, gpointer result, gpointer request)
{
  g_autoptr(OpfSheet) sheet = result;
  opf_sheet_view_set_sheet(OPF_MEMORY_VIEW(view)->table, sheet);
}

static const OpfJobKind sheet_job = {N_("Listing the owners…"), make_sheet, on_sheet_made,
                                     free_request, (GDestroyNotify)opf_sheet_unref};

static void show_choice(OpfMemoryView *self)
{
  Request request = {opf_heap_history_ref(self->history)};

  opf_heap_chart_get_choice(self->chart, &request.from, &request.to);
  g_autofree char *title = opf_heap_choice_text(self->history, request.from, request.to);
  g_autofree char *gap = opf_memory_gap_text(self->history, request.to);
  gtk_label_set_text(GTK_LABEL(self->title), title);
  gtk_label_set_text(GTK_LABEL(self->gap), gap ? gap : "");
  gtk_widget_set_visible(gtk_widget_get_parent(self->gap), gap != NULL);
  gtk_widget_set_visible(self->back, opf_heap_chart_has_choice(self->chart));
  opf_jobs_start(opf_state_get_jobs(self->state), self, &sheet_job,
                 g_memdup2(&request, sizeof request));
}

static void mark_selection(OpfMemoryView *self)
{
  const OpfSelection *selection = opf_state_get_selection(self->state);

  opf_heap_chart_mark(self->chart, selection->automatic ? OPF_NONE : selection->function,
                      selection->file == OPF_NONE ? 0 : selection->line);
}

static gpointer make_history(gpointer filter, const OpfProgress *progress, GError **error)
{
  return opf_heap_history_new(filter, progress->cancellable, error);
}

static void show_history(gpointer view, gpointer history, gpointer filter)
{
  OpfMemoryView *self = view;

  g_clear_pointer(&self->history, opf_heap_history_unref);
  self->history = history;
  opf_heap_chart_set_history(self->chart, history);
  if (!history)
    return;
  mark_selection(self);
  show_choice(self);
}

static const OpfJobKind history_job = {N_("Following the heap…"), make_history, show_history,
                                       (GDestroyNotify)opf_filter_unref,
                                       (GDestroyNotify)opf_heap_history_unref};

static void update(gpointer view, OpfChanges changes)
{
  OpfMemoryView *self = view;
  OpfJobs *jobs = opf_state_get_jobs(self->state);
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(jobs, self, &history_job);
    opf_jobs_cancel(jobs, self, &sheet_job);
    opf_sheet_view_set_sheet(self->table, NULL);
    show_history(self, NULL, NULL);
  }
  if (filter && (changes & OPF_CHANGED_FILTER))
    opf_jobs_start(jobs, self, &history_job, opf_filter_ref(filter));
  if (changes & OPF_CHANGED_SELECTION)
    mark_selection(self);
}

static void select_owner(OpfMemoryView *self, OpfLocationId owner)
{
  const OpfProfile *profile = self->history->filter->profile;
  const OpfLocation *location = &profile->locations[owner];

  if (opf_location_is_own_line(profile, location))
    opf_state_select_line(self->state, location->function, location->file, location->line);
  else
    opf_state_select(self->state, location->function);
}

static void on_back_clicked(OpfMemoryView *self)
{
  opf_heap_chart_forget_choice(self->chart);
  gtk_widget_grab_focus(GTK_WIDGET(self->chart));
  if (self->history)
    show_choice(self);
}

gboolean opf_memory_view_applies(OpfState *state, GtkWidget *view)
{
  return opf_state_get_profile(state)->n_holdings > 0;
}

GtkWidget *opf_memory_view_new(OpfState *state)
{
  OpfMemoryView *self = g_object_new(opf_memory_view_get_type(), NULL);

  self->state = state;
  self->chart = opf_heap_chart_new();
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_PAGE, _("Owners of the heap"), NULL);
  g_signal_connect_swapped(self->chart, "chosen", G_CALLBACK(show_choice), self);
  g_signal_connect_swapped(self->chart, "owner-chosen", G_CALLBACK(select_owner), self);
  gtk_paned_pack1(GTK_PANED(self->panes), GTK_WIDGET(self->chart), TRUE, FALSE);
  gtk_paned_pack2(GTK_PANED(self->panes), GTK_WIDGET(self->table), TRUE, TRUE);
  opf_split_remember_share(GTK_PANED(self->panes), opf_state_get_settings(state),
                           "heap-chart-share", "heap-chart-share");
  gtk_container_add(GTK_CONTAINER(self->bar), opf_sheet_view_new_buttons(self->table));
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_SELECTION, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_MEMORY_VIEW(widget)->chart));
}

static void opf_memory_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_MEMORY_VIEW(object)->history, opf_heap_history_unref);
  G_OBJECT_CLASS(opf_memory_view_parent_class)->finalize(object);
}

static void opf_memory_view_class_init(OpfMemoryViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_memory_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/memory/memory-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfMemoryView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfMemoryView, title);
  gtk_widget_class_bind_template_child(widget_class, OpfMemoryView, back);
  gtk_widget_class_bind_template_child(widget_class, OpfMemoryView, panes);
  gtk_widget_class_bind_template_child(widget_class, OpfMemoryView, gap);
  gtk_widget_class_bind_template_callback(widget_class, on_back_clicked);
}

static void opf_memory_view_init(OpfMemoryView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
