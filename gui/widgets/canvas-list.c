/* The canvas as a screen reader sees it: a list with a selection. */
#include <gtk/gtk-a11y.h>

#include "widgets/canvas-private.h"

/* GTK declares no clean-up for its accessibles, which G_DECLARE_FINAL_TYPE would need. */
typedef GtkWidgetAccessible OpfCanvasList;
typedef GtkWidgetAccessibleClass OpfCanvasListClass;

static void init_component(AtkComponentIface *interface);
static void init_selection(AtkSelectionIface *interface);

G_DEFINE_TYPE_WITH_CODE(OpfCanvasList, opf_canvas_list, GTK_TYPE_WIDGET_ACCESSIBLE,
                        G_IMPLEMENT_INTERFACE(ATK_TYPE_COMPONENT, init_component)
                            G_IMPLEMENT_INTERFACE(ATK_TYPE_SELECTION, init_selection))

/* NULL once the widget is gone. */
static OpfCanvas *canvas_of(gpointer list)
{
  return (OpfCanvas *)gtk_accessible_get_widget(list);
}

static int count_children(AtkObject *list)
{
  return (int)opf_canvas_count(canvas_of(list));
}

static gboolean has_child(gpointer list, int index)
{
  return index >= 0 && index < count_children(list);
}

static AtkObject *ref_child(AtkObject *list, int index)
{
  return has_child(list, index) ? g_object_ref(opf_canvas_get_item(canvas_of(list), (guint)index))
                                : NULL;
}

static AtkStateSet *ref_states(AtkObject *list)
{
  AtkStateSet *states = ATK_OBJECT_CLASS(opf_canvas_list_parent_class)->ref_state_set(list);

  /* This tells clients to ask for the children each time, and not to keep them all. */
  atk_state_set_add_state(states, ATK_STATE_MANAGES_DESCENDANTS);
  if (count_children(list) > 0 && canvas_of(list)->items->selects_many)
    atk_state_set_add_state(states, ATK_STATE_MULTISELECTABLE);
  return states;
}

static AtkObject *ref_child_at_point(AtkComponent *list, int x, int y, AtkCoordType coordinates)
{
  OpfCanvas *canvas = canvas_of(list);
  GdkRectangle whole, area;

  atk_component_get_extents(list, &whole.x, &whole.y, &whole.width, &whole.height, coordinates);
  if (!gdk_rectangle_intersect(&whole, &(GdkRectangle){x, y, 1, 1}, NULL))
    return NULL;

  GdkRectangle point = {x - whole.x, y - whole.y, 1, 1};
  /* Later items are drawn over earlier ones. */
  for (guint i = opf_canvas_count(canvas); i-- > 0;)
    if (canvas->items->locate(canvas->owner, i, &area) &&
        gdk_rectangle_intersect(&area, &point, NULL))
      return ref_child(ATK_OBJECT(list), (int)i);
  return NULL;
}

static void init_component(AtkComponentIface *interface)
{
  interface->ref_accessible_at_point = ref_child_at_point;
}

static gboolean is_child_selected(AtkSelection *list, int index)
{
  OpfCanvas *canvas = canvas_of(list);
  return has_child(list, index) && canvas->items->is_selected(canvas->owner, (guint)index);
}

static int count_selected(AtkSelection *list)
{
  int count = 0;

  for (int i = 0; has_child(list, i); i++)
    count += is_child_selected(list, i) != FALSE;
  return count;
}

/* The index among all children of the `nth` selected one, or -1. */
static int find_selected(AtkSelection *list, int nth)
{
  for (int i = 0; has_child(list, i); i++)
    if (is_child_selected(list, i) && nth-- == 0)
      return i;
  return -1;
}

static AtkObject *ref_selected(AtkSelection *list, int nth)
{
  return ref_child(ATK_OBJECT(list), find_selected(list, nth));
}

static gboolean set_selected(AtkSelection *list, int index, gboolean selected)
{
  OpfCanvas *canvas = canvas_of(list);

  if (!has_child(list, index))
    return FALSE;
  if (!is_child_selected(list, index) != !selected)
    canvas->items->set_selected(canvas->owner, (guint)index, selected);
  return TRUE;
}

static gboolean add_selected(AtkSelection *list, int index)
{
  return set_selected(list, index, TRUE);
}

static gboolean remove_selected(AtkSelection *list, int nth)
{
  return set_selected(list, find_selected(list, nth), FALSE);
}

static gboolean clear_selected(AtkSelection *list)
{
  for (int i = 0; has_child(list, i); i++)
    set_selected(list, i, FALSE);
  return TRUE;
}

static void init_selection(AtkSelectionIface *interface)
{
  interface->is_child_selected = is_child_selected;
  interface->get_selection_count = count_selected;
  interface->ref_selection = ref_selected;
  interface->add_selection = add_selected;
  interface->remove_selection = remove_selected;
  interface->clear_selection = clear_selected;
}

static void opf_canvas_list_class_init(OpfCanvasListClass *class)
{
  ATK_OBJECT_CLASS(class)->get_n_children = count_children;
  ATK_OBJECT_CLASS(class)->ref_child = ref_child;
  ATK_OBJECT_CLASS(class)->ref_state_set = ref_states;
}

static void opf_canvas_list_init(OpfCanvasList *self)
{
}
