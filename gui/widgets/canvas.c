#include "widgets/canvas.h"

#include <gtk/gtk-a11y.h>

#include "widgets/view.h"

struct _OpfCanvas {
  GtkDrawingArea parent;
  const OpfCanvasItems *items;
  gpointer owner;
  GHashTable *accessibles; /* index → OpfItemAccessible, for the items that were asked for */
  guint focused;
};

G_DEFINE_FINAL_TYPE(OpfCanvas, opf_canvas, GTK_TYPE_DRAWING_AREA)

/* One item. */

G_DECLARE_FINAL_TYPE(OpfItemAccessible, opf_item_accessible, OPF, ITEM_ACCESSIBLE, AtkObject)

struct _OpfItemAccessible {
  AtkObject parent;
  OpfCanvas *canvas; /* NULL once the items have changed */
  guint index;
  OpfCanvasItem item;
};

static void init_component(AtkComponentIface *interface);

G_DEFINE_TYPE_WITH_CODE(OpfItemAccessible, opf_item_accessible, ATK_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(ATK_TYPE_COMPONENT, init_component))

static OpfItemAccessible *refresh(gpointer object)
{
  OpfItemAccessible *self = object;
  OpfCanvas *canvas = self->canvas;

  if (canvas && self->index < canvas->items->count(canvas->owner)) {
    g_free(self->item.name);
    self->item = canvas->items->describe(canvas->owner, self->index);
  }
  return self;
}

static const char *get_item_name(AtkObject *object)
{
  return refresh(object)->item.name;
}

static int get_item_index(AtkObject *object)
{
  return (int)OPF_ITEM_ACCESSIBLE(object)->index;
}

static AtkStateSet *ref_item_states(AtkObject *object)
{
  static AtkStateType always[] = {ATK_STATE_ENABLED, ATK_STATE_SENSITIVE, ATK_STATE_VISIBLE,
                                  ATK_STATE_FOCUSABLE, ATK_STATE_SELECTABLE};
  OpfItemAccessible *self = refresh(object);
  AtkStateSet *states = atk_state_set_new();

  if (!self->canvas) {
    atk_state_set_add_state(states, ATK_STATE_DEFUNCT);
    return states;
  }
  GtkWidget *widget = GTK_WIDGET(self->canvas);
  atk_state_set_add_states(states, always, G_N_ELEMENTS(always));
  if (gtk_widget_get_mapped(widget))
    atk_state_set_add_state(states, ATK_STATE_SHOWING);
  if (self->item.selected)
    atk_state_set_add_state(states, ATK_STATE_SELECTED);
  if (self->index == self->canvas->focused && gtk_widget_has_focus(widget))
    atk_state_set_add_state(states, ATK_STATE_FOCUSED);
  return states;
}

static void get_item_extents(AtkComponent *component, int *x, int *y, int *width, int *height,
                             AtkCoordType coordinates)
{
  OpfItemAccessible *self = refresh(component);

  *x = *y = *width = *height = -1;
  if (!self->canvas)
    return;
  AtkObject *whole = gtk_widget_get_accessible(GTK_WIDGET(self->canvas));
  atk_component_get_extents(ATK_COMPONENT(whole), x, y, width, height, coordinates);
  if (*x != G_MININT) {
    *x += self->item.area.x;
    *y += self->item.area.y;
  }
  *width = self->item.area.width;
  *height = self->item.area.height;
}

static gboolean grab_item_focus(AtkComponent *component)
{
  OpfItemAccessible *self = OPF_ITEM_ACCESSIBLE(component);
  OpfCanvas *canvas = self->canvas;

  if (!canvas || self->index >= canvas->items->count(canvas->owner))
    return FALSE;
  gtk_widget_grab_focus(GTK_WIDGET(canvas));
  canvas->items->select(canvas->owner, self->index);
  return TRUE;
}

static void init_component(AtkComponentIface *interface)
{
  interface->get_extents = get_item_extents;
  interface->grab_focus = grab_item_focus;
}

static void opf_item_accessible_finalize(GObject *object)
{
  g_free(OPF_ITEM_ACCESSIBLE(object)->item.name);
  G_OBJECT_CLASS(opf_item_accessible_parent_class)->finalize(object);
}

static void opf_item_accessible_class_init(OpfItemAccessibleClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_item_accessible_finalize;
  ATK_OBJECT_CLASS(class)->get_name = get_item_name;
  ATK_OBJECT_CLASS(class)->get_index_in_parent = get_item_index;
  ATK_OBJECT_CLASS(class)->ref_state_set = ref_item_states;
}

static void opf_item_accessible_init(OpfItemAccessible *self)
{
  ATK_OBJECT(self)->role = ATK_ROLE_LIST_ITEM;
}

static void retire_item(gpointer data)
{
  OpfItemAccessible *self = data;
  self->canvas = NULL;
  atk_object_notify_state_change(data, ATK_STATE_DEFUNCT, TRUE);
  g_object_unref(self);
}

static AtkObject *get_item(OpfCanvas *canvas, guint index)
{
  OpfItemAccessible *item = g_hash_table_lookup(canvas->accessibles, GUINT_TO_POINTER(index));
  if (!item) {
    item = g_object_new(opf_item_accessible_get_type(), NULL);
    item->canvas = canvas;
    item->index = index;
    ATK_OBJECT(item)->accessible_parent =
        g_object_ref(gtk_widget_get_accessible(GTK_WIDGET(canvas)));
    g_hash_table_insert(canvas->accessibles, GUINT_TO_POINTER(index), item);
  }
  return ATK_OBJECT(item);
}

/* The list. GTK declares no clean-up for its accessibles, which G_DECLARE_FINAL_TYPE would need. */

typedef GtkWidgetAccessible OpfCanvasAccessible;
typedef GtkWidgetAccessibleClass OpfCanvasAccessibleClass;

GType opf_canvas_accessible_get_type(void);
G_DEFINE_TYPE(OpfCanvasAccessible, opf_canvas_accessible, GTK_TYPE_WIDGET_ACCESSIBLE)

static int count_children(AtkObject *object)
{
  OpfCanvas *canvas = (OpfCanvas *)gtk_accessible_get_widget(GTK_ACCESSIBLE(object));
  return canvas && canvas->items ? (int)canvas->items->count(canvas->owner) : 0;
}

static AtkObject *ref_child(AtkObject *object, int index)
{
  if (index < 0 || index >= count_children(object))
    return NULL;
  return g_object_ref(
      get_item(OPF_CANVAS(gtk_accessible_get_widget(GTK_ACCESSIBLE(object))), index));
}

/* This tells clients to ask for the children each time, and not to keep them all. */
static AtkStateSet *ref_list_states(AtkObject *object)
{
  AtkStateSet *states = ATK_OBJECT_CLASS(opf_canvas_accessible_parent_class)->ref_state_set(object);
  atk_state_set_add_state(states, ATK_STATE_MANAGES_DESCENDANTS);
  return states;
}

static void opf_canvas_accessible_class_init(OpfCanvasAccessibleClass *class)
{
  ATK_OBJECT_CLASS(class)->get_n_children = count_children;
  ATK_OBJECT_CLASS(class)->ref_child = ref_child;
  ATK_OBJECT_CLASS(class)->ref_state_set = ref_list_states;
}

static void opf_canvas_accessible_init(OpfCanvasAccessible *self)
{
}

/* The widget. */

GtkWidget *opf_canvas_new(const char *name, const OpfCanvasItems *items, gpointer owner)
{
  OpfCanvas *self = g_object_new(OPF_TYPE_CANVAS, "visible", TRUE, "can-focus", TRUE, NULL);
  self->items = items;
  self->owner = owner;
  opf_widget_set_accessible_name(self, name);
  atk_object_set_role(gtk_widget_get_accessible(GTK_WIDGET(self)), ATK_ROLE_LIST);
  return GTK_WIDGET(self);
}

void opf_canvas_items_changed(OpfCanvas *self)
{
  self->focused = G_MAXUINT;
  g_hash_table_remove_all(self->accessibles);
  g_signal_emit_by_name(gtk_widget_get_accessible(GTK_WIDGET(self)), "visible-data-changed");
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

void opf_canvas_announce(OpfCanvas *self, guint index)
{
  AtkObject *item = get_item(self, index);
  self->focused = index;
  g_signal_emit_by_name(gtk_widget_get_accessible(GTK_WIDGET(self)), "active-descendant-changed",
                        item);
}

static void opf_canvas_destroy(GtkWidget *widget)
{
  OpfCanvas *self = OPF_CANVAS(widget);
  self->items = NULL;
  g_hash_table_remove_all(self->accessibles);
  GTK_WIDGET_CLASS(opf_canvas_parent_class)->destroy(widget);
}

static void opf_canvas_finalize(GObject *object)
{
  g_hash_table_unref(OPF_CANVAS(object)->accessibles);
  G_OBJECT_CLASS(opf_canvas_parent_class)->finalize(object);
}

static void opf_canvas_class_init(OpfCanvasClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_canvas_finalize;
  GTK_WIDGET_CLASS(class)->destroy = opf_canvas_destroy;
  gtk_widget_class_set_accessible_type(GTK_WIDGET_CLASS(class), opf_canvas_accessible_get_type());
}

static void opf_canvas_init(OpfCanvas *self)
{
  self->focused = G_MAXUINT;
  self->accessibles = g_hash_table_new_full(NULL, NULL, NULL, retire_item);
  gtk_widget_add_events(GTK_WIDGET(self), GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                              GDK_POINTER_MOTION_MASK | GDK_LEAVE_NOTIFY_MASK |
                                              GDK_SCROLL_MASK | GDK_SMOOTH_SCROLL_MASK |
                                              GDK_KEY_PRESS_MASK);
}
