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
