#include "config.h"

#include "views/waits/waits-view.h"

#include <glib/gi18n.h>

#include "model/shortener.h"
#include "present/sheets/account-sheets.h"
#include "state/evidence.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfWaitsView, opf_waits_view, OPF, WAITS_VIEW, GtkBox)

struct _OpfWaitsView {
  GtkBox parent;
  OpfState *state;
  OpfSheetView *table;
  GtkWidget *bar, *rows, *holder;
  OpfQuery *shown_query; /* the account's */
};

G_DEFINE_FINAL_TYPE(OpfWaitsView, opf_waits_view, GTK_TYPE_BOX)

typedef struct {
  OpfWaits *waits;
  gboolean by_thread;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  opf_waits_unref(request->waits);
}

static gpointer make_sheet(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  return request->by_thread ? opf_account_sheet_new(request->waits->account)
                            : opf_wait_sheet_new(request->waits);
}

static void on_sheet_made(gpointer view, gpointer result, gpointer request)
{
  g_autoptr(OpfSheet) sheet = result;
  opf_sheet_view_set_sheet(OPF_WAITS_VIEW(view)->table, sheet);
}

static const OpfJobKind sheet_job = {
    N_("Listing the waits…"),        make_sheet, on_sheet_made, free_request,
    (GDestroyNotify)opf_sheet_unref,
};

static void refresh(OpfWaitsView *self)
{
  const OpfFindings *findings = self->state ? opf_state_get_findings(self->state) : NULL;
  if (!findings)
    return;

  Request request = {opf_waits_ref(findings->waits),
                     gtk_combo_box_get_active(GTK_COMBO_BOX(self->rows)) == 1};
  g_clear_pointer(&self->shown_query, opf_query_free);
  self->shown_query = opf_query_copy(findings->account->filter->query);
  opf_jobs_start(opf_state_get_jobs(self->state), self, &sheet_job,
                 g_memdup2(&request, sizeof request));
}

static void update(gpointer view, OpfChanges changes)
{
  OpfWaitsView *self = view;
  const OpfFindings *findings = opf_state_get_findings(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &sheet_job);
    opf_sheet_view_set_sheet(self->table, NULL);
  }
  /* Choosing a row may change the event, which must not take the row away. */
  if (findings && ((changes & OPF_CHANGED_PROFILE) || !self->shown_query ||
                   !opf_query_equal(self->shown_query, findings->account->filter->query)))
    refresh(self);
}

/* NULL unless the row is a wait of the open profile. */
static const OpfWait *wait_at(OpfWaitsView *self, guint32 row)
{
  const OpfSheet *sheet = opf_sheet_view_get_sheet(self->table);
  const OpfWaits *waits = sheet ? opf_sheet_get_waits(sheet) : NULL;

  return waits && row < waits->n_rows &&
                 opf_profile_whole(waits->account->filter->profile) ==
                     opf_state_get_profile(self->state)
             ? &waits->rows[row]
             : NULL;
}

static void show_holder_button(OpfWaitsView *self)
{
  const OpfWait *wait = wait_at(self, opf_sheet_view_get_cursor(self->table));
  gtk_widget_set_visible(self->holder, wait && wait->holder != OPF_NONE);
}

static void on_cursor_moved(OpfWaitsView *self)
{
  const OpfWait *wait = wait_at(self, opf_sheet_view_get_cursor(self->table));

  show_holder_button(self);
  if (wait)
    opf_evidence_show_wait(self->state, wait);
}

static void go_to_holder(OpfWaitsView *self, guint32 row)
{
  const OpfWait *wait = wait_at(self, row);

  if (!wait || wait->holder == OPF_NONE)
    return;
  opf_evidence_show_holder(self->state, wait);
  opf_widget_activate_action(self, "win.page::flame");
}

static void on_holder_clicked(OpfWaitsView *self)
{
  go_to_holder(self, opf_sheet_view_get_cursor(self->table));
}

GtkWidget *opf_waits_view_new(OpfState *state)
{
  OpfWaitsView *self = g_object_new(opf_waits_view_get_type(), NULL);

  self->state = state;
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_TABLE, _("Waits"), NULL);
  g_signal_connect_swapped(self->table, "changed", G_CALLBACK(show_holder_button), self);
  g_signal_connect_swapped(self->table, "cursor-moved", G_CALLBACK(on_cursor_moved), self);
  g_signal_connect_swapped(self->table, "link-clicked", G_CALLBACK(go_to_holder), self);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bar), opf_sheet_view_new_buttons(self->table));
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_PROFILE | OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_WAITS_VIEW(widget)->table));
}

static void opf_waits_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_WAITS_VIEW(object)->shown_query, opf_query_free);
  G_OBJECT_CLASS(opf_waits_view_parent_class)->finalize(object);
}

static void opf_waits_view_class_init(OpfWaitsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_waits_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/waits/waits-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfWaitsView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfWaitsView, rows);
  gtk_widget_class_bind_template_child(widget_class, OpfWaitsView, holder);
  gtk_widget_class_bind_template_callback(widget_class, refresh);
  gtk_widget_class_bind_template_callback(widget_class, on_holder_clicked);
}

static void opf_waits_view_init(OpfWaitsView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
