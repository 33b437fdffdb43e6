/* The keyboard in the chart. */
#include "views/time-chart/chart-private.h"

/* The widest box of a row that reaches between two edges, or NULL. */
static const OpfChartBox *find_widest(OpfChartArea *self, guint32 section, guint32 row, int left,
                                      int right)
{
  const OpfChartBox *widest = NULL;

  opf_chart_lay_out(self);
  for (guint i = 0; i < self->boxes->len; i++) {
    const OpfChartBox *box = opf_chart_box(self, i);
    if (box->section == section && box->row == row && box->left < right && box->right > left &&
        (!widest || box->right - box->left > widest->right - widest->left))
      widest = box;
  }
  return widest;
}

/* Scrolls to the row. If it has no box between the edges, it scrolls back. */
static gboolean go_to_row(OpfChartArea *self, guint32 section, guint32 row, int left, int right)
{
  double scrolled = gtk_adjustment_get_value(self->pixels);

  opf_chart_reveal_row(self, section, row);
  const OpfChartBox *box = find_widest(self, section, row, left, right);
  if (box)
    opf_chart_choose(self, *box);
  else
    gtk_adjustment_set_value(self->pixels, scrolled);
  return box != NULL;
}

static gboolean go_to_heading(OpfChartArea *self, guint32 section)
{
  return section < self->sections->len && go_to_row(self, section, OPF_CHART_HEADING, 0, G_MAXINT);
}

/* Spans do not lie under one another as calls do, so any of the next row will do. */
static gboolean walk_rows(OpfChartArea *self, OpfChartBox from, int step)
{
  const OpfChartSection *section = opf_chart_section(self, from.section);

  if (from.kind == OPF_BOX_HEADING && step < 0)
    return go_to_heading(self, from.section - 1);
  for (guint32 row = from.row + (guint32)step; row < section->n_rows; row += (guint32)step) {
    if (go_to_row(self, from.section, row, from.left, from.right) ||
        (!section->lane && go_to_row(self, from.section, row, 0, G_MAXINT)))
      return TRUE;
    if (section->lane && row >= opf_first_call_row(section->lane))
      break;
  }
  return go_to_heading(self, step < 0 ? from.section : from.section + 1);
}

/* The nearest box of the row that lies wholly before the cursor's time, or wholly after it. */
static const OpfChartBox *find_neighbour(OpfChartArea *self, guint32 section, int step)
{
  const OpfChartBox *nearest = NULL;
  guint64 time = self->cursor.time;
  guint cursor = opf_chart_find_cursor(self);

  for (guint i = 0; i < self->boxes->len; i++) {
    const OpfChartBox *box = opf_chart_box(self, i);
    if (i == cursor || box->section != section || box->row != self->cursor.row)
      continue;
    if (step > 0 && box->start > time)
      return box;
    if (step < 0 && box->start < time)
      nearest = box;
  }
  return nearest;
}

static gboolean pan(OpfChartArea *self, double distance)
{
  double before = gtk_adjustment_get_value(self->times);

  opf_chart_nudge(self->times, distance);
  return gtk_adjustment_get_value(self->times) != before;
}

/* At the edge of the view, the view moves on. */
static gboolean walk_in_time(OpfChartArea *self, guint32 section, int step)
{
  const OpfChartBox *box = find_neighbour(self, section, step);

  if (!box && !pan(self, step * gtk_adjustment_get_page_size(self->times) / 2))
    return FALSE;
  if (box || (box = find_neighbour(self, section, step)))
    opf_chart_choose(self, *box);
  return TRUE;
}

static gboolean walk(OpfChartArea *self, guint key)
{
  guint32 section = self->cursor.is_set ? opf_chart_find_section(self, self->cursor.key) : OPF_NONE;
  guint32 row = self->cursor.row;
  int step = key == GDK_KEY_Left || key == GDK_KEY_Up ? -1 : 1;

  opf_chart_lay_out(self);
  if (section == OPF_NONE)
    return self->boxes->len > 0 && go_to_heading(self, opf_chart_box(self, 0)->section);
  if (row != OPF_CHART_HEADING && row >= opf_chart_section(self, section)->n_rows)
    return go_to_heading(self, section);
  opf_chart_reveal_row(self, section, row);
  if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    return row == OPF_CHART_HEADING
               ? pan(self, step * gtk_adjustment_get_step_increment(self->times))
               : walk_in_time(self, section, step);

  guint cursor = opf_chart_find_cursor(self);
  return walk_rows(self,
                   cursor != OPF_NO_ITEM ? *opf_chart_box(self, cursor)
                                         : (OpfChartBox){section, row, 0, G_MAXINT, OPF_BOX_CALL},
                   step);
}

static gboolean back_out(OpfChartArea *self)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  if (self->drag != OPF_DRAG_NONE) {
    self->drag = OPF_DRAG_NONE;
    gtk_widget_queue_draw(self->canvas);
  } else if (!opf_chart_shows_all(self)) {
    opf_chart_area_zoom_to_all(self);
  } else if (query->from > 0 || query->to != OPF_TIME_END) {
    query->from = 0;
    query->to = OPF_TIME_END;
    opf_state_set_query(self->state, query);
  } else {
    return FALSE;
  }
  return TRUE;
}

static gboolean on_view_key(OpfChartArea *self, guint key)
{
  double page = gtk_adjustment_get_page_increment(self->pixels);
  double all = gtk_adjustment_get_upper(self->times);

  if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
    opf_chart_area_zoom_in(self);
  else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
    opf_chart_area_zoom_out(self);
  else if (key == GDK_KEY_0 || key == GDK_KEY_KP_0)
    opf_chart_area_zoom_to_all(self);
  else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
    opf_chart_nudge(self->pixels, key == GDK_KEY_Page_Up ? -page : page);
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    pan(self, key == GDK_KEY_Home ? -all : all);
  else
    return key == GDK_KEY_Escape && back_out(self);
  return TRUE;
}

static gboolean on_key(OpfChartArea *self, const GdkEventKey *event)
{
  guint key = event->keyval;
  gboolean is_sideways = key == GDK_KEY_Left || key == GDK_KEY_Right;
  gboolean is_enter = key == GDK_KEY_Return || key == GDK_KEY_KP_Enter;

  if (!self->data || (event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK)))
    return GDK_EVENT_PROPAGATE;
  if (is_sideways && (event->state & GDK_SHIFT_MASK)) {
    pan(self, (key == GDK_KEY_Left ? -1 : 1) * gtk_adjustment_get_step_increment(self->times));
  } else if (is_sideways || key == GDK_KEY_Up || key == GDK_KEY_Down) {
    if (!walk(self, key))
      gtk_widget_error_bell(self->canvas);
  } else if (is_enter || key == GDK_KEY_space) {
    guint cursor = opf_chart_find_cursor(self);
    if (cursor != OPF_NO_ITEM)
      (is_enter ? opf_chart_activate : opf_chart_filter_by_box)(self, *opf_chart_box(self, cursor));
  } else if (!on_view_key(self, key)) {
    return GDK_EVENT_PROPAGATE;
  }
  opf_canvas_announce(OPF_CANVAS(self->canvas));
  return GDK_EVENT_STOP;
}

static gboolean on_popup_menu(OpfChartArea *self)
{
  guint cursor = opf_chart_find_cursor(self);

  if (cursor != OPF_NO_ITEM)
    opf_chart_show_menu(self, *opf_chart_box(self, cursor), FALSE);
  return cursor != OPF_NO_ITEM;
}

void opf_chart_connect_keys(OpfChartArea *self)
{
  g_object_connect(self->canvas, "swapped-signal::key-press-event", on_key, self,
                   "swapped-signal::popup-menu", on_popup_menu, self, NULL);
}
