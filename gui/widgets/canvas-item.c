/* One drawn item as a screen reader sees it. */
#include "config.h"

#include <glib/gi18n.h>

#include "widgets/canvas-private.h"

struct _OpfCanvasItem {
  AtkObject parent;
  OpfCanvas *canvas; /* NULL once the items have changed */
  guint index;
  char *name, *description; /* as last asked for */
  char *noted_name;
  gboolean known_selected; /* as clients were last told */
};

static void init_component(AtkComponentIface *interface);
static void init_action(AtkActionIface *interface);

G_DEFINE_TYPE_WITH_CODE(OpfCanvasItem, opf_canvas_item, ATK_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(ATK_TYPE_COMPONENT, init_component)
                            G_IMPLEMENT_INTERFACE(ATK_TYPE_ACTION, init_action))

/* NULL if the item is no longer there. */
static const OpfCanvasItems *items_of(const OpfCanvasItem *self)
{
  return self->index < opf_canvas_count(self->canvas) ? self->canvas->items : NULL;
}

static gboolean is_selected(const OpfCanvasItem *self)
{
  return items_of(self) && items_of(self)->is_selected(self->canvas->owner, self->index);
}

static const char *get_name(AtkObject *object)
{
  OpfCanvasItem *self = OPF_CANVAS_ITEM(object);

  if (items_of(self)) {
    g_free(self->name);
    self->name = items_of(self)->name(self->canvas->owner, self->index);
  }
  return self->name;
}

static const char *get_description(AtkObject *object)
{
  OpfCanvasItem *self = OPF_CANVAS_ITEM(object);

  if (items_of(self)) {
    g_free(self->description);
    self->description = items_of(self)->description(self->canvas->owner, self->index);
  }
  return self->description;
}

static int get_index(AtkObject *object)
{
  return (int)OPF_CANVAS_ITEM(object)->index;
}

static AtkStateSet *ref_states(AtkObject *object)
{
  static AtkStateType always[] = {ATK_STATE_ENABLED, ATK_STATE_SENSITIVE, ATK_STATE_VISIBLE,
                                  ATK_STATE_FOCUSABLE, ATK_STATE_SELECTABLE};
  OpfCanvasItem *self = OPF_CANVAS_ITEM(object);
  const OpfCanvasItems *items = items_of(self);
  AtkStateSet *states = atk_state_set_new();
  GdkRectangle area;

  if (!items) {
    atk_state_set_add_state(states, ATK_STATE_DEFUNCT);
    return states;
  }
  GtkWidget *widget = GTK_WIDGET(self->canvas);
  atk_state_set_add_states(states, always, G_N_ELEMENTS(always));
  if (gtk_widget_get_mapped(widget) && items->locate(self->canvas->owner, self->index, &area))
    atk_state_set_add_state(states, ATK_STATE_SHOWING);
  self->known_selected = is_selected(self);
  if (self->known_selected)
    atk_state_set_add_state(states, ATK_STATE_SELECTED);
  if (gtk_widget_has_focus(widget) && items->cursor(self->canvas->owner) == self->index)
    atk_state_set_add_state(states, ATK_STATE_FOCUSED);
  return states;
}

static AtkRelationSet *ref_relations(AtkObject *object)
{
  OpfCanvasItem *self = OPF_CANVAS_ITEM(object);
  const OpfCanvasItems *items = items_of(self);
  AtkRelationSet *relations = atk_relation_set_new();
  guint parent =
      items && items->parent ? items->parent(self->canvas->owner, self->index) : OPF_NO_ITEM;

  if (parent != OPF_NO_ITEM)
    atk_relation_set_add_relation_by_type(relations, ATK_RELATION_NODE_CHILD_OF,
                                          opf_canvas_get_item(self->canvas, parent));
  return relations;
}

static void get_extents(AtkComponent *component, int *x, int *y, int *width, int *height,
                        AtkCoordType coordinates)
{
  OpfCanvasItem *self = OPF_CANVAS_ITEM(component);
  GdkRectangle area;

  *x = *y = *width = *height = -1;
  if (!items_of(self))
    return;
  items_of(self)->locate(self->canvas->owner, self->index, &area);
  if (coordinates == ATK_XY_PARENT)
    *x = *y = 0;
  else
    atk_component_get_extents(ATK_COMPONENT(ATK_OBJECT(self)->accessible_parent), x, y, width,
                              height, coordinates);
  if (*x != G_MININT) {
    *x += area.x;
    *y += area.y;
  }
  *width = area.width;
  *height = area.height;
}

static gboolean grab_focus(AtkComponent *component)
{
  g_autoptr(OpfCanvasItem) self = g_object_ref(OPF_CANVAS_ITEM(component));
  OpfCanvas *canvas = self->canvas;

  if (!items_of(self))
    return FALSE;
  canvas->items->go_to(canvas->owner, self->index);
  gtk_widget_grab_focus(GTK_WIDGET(canvas));
  return TRUE;
}

static void init_component(AtkComponentIface *interface)
{
  interface->get_extents = get_extents;
  interface->grab_focus = grab_focus;
}

static int count_actions(AtkAction *item)
{
  const OpfCanvasItems *items = items_of(OPF_CANVAS_ITEM(item));
  return items ? (int)items->n_actions : 0;
}

/* All members are NULL if there is no such action. */
static OpfCanvasAction get_action(AtkAction *item, int number)
{
  return number >= 0 && number < count_actions(item)
             ? items_of(OPF_CANVAS_ITEM(item))->actions[number]
             : (OpfCanvasAction){0};
}

static const char *get_action_name(AtkAction *item, int number)
{
  return get_action(item, number).name;
}

static const char *get_action_title(AtkAction *item, int number)
{
  const char *title = get_action(item, number).title;
  return title ? _(title) : NULL;
}

static const char *get_action_key(AtkAction *item, int number)
{
  return get_action(item, number).key;
}

static gboolean do_action(AtkAction *item, int number)
{
  OpfCanvasItem *self = OPF_CANVAS_ITEM(item);
  OpfCanvasAction action = get_action(item, number);

  if (action.run)
    action.run(self->canvas->owner, self->index);
  return action.run != NULL;
}

static void init_action(AtkActionIface *interface)
{
  interface->get_n_actions = count_actions;
  interface->get_name = get_action_name;
  interface->get_localized_name = get_action_title;
  interface->get_description = get_action_title;
  interface->get_keybinding = get_action_key;
  interface->do_action = do_action;
}

static AtkObject *opf_canvas_item_new(OpfCanvas *canvas, guint index)
{
  OpfCanvasItem *self = g_object_new(OPF_TYPE_CANVAS_ITEM, NULL);

  self->canvas = canvas;
  self->index = index;
  /* Not through the setters, which would signal a change. */
  ATK_OBJECT(self)->role = ATK_ROLE_LIST_ITEM;
  ATK_OBJECT(self)->accessible_parent = g_object_ref(gtk_widget_get_accessible(GTK_WIDGET(canvas)));
  return ATK_OBJECT(self);
}

guint opf_canvas_count(OpfCanvas *self)
{
  return self && self->items ? self->items->count(self->owner) : 0;
}

AtkObject *opf_canvas_get_item(OpfCanvas *self, guint index)
{
  AtkObject *item = g_hash_table_lookup(self->accessibles, GUINT_TO_POINTER(index));

  if (!item) {
    item = opf_canvas_item_new(self, index);
    g_hash_table_insert(self->accessibles, GUINT_TO_POINTER(index), item);
  }
  return item;
}

void opf_canvas_item_retire(OpfCanvasItem *self)
{
  self->canvas = NULL;
  atk_object_notify_state_change(ATK_OBJECT(self), ATK_STATE_DEFUNCT, TRUE);
  g_object_unref(self);
}

gboolean opf_canvas_item_announce_selection(OpfCanvasItem *self)
{
  if (is_selected(self) == self->known_selected)
    return FALSE;
  self->known_selected = !self->known_selected;
  atk_object_notify_state_change(ATK_OBJECT(self), ATK_STATE_SELECTED, self->known_selected);
  return TRUE;
}

gboolean opf_canvas_item_note_name(OpfCanvasItem *self)
{
  g_autofree char *earlier = self->noted_name;

  self->noted_name = g_strdup(get_name(ATK_OBJECT(self)));
  return earlier && g_strcmp0(earlier, self->noted_name) != 0;
}

static void opf_canvas_item_finalize(GObject *object)
{
  OpfCanvasItem *self = OPF_CANVAS_ITEM(object);

  g_free(self->name);
  g_free(self->description);
  g_free(self->noted_name);
  G_OBJECT_CLASS(opf_canvas_item_parent_class)->finalize(object);
}

static void opf_canvas_item_class_init(OpfCanvasItemClass *class)
{
  AtkObjectClass *object_class = ATK_OBJECT_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_canvas_item_finalize;
  object_class->get_name = get_name;
  object_class->get_description = get_description;
  object_class->get_index_in_parent = get_index;
  object_class->ref_state_set = ref_states;
  object_class->ref_relation_set = ref_relations;
}

static void opf_canvas_item_init(OpfCanvasItem *self)
{
}
