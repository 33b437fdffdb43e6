#include <math.h>

#include "views/time-chart/chart-private.h"
#include "widgets/view.h"

/* After a busy start, as a share of its length. */
#define IDLE_SHOWN 0.15

G_DEFINE_FINAL_TYPE(OpfChartArea, opf_chart_area, GTK_TYPE_GRID)

/* A time range that is chosen anywhere in the window zooms the chart. */
static void follow_range(OpfChartArea *self)
{
  const OpfQuery *query = opf_state_get_query(self->state);
  const OpfProfile *profile = opf_chart_profile(self);
  guint64 length = profile->end - profile->start;

  if (query->from == self->query_from && query->to == self->query_to)
    return;
  if ((query->to == OPF_TIME_END ? query->from : query->to) > length + 1 &&
      opf_chart_is_behind(self)) {
    opf_chart_tell_move(self, OPF_CHART_MOVE_BEYOND);
    return;
  }
  self->query_from = query->from;
  self->query_to = query->to;
  opf_chart_show_times(self, (double)query->from,
                       (double)MIN(query->to, length) - (double)query->from);
}

static void follow_selection(OpfChartArea *self)
{
  self->cursor.is_set = FALSE;
  if (!opf_state_get_selection(self->state)->automatic)
    opf_chart_reveal_selection(self);
  opf_canvas_announce(OPF_CANVAS(self->canvas));
}

static void update(gpointer view, OpfChanges changes)
{
  OpfChartArea *self = view;

  if (!self->data || (changes & OPF_CHANGED_RUN))
    return;
  follow_range(self);
  /* A snapshot may bring another finding, which is no reason to lose the place. */
  if ((changes & OPF_CHANGED_SELECTION) &&
      !(changes & OPF_CHANGED_FILTER && opf_state_get_selection(self->state)->automatic) &&
      !self->is_selecting)
    follow_selection(self);
  self->is_painted = FALSE;
  gtk_widget_queue_draw(self->canvas);
}

static void forget_run(OpfChartArea *self)
{
  self->cursor.is_set = self->is_following = FALSE;
  self->drag = OPF_DRAG_NONE;
  self->query_from = 0;
  self->query_to = OPF_TIME_END;
  opf_id_map_clear(&self->choices);
  gtk_adjustment_configure(self->times, 0, 0, 1, 1, 1, 1);
  gtk_widget_set_child_visible(self->time_bar, FALSE);
}

/* A program that starts and then waits for the user would have its whole story in a corner. */
static void show_busy_start(OpfChartArea *self)
{
  const OpfProfile *profile = opf_chart_profile(self);

  if (self->data->first_end < profile->end && !opf_state_is_recording(self->state))
    opf_chart_show_times(
        self, 0, (1 + IDLE_SHOWN) * ((double)self->data->first_end - (double)profile->start));
}

static void place_times(OpfChartArea *self, const OpfChartData *old, gboolean follows)
{
  gboolean has_followed_to_end = self->is_following && !opf_state_is_growing(self->state);

  self->is_following = follows && self->data->since;
  self->is_placing = TRUE;
  /* A drag would end at other times than those under the pointer when it began. */
  if (self->is_following && self->drag == OPF_DRAG_NONE)
    opf_chart_show_times(self, INFINITY, (double)OPF_FOLLOWED_TIME);
  else
    opf_chart_show_times(self, gtk_adjustment_get_value(self->times),
                         opf_chart_shows_all(self) || has_followed_to_end
                             ? INFINITY
                             : gtk_adjustment_get_page_size(self->times));
  if (!old)
    show_busy_start(self);
  self->is_placing = FALSE;
}

static void on_times_changed(OpfChartArea *self)
{
  if (!self->data || self->is_placing)
    return;
  opf_chart_tell_move(self, opf_chart_shows_all(self) ? OPF_CHART_MOVE_TO_ALL
                            : opf_chart_columns(self).from < self->data->since
                                ? OPF_CHART_MOVE_BEYOND
                                : OPF_CHART_MOVE_WITHIN);
}

void opf_chart_area_set_data(OpfChartArea *self, OpfChartData *data, gboolean follows)
{
  OpfChartData *old = self->data;

  self->data = data ? opf_chart_data_ref(data) : NULL;
  opf_chart_arrange_sections(self);
  if (data) {
    place_times(self, old, follows);
    follow_range(self);
  } else {
    forget_run(self);
  }
  if (data && !old)
    follow_selection(self);
  /* A screen reader would never get to the end of a sentence during a recording. */
  else if (!opf_state_is_recording(self->state))
    opf_canvas_announce(OPF_CANVAS(self->canvas));
  g_clear_pointer(&old, opf_chart_data_unref);
}

void opf_chart_area_follow(OpfChartArea *self, gboolean follows)
{
  if (follows && self->data)
    place_times(self, self->data, TRUE);
  else
    self->is_following = FALSE;
}

static void on_style_updated(OpfChartArea *self)
{
  self->line_height = opf_line_height(self->canvas);
  self->row_height = self->line_height + 1;
  self->ruler_height = self->line_height + 3;
  g_clear_pointer(&self->upright, opf_lettering_free);
  g_clear_pointer(&self->italic, opf_lettering_free);
  opf_chart_arrange_sections(self);
}

/* GTK allocates the same size again whenever a neighbour changes. */
static void on_allocated(OpfChartArea *self, const GdkRectangle *allocation)
{
  if (allocation->width == self->size.width && allocation->height == self->size.height)
    return;
  /* The boxes are still those of the old size. A pane that opens must not cover the chosen one. */
  guint cursor = self->is_laid_out ? opf_chart_find_cursor(self) : OPF_NO_ITEM;
  guint32 section = cursor != OPF_NO_ITEM ? opf_chart_box(self, cursor)->section : OPF_NONE;

  self->size = *allocation;
  opf_chart_arrange_sections(self);
  if (section != OPF_NONE && self->cursor.row < opf_chart_section(self, section)->n_rows)
    opf_chart_reveal_row(self, section, self->cursor.row);
}

static void filter_by_cursor(GSimpleAction *action, GVariant *parameter, gpointer self)
{
  guint cursor = opf_chart_find_cursor(self);

  if (cursor != OPF_NO_ITEM)
    opf_chart_filter_by_box(self, *opf_chart_box(self, cursor));
}

static GtkWidget *add_scrollbar(OpfChartArea *self, GtkOrientation way, GtkAdjustment *adjustment)
{
  GtkWidget *bar = gtk_scrollbar_new(way, adjustment);
  gboolean is_vertical = way == GTK_ORIENTATION_VERTICAL;

  gtk_widget_show(bar);
  gtk_grid_attach(GTK_GRID(self), bar, is_vertical, !is_vertical, 1, 1);
  g_signal_connect_object(adjustment, "value-changed", G_CALLBACK(opf_chart_invalidate), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(adjustment, "changed", G_CALLBACK(opf_chart_invalidate), self,
                          G_CONNECT_SWAPPED);
  return bar;
}

OpfChartArea *opf_chart_area_new(OpfState *state)
{
  static const GActionEntry entries[] = {{"filter", filter_by_cursor}};
  OpfChartArea *self = g_object_new(OPF_TYPE_CHART_AREA, "visible", TRUE, NULL);
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();

  self->state = state;
  self->canvas = opf_chart_new_canvas(self);
  g_object_set(self->canvas, "expand", TRUE, NULL);
  gtk_grid_attach(GTK_GRID(self), self->canvas, 0, 0, 1, 1);
  self->time_bar = add_scrollbar(self, GTK_ORIENTATION_HORIZONTAL, self->times);
  self->row_bar = add_scrollbar(self, GTK_ORIENTATION_VERTICAL, self->pixels);
  opf_add_actions(actions, entries, self);
  gtk_widget_insert_action_group(GTK_WIDGET(self), "chart", G_ACTION_GROUP(actions));

  g_object_connect(self->canvas, "swapped-signal::draw", opf_chart_draw, self,
                   "swapped-signal::size-allocate", on_allocated, self,
                   "swapped-signal::style-updated", on_style_updated, self,
                   "swapped-signal::notify::scale-factor", on_style_updated, self, NULL);
  g_signal_connect_object(self->times, "value-changed", G_CALLBACK(on_times_changed), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(self->times, "changed", G_CALLBACK(on_times_changed), self,
                          G_CONNECT_SWAPPED);
  opf_chart_connect_pointer(self);
  opf_chart_connect_keys(self);
  forget_run(self);
  on_style_updated(self);
  opf_view_watch(self, state,
                 OPF_CHANGED_RUN | OPF_CHANGED_QUERY | OPF_CHANGED_FILTER | OPF_CHANGED_SELECTION,
                 update);
  return self;
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(OPF_CHART_AREA(widget)->canvas);
}

static void opf_chart_area_finalize(GObject *object)
{
  OpfChartArea *self = OPF_CHART_AREA(object);

  g_array_unref(self->sections);
  g_array_unref(self->boxes);
  g_array_unref(self->slivers);
  g_object_unref(self->times);
  g_object_unref(self->pixels);
  opf_id_map_clear(&self->choices);
  g_clear_pointer(&self->upright, opf_lettering_free);
  g_clear_pointer(&self->italic, opf_lettering_free);
  g_clear_pointer(&self->picture, cairo_surface_destroy);
  g_clear_pointer(&self->data, opf_chart_data_unref);
  G_OBJECT_CLASS(opf_chart_area_parent_class)->finalize(object);
}

static void opf_chart_area_class_init(OpfChartAreaClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_chart_area_finalize;
  GTK_WIDGET_CLASS(class)->grab_focus = grab_focus;
  gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "chartarea");
  g_signal_new("unfold", OPF_TYPE_CHART_AREA, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               1, G_TYPE_UINT);
  g_signal_new("moved", OPF_TYPE_CHART_AREA, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_UINT);
}

static void clear_section(gpointer section)
{
  g_clear_pointer(&((OpfChartSection *)section)->slices, g_array_unref);
}

static void opf_chart_area_init(OpfChartArea *self)
{
  self->times = g_object_ref_sink(gtk_adjustment_new(0, 0, 1, 1, 1, 1));
  self->pixels = g_object_ref_sink(gtk_adjustment_new(0, 0, 1, 1, 1, 1));
  self->sections = g_array_new(FALSE, FALSE, sizeof(OpfChartSection));
  self->boxes = g_array_new(FALSE, FALSE, sizeof(OpfChartBox));
  self->slivers = g_array_new(FALSE, FALSE, sizeof(OpfChartBox));
  g_array_set_clear_func(self->sections, clear_section);
}
