#include "app/sidebar.h"

/* In pixels. Below this the findings and the graph's labels would be cut for the sidebar's sake. */
#define LEAST_WINDOW_WIDTH 1050
#define LEAST_WIDTH_WITH_GUIDE 1250
#define KEY "show-runs"

G_DECLARE_FINAL_TYPE(OpfSidebar, opf_sidebar, OPF, SIDEBAR, GObject)

struct _OpfSidebar {
  GObject parent;
  GtkWidget *widget, *guide;
  GSettings *settings;
  GSimpleAction *action;
  int window_width;
  gboolean is_narrow, is_asked_for;
};

G_DEFINE_FINAL_TYPE(OpfSidebar, opf_sidebar, G_TYPE_OBJECT)

static void show(OpfSidebar *self)
{
  gboolean shows =
      self->is_narrow ? self->is_asked_for : g_settings_get_boolean(self->settings, KEY);

  gtk_widget_set_visible(self->widget, shows);
  g_simple_action_set_state(self->action, g_variant_new_boolean(shows));
}

static void on_toggled(OpfSidebar *self, GVariant *state)
{
  if (self->is_narrow)
    self->is_asked_for = g_variant_get_boolean(state);
  else
    g_settings_set_value(self->settings, KEY, state);
  show(self);
}

static void follow_room(OpfSidebar *self)
{
  gboolean is_narrow =
      self->window_width <
      (gtk_widget_get_visible(self->guide) ? LEAST_WIDTH_WITH_GUIDE : LEAST_WINDOW_WIDTH);

  if (is_narrow != self->is_narrow) {
    self->is_narrow = is_narrow;
    self->is_asked_for = FALSE;
    show(self);
  }
}

/* This comes before the window is laid out, so the sidebar is never drawn in vain. */
static gboolean on_configured(OpfSidebar *self, GdkEventConfigure *event)
{
  self->window_width = event->width;
  follow_room(self);
  return GDK_EVENT_PROPAGATE;
}

void opf_sidebar_install(GtkApplicationWindow *window, GtkWidget *sidebar, GtkWidget *guide,
                         GSettings *settings)
{
  OpfSidebar *self = g_object_new(opf_sidebar_get_type(), NULL);
  g_autoptr(GSimpleAction) action =
      g_simple_action_new_stateful(KEY, NULL, g_variant_new_boolean(TRUE));

  self->widget = sidebar;
  self->guide = guide;
  self->window_width = G_MAXINT;
  self->settings = settings;
  self->action = action;
  g_action_map_add_action(G_ACTION_MAP(window), G_ACTION(action));
  /* It ends with the sidebar, and its handlers with it. */
  g_signal_connect_swapped(sidebar, "destroy", G_CALLBACK(g_object_unref), self);
  g_signal_connect_object(action, "change-state", G_CALLBACK(on_toggled), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(settings, "changed::" KEY, G_CALLBACK(show), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(guide, "notify::visible", G_CALLBACK(follow_room), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(window, "configure-event", G_CALLBACK(on_configured), self,
                          G_CONNECT_SWAPPED);
  show(self);
}

static void opf_sidebar_class_init(OpfSidebarClass *class)
{
}

static void opf_sidebar_init(OpfSidebar *self)
{
}
