#include "config.h"

#include "views/functions/functions-view.h"

#include <glib/gi18n.h>

#include "present/sheets/cost-sheet.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfFunctionsView, opf_functions_view, OPF, FUNCTIONS_VIEW, GtkBox)

struct _OpfFunctionsView {
  GtkBox parent;
  OpfState *state;
  OpfSheetView *table;
  GtkWidget *bar, *rows, *totals, *count;
  guint offered; /* a bit for each of `choices` that is in the list */
  gboolean had_waits;
  gboolean is_busy; /* the controls are being set, and not by the user */
};

G_DEFINE_FINAL_TYPE(OpfFunctionsView, opf_functions_view, GTK_TYPE_BOX)

typedef struct {
  const char *label;
  OpfCostKey key;
  OpfSeparation grouping;
} Choice;

static const Choice choices[] = {
    {N_("By Function"), OPF_BY_FUNCTION},
    {N_("By Line"), OPF_BY_LINE},
    {N_("By Module"), OPF_BY_MODULE},
    {N_("By Process"), OPF_BY_GROUP, OPF_SEPARATE_PROCESS},
    {N_("By Thread"), OPF_BY_GROUP, OPF_SEPARATE_THREAD},
    {N_("By CPU"), OPF_BY_GROUP, OPF_SEPARATE_CPU},
    {N_("By Rank"), OPF_BY_GROUP, OPF_SEPARATE_RANK},
    {N_("By Host"), OPF_BY_GROUP, OPF_SEPARATE_HOST},
};

typedef struct {
  OpfFilter *filter;
  const Choice *choice;
  gboolean shows_totals;
  gboolean has_side_columns; /* set by the work */
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  opf_filter_unref(request->filter);
}

static gpointer add_up(gpointer data, const OpfProgress *progress, GError **error)
{
  Request *request = data;
  const Choice *choice = request->choice;
  OpfCostColumns columns = OPF_COLUMNS_GROUPS | OPF_COLUMNS_EVENTS;
  OpfCosts *costs =
      choice->key == OPF_BY_GROUP
          ? opf_costs_new_by_group(request->filter, choice->grouping, columns,
                                   progress->cancellable, error)
          : opf_costs_new(request->filter, choice->key, columns, progress->cancellable, error);

  if (!costs)
    return NULL;
  request->has_side_columns = costs->n_columns > 0 && choice->key != OPF_BY_GROUP;
  return opf_cost_sheet_new(costs, request->shows_totals);
}

static void on_added_up(gpointer view, gpointer result, gpointer data)
{
  OpfFunctionsView *self = view;
  g_autoptr(OpfSheet) sheet = result;

  gtk_widget_set_visible(self->totals, ((const Request *)data)->has_side_columns);
  opf_sheet_view_set_sheet(self->table, sheet);
}

static const OpfJobKind costs_job = {
    N_("Adding up the functions…"),  add_up, on_added_up, free_request,
    (GDestroyNotify)opf_sheet_unref,
};

static void refresh(OpfFunctionsView *self)
{
  const OpfFilter *filter = opf_state_get_filter(self->state);
  const char *id = gtk_combo_box_get_active_id(GTK_COMBO_BOX(self->rows));

  if (self->is_busy || !filter || !id)
    return;
  Request request = {opf_filter_ref(filter), &choices[g_ascii_digit_value(*id)],
                     gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->totals))};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &costs_job,
                 g_memdup2(&request, sizeof request));
}

static void offer_choices(OpfFunctionsView *self, const OpfProfile *profile)
{
  GtkComboBox *list = GTK_COMBO_BOX(self->rows);
  g_autofree char *chosen = g_strdup(gtk_combo_box_get_active_id(list));
  guint offered = 0;

  for (guint i = 0; i < G_N_ELEMENTS(choices); i++)
    if (choices[i].key == OPF_BY_LINE ? profile->n_files > 0
                                      : opf_separation_applies(choices[i].grouping, profile))
      offered |= 1U << i;
  if (offered == self->offered)
    return;
  self->offered = offered;
  gtk_combo_box_text_remove_all(GTK_COMBO_BOX_TEXT(list));
  for (guint i = 0; i < G_N_ELEMENTS(choices); i++)
    if (offered & 1U << i)
      gtk_combo_box_text_append(GTK_COMBO_BOX_TEXT(list), (char[]){(char)('0' + i), 0},
                                _(choices[i].label));
  if (!chosen || !gtk_combo_box_set_active_id(list, chosen))
    gtk_combo_box_set_active(list, 0);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfFunctionsView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &costs_job);
    opf_sheet_view_set_sheet(self->table, NULL);
  }
  if (!filter)
    return;
  self->is_busy = TRUE;
  offer_choices(self, filter->profile);
  /* All waiting ends in the same few system calls, so self costs say little about it. */
  if (filter->has_waits != self->had_waits) {
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->totals), filter->has_waits);
    opf_sheet_view_set_sort_key(self->table, filter->has_waits ? "total" : "self");
    self->had_waits = filter->has_waits;
  }
  self->is_busy = FALSE;
  refresh(self);
}

static void on_rows_changed(OpfFunctionsView *self)
{
  g_autofree char *text = opf_sheet_view_describe_rows(self->table);
  gtk_label_set_text(GTK_LABEL(self->count), text);
}

GtkWidget *opf_functions_view_new(OpfState *state)
{
  OpfFunctionsView *self = g_object_new(opf_functions_view_get_type(), NULL);

  self->state = state;
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_PAGE, _("Functions"), "self");
  g_signal_connect_swapped(self->table, "changed", G_CALLBACK(on_rows_changed), self);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bar), opf_sheet_view_new_buttons(self->table));
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_FUNCTIONS_VIEW(widget)->table));
}

static void opf_functions_view_dispose(GObject *object)
{
  OPF_FUNCTIONS_VIEW(object)->is_busy = TRUE;
  G_OBJECT_CLASS(opf_functions_view_parent_class)->dispose(object);
}

static void opf_functions_view_class_init(OpfFunctionsViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = opf_functions_view_dispose;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/functions/functions-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfFunctionsView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfFunctionsView, rows);
  gtk_widget_class_bind_template_child(widget_class, OpfFunctionsView, totals);
  gtk_widget_class_bind_template_child(widget_class, OpfFunctionsView, count);
  gtk_widget_class_bind_template_callback(widget_class, refresh);
}

static void opf_functions_view_init(OpfFunctionsView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
}
