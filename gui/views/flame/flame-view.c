#include "config.h"

#include "views/flame/flame-view.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/colours/tree-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "query/names.h"
#include "widgets/drawing.h"
#include "widgets/flame-graph.h"
#include "widgets/view.h"
#include "widgets/wrap-box.h"

#define SWATCH_SIZE 10
#define KEY_SPACING 12
#define MAX_LEGEND_LINES 2

struct _OpfFlameView {
  GtkBox parent;
  OpfState *state;
  OpfFilter *filter; /* the last whose tree was asked for */
  OpfTree *tree;
  GtkWidget *graph, *zoom_out, *zoom_label, *legend_place, *legend;
};

typedef struct {
  OpfFilter *filter;
  GStrv zoom;
} Request;

typedef struct {
  OpfTree *tree;
  GArray *legend; /* of OpfLegendKey */
} Result;

G_DEFINE_FINAL_TYPE(OpfFlameView, opf_flame_view, GTK_TYPE_BOX)

static void free_request(gpointer data)
{
  g_autofree Request *request = data;
  opf_filter_unref(request->filter);
  g_strfreev(request->zoom);
}

static void free_result(gpointer data)
{
  g_autofree Result *result = data;
  g_clear_pointer(&result->tree, opf_tree_unref);
  g_array_unref(result->legend);
}

static gpointer build_tree(gpointer data, const OpfProgress *progress, GError **error)
{
  const Request *request = data;
  OpfTree *tree = opf_tree_new_for_drawing(request->filter, (const char *const *)request->zoom,
                                           OPF_LEAST_DRAWN_SHARE, progress->cancellable, error);
  if (!tree)
    return NULL;

  Result *result = g_new0(Result, 1);
  OpfLibraryHues hues = opf_library_hues(tree);
  *result = (Result){tree, opf_tree_legend(tree, &hues)};
  return result;
}

static void show_zoom(OpfFlameView *self)
{
  const char *const *path = opf_state_get_zoom(self->state);
  guint32 node = self->tree && path ? opf_tree_find_path(self->tree, path, NULL) : OPF_ROOT;

  /* They keep their room, or each zoom would lay out and paint the whole window again. */
  gtk_widget_set_child_visible(self->zoom_out, node != OPF_ROOT);
  gtk_widget_set_child_visible(self->zoom_label, node != OPF_ROOT);
  if (node == OPF_ROOT)
    return;
  g_autofree char *name = opf_display_name(opf_tree_title(self->tree, node));
  g_autofree char *weight = opf_format_cost(self->tree->filter, self->tree->nodes[node].total);
  g_autofree char *text = g_strdup_printf(_("Zoomed to %1$s (%2$s)"), name, weight);
  gtk_label_set_text(GTK_LABEL(self->zoom_label), text);
}

static gboolean draw_swatch(GtkWidget *swatch, cairo_t *cr, const OpfLegendKey *key)
{
  OpfTheme theme = opf_theme_of(swatch);
  OpfColour fill = theme.dark ? key->dark : key->light;

  opf_cairo_set_colour(cr, opf_theme_text_fill(&theme, fill));
  opf_theme_fill_box(&theme, cr, (cairo_rectangle_t){0, 0, SWATCH_SIZE, SWATCH_SIZE}, 3);
  return GDK_EVENT_STOP;
}

static GtkWidget *new_key(const OpfLegendKey *entry)
{
  GtkWidget *key = g_object_new(GTK_TYPE_BOX, "visible", TRUE, "spacing", 5, NULL);
  g_autofree char *title = opf_text_brief(entry->title);
  GtkWidget *swatch =
      g_object_new(GTK_TYPE_DRAWING_AREA, "visible", TRUE, "valign", GTK_ALIGN_CENTER,
                   "width-request", SWATCH_SIZE, "height-request", SWATCH_SIZE, NULL);

  g_signal_connect_data(swatch, "draw", G_CALLBACK(draw_swatch), g_memdup2(entry, sizeof *entry),
                        (GClosureNotify)(GCallback)g_free, 0);
  gtk_container_add(GTK_CONTAINER(key), swatch);
  gtk_container_add(GTK_CONTAINER(key), opf_label_new(title, "dim-label"));
  return key;
}

static void show_legend(OpfFlameView *self, const GArray *keys)
{
  opf_container_clear(self->legend);
  for (guint i = 0; keys && i < keys->len; i++)
    gtk_container_add(GTK_CONTAINER(self->legend), new_key(&g_array_index(keys, OpfLegendKey, i)));
}

static void show_result(OpfFlameView *self, const Result *result)
{
  /* A new legend lays out the whole window again, which a zoom should not. */
  if (!self->tree || !result->tree || self->tree->filter != result->tree->filter)
    show_legend(self, result->legend);
  g_clear_pointer(&self->tree, opf_tree_unref);
  self->tree = result->tree ? opf_tree_ref(result->tree) : NULL;
  opf_flame_graph_set_tree(OPF_FLAME_GRAPH(self->graph), self->tree);
  show_zoom(self);
}

static void on_built(gpointer owner, gpointer result, gpointer request)
{
  show_result(owner, result);
  free_result(result);
}

static const OpfJobKind tree_job = {
    N_("Building the flame graph…"), build_tree, on_built, free_request, free_result,
};

static void update(gpointer view, OpfChanges changes)
{
  OpfFlameView *self = view;
  const OpfFilter *filter = opf_state_get_early_filter(self->state);
  OpfJobs *jobs = opf_state_get_jobs(self->state);

  if (changes & OPF_CHANGED_RUN) {
    opf_jobs_cancel(jobs, self, &tree_job);
    show_result(self, &(Result){0});
    g_clear_pointer(&self->filter, opf_filter_unref);
  }
  /* The tree for any zoom has all that the root's view needs. */
  gboolean is_zoomed_anew = (changes & OPF_CHANGED_ZOOM) && opf_state_get_zoom(self->state);
  if (filter && (filter != self->filter || (is_zoomed_anew && opf_tree_depends_on_zoom(filter)))) {
    Request request = {opf_filter_ref(filter), g_strdupv((GStrv)opf_state_get_zoom(self->state))};
    opf_jobs_start(jobs, self, &tree_job, g_memdup2(&request, sizeof request));
    g_clear_pointer(&self->filter, opf_filter_unref);
    self->filter = opf_filter_ref(filter);
  }
  show_zoom(self);
}

GtkWidget *opf_flame_view_new(OpfState *state)
{
  OpfFlameView *self = g_object_new(OPF_TYPE_FLAME_VIEW, NULL);

  self->state = state;
  self->graph = opf_flame_graph_new(state, _("Flame graph"));
  gtk_container_add(GTK_CONTAINER(self), self->graph);
  opf_view_watch(self, state,
                 OPF_CHANGED_RUN | OPF_CHANGED_FILTER | OPF_CHANGED_EARLY_FILTER | OPF_CHANGED_ZOOM,
                 update);
  return GTK_WIDGET(self);
}

cairo_surface_t *opf_flame_view_to_picture(OpfFlameView *self)
{
  return opf_flame_graph_to_picture(OPF_FLAME_GRAPH(self->graph));
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(OPF_FLAME_VIEW(widget)->graph);
}

static void opf_flame_view_finalize(GObject *object)
{
  g_clear_pointer(&OPF_FLAME_VIEW(object)->filter, opf_filter_unref);
  g_clear_pointer(&OPF_FLAME_VIEW(object)->tree, opf_tree_unref);
  G_OBJECT_CLASS(opf_flame_view_parent_class)->finalize(object);
}

static void opf_flame_view_class_init(OpfFlameViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_flame_view_finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/flame/flame-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfFlameView, zoom_out);
  gtk_widget_class_bind_template_child(widget_class, OpfFlameView, zoom_label);
  gtk_widget_class_bind_template_child(widget_class, OpfFlameView, legend_place);
}

static void opf_flame_view_init(OpfFlameView *self)
{
  gtk_widget_init_template(GTK_WIDGET(self));
  self->legend = opf_wrap_box_new(KEY_SPACING, GTK_ALIGN_END, MAX_LEGEND_LINES);
  gtk_box_pack_start(GTK_BOX(self->legend_place), self->legend, TRUE, TRUE, 0);
}
