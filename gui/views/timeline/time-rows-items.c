/* The rows in words, for tooltips and screen readers. */
#include "config.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "base/units.h"
#include "present/messages/amounts.h"
#include "views/timeline/time-rows-private.h"

/* Takes `lines`. */
static char *join(GPtrArray *lines, const char *separator)
{
  GString *text = g_string_new(NULL);

  for (guint i = 0; i < lines->len; i++) {
    g_autofree char *plain = lines->pdata[i] ? opf_text_plain(lines->pdata[i]) : NULL;
    if (plain)
      g_string_append_printf(text, "%s%s", text->len ? separator : "", plain);
  }
  g_ptr_array_unref(lines);
  return g_string_free(text, FALSE);
}

static GPtrArray *start_lines(OpfTimeRows *self, guint32 row)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

  g_ptr_array_add(lines, self->rows->name(self->owner, row));
  return lines;
}

static char *describe_pause(OpfTimeRows *self, guint64 time)
{
  const OpfProfile *profile = self->profile;

  for (guint i = 0; i < self->pauses->len; i++) {
    const OpfSpan *span = &profile->spans[g_array_index(self->pauses, guint32, i)];
    if (time < span->start || time >= span->end)
      continue;
    g_autofree char *length = opf_format_duration((double)(span->end - span->start));
    g_autofree char *start =
        opf_format_instant(span->start - MIN(span->start, profile->start), OPF_NS_PER_MS);
    return g_strdup_printf(_("Recording paused for %s from %s"), length, start);
  }
  return NULL;
}

static char *describe_moment(OpfTimeRows *self, guint32 row, guint64 time)
{
  OpfPlot plot = opf_time_rows_plot(self, row);
  guint64 moment = self->profile->start + time;
  char *pause = describe_pause(self, moment);

  return pause ? pause : self->rows->describe_moment(self->owner, row, &plot, moment);
}

char *opf_time_rows_tooltip(OpfTimeRows *self, guint32 row, guint64 time)
{
  GPtrArray *lines = start_lines(self, row);

  self->rows->describe(self->owner, row, lines);
  if (time != OPF_NO_TIME)
    g_ptr_array_add(lines, describe_moment(self, row, time));
  return join(lines, "\n");
}

static char *format_time(OpfTimeRows *self, guint64 time)
{
  return opf_format_instant(time,
                            gtk_adjustment_get_page_size(self->times) / OPF_TIME_ROWS_KEY_STEPS);
}

static char *describe_range(OpfTimeRows *self)
{
  guint64 from, to;

  if (!opf_time_rows_get_range(self, &from, &to))
    return NULL;
  g_autofree char *start = format_time(self, from), *end = format_time(self, to);
  return g_strdup_printf(_("Selected from %1$s to %2$s"), start, end);
}

static char *describe_cursor(OpfTimeRows *self)
{
  char *text = self->is_marking ? describe_range(self)
                                : describe_moment(self, self->cursor_row, self->cursor_time);
  if (text)
    return text;

  g_autofree char *time = format_time(self, self->cursor_time);
  /* Translators: a moment in a timeline at which there is nothing to tell of. */
  return g_strdup_printf(_("At %s"), time);
}

static guint count(gpointer chart)
{
  return ((OpfTimeRows *)chart)->n_rows + ((OpfTimeRows *)chart)->n_pinned;
}

static guint find_cursor(gpointer chart)
{
  return ((OpfTimeRows *)chart)->cursor_row;
}

/* Along a row, each step is read out, so the totals give way to the moment. */
static char *get_name(gpointer chart, guint row)
{
  OpfTimeRows *self = chart;
  GPtrArray *lines = start_lines(self, row);

  if (self->shows_time_cursor && row == self->cursor_row)
    g_ptr_array_add(lines, describe_cursor(self));
  else
    self->rows->describe(self->owner, row, lines);
  return join(lines, "; ");
}

static char *get_description(gpointer chart, guint row)
{
  OpfTimeRows *self = chart;
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

  if (self->shows_time_cursor && row == self->cursor_row)
    self->rows->describe(self->owner, row, lines);
  g_ptr_array_add(lines, describe_range(self));
  return join(lines, "; ");
}

static guint find_parent(gpointer chart, guint row)
{
  OpfTimeRows *self = chart;
  guint32 depth = self->rows->info(self->owner, row).depth;

  while (depth > 0 && row-- > 0)
    if (self->rows->info(self->owner, row).depth < depth)
      return row;
  return OPF_NO_ITEM;
}

/* A row's place is that of its name, where a click picks it. */
static gboolean locate(gpointer chart, guint row, GdkRectangle *area)
{
  OpfTimeRows *self = chart;
  OpfPlot plot = opf_time_rows_plot(self, row);

  *area = (GdkRectangle){0, plot.y, plot.x, plot.height};
  return row >= self->n_rows ||
         (plot.y + plot.height > self->ruler_height && plot.y < opf_time_rows_pinned_top(self));
}

static gboolean is_selected(gpointer chart, guint row)
{
  return opf_time_rows_is_picked(chart, row);
}

static void go_to(gpointer chart, guint row)
{
  OpfTimeRows *self = chart;

  self->cursor_row = self->anchor_row = row;
  opf_time_rows_reveal_row(self, row);
  opf_canvas_announce(OPF_CANVAS(self->canvas));
  gtk_widget_queue_draw(self->canvas);
}

static void pick_alone(gpointer chart, guint row)
{
  opf_time_rows_pick(chart, row, OPF_PICK_ALONE);
}

static void toggle(gpointer chart, guint row)
{
  opf_time_rows_pick(chart, row, OPF_PICK_TOGGLE);
}

static void set_selected(gpointer chart, guint row, gboolean selected)
{
  toggle(chart, row);
}

GtkWidget *opf_time_rows_new_canvas(OpfTimeRows *self, const char *name)
{
  static const OpfCanvasAction actions[] = {
      {"click", N_("Filter by this row alone"), "Return", pick_alone},
      {"toggle", N_("Add this row to the filter, or remove it"), "space", toggle},
  };
  static const OpfCanvasItems items = {
      .count = count,
      .cursor = find_cursor,
      .name = get_name,
      .description = get_description,
      .parent = find_parent,
      .locate = locate,
      .is_selected = is_selected,
      .go_to = go_to,
      .set_selected = set_selected,
      .selects_many = TRUE,
      .actions = actions,
      .n_actions = G_N_ELEMENTS(actions),
  };

  return opf_canvas_new(name,
                        _("Up and Down choose a row, and Space filters by it. Left and Right move "
                          "in time, and select a range with Shift."),
                        &items, self);
}
