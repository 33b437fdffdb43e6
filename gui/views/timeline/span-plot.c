#include "config.h"

#include "views/timeline/span-plot.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/colours/span-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/span-text.h"

#define LEAST_WIDTH 2
#define STALL_BAR_HEIGHT 4
#define STALL_TINT 0.16
/* A frame that takes so many budgets fills the row. */
#define FULL_BUDGETS 2.0

static cairo_rectangle_t place_of(const OpfPlot *plot, const OpfSpanBox *box)
{
  double left = round(opf_plot_x(plot, box->start));
  double width = MAX(round(opf_plot_x(plot, box->end)) - left, LEAST_WIDTH);

  return (cairo_rectangle_t){left, plot->y + 1, width, plot->height - 1};
}

void opf_stalls_paint(const OpfSpanRow *stalls, const OpfPlot *plot, cairo_t *cr)
{
  g_autoptr(GArray) boxes = opf_span_row_lay_out(stalls, opf_plot_columns(plot));
  OpfColour colour = opf_theme_mark(plot->theme, opf_palette_late(plot->theme->dark));

  for (guint i = 0; i < boxes->len; i++) {
    cairo_rectangle_t place = place_of(plot, &g_array_index(boxes, OpfSpanBox, i));
    cairo_rectangle(cr, place.x, place.y, place.width, place.height);
  }
  opf_cairo_set_tint(cr, colour, STALL_TINT);
  cairo_fill(cr);
  for (guint i = 0; i < boxes->len; i++) {
    cairo_rectangle_t place = place_of(plot, &g_array_index(boxes, OpfSpanBox, i));
    cairo_rectangle(cr, place.x, place.y, place.width, STALL_BAR_HEIGHT);
    cairo_rectangle(cr, place.x, place.y, 1, place.height);
    cairo_rectangle(cr, place.x + place.width - 1, place.y, 1, place.height);
  }
  opf_cairo_set_colour(cr, colour);
  cairo_fill(cr);
}

void opf_frames_paint(const OpfSpanNotes *notes, const OpfSpanRow *frames, const OpfPlot *plot,
                      cairo_t *cr)
{
  g_autoptr(GArray) boxes = opf_span_row_lay_out(frames, opf_plot_columns(plot));
  int room = plot->height - 2, bottom = plot->y + plot->height;

  for (guint i = 0; i < boxes->len; i++) {
    const OpfSpanBox *box = &g_array_index(boxes, OpfSpanBox, i);
    const OpfSpan *span = &notes->profile->spans[box->span];
    double length = (double)(span->end - MIN(span->start, span->end));
    double height =
        CLAMP(round(room * length / (FULL_BUDGETS * (double)notes->frame_budget)), 2, room);
    cairo_rectangle_t place = place_of(plot, box);

    opf_cairo_set_colour(cr, opf_theme_mark(plot->theme, opf_palette_span(span, notes->frame_budget,
                                                                          plot->theme->dark)));
    cairo_rectangle(cr, place.x, bottom - height, place.width - (place.width > 3), height);
    cairo_fill(cr);
  }
  opf_theme_set_ink(plot->theme, cr, 0.4);
  cairo_set_line_width(cr, 1);
  cairo_set_dash(cr, (const double[]){3}, 1, 0);
  cairo_move_to(cr, plot->x, bottom - round(room / FULL_BUDGETS) - 0.5);
  cairo_rel_line_to(cr, plot->width, 0);
  cairo_stroke(cr);
}

void opf_span_row_describe(const OpfSpanNotes *notes, const OpfSpanRow *row, GPtrArray *lines)
{
  guint count = row->spans->len, n_late = 0;
  guint64 longest = 0;

  for (guint i = 0; i < count; i++) {
    const OpfRowSpan *span = &g_array_index(row->spans, OpfRowSpan, i);
    longest = MAX(longest, span->end - span->start);
    n_late += span->end - span->start > notes->frame_budget;
  }

  g_autofree char *worst = opf_format_duration((double)longest);
  g_autofree char *allowed = opf_format_duration((double)notes->frame_budget);
  g_ptr_array_add(
      lines,
      g_strdup_printf(row->kind == OPF_SPAN_STALL
                          ? ngettext("%1$'u stall, of %2$s", "%1$'u stalls, the worst %2$s", count)
                          : ngettext("%1$'u frame, of %2$s", "%1$'u frames, the worst %2$s", count),
                      count, worst));
  if (row->kind == OPF_SPAN_FRAME)
    g_ptr_array_add(
        lines,
        /* Translators: the number of frames on the screen that were late, and a time. */
        g_strdup_printf(ngettext("%1$'u frame is over the budget of %2$s",
                                 "%1$'u frames are over the budget of %2$s", n_late),
                        n_late, allowed));
}

char *opf_span_row_describe_moment(const OpfSpanNotes *notes, const OpfSpanRow *row,
                                   const OpfPlot *plot, guint64 time)
{
  const OpfRowSpan *found = opf_plot_span_at(plot, row, time);
  if (!found)
    return NULL;

  g_autofree char *title = opf_span_title(notes, &notes->profile->spans[found->span]);
  g_autofree char *length = opf_format_duration((double)(found->end - found->start));
  g_autofree char *start =
      opf_format_instant(found->start - MIN(found->start, notes->profile->start), OPF_NS_PER_MS);
  /* Translators: "Stall in autosave" or "Late frame", its length, and when it began. */
  return g_strdup_printf(_("%1$s, for %2$s from %3$s"), title, length, start);
}
