#include <math.h>

#include "views/timeline/time-rows-private.h"
#include "widgets/legend.h"

#define DRAG_PIXELS 3
#define GRIP_PIXELS 5
#define WHEEL_ZOOM 1.4
#define TOOLTIP_CHARACTERS 600

static OpfPick pick_for(GdkModifierType modifiers, OpfPick plain)
{
  if (modifiers & GDK_SHIFT_MASK)
    return OPF_PICK_RANGE;
  return modifiers & GDK_CONTROL_MASK ? OPF_PICK_TOGGLE : plain;
}

/* If `x` is on an edge of the range, returns the other edge's time; else OPF_NO_TIME. */
static guint64 opposite_edge(OpfTimeRows *self, double x)
{
  guint64 from, to;

  if (!opf_time_rows_get_range(self, &from, &to))
    return OPF_NO_TIME;
  if (fabs(x - opf_time_rows_x(self, to)) < GRIP_PIXELS)
    return from;
  return fabs(x - opf_time_rows_x(self, from)) < GRIP_PIXELS ? to : OPF_NO_TIME;
}

static const OpfSpanRow *spans_of(OpfTimeRows *self, guint32 row)
{
  return self->rows->spans && row < self->n_rows ? self->rows->spans(self->owner, row) : NULL;
}

static const OpfRowSpan *span_at(OpfTimeRows *self, double x, double y)
{
  OpfPlot plot = opf_time_rows_plot(self, 0);

  return self->profile ? opf_plot_span_at(&plot, spans_of(self, opf_time_rows_row_at(self, y)),
                                          self->profile->start + opf_time_rows_time_at(self, x))
                       : NULL;
}

static void show_span(OpfTimeRows *self, const OpfRowSpan *span)
{
  self->rows->show_span(self->owner, &self->profile->spans[span->span]);
  opf_time_rows_zoom_to_range(self);
}

/* Goes on from the keys' moment, or else from the range, in the first row that has spans. */
static void step_to_span(OpfTimeRows *self, gboolean backward)
{
  guint32 row = self->cursor_row;
  guint64 start = self->profile->start, time = backward ? OPF_NO_TIME : 0, from, to;

  for (guint32 other = 0; !spans_of(self, row) && other < self->n_rows; other++)
    row = other;
  if (opf_time_rows_get_range(self, &from, &to))
    time = start + from;
  else if (self->shows_time_cursor)
    time = start + self->cursor_time;

  const OpfSpanRow *spans = spans_of(self, row);
  const OpfRowSpan *span = spans ? opf_span_row_step(spans, time, backward) : NULL;
  if (!span) {
    gtk_widget_error_bell(self->canvas);
    return;
  }
  self->cursor_row = self->anchor_row = row;
  self->cursor_time = span->start - MIN(span->start, start);
  self->shows_time_cursor = TRUE;
  opf_time_rows_reveal_row(self, row);
  show_span(self, span);
}

static gboolean on_press(OpfTimeRows *self, const GdkEventButton *event)
{
  guint32 row = opf_time_rows_row_at(self, event->y);

  if (!self->profile || event->button != GDK_BUTTON_PRIMARY)
    return GDK_EVENT_PROPAGATE;
  self->shows_time_cursor = FALSE;
  if (row != OPF_NONE)
    self->cursor_row = row;
  gtk_widget_grab_focus(self->canvas);
  if (event->x < self->name_width) {
    if (row != OPF_NONE && event->type == GDK_BUTTON_PRESS)
      opf_time_rows_pick(self, row, pick_for(event->state, OPF_PICK_ALONE));
  } else if (event->type == GDK_2BUTTON_PRESS) {
    self->is_pressed = FALSE;
    opf_time_rows_zoom(self, 4, opf_time_rows_time_at(self, event->x));
  } else {
    guint64 edge = opposite_edge(self, event->x);
    self->is_pressed = TRUE;
    self->press_x = event->x;
    self->anchor_time = edge != OPF_NO_TIME ? edge : opf_time_rows_time_at(self, event->x);
  }
  gtk_widget_queue_draw(self->canvas);
  return GDK_EVENT_STOP;
}

static void set_pointed_at(OpfTimeRows *self, gboolean is_pointed_at)
{
  if (is_pointed_at != self->is_pointed_at)
    gtk_widget_queue_draw(self->canvas);
  self->is_pointed_at = is_pointed_at;
}

static gboolean on_leave(OpfTimeRows *self)
{
  set_pointed_at(self, FALSE);
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_motion(OpfTimeRows *self, const GdkEventMotion *event)
{
  const char *shape = "default";

  set_pointed_at(self, event->x >= self->name_width);
  if (self->is_pressed && (self->is_marking || fabs(event->x - self->press_x) >= DRAG_PIXELS)) {
    self->is_marking = TRUE;
    self->cursor_time = opf_time_rows_time_at(self, event->x);
    gtk_widget_queue_draw(self->canvas);
  }
  if (event->x >= self->name_width)
    shape = opposite_edge(self, event->x) != OPF_NO_TIME ? "ew-resize"
            : span_at(self, event->x, event->y)          ? "pointer"
                                                         : "text";
  g_autoptr(GdkCursor) cursor =
      gdk_cursor_new_from_name(gtk_widget_get_display(self->canvas), shape);
  gdk_window_set_cursor(event->window, cursor);
  return GDK_EVENT_PROPAGATE;
}

/* A click on a span chooses its time, and one beside the range lets go of that. */
static gboolean on_release(OpfTimeRows *self, const GdkEventButton *event)
{
  guint64 from, to, time = opf_time_rows_time_at(self, event->x);

  if (!self->is_pressed || event->button != GDK_BUTTON_PRIMARY)
    return GDK_EVENT_PROPAGATE;
  self->is_pressed = FALSE;
  self->cursor_time = time;

  const OpfRowSpan *span = span_at(self, event->x, event->y);
  if (self->is_marking)
    opf_time_rows_apply_mark(self);
  else if (span)
    show_span(self, span);
  else if (opf_time_rows_get_range(self, &from, &to) && (time < from || time > to))
    opf_time_rows_set_range(self, 0, OPF_TIME_END);
  return GDK_EVENT_STOP;
}

static void nudge(GtkAdjustment *adjustment, double steps)
{
  gtk_adjustment_set_value(adjustment, gtk_adjustment_get_value(adjustment) +
                                           steps * gtk_adjustment_get_step_increment(adjustment));
}

static gboolean on_scroll(OpfTimeRows *self, const GdkEventScroll *event)
{
  double across = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
  double down = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);

  if (event->direction == GDK_SCROLL_SMOOTH)
    gdk_event_get_scroll_deltas((const GdkEvent *)event, &across, &down);
  if (event->state & GDK_CONTROL_MASK) {
    opf_time_rows_zoom(self, pow(WHEEL_ZOOM, -down), opf_time_rows_time_at(self, event->x));
  } else if (event->state & GDK_SHIFT_MASK) {
    nudge(self->times, across + down);
  } else {
    nudge(self->times, across);
    nudge(self->pixels,
          down * MAX(1, gtk_adjustment_get_page_size(self->pixels) / 5 / self->row_height));
  }
  return GDK_EVENT_STOP;
}

static gboolean on_tooltip(OpfTimeRows *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip)
{
  guint32 row = by_keyboard ? self->cursor_row : opf_time_rows_row_at(self, y);

  if (!by_keyboard && y < self->ruler_height && !self->is_pressed) {
    g_autofree char *legend = opf_legend_markup(self->legend);
    gtk_tooltip_set_markup(tooltip, legend);
    return *legend != '\0';
  }
  if (row >= self->n_rows + self->n_pinned || self->is_pressed)
    return FALSE;
  guint64 time = by_keyboard || x < self->name_width ? OPF_NO_TIME : opf_time_rows_time_at(self, x);
  g_autofree char *text = opf_time_rows_tooltip(self, row, time);
  g_autofree char *start =
      g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), TOOLTIP_CHARACTERS));
  gtk_tooltip_set_text(tooltip, start);
  return TRUE;
}

static void move_row(OpfTimeRows *self, gint64 steps, gboolean extend)
{
  gint64 last = (gint64)self->n_rows + self->n_pinned - 1;

  self->cursor_row = (guint32)CLAMP(self->cursor_row + steps, 0, last);
  opf_time_rows_reveal_row(self, self->cursor_row);
  if (extend)
    opf_time_rows_pick(self, self->cursor_row, OPF_PICK_RANGE);
  else
    self->anchor_row = self->cursor_row;
  opf_canvas_announce(OPF_CANVAS(self->canvas));
}

static void move_time(OpfTimeRows *self, int steps, gboolean extend)
{
  double from = gtk_adjustment_get_value(self->times);
  double length = gtk_adjustment_get_page_size(self->times);
  double time = self->shows_time_cursor ? (double)self->cursor_time : from;

  time = CLAMP(time, from, from + length);
  if (extend && !self->is_marking)
    self->anchor_time = (guint64)time;
  if (!extend)
    opf_time_rows_apply_mark(self);
  time = CLAMP(time + steps * length / OPF_TIME_ROWS_KEY_STEPS, 0,
               gtk_adjustment_get_upper(self->times));
  self->cursor_time = (guint64)time;
  self->shows_time_cursor = TRUE;
  self->is_marking = extend;
  gtk_adjustment_clamp_page(self->times, time, time);
  opf_canvas_announce(OPF_CANVAS(self->canvas));
}

static gboolean back_out(OpfTimeRows *self)
{
  if (self->is_marking)
    self->is_marking = self->is_pressed = FALSE;
  else if (gtk_widget_get_visible(self->time_bar))
    opf_time_rows_zoom_to_all(self);
  else
    return opf_time_rows_clear_filter(self);
  return TRUE;
}

static gboolean on_movement_key(OpfTimeRows *self, guint key, gboolean shift)
{
  gint64 page = MAX(1, (gint64)gtk_adjustment_get_page_size(self->pixels) / self->row_height);

  if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    move_row(self, key == GDK_KEY_Up ? -1 : 1, shift);
  else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
    move_row(self, key == GDK_KEY_Page_Up ? -page : page, shift);
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    move_row(self, key == GDK_KEY_Home ? -(gint64)G_MAXUINT32 : G_MAXUINT32, shift);
  else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    move_time(self, key == GDK_KEY_Left ? -1 : 1, shift);
  else
    return FALSE;
  return TRUE;
}

static gboolean on_key(OpfTimeRows *self, const GdkEventKey *event)
{
  guint key = event->keyval;

  if (self->n_rows + self->n_pinned == 0 || (event->state & GDK_MOD1_MASK))
    return GDK_EVENT_PROPAGATE;
  gtk_widget_queue_draw(self->canvas);
  if (key == GDK_KEY_Escape)
    return back_out(self);
  if (key == GDK_KEY_space)
    opf_time_rows_pick(self, self->cursor_row, OPF_PICK_TOGGLE);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
    opf_time_rows_pick(self, self->cursor_row, pick_for(event->state, OPF_PICK_ALONE));
  else if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
    opf_time_rows_zoom_in(self);
  else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
    opf_time_rows_zoom_out(self);
  else if ((key == GDK_KEY_n || key == GDK_KEY_p) && !(event->state & GDK_CONTROL_MASK))
    step_to_span(self, key == GDK_KEY_p);
  else if (key == GDK_KEY_0 || key == GDK_KEY_KP_0)
    opf_time_rows_zoom_to_all(self);
  else
    return on_movement_key(self, key, event->state & GDK_SHIFT_MASK);
  return GDK_EVENT_STOP;
}

/* A range that is marked with Shift and the arrows counts once Shift is let go. */
static gboolean on_key_release(OpfTimeRows *self, const GdkEventKey *event)
{
  if (!self->is_pressed && (event->keyval == GDK_KEY_Shift_L || event->keyval == GDK_KEY_Shift_R))
    opf_time_rows_apply_mark(self);
  return GDK_EVENT_PROPAGATE;
}

void opf_time_rows_connect_input(OpfTimeRows *self)
{
  gtk_widget_set_has_tooltip(self->canvas, TRUE);
  gtk_widget_add_events(self->canvas, GDK_BUTTON_RELEASE_MASK | GDK_KEY_RELEASE_MASK);
  g_object_connect(self->canvas, "swapped-signal::button-press-event", on_press, self,
                   "swapped-signal::button-release-event", on_release, self,
                   "swapped-signal::motion-notify-event", on_motion, self,
                   "swapped-signal::leave-notify-event", on_leave, self,
                   "swapped-signal::scroll-event", on_scroll, self, "swapped-signal::query-tooltip",
                   on_tooltip, self, "swapped-signal::key-press-event", on_key, self,
                   "swapped-signal::key-release-event", on_key_release, self, NULL);
}
