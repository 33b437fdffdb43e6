#include "widgets/warm-up.h"

#define TURN_US (4 * G_TIME_SPAN_MILLISECOND)

static void list_children_first(GtkWidget *widget, gpointer waiting)
{
  if (GTK_IS_CONTAINER(widget))
    gtk_container_forall(GTK_CONTAINER(widget), list_children_first, waiting);
  g_queue_push_tail(waiting, g_object_ref(widget));
}

static gboolean warm_some(gpointer waiting)
{
  gint64 deadline = g_get_monotonic_time() + TURN_US;

  while (!g_queue_is_empty(waiting) && g_get_monotonic_time() < deadline) {
    g_autoptr(GtkWidget) widget = g_queue_pop_head(waiting);
    GtkWidget *top = gtk_widget_get_toplevel(widget);
    if (gtk_widget_get_visible(widget) && GTK_IS_WINDOW(top) && gtk_widget_get_realized(top)) {
      gtk_widget_realize(widget);
      gtk_widget_get_preferred_size(widget, NULL, NULL);
    }
  }
  return !g_queue_is_empty(waiting);
}

static void free_waiting(gpointer waiting)
{
  g_queue_free_full(waiting, g_object_unref);
}

void opf_warm_up(GtkWidget *widget)
{
  GQueue *waiting = g_queue_new();

  list_children_first(widget, waiting);
  g_idle_add_full(G_PRIORITY_LOW, warm_some, waiting, free_waiting);
}

static gboolean show_children(gpointer container)
{
  gtk_container_foreach(container, (GtkCallback)(GCallback)gtk_widget_show, NULL);
  return G_SOURCE_REMOVE;
}

static gboolean on_first_frame(GtkWidget *container, GdkFrameClock *clock, gpointer unused)
{
  g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, show_children, g_object_ref(container), g_object_unref);
  return G_SOURCE_REMOVE;
}

static void on_first_map(GtkWidget *container)
{
  g_signal_handlers_disconnect_by_func(container, on_first_map, NULL);
  gtk_widget_add_tick_callback(container, on_first_frame, NULL, NULL);
}

void opf_show_children_late(GtkContainer *container)
{
  gtk_container_foreach(container, (GtkCallback)(GCallback)gtk_widget_hide, NULL);
  g_signal_connect(container, "map", G_CALLBACK(on_first_map), NULL);
}
