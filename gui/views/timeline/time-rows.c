#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "views/timeline/time-rows-private.h"
#include "widgets/legend.h"
#include "widgets/view.h"

/* The names are as wide as so many lines are high, which lets two charts line up. */
#define NAME_LINES 13

G_DEFINE_FINAL_TYPE(OpfTimeRows, opf_time_rows, GTK_TYPE_OVERLAY)

static void lay_out(OpfTimeRows *self)
{
  int room = gtk_widget_get_allocated_height(self->canvas) - self->ruler_height;
  int least = self->line_height + 3, controls_width;

  gtk_widget_get_preferred_width(self->controls, NULL, &controls_width);
  self->name_width = MAX(controls_width + 4, NAME_LINES * self->line_height);
  self->row_height = self->n_pinned > 0
                         ? least
                         : CLAMP(room / (int)MAX(MIN(self->n_rows, 1000), 1), least, 2 * least);

  double page = MAX(opf_time_rows_pinned_top(self) - self->ruler_height, 1);
  double height = MAX((double)self->n_rows * self->row_height, page);
  gtk_adjustment_configure(self->pixels, MIN(gtk_adjustment_get_value(self->pixels), height - page),
                           0, height, self->row_height, page, page);
  gtk_widget_set_child_visible(self->row_bar, height > page);
}

static void measure_text(OpfTimeRows *self)
{
  self->line_height = opf_line_height(self->canvas);
  gtk_widget_get_preferred_height(self->controls, NULL, &self->ruler_height);
  self->ruler_height = MAX(self->ruler_height, self->line_height + 4);
}

static void get_preferred_height(GtkWidget *widget, int *minimum, int *natural)
{
  OpfTimeRows *self = OPF_TIME_ROWS(widget);

  measure_text(self);
  *minimum = self->ruler_height + self->line_height;
  *natural = self->ruler_height +
             (int)(CLAMP(self->n_rows, 1.4, self->rows->natural_rows) * (self->line_height + 3));
}

static void get_height_for_width(GtkWidget *widget, int width, int *minimum, int *natural)
{
  get_preferred_height(widget, minimum, natural);
}

static gboolean get_child_position(GtkOverlay *overlay, GtkWidget *child, GdkRectangle *area)
{
  OpfTimeRows *self = OPF_TIME_ROWS(overlay);
  OpfPlot plot = opf_time_rows_plot(self, 0);
  int height = gtk_widget_get_allocated_height(self->canvas);
  GtkRequisition least;

  gtk_widget_get_preferred_size(child, &least, NULL);
  if (child == self->controls)
    *area = (GdkRectangle){0, 0, self->name_width - 4, self->ruler_height};
  else if (child == self->time_bar)
    *area = (GdkRectangle){plot.x, height - least.height, plot.width, least.height};
  else
    *area = (GdkRectangle){plot.x + plot.width + OPF_TIME_ROWS_END_MARGIN - least.width,
                           self->ruler_height, least.width,
                           opf_time_rows_pinned_top(self) - self->ruler_height};
  area->width = MAX(area->width, least.width);
  area->height = MAX(area->height, least.height);
  return TRUE;
}

void opf_time_rows_set_rows(OpfTimeRows *self, const OpfProfile *profile, guint32 n_rows,
                            guint32 n_pinned)
{
  gboolean shows_all = !gtk_widget_get_visible(self->time_bar);

  self->profile = profile;
  self->n_rows = n_rows;
  self->n_pinned = n_pinned;
  g_array_set_size(self->pauses, 0);
  if (profile) {
    OPF_FOR_EACH_SPAN (pause, profile, OPF_SPAN_PAUSE)
      g_array_append_vals(self->pauses, &(guint32){(guint32)(pause - profile->spans)}, 1);
  }
  if (self->cursor_row >= n_rows + n_pinned || self->anchor_row >= n_rows + n_pinned)
    self->cursor_row = self->anchor_row = 0;
  opf_time_rows_show_times(self, gtk_adjustment_get_value(self->times),
                           shows_all ? INFINITY : gtk_adjustment_get_page_size(self->times));
  opf_time_rows_note_picks(self);
  lay_out(self);
  gtk_widget_queue_resize(GTK_WIDGET(self));
  opf_canvas_items_changed(OPF_CANVAS(self->canvas));
}

void opf_time_rows_reset(OpfTimeRows *self)
{
  self->known_from = 0;
  self->known_to = OPF_TIME_END;
  self->cursor_row = self->anchor_row = 0;
  self->is_marking = self->is_pressed = self->shows_time_cursor = FALSE;
  gtk_adjustment_set_value(self->pixels, 0);
  opf_time_rows_zoom_to_all(self);
}

void opf_time_rows_add_control(OpfTimeRows *self, GtkWidget *control)
{
  gtk_box_pack_start(GTK_BOX(self->controls), control, FALSE, FALSE, 0);
}

void opf_time_rows_set_legend(OpfTimeRows *self, GPtrArray *legend)
{
  g_ptr_array_unref(self->legend);
  self->legend = g_ptr_array_ref(legend);
  gtk_widget_queue_draw(self->canvas);
}

static void on_query_changed(gpointer view, OpfChanges changes)
{
  opf_time_rows_follow_range(view);
  opf_time_rows_note_picks(view);
  opf_canvas_announce(OPF_CANVAS(OPF_TIME_ROWS(view)->canvas));
  gtk_widget_queue_draw(view);
}

static void add_zoom_button(OpfTimeRows *self, const char *icon, const char *name,
                            void (*zoom)(OpfTimeRows *))
{
  GtkWidget *button = opf_icon_button_new(icon, name);

  g_signal_connect_swapped(button, "clicked", G_CALLBACK(zoom), self);
  gtk_box_pack_end(GTK_BOX(self->controls), button, FALSE, FALSE, 0);
}

static GtkWidget *add_scrollbar(OpfTimeRows *self, GtkOrientation way, GtkAdjustment *adjustment)
{
  GtkWidget *bar = gtk_scrollbar_new(way, adjustment);

  gtk_widget_set_no_show_all(bar, TRUE);
  gtk_overlay_add_overlay(GTK_OVERLAY(self), bar);
  g_signal_connect_object(adjustment, "value-changed", G_CALLBACK(gtk_widget_queue_draw),
                          self->canvas, G_CONNECT_SWAPPED);
  g_signal_connect_object(adjustment, "changed", G_CALLBACK(gtk_widget_queue_draw), self->canvas,
                          G_CONNECT_SWAPPED);
  return bar;
}

OpfTimeRows *opf_time_rows_new(OpfState *state, const char *name, const OpfTimeRowSource *rows,
                               gpointer owner)
{
  OpfTimeRows *self = g_object_new(OPF_TYPE_TIME_ROWS, "visible", TRUE, NULL);

  self->state = state;
  self->rows = rows;
  self->owner = owner;
  self->canvas = opf_time_rows_new_canvas(self, name);
  self->controls = g_object_new(GTK_TYPE_BOX, "visible", TRUE, NULL);
  gtk_container_add(GTK_CONTAINER(self), self->canvas);
  gtk_overlay_add_overlay(GTK_OVERLAY(self), self->controls);
  add_zoom_button(self, "zoom-fit-best-symbolic", _("Show all of the time"),
                  opf_time_rows_zoom_to_all);
  add_zoom_button(self, "zoom-in-symbolic", _("Zoom in on time"), opf_time_rows_zoom_in);
  add_zoom_button(self, "zoom-out-symbolic", _("Zoom out of time"), opf_time_rows_zoom_out);
  self->time_bar = add_scrollbar(self, GTK_ORIENTATION_HORIZONTAL, self->times);
  self->row_bar = add_scrollbar(self, GTK_ORIENTATION_VERTICAL, self->pixels);
  gtk_widget_show(self->row_bar);
  measure_text(self);
  lay_out(self);

  g_signal_connect_swapped(self->canvas, "draw", G_CALLBACK(opf_time_rows_draw), self);
  g_signal_connect_swapped(self->canvas, "size-allocate", G_CALLBACK(lay_out), self);
  opf_time_rows_connect_input(self);
  opf_view_watch(self, state, OPF_CHANGED_QUERY, on_query_changed);
  return self;
}

static void opf_time_rows_finalize(GObject *object)
{
  OpfTimeRows *self = OPF_TIME_ROWS(object);

  g_object_unref(self->times);
  g_object_unref(self->pixels);
  g_array_unref(self->pauses);
  g_ptr_array_unref(self->legend);
  g_free(self->picked_processes);
  G_OBJECT_CLASS(opf_time_rows_parent_class)->finalize(object);
}

static void opf_time_rows_class_init(OpfTimeRowsClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_time_rows_finalize;
  GTK_WIDGET_CLASS(class)->get_preferred_height = get_preferred_height;
  GTK_WIDGET_CLASS(class)->get_preferred_height_for_width = get_height_for_width;
  GTK_OVERLAY_CLASS(class)->get_child_position = get_child_position;
}

static void opf_time_rows_init(OpfTimeRows *self)
{
  self->times = g_object_ref_sink(gtk_adjustment_new(0, 0, 1, 1, 1, 1));
  self->pixels = g_object_ref_sink(gtk_adjustment_new(0, 0, 1, 1, 1, 1));
  self->pauses = g_array_new(FALSE, FALSE, sizeof(guint32));
  self->legend = opf_legend_new();
  self->known_to = OPF_TIME_END;
  opf_widget_set_class(self, "time-rows", TRUE);
}
