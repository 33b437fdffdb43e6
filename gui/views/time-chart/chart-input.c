/* The pointer in the chart. */
#include <math.h>

#include "views/time-chart/chart-private.h"

#define WHEEL_ZOOM 1.4
#define EMPTY_ZOOM 4
#define ROWS_PER_NOTCH 3
#define TOOLTIP_LETTERS 80

static void redraw(OpfChartArea *self, GdkRectangle area)
{
  gtk_widget_queue_draw_area(self->canvas, area.x, area.y, area.width, area.height);
}

static void hover(OpfChartArea *self, const OpfChartBox *box)
{
  gboolean reacts =
      box && (box->kind != OPF_BOX_HEADING || opf_chart_section(self, box->section)->can_shrink);
  GdkRectangle area = reacts ? opf_chart_box_area(self, box) : (GdkRectangle){0};

  area.height =
      MIN(area.height, self->row_height + (reacts && box->kind == OPF_BOX_HEADING ? 2 : -1));
  if (gdk_rectangle_equal(&area, &self->hovered))
    return;
  redraw(self, self->hovered);
  redraw(self, area);
  self->hovered = area;
}

static void set_shape(OpfChartArea *self, const char *shape)
{
  g_autoptr(GdkCursor) cursor =
      shape ? gdk_cursor_new_from_name(gtk_widget_get_display(self->canvas), shape) : NULL;
  gdk_window_set_cursor(gtk_widget_get_window(self->canvas), cursor);
}

static void on_double_click(OpfChartArea *self, const OpfChartBox *box, double x)
{
  self->drag = OPF_DRAG_NONE;
  if (!box)
    opf_chart_zoom(self, EMPTY_ZOOM, opf_chart_time_at(self, x));
  else if (box->kind != OPF_BOX_HEADING)
    opf_chart_activate(self, *box);
}

static gboolean on_press(OpfChartArea *self, GdkEvent *event)
{
  gboolean wants_menu = gdk_event_triggers_context_menu(event);
  double x = event->button.x, y = event->button.y;

  if (!self->data || (event->button.button != GDK_BUTTON_PRIMARY && !wants_menu))
    return GDK_EVENT_PROPAGATE;
  gtk_widget_grab_focus(self->canvas);

  const OpfChartBox *box = opf_chart_box_at(self, x, y);
  if (wants_menu && box) {
    OpfChartBox chosen = *box;
    opf_chart_choose(self, chosen);
    opf_chart_show_menu(self, chosen, TRUE);
  } else if (!wants_menu && event->type == GDK_2BUTTON_PRESS) {
    on_double_click(self, box, x);
  } else if (!wants_menu && event->type == GDK_BUTTON_PRESS) {
    self->drag = OPF_DRAG_PRESSED;
    self->press = self->pointer = (GdkPoint){(int)x, (int)y};
  }
  return GDK_EVENT_STOP;
}

static gboolean on_motion(OpfChartArea *self, const GdkEventMotion *event)
{
  GdkPoint to = {(int)event->x, (int)event->y};

  if (!self->data)
    return GDK_EVENT_PROPAGATE;
  if (self->drag == OPF_DRAG_PRESSED &&
      gtk_drag_check_threshold(self->canvas, self->press.x, self->press.y, to.x, to.y))
    self->drag = self->press.y < self->ruler_height || (event->state & GDK_SHIFT_MASK)
                     ? OPF_DRAG_MARKING
                     : OPF_DRAG_MOVING;
  if (self->drag == OPF_DRAG_MOVING) {
    opf_chart_nudge(self->times, (self->pointer.x - to.x) *
                                     gtk_adjustment_get_page_size(self->times) /
                                     opf_chart_columns(self).n_columns);
    opf_chart_nudge(self->pixels, self->pointer.y - to.y);
    set_shape(self, "grabbing");
  } else if (self->drag == OPF_DRAG_MARKING) {
    gtk_widget_queue_draw(self->canvas);
  } else if (self->drag == OPF_DRAG_NONE) {
    hover(self, opf_chart_box_at(self, to.x, to.y));
    set_shape(self, to.y < self->ruler_height ? "text" : NULL);
  }
  if (self->drag != OPF_DRAG_PRESSED)
    self->pointer = to;
  return GDK_EVENT_PROPAGATE;
}

static void click(OpfChartArea *self, OpfChartBox box)
{
  if (opf_chart_open(self, box))
    return;
  opf_chart_choose(self, box);
  if (box.kind == OPF_BOX_SPAN &&
      opf_chart_profile(self)->spans[box.span.span].kind == OPF_SPAN_STALL)
    opf_chart_filter_by_box(self, box);
}

static gboolean on_release(OpfChartArea *self, const GdkEventButton *event)
{
  OpfDrag drag = self->drag;

  if (!self->data || event->button != GDK_BUTTON_PRIMARY)
    return GDK_EVENT_PROPAGATE;
  self->drag = OPF_DRAG_NONE;
  set_shape(self, NULL);
  gtk_widget_queue_draw(self->canvas);

  const OpfChartBox *box = opf_chart_box_at(self, self->press.x, self->press.y);
  if (drag == OPF_DRAG_MARKING)
    opf_chart_filter_by_time(self, opf_chart_time_at(self, MIN(self->press.x, event->x)),
                             opf_chart_time_at(self, MAX(self->press.x, event->x)));
  else if (drag == OPF_DRAG_PRESSED && box)
    click(self, *box);
  return GDK_EVENT_STOP;
}

static gboolean on_leave(OpfChartArea *self)
{
  hover(self, NULL);
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_scroll(OpfChartArea *self, const GdkEventScroll *event)
{
  double across = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
  double down = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);
  double step = gtk_adjustment_get_step_increment(self->times);

  if (!self->data)
    return GDK_EVENT_PROPAGATE;
  if (event->direction == GDK_SCROLL_SMOOTH)
    gdk_event_get_scroll_deltas((const GdkEvent *)event, &across, &down);
  if (event->state & GDK_CONTROL_MASK) {
    opf_chart_zoom(self, pow(WHEEL_ZOOM, -down), opf_chart_time_at(self, event->x));
  } else if (event->state & GDK_SHIFT_MASK) {
    opf_chart_nudge(self->times, (across + down) * step);
  } else {
    opf_chart_nudge(self->times, across * step);
    opf_chart_nudge(self->pixels, down * ROWS_PER_NOTCH * self->row_height);
  }
  return GDK_EVENT_STOP;
}

static gboolean on_tooltip(OpfChartArea *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip)
{
  guint cursor = by_keyboard ? opf_chart_find_cursor(self) : OPF_NO_ITEM;
  const OpfChartBox *box = cursor != OPF_NO_ITEM ? opf_chart_box(self, cursor)
                           : by_keyboard         ? NULL
                                                 : opf_chart_box_at(self, x, y);
  if (!box || self->drag != OPF_DRAG_NONE || (box->kind == OPF_BOX_HEADING && !by_keyboard))
    return FALSE;

  g_autofree char *markup = opf_chart_tooltip_markup(self, box);
  GdkRectangle area = opf_chart_box_area(self, box);
  g_auto(GStrv) lines = g_strsplit(markup, "\n", -1);
  gboolean wraps = FALSE;
  /* GTK lays out a label that may wrap a dozen times, which takes more than a frame. */
  for (guint i = 0; lines[i]; i++)
    wraps |= strlen(strchr(lines[i], '>')) > TOOLTIP_LETTERS;
  gtk_tooltip_set_custom(tooltip,
                         g_object_new(GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign",
                                      0.0, "wrap", wraps, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                      "max-width-chars", TOOLTIP_LETTERS, NULL));
  gtk_tooltip_set_tip_area(tooltip, &area);
  return TRUE;
}

void opf_chart_connect_pointer(OpfChartArea *self)
{
  gtk_widget_set_has_tooltip(self->canvas, TRUE);
  g_object_connect(self->canvas, "swapped-signal::button-press-event", on_press, self,
                   "swapped-signal::button-release-event", on_release, self,
                   "swapped-signal::motion-notify-event", on_motion, self,
                   "swapped-signal::leave-notify-event", on_leave, self,
                   "swapped-signal::scroll-event", on_scroll, self, "swapped-signal::query-tooltip",
                   on_tooltip, self, NULL);
}
