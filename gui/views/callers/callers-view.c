#include "config.h"

#include "views/callers/callers-view.h"

#include <glib/gi18n.h>

#include "model/own-code.h"
#include "present/messages/amounts.h"
#include "present/sheets/cost-sheet.h"
#include "query/names.h"
#include "views/sheet/sheet-view.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

/* In heights of a line: a heading and about two rows, and the width that two lists need. */
#define LIST_LINES 4
#define SIDE_BY_SIDE_LINES 18

G_DECLARE_FINAL_TYPE(OpfCallersView, opf_callers_view, OPF, CALLERS_VIEW, GtkBox)

struct _OpfCallersView {
  GtkBox parent;
  OpfState *state;
  GtkLabel *name, *cost;
  OpfSheetView *own_lines, *callers, *callees;
};

G_DEFINE_FINAL_TYPE(OpfCallersView, opf_callers_view, GTK_TYPE_BOX)

typedef struct {
  OpfFilter *filter;
  OpfFunctionId function;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  opf_filter_unref(request->filter);
}

static gpointer find_callers(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  return opf_callers_new(request->filter, request->function, progress->cancellable, error);
}

static void show_calls(OpfSheetView *table, const OpfFilter *filter, GArray *calls,
                       const char *title)
{
  g_autoptr(OpfSheet) sheet = opf_call_sheet_new(filter, calls, title);
  opf_sheet_view_set_sheet(table, sheet);
}

static void on_found(gpointer view, gpointer result, gpointer data)
{
  OpfCallersView *self = view;
  g_autoptr(OpfCallers) found = result;
  const OpfFilter *filter = ((const Request *)data)->filter;
  g_autofree char *name = opf_display_name(filter->profile->functions[found->function].name);
  g_autofree char *own = opf_format_cost(filter, found->self);
  g_autofree char *total = opf_format_cost(filter, found->total);
  g_autofree char *cost = g_strdup_printf(_("self %s, total %s"), own, total);

  gtk_label_set_text(self->name, name);
  gtk_label_set_text(self->cost, cost);
  show_calls(self->own_lines, filter, found->own_lines, _("From Your Code"));
  show_calls(self->callers, filter, found->callers, _("Callers"));
  show_calls(self->callees, filter, found->callees, _("Callees"));
  gtk_widget_set_visible(GTK_WIDGET(self->own_lines),
                         found->own_lines->len > 0 &&
                             !opf_function_is_own(filter->profile, found->function));
}

static const OpfJobKind callers_job = {
    N_("Finding the callers…"),       find_callers, on_found, free_request,
    (GDestroyNotify)opf_callers_free,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfCallersView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);
  OpfFunctionId function = opf_state_get_selection(self->state)->function;
  gboolean has_function = filter && function < filter->profile->n_functions;

  if (!has_function || (changes & OPF_CHANGED_RUN)) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &callers_job);
    gtk_label_set_text(self->name, _("Callers and Callees"));
    gtk_label_set_text(self->cost, "");
    opf_sheet_view_set_sheet(self->own_lines, NULL);
    opf_sheet_view_set_sheet(self->callers, NULL);
    opf_sheet_view_set_sheet(self->callees, NULL);
    gtk_widget_hide(GTK_WIDGET(self->own_lines));
  }
  if (has_function) {
    Request request = {opf_filter_ref(filter), function};
    opf_jobs_start(opf_state_get_jobs(self->state), self, &callers_job,
                   g_memdup2(&request, sizeof request));
  }
}

static GtkWidget *new_bar(OpfCallersView *self)
{
  GtkWidget *bar = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "spacing", 8, NULL);

  self->name = GTK_LABEL(opf_label_new("", "heading"));
  self->cost = GTK_LABEL(opf_label_new("", "dim-label"));
  opf_widget_set_class(self->cost, "caption", TRUE);
  opf_widget_set_class(bar, "pane-bar", TRUE);
  gtk_box_pack_start(GTK_BOX(bar), GTK_WIDGET(self->name), FALSE, TRUE, 4);
  gtk_box_pack_end(GTK_BOX(bar), GTK_WIDGET(self->cost), FALSE, TRUE, 4);
  return bar;
}

/* In a narrow pane that is high enough, the lists stand one above the other. */
static gboolean arrange(GtkWidget *lists, GdkFrameClock *clock, gpointer view)
{
  int line = opf_line_height(lists);
  gboolean stacks = gtk_widget_get_allocated_width(lists) < SIDE_BY_SIDE_LINES * line &&
                    gtk_widget_get_allocated_height(lists) >= (2 * LIST_LINES - 1) * line;

  gtk_orientable_set_orientation(GTK_ORIENTABLE(lists),
                                 stacks ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);
  g_object_set(OPF_CALLERS_VIEW(view)->own_lines, "max-content-height", LIST_LINES * line, NULL);
  return G_SOURCE_REMOVE;
}

static void on_lists_resized(GtkWidget *lists, GdkRectangle *area, gpointer view)
{
  gtk_widget_add_tick_callback(lists, arrange, view, NULL);
}

static GtkWidget *new_lists(OpfCallersView *self)
{
  GtkBox *lists = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);

  self->callers = opf_sheet_view_new(self->state, OPF_SHEET_VIEW_LINKS, _("Callers"), "weight");
  self->callees = opf_sheet_view_new(self->state, OPF_SHEET_VIEW_LINKS, _("Callees"), "weight");
  gtk_box_pack_start(lists, GTK_WIDGET(self->callers), TRUE, TRUE, 0);
  gtk_box_pack_start(lists, g_object_new(GTK_TYPE_SEPARATOR, "visible", TRUE, NULL), FALSE, TRUE,
                     0);
  gtk_box_pack_start(lists, GTK_WIDGET(self->callees), TRUE, TRUE, 0);
  g_signal_connect(lists, "size-allocate", G_CALLBACK(on_lists_resized), self);
  return GTK_WIDGET(lists);
}

GtkWidget *opf_callers_view_new(OpfState *state)
{
  OpfCallersView *self = g_object_new(opf_callers_view_get_type(), "visible", TRUE, "orientation",
                                      GTK_ORIENTATION_VERTICAL, NULL);

  self->state = state;
  self->own_lines =
      opf_sheet_view_new(state, OPF_SHEET_VIEW_LINE_LINKS, _("Calling lines"), "weight");
  gtk_scrolled_window_set_propagate_natural_height(GTK_SCROLLED_WINDOW(self->own_lines), TRUE);
  gtk_container_add(GTK_CONTAINER(self), new_bar(self));
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->own_lines));
  gtk_box_pack_start(GTK_BOX(self), new_lists(self), TRUE, TRUE, 0);
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_SELECTION, update);
  return GTK_WIDGET(self);
}

static void opf_callers_view_class_init(OpfCallersViewClass *class)
{
}

static void opf_callers_view_init(OpfCallersView *self)
{
}
