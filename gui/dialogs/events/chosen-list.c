#include "config.h"

#include "dialogs/events/chosen-list.h"

#include <glib/gi18n.h>

#include "dialogs/events/chosen.h"
#include "dialogs/events/event-row.h"
#include "widgets/placeholder.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfChosenList, opf_chosen_list, OPF, CHOSEN_LIST, GtkBox)

struct _OpfChosenList {
  GtkBox parent;
  OpfState *state;
  GPtrArray *specs; /* one for each child of `rows`, which changes it */
  OpfEventUse use;

  GtkWidget *conflict, *scroller, *placeholder;
  GtkContainer *rows;
};

G_DEFINE_FINAL_TYPE(OpfChosenList, opf_chosen_list, GTK_TYPE_BOX)

static gpointer review_events(gpointer input, const OpfProgress *progress, GError **error)
{
  const OpfRecordOptions *options = input;
  g_autoptr(OpfAccess) access = opf_access_new();
  return opf_events_review((const char *const *)options->events,
                           options->count_only ? OPF_EVENTS_COUNTED : OPF_EVENTS_SAMPLED, access,
                           error);
}

static void show_review(gpointer owner, gpointer result, gpointer input)
{
  OpfChosenList *self = owner;
  g_autoptr(OpfEventReview) review = result;
  g_autoptr(GList) rows = gtk_container_get_children(self->rows);
  guint index = 0;
  for (GList *row = rows; row; row = row->next)
    opf_event_row_show_info(row->data, review->events->pdata[index++]);
  gtk_widget_set_visible(self->conflict, !review->fit_together);
}

static const OpfJobKind reviewing = {
    .work = review_events,
    .done = show_review,
    .free_input = (GDestroyNotify)opf_record_options_free,
    .free_result = (GDestroyNotify)opf_event_review_free,
};

static void on_row_changed(OpfChosenList *self)
{
  opf_chosen_write(self->state, self->specs);
}

static void on_row_unwanted(OpfChosenList *self, GtkWidget *row)
{
  g_autoptr(GPtrArray) specs = opf_chosen_read(self->state);
  int position;
  gtk_container_child_get(self->rows, row, "position", &position, NULL);
  g_ptr_array_remove_index(specs, position);
  opf_chosen_write(self->state, specs);
}

static void clear_rows(OpfChosenList *self)
{
  g_autoptr(GList) rows = gtk_container_get_children(self->rows);
  for (GList *row = rows; row; row = row->next) {
    g_signal_handlers_disconnect_by_data(row->data, self);
    gtk_widget_destroy(row->data);
  }
  g_clear_pointer(&self->specs, g_ptr_array_unref);
}

static void rebuild(OpfChosenList *self, GPtrArray *specs)
{
  clear_rows(self);
  self->specs = g_ptr_array_ref(specs);
  self->use = opf_chosen_use(self->state);
  for (guint i = 0; i < specs->len; i++) {
    GtkWidget *row = opf_event_row_new(specs->pdata[i], self->use);
    g_signal_connect_swapped(row, "changed", G_CALLBACK(on_row_changed), self);
    g_signal_connect_swapped(row, "unwanted", G_CALLBACK(on_row_unwanted), self);
    gtk_container_add(self->rows, row);
  }
  gtk_widget_set_visible(self->scroller, specs->len > 0);
  gtk_widget_set_visible(self->placeholder, specs->len == 0);
  if (self->use == OPF_EVENTS_COUNTED)
    opf_placeholder_set_text(
        OPF_PLACEHOLDER(self->placeholder), _("The Usual Counters"),
        _("CPU time, context switches, page faults, cycles, instructions, branches and cache "
          "misses, as far as this machine has them. Tick events to count others instead."));
  else
    opf_placeholder_set_text(
        OPF_PLACEHOLDER(self->placeholder), _("CPU Time"),
        _("The CPU clock is sampled, so results are times on every machine. Tick events, such as "
          "cycles, to sample those instead."));
}

/* The rows stay, and keep the focus, when the change came from one of them. */
static void update(gpointer view, OpfChanges changes)
{
  OpfChosenList *self = view;
  g_autoptr(GPtrArray) specs = opf_chosen_read(self->state);
  g_auto(GStrv) wanted = opf_event_specs_format(specs);
  g_auto(GStrv) shown = self->specs ? opf_event_specs_format(self->specs) : NULL;
  if (!shown || self->use != opf_chosen_use(self->state) ||
      !g_strv_equal((const char *const *)wanted, (const char *const *)shown))
    rebuild(self, specs);

  OpfRecordOptions *request = opf_record_options_new();
  request->events = g_steal_pointer(&wanted);
  request->count_only = self->use == OPF_EVENTS_COUNTED;
  opf_jobs_start(opf_state_get_jobs(self->state), self, &reviewing, request);
}

GtkWidget *opf_chosen_list_new(OpfState *state)
{
  OpfChosenList *self = g_object_new(opf_chosen_list_get_type(), NULL);
  self->state = state;
  opf_view_watch_always(self, state, OPF_CHANGED_OPTIONS, update);
  return GTK_WIDGET(self);
}

static void opf_chosen_list_dispose(GObject *object)
{
  OpfChosenList *self = OPF_CHOSEN_LIST(object);
  if (self->specs)
    clear_rows(self);
  G_OBJECT_CLASS(opf_chosen_list_parent_class)->dispose(object);
}

static void opf_chosen_list_class_init(OpfChosenListClass *class)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = opf_chosen_list_dispose;
  gtk_widget_class_set_template_from_resource(widget,
                                              OPF_RESOURCE("dialogs/events/chosen-list.ui"));
  gtk_widget_class_bind_template_child(widget, OpfChosenList, conflict);
  gtk_widget_class_bind_template_child(widget, OpfChosenList, scroller);
  gtk_widget_class_bind_template_child(widget, OpfChosenList, rows);
}

static void opf_chosen_list_init(OpfChosenList *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  self->placeholder = opf_placeholder_new("preferences-system-time-symbolic", "", "");
  gtk_box_pack_start(GTK_BOX(self), self->placeholder, TRUE, TRUE, 0);
  gtk_container_set_focus_vadjustment(
      self->rows, gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(self->scroller)));
}
