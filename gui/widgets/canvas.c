#include "widgets/canvas-private.h"

G_DEFINE_FINAL_TYPE(OpfCanvas, opf_canvas, GTK_TYPE_DRAWING_AREA)

GtkWidget *opf_canvas_new(const char *name, const char *usage, const OpfCanvasItems *items,
                          gpointer owner)
{
  OpfCanvas *self = g_object_new(OPF_TYPE_CANVAS, "visible", TRUE, "can-focus", TRUE, NULL);
  AtkObject *list = gtk_widget_get_accessible(GTK_WIDGET(self));

  self->items = items;
  self->owner = owner;
  atk_object_set_name(list, name);
  atk_object_set_description(list, usage);
  atk_object_set_role(list, ATK_ROLE_LIST);
  return GTK_WIDGET(self);
}

void opf_canvas_items_changed(OpfCanvas *self)
{
  self->announced = OPF_NO_ITEM;
  g_hash_table_remove_all(self->accessibles);
  g_signal_emit_by_name(gtk_widget_get_accessible(GTK_WIDGET(self)), "visible-data-changed");
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean announce_selection(OpfCanvas *self)
{
  /* A copy, as a listener may ask for further items. */
  g_autoptr(GList) known = g_hash_table_get_values(self->accessibles);
  gboolean has_changed = FALSE;

  for (GList *each = known; each; each = each->next)
    has_changed |= opf_canvas_item_announce_selection(each->data);
  return has_changed;
}

static void announce_focus(OpfCanvas *self, guint index)
{
  guint earlier = self->announced;

  self->announced = index;
  if (earlier != OPF_NO_ITEM)
    atk_object_notify_state_change(opf_canvas_get_item(self, earlier), ATK_STATE_FOCUSED, FALSE);
  if (index == OPF_NO_ITEM)
    return;
  g_signal_emit_by_name(gtk_widget_get_accessible(GTK_WIDGET(self)), "active-descendant-changed",
                        opf_canvas_get_item(self, index));
  atk_object_notify_state_change(opf_canvas_get_item(self, index), ATK_STATE_FOCUSED, TRUE);
}

/* Orca ignores a list item's change of name, but reads a new item that gets the focus. */
static void replace_if_renamed(OpfCanvas *self, guint index)
{
  if (!opf_canvas_item_note_name(OPF_CANVAS_ITEM(opf_canvas_get_item(self, index))))
    return;
  if (self->announced == index)
    self->announced = OPF_NO_ITEM;
  g_hash_table_remove(self->accessibles, GUINT_TO_POINTER(index));
  opf_canvas_item_note_name(OPF_CANVAS_ITEM(opf_canvas_get_item(self, index)));
}

void opf_canvas_announce(OpfCanvas *self)
{
  guint cursor = opf_canvas_count(self) > 0 && gtk_widget_has_focus(GTK_WIDGET(self))
                     ? self->items->cursor(self->owner)
                     : OPF_NO_ITEM;

  if (cursor != OPF_NO_ITEM)
    replace_if_renamed(self, cursor);
  gboolean is_reselected = announce_selection(self);
  if (cursor != self->announced)
    announce_focus(self, cursor);
  if (is_reselected)
    g_signal_emit_by_name(gtk_widget_get_accessible(GTK_WIDGET(self)), "selection-changed");
}

static gboolean announce_late(gpointer self)
{
  opf_canvas_announce(self);
  return G_SOURCE_REMOVE;
}

/* GTK announces the canvas as a whole when it is next idle, and the item must have the last word.
 * A loss cannot wait like that: the focus may be back by then, and the item would go unread. */
static void on_focus_changed(OpfCanvas *self)
{
  if (gtk_widget_has_focus(GTK_WIDGET(self)))
    g_idle_add_full(G_PRIORITY_DEFAULT_IDLE + 1, announce_late, g_object_ref(self), g_object_unref);
  else
    announce_focus(self, OPF_NO_ITEM);
}

static void opf_canvas_destroy(GtkWidget *widget)
{
  OpfCanvas *self = OPF_CANVAS(widget);

  self->items = NULL;
  self->announced = OPF_NO_ITEM;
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
  gtk_widget_class_set_accessible_type(GTK_WIDGET_CLASS(class), opf_canvas_list_get_type());
}

static void opf_canvas_init(OpfCanvas *self)
{
  self->announced = OPF_NO_ITEM;
  self->accessibles =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opf_canvas_item_retire);
  gtk_widget_add_events(GTK_WIDGET(self), GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                              GDK_POINTER_MOTION_MASK | GDK_LEAVE_NOTIFY_MASK |
                                              GDK_SCROLL_MASK | GDK_SMOOTH_SCROLL_MASK |
                                              GDK_KEY_PRESS_MASK);
  g_signal_connect(self, "notify::has-focus", G_CALLBACK(on_focus_changed), NULL);
}
