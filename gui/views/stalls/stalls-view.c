#include "config.h"

#include "views/stalls/stalls-view.h"

#include <glib/gi18n.h>

#include "present/sheets/stall-sheets.h"
#include "query/live/live-filter.h"
#include "state/moments.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfStallsView, opf_stalls_view, OPF, STALLS_VIEW, GtkBox)

struct _OpfStallsView {
  GtkBox parent;
  OpfState *state;
  OpfSheetView *table;
  GtkWidget *bar, *rows;
  GtkToggleButton *inside;
};

G_DEFINE_FINAL_TYPE(OpfStallsView, opf_stalls_view, GTK_TYPE_BOX)

typedef struct {
  OpfFilter *filter;
  gboolean by_cause;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  opf_filter_unref(request->filter);
}

/* Choosing a stall filters by it, which must not take the others off the list. */
static gpointer make_sheet(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  g_autoptr(OpfFilter) all = opf_filter_new_for_spans(request->filter);
  g_autoptr(OpfStalls) stalls = opf_stalls_new(all, OPF_STALL_TIME, progress->cancellable, error);

  if (!stalls)
    return NULL;
  return request->by_cause ? opf_stall_group_sheet_new(stalls) : opf_stall_sheet_new(stalls);
}

static void on_sheet_made(gpointer view, gpointer result, gpointer request)
{
  g_autoptr(OpfSheet) sheet = result;
  opf_sheet_view_set_sheet(OPF_STALLS_VIEW(view)->table, sheet);
}

static const OpfJobKind sheet_job = {
    N_("Listing the stalls…"),       make_sheet, on_sheet_made, free_request,
    (GDestroyNotify)opf_sheet_unref,
};

static void refresh(OpfStallsView *self)
{
  const OpfFilter *filter = self->state ? opf_state_get_filter(self->state) : NULL;
  if (!filter)
    return;

  Request request = {opf_filter_ref(filter),
                     gtk_combo_box_get_active(GTK_COMBO_BOX(self->rows)) == 1};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &sheet_job,
                 g_memdup2(&request, sizeof request));
}

static gboolean is_inside_stalls(const OpfStallsView *self)
{
  return opf_state_get_query(self->state)->inside.kind == OPF_SPAN_STALL;
}

/* A stall may be chosen elsewhere: by the finding, or in the timeline. */
static void show_chosen_row(OpfStallsView *self)
{
  const OpfSheet *sheet = opf_sheet_view_get_sheet(self->table);

  for (guint32 row = 0; sheet && row < sheet->n_rows; row++) {
    if (opf_moments_is_shown(self->state, opf_stall_sheet_get(sheet, row)->span)) {
      if (row != opf_sheet_view_get_cursor(self->table))
        opf_sheet_view_show_row(self->table, row);
      return;
    }
  }
}

static void update(gpointer view, OpfChanges changes)
{
  OpfStallsView *self = view;

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &sheet_job);
    opf_sheet_view_set_sheet(self->table, NULL);
  }
  if (changes & OPF_CHANGED_PROFILE)
    refresh(self);
  show_chosen_row(self);
  gtk_toggle_button_set_active(self->inside, is_inside_stalls(self));
}

static void on_inside_toggled(OpfStallsView *self)
{
  gboolean is_wanted = gtk_toggle_button_get_active(self->inside);

  if (is_wanted != is_inside_stalls(self))
    opf_moments_keep_stalls(self->state, is_wanted);
}

static void on_cursor_moved(OpfStallsView *self)
{
  const OpfSheet *sheet = opf_sheet_view_get_sheet(self->table);
  guint32 row = opf_sheet_view_get_cursor(self->table);

  if (sheet && row < sheet->n_rows) {
    const OpfStall *stall = opf_stall_sheet_get(sheet, row);
    opf_moments_show(self->state, stall->span, stall->cause.site);
  }
}

GtkWidget *opf_stalls_view_new(OpfState *state)
{
  OpfStallsView *self = g_object_new(opf_stalls_view_get_type(), NULL);

  self->state = state;
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_TABLE, _("Stalls"), NULL);
  g_signal_connect_swapped(self->table, "cursor-moved", G_CALLBACK(on_cursor_moved), self);
  g_signal_connect_swapped(self->table, "changed", G_CALLBACK(show_chosen_row), self);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bar), opf_sheet_view_new_buttons(self->table));
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_QUERY, update);
  return GTK_WIDGET(self);
}

gboolean opf_stalls_view_applies(OpfState *state, GtkWidget *view)
{
  return opf_profile_has_stalls(opf_state_get_profile(state));
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_STALLS_VIEW(widget)->table));
}

static void opf_stalls_view_class_init(OpfStallsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/stalls/stalls-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfStallsView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfStallsView, rows);
  gtk_widget_class_bind_template_child(widget_class, OpfStallsView, inside);
  gtk_widget_class_bind_template_callback(widget_class, refresh);
  gtk_widget_class_bind_template_callback(widget_class, on_inside_toggled);
}

static void opf_stalls_view_init(OpfStallsView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
