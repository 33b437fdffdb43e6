#include "widgets/view.h"

#include "base/text.h"
#include "symbols/short-name.h"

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

gboolean opf_widget_is_dark(gpointer widget)
{
  GtkStyleContext *style = gtk_widget_get_style_context(widget);
  GdkRGBA text;

  if (!gtk_style_context_lookup_color(style, "theme_fg_color", &text))
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &text);
  return text.red + text.green + text.blue > 1.5;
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

void opf_layout_set_name(PangoLayout *layout, const char *name, int width)
{
  /* No letter is narrower than two pixels, so a longer name need not be measured, nor shown. */
  glong max_letters = MAX(width, 0) / 2 + 1;
  g_autofree char *tried = NULL;

  pango_layout_set_width(layout, -1);
  for (OpfNameStage stage = OPF_NAME_WHOLE; stage < OPF_N_NAME_STAGES; stage++) {
    g_autofree char *shortened = opf_short_name(name, stage);
    glong letters = g_utf8_strlen(shortened, -1);
    if (g_strcmp0(shortened, tried) == 0 || (letters > max_letters && stage < OPF_NAME_NO_SCOPE))
      continue;

    int needed;
    g_autofree char *start = g_utf8_substring(shortened, 0, MIN(letters, max_letters));
    g_autofree char *plain = opf_text_plain(start);
    pango_layout_set_text(layout, plain, -1);
    pango_layout_get_pixel_size(layout, &needed, NULL);
    if (needed <= width)
      return;
    g_free(tried);
    tried = g_steal_pointer(&shortened);
  }
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_width(layout, MAX(width, 0) * PANGO_SCALE);
}

void opf_cairo_set_colour(cairo_t *cr, OpfColour colour)
{
  cairo_set_source_rgb(cr, colour.red, colour.green, colour.blue);
}

void opf_cairo_rounded_rectangle(cairo_t *cr, double x, double y, double width, double height,
                                 double radius)
{
  radius = MIN(radius, MIN(width, height) / 2);
  cairo_new_sub_path(cr);
  cairo_arc(cr, x + width - radius, y + radius, radius, -G_PI_2, 0);
  cairo_arc(cr, x + width - radius, y + height - radius, radius, 0, G_PI_2);
  cairo_arc(cr, x + radius, y + height - radius, radius, G_PI_2, G_PI);
  cairo_arc(cr, x + radius, y + radius, radius, G_PI, 3 * G_PI_2);
  cairo_close_path(cr);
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
