/* The flame graph's frames, for screen readers. */
#include "config.h"

#include <glib/gi18n.h>

#include "widgets/flame-private.h"

static guint32 node_of(gpointer graph, guint index)
{
  return opf_flame_graph_box(graph, index)->node;
}

static guint count(gpointer graph)
{
  return ((OpfFlameGraph *)graph)->boxes->len;
}

static guint find_cursor(gpointer graph)
{
  return opf_flame_graph_find_box(graph, ((OpfFlameGraph *)graph)->cursor);
}

/* Adds what the eye gets from a frame's colour and width. */
static char *get_name(gpointer graph, guint index)
{
  OpfFlameGraph *self = graph;
  guint32 node = node_of(self, index);
  g_autofree char *name = opf_flame_spoken_name(self->tree, opf_flame_graph_box(self, index));
  g_autoptr(GString) text = g_string_new(name);

  if (opf_flame_graph_box_matches(self, index))
    g_string_append_printf(text, "; %s", _("Matches the search"));
  if (node == self->zoom && node != OPF_ROOT)
    g_string_append_printf(text, "; %s", _("Zoomed to this frame"));
  return g_strdup(text->str);
}

static char *get_description(gpointer graph, guint index)
{
  return opf_flame_spoken_details(((OpfFlameGraph *)graph)->tree, node_of(graph, index));
}

static guint find_parent(gpointer graph, guint index)
{
  guint32 parent = opf_flame_graph_box(graph, index)->parent;
  return parent == OPF_NONE ? OPF_FLAME_NO_BOX : parent;
}

static gboolean locate(gpointer graph, guint index, GdkRectangle *area)
{
  *area = opf_flame_graph_box_area(graph, index);
  return area->y + area->height > 0 &&
         area->y < gtk_widget_get_allocated_height(((OpfFlameGraph *)graph)->canvas);
}

static gboolean is_selected(gpointer graph, guint index)
{
  return node_of(graph, index) == ((OpfFlameGraph *)graph)->cursor;
}

static void go_to(gpointer graph, guint index)
{
  opf_flame_graph_select(graph, node_of(graph, index));
}

static void set_selected(gpointer graph, guint index, gboolean selected)
{
  if (selected)
    go_to(graph, index);
  else
    opf_state_select(((OpfFlameGraph *)graph)->state, OPF_NONE);
}

static void zoom(gpointer graph, guint index)
{
  guint32 node = node_of(graph, index);

  opf_flame_graph_select(graph, node);
  if (!opf_flame_graph_unfold(graph, index))
    opf_flame_graph_zoom(graph, node);
}

static void show_menu(gpointer graph, guint index)
{
  gboolean handled;

  go_to(graph, index);
  g_signal_emit_by_name(((OpfFlameGraph *)graph)->canvas, "popup-menu", &handled);
}

GtkWidget *opf_flame_graph_new_canvas(OpfFlameGraph *self, const char *name)
{
  static const OpfCanvasAction actions[] = {
      {"click", N_("Select the frame"), NULL, go_to},
      {"zoom", N_("Zoom in"), "Return", zoom},
      {"menu", N_("Show the frame’s menu"), "<Shift>F10", show_menu},
  };
  static const OpfCanvasItems items = {
      .count = count,
      .cursor = find_cursor,
      .name = get_name,
      .description = get_description,
      .parent = find_parent,
      .locate = locate,
      .is_selected = is_selected,
      .go_to = go_to,
      .set_selected = set_selected,
      .actions = actions,
      .n_actions = G_N_ELEMENTS(actions),
  };

  return opf_canvas_new(name,
                        _("The arrow keys walk the frames. Enter zooms in, and Escape zooms out."),
                        &items, self);
}
