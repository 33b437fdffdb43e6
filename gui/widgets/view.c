#include "widgets/view.h"

#include "base/text.h"
#include "base/units.h"

typedef struct {
  GtkWidget *view;
  OpfState *state;
  OpfChanges interests, missed;
  OpfViewUpdate update;
  gboolean always;
} Watch;

static void catch_up(Watch *watch)
{
  OpfChanges changes = watch->missed;
  if (!changes || !(watch->always || gtk_widget_get_mapped(watch->view)))
    return;
  watch->missed = 0;
  watch->update(watch->view, changes);
}

static void on_changed(Watch *watch, OpfChanges changes)
{
  watch->missed |= changes & watch->interests;
  catch_up(watch);
}

static void end_watch(Watch *watch)
{
  g_signal_handlers_disconnect_by_data(watch->state, watch);
  g_signal_handlers_disconnect_by_data(watch->view, watch);
  g_free(watch);
}

static void start_watch(Watch value)
{
  Watch *watch = g_memdup2(&value, sizeof value);
  g_signal_connect_swapped(watch->state, "changed", G_CALLBACK(on_changed), watch);
  g_signal_connect_data(watch->view, "map", G_CALLBACK(catch_up), watch, NULL,
                        G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_swapped(watch->view, "destroy", G_CALLBACK(end_watch), watch);
  catch_up(watch);
}

void opf_view_watch(gpointer view, OpfState *state, OpfChanges interests, OpfViewUpdate update)
{
  start_watch((Watch){view, state, interests, interests, update, FALSE});
}

void opf_view_watch_always(gpointer view, OpfState *state, OpfChanges interests,
                           OpfViewUpdate update)
{
  start_watch((Watch){view, state, interests, interests, update, TRUE});
}

void opf_widget_activate_action(gpointer widget, const char *detailed_name)
{
  GtkWindow *window = GTK_WINDOW(gtk_widget_get_toplevel(widget));
  g_autofree char *name = NULL;
  g_autoptr(GVariant) target = NULL;

  while (!GTK_IS_APPLICATION_WINDOW(window))
    window = gtk_window_get_transient_for(window);
  g_return_if_fail(g_str_has_prefix(detailed_name, "win."));
  if (g_action_parse_detailed_name(detailed_name + strlen("win."), &name, &target, NULL))
    g_action_group_activate_action(G_ACTION_GROUP(window), name, target);
}

void opf_widget_set_accessible_name(gpointer widget, const char *name)
{
  atk_object_set_name(gtk_widget_get_accessible(widget), name);
}

void opf_widget_set_class(gpointer widget, const char *css_class, gboolean present)
{
  GtkStyleContext *style = gtk_widget_get_style_context(widget);
  if (present)
    gtk_style_context_add_class(style, css_class);
  else
    gtk_style_context_remove_class(style, css_class);
}

static int on_spin_input(GtkSpinButton *spin, double *value)
{
  return opf_parse_typed_number(gtk_entry_get_text(GTK_ENTRY(spin)),
                                gtk_spin_button_get_digits(spin) == 0, value);
}

void opf_spin_button_read_typed_numbers(GtkSpinButton *spin)
{
  g_signal_connect(spin, "input", G_CALLBACK(on_spin_input), NULL);
}

GtkWidget *opf_icon_button_new(const char *icon, const char *name)
{
  GtkWidget *button = gtk_button_new_from_icon_name(icon, GTK_ICON_SIZE_BUTTON);
  gtk_widget_set_tooltip_text(button, name);
  gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
  opf_widget_set_accessible_name(button, name);
  gtk_widget_show(button);
  return button;
}

GtkWidget *opf_label_new(const char *text, const char *css_class)
{
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                                  PANGO_ELLIPSIZE_END, "visible", TRUE, NULL);
  if (css_class)
    opf_widget_set_class(label, css_class, TRUE);
  return label;
}

void opf_menu_append_text(GMenu *menu, const char *text, const char *action, GVariant *target)
{
  g_autofree char *plain = opf_text_plain(text);
  g_autoptr(GString) label = g_string_new(plain);

  g_string_replace(label, "_", "__", 0);
  g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
  g_menu_item_set_action_and_target_value(item, action, target);
  g_menu_append_item(menu, item);
}

void opf_enable_action(gpointer map, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(map, name)), enabled);
}

void opf_show_action_state(gpointer map, const char *name, GVariant *state)
{
  g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(map, name)), state);
}

void opf_container_clear(gpointer container)
{
  g_list_free_full(gtk_container_get_children(container), (GDestroyNotify)gtk_widget_destroy);
}
