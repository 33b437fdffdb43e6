#include "config.h"

#include "views/call-tree/call-tree-view.h"

#include <glib/gi18n.h>

#include "present/sheets/tree-sheet.h"
#include "views/sheet/sheet-view.h"
#include "widgets/view.h"

G_DECLARE_FINAL_TYPE(OpfCallTreeView, opf_call_tree_view, OPF, CALL_TREE_VIEW, GtkBox)

struct _OpfCallTreeView {
  GtkBox parent;
  OpfState *state;
  OpfSheetView *table;
  GtkWidget *bar;
  GtkToggleButton *top_down, *bottom_up;
  GArray *unfolded; /* of OpfFunctionId */
};

G_DEFINE_FINAL_TYPE(OpfCallTreeView, opf_call_tree_view, GTK_TYPE_BOX)

typedef struct {
  OpfFilter *filter;
  OpfFolds *folds;
} Request;

static void free_request(gpointer data)
{
  g_autofree Request *request = data;

  opf_filter_unref(request->filter);
  opf_folds_free(request->folds);
}

static gpointer build_sheet(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  const OpfFilter *filter = request->filter;
  /* The whole tree of a long recording would take too long at each update. */
  g_autoptr(OpfTree) tree = filter->memo
                                ? opf_tree_new_for_drawing(filter, NULL, OPF_LEAST_DRAWN_SHARE,
                                                           progress->cancellable, error)
                                : opf_tree_new(filter, progress->cancellable, error);

  return tree ? opf_tree_sheet_new(tree, request->folds) : NULL;
}

static void on_built(gpointer view, gpointer result, gpointer request)
{
  g_autoptr(OpfSheet) sheet = result;
  opf_sheet_view_set_sheet(OPF_CALL_TREE_VIEW(view)->table, sheet);
}

static const OpfJobKind tree_job = {
    N_("Building the call tree…"),   build_sheet, on_built, free_request,
    (GDestroyNotify)opf_sheet_unref,
};

static void build(OpfCallTreeView *self)
{
  Request request = {opf_filter_ref(opf_state_get_filter(self->state)), opf_folds_new()};

  for (guint i = 0; i < self->unfolded->len; i++)
    opf_id_map_set(&request.folds->opened, g_array_index(self->unfolded, OpfFunctionId, i), TRUE);
  opf_jobs_start(opf_state_get_jobs(self->state), self, &tree_job,
                 g_memdup2(&request, sizeof request));
}

static void unfold(OpfCallTreeView *self, guint first)
{
  const OpfSheet *sheet = opf_sheet_view_get_sheet(self->table);

  for (guint32 node = first; node < sheet->tree->nodes[first].end; node++)
    if (sheet->folded[node].first == first)
      g_array_append_val(self->unfolded, sheet->tree->nodes[node].id);
  build(self);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfCallTreeView *self = view;
  const OpfFilter *filter = opf_state_get_filter(self->state);
  gboolean is_inverted = opf_state_get_query(self->state)->inverted;

  gtk_toggle_button_set_active(is_inverted ? self->bottom_up : self->top_down, TRUE);
  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(opf_state_get_jobs(self->state), self, &tree_job);
    opf_sheet_view_set_sheet(self->table, NULL);
    g_array_set_size(self->unfolded, 0);
  }
  if (filter && (changes & OPF_CHANGED_FILTER))
    build(self);
}

static void on_direction_toggled(OpfCallTreeView *self)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  query->inverted = gtk_toggle_button_get_active(self->bottom_up);
  opf_state_set_query(self->state, query);
}

static void on_expand_clicked(OpfCallTreeView *self)
{
  opf_sheet_view_expand_hot_path(self->table);
}

static void on_collapse_clicked(OpfCallTreeView *self)
{
  opf_sheet_view_collapse_all(self->table);
}

GtkWidget *opf_call_tree_view_new(OpfState *state)
{
  OpfCallTreeView *self = g_object_new(opf_call_tree_view_get_type(), NULL);

  self->state = state;
  self->table = opf_sheet_view_new(state, OPF_SHEET_VIEW_PAGE, _("Call tree"), "total");
  g_signal_connect_swapped(self->table, "fold-activated", G_CALLBACK(unfold), self);
  gtk_box_pack_start(GTK_BOX(self), GTK_WIDGET(self->table), TRUE, TRUE, 0);
  gtk_container_add(GTK_CONTAINER(self->bar), opf_sheet_view_new_buttons(self->table));
  opf_view_watch(self, state, OPF_CHANGED_RUN | OPF_CHANGED_QUERY | OPF_CHANGED_FILTER, update);
  return GTK_WIDGET(self);
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_CALL_TREE_VIEW(widget)->table));
}

static void opf_call_tree_view_finalize(GObject *object)
{
  g_array_unref(OPF_CALL_TREE_VIEW(object)->unfolded);
  G_OBJECT_CLASS(opf_call_tree_view_parent_class)->finalize(object);
}

static void opf_call_tree_view_class_init(OpfCallTreeViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_call_tree_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/call-tree/call-tree-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfCallTreeView, bar);
  gtk_widget_class_bind_template_child(widget_class, OpfCallTreeView, top_down);
  gtk_widget_class_bind_template_child(widget_class, OpfCallTreeView, bottom_up);
  gtk_widget_class_bind_template_callback(widget_class, on_direction_toggled);
  gtk_widget_class_bind_template_callback(widget_class, on_expand_clicked);
  gtk_widget_class_bind_template_callback(widget_class, on_collapse_clicked);
}

static void opf_call_tree_view_init(OpfCallTreeView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  self->unfolded = g_array_new(FALSE, FALSE, sizeof(OpfFunctionId));
}
