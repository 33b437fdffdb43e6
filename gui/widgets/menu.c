#include "widgets/menu.h"

/* On Wayland a tooltip and a menu cannot show together, and GTK does not see to that. */
static void hide_tooltips(GtkWidget *widget, GtkMenu *menu)
{
  g_autoptr(GList) windows = gtk_window_list_toplevels();

  for (GList *each = windows; each; each = each->next)
    if (gtk_window_get_type_hint(each->data) == GDK_WINDOW_TYPE_HINT_TOOLTIP)
      gtk_widget_hide(each->data);
  if (gtk_widget_get_has_tooltip(widget))
    g_object_bind_property(menu, "visible", widget, "has-tooltip", G_BINDING_INVERT_BOOLEAN);
}

/* GTK wants to know what opened a menu, and a screen reader's request comes with no event. */
static GdkEvent *new_trigger(GtkWidget *toplevel)
{
  GdkEvent *event = gtk_get_current_event();
  if (event)
    return event;

  GdkSeat *seat = gdk_display_get_default_seat(gtk_widget_get_display(toplevel));
  event = gdk_event_new(GDK_KEY_PRESS);
  event->any.window = g_object_ref(gtk_widget_get_window(toplevel));
  gdk_event_set_device(event, gdk_seat_get_keyboard(seat));
  return event;
}

void opf_menu_popup(gpointer widget, GMenuModel *model, const GdkRectangle *area)
{
  GtkMenu *menu = GTK_MENU(gtk_menu_new_from_model(model));

  /* An item acts after its menu has closed, so a menu lasts until the widget's next one. */
  g_autoptr(GList) earlier = g_list_copy(gtk_menu_get_for_attach_widget(widget));
  for (GList *each = earlier; each; each = each->next)
    if (g_object_get_data(each->data, "opf-menu"))
      gtk_widget_destroy(each->data);
  g_object_set_data(G_OBJECT(menu), "opf-menu", menu);
  gtk_menu_attach_to_widget(menu, widget, NULL);
  hide_tooltips(widget, menu);
  if (!area) {
    gtk_menu_popup_at_pointer(menu, NULL);
    return;
  }
  GtkWidget *toplevel = gtk_widget_get_toplevel(widget);
  g_autoptr(GdkEvent) trigger = new_trigger(toplevel);
  GdkRectangle anchor = *area;
  gtk_widget_translate_coordinates(widget, toplevel, area->x, area->y, &anchor.x, &anchor.y);
  gtk_menu_popup_at_rect(menu, gtk_widget_get_window(toplevel), &anchor, GDK_GRAVITY_SOUTH_WEST,
                         GDK_GRAVITY_NORTH_WEST, trigger);
  gtk_menu_shell_select_first(GTK_MENU_SHELL(menu), TRUE);
}
