/* The report's chart of the heap, and its owners at the peak. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/colours/heap-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/heap-text.h"
#include "present/messages/instants.h"
#include "present/sheets/heap-sheet.h"
#include "present/svg/markup.h"
#include "query/memory/heap-plot.h"

/* In the units of the picture, whose plot is 2 of them to a column. */
#define N_COLUMNS 440
#define LEFT 76
#define TOP 8
#define PLOT_HEIGHT 220
#define AXIS_HEIGHT 24
#define N_SIZE_TICKS 5
#define N_TIME_TICKS 9

static int y_of(const OpfHeapPlot *plot, double bytes)
{
  return TOP + (int)(PLOT_HEIGHT * (1 - CLAMP(bytes / plot->top, 0, 1)) + 0.5);
}

static void write_fill(FILE *stream, const OpfHeapHistory *history, guint layer)
{
  fprintf(stream, " style=\"--fill:%s;--dark-fill:%s\"",
          opf_svg_hexadecimal(opf_heap_layer_colour(history, layer, FALSE)).text,
          opf_svg_hexadecimal(opf_heap_layer_colour(history, layer, TRUE)).text);
}

static void write_label(FILE *stream, int x, int y, const char *anchor, const char *text)
{
  fprintf(stream, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">", x, y, anchor);
  opf_svg_write_text(stream, text);
  fputs("</text>\n", stream);
}

static void write_axes(FILE *stream, const OpfHeapPlot *plot, guint64 length)
{
  guint64 size_step = opf_tick_step(plot->top / N_SIZE_TICKS);
  guint64 time_step = opf_tick_step((double)length / N_TIME_TICKS);

  for (guint i = 0; i <= N_SIZE_TICKS && i * (double)size_step <= plot->top; i++) {
    g_autofree char *size = opf_heap_tick_text(i * (double)size_step);
    int y = y_of(plot, i * (double)size_step);
    fprintf(stream, "<path class=\"rule\" d=\"M%d %dh%d\"/>", LEFT, y, 2 * N_COLUMNS);
    write_label(stream, LEFT - 8, y + 4, "end", size);
  }
  for (guint i = 0; i < N_TIME_TICKS && i * (double)time_step < 0.97 * (double)length; i++) {
    g_autofree char *time = opf_format_instant(i * time_step, (double)time_step);
    write_label(stream, LEFT + (int)(2.0 * N_COLUMNS * i * (double)time_step / (double)length),
                TOP + PLOT_HEIGHT + AXIS_HEIGHT - 6, "middle", time);
  }
}

static void write_chart(FILE *stream, const OpfHeapHistory *history, const OpfHeapPlot *plot)
{
  const OpfProfile *profile = history->filter->profile;

  fprintf(stream,
          "<figure class=\"scroll\"><svg class=\"heap\" role=\"img\" viewBox=\"0 0 %d %d\"><title>",
          LEFT + 2 * N_COLUMNS, TOP + PLOT_HEIGHT + AXIS_HEIGHT);
  opf_svg_write_text(stream, _("The heap over time"));
  fputs("</title>\n", stream);
  write_axes(stream, plot, profile->end - profile->start);
  for (guint layer = history->n_layers + 1; layer-- > 0;) {
    fputs("<path class=\"layer\"", stream);
    write_fill(stream, history, layer);
    fprintf(stream, " d=\"M%d %d", LEFT, y_of(plot, 0));
    for (guint i = 0; i < N_COLUMNS; i++)
      fprintf(stream, " %u %d", LEFT + 2 * i + 1, y_of(plot, plot->columns[i].tops[layer]));
    fprintf(stream, "V%dz\"/>\n", y_of(plot, 0));
  }
  fputs("<path class=\"resident\" d=\"", stream);
  for (guint i = 0; plot->shows_resident && i < N_COLUMNS; i++)
    if (plot->columns[i].resident > 0)
      fprintf(stream, "%c%u %d", i > 0 && plot->columns[i - 1].resident > 0 ? ' ' : 'M',
              LEFT + 2 * i + 1, y_of(plot, plot->columns[i].resident));
  fputs("\"/>\n</svg></figure>\n", stream);
}

static void write_legend(FILE *stream, const OpfHeapHistory *history, const OpfHeapPlot *plot)
{
  g_autofree char *resident = opf_heap_resident_text(history);

  fputs("<p class=\"legend\">", stream);
  for (guint layer = 0; layer <= history->n_layers; layer++) {
    g_autofree char *name = opf_heap_layer_text(history, layer);
    fputs("<span", stream);
    write_fill(stream, history, layer);
    fputc('>', stream);
    opf_svg_write_text(stream, name);
    fputs("</span> ", stream);
  }
  if (resident)
    opf_html_element(stream, "span", plot->shows_resident ? "resident" : "bare", resident);
  fputs("</p>\n", stream);
}

static void write_heap(FILE *stream, const OpfHeapHistory *history)
{
  const OpfProfile *profile = history->filter->profile;
  guint64 peak = history->peak.time;
  g_autofree OpfHeapPlot *plot =
      opf_heap_plot_new(history, (OpfColumns){profile->start, profile->end, N_COLUMNS});
  g_autofree char *title = opf_heap_choice_text(history, peak, peak);
  g_autofree char *gap = opf_memory_gap_text(history, peak);
  g_autoptr(OpfSheet) sheet = opf_heap_sheet_new(history, peak, peak);

  write_chart(stream, history, plot);
  write_legend(stream, history, plot);
  opf_html_element(stream, "h3", NULL, title);
  if (gap)
    opf_html_element(stream, "p", "help", gap);
  opf_html_sheet(stream, sheet);
}

void opf_html_memory(const OpfReport *report, FILE *stream)
{
  gboolean has_begun = FALSE;

  for (const OpfReportSide *side = report->sides; side < report->sides + report->n_sides; side++) {
    g_autoptr(OpfHeapHistory) history = side->filter->profile->n_holdings > 0
                                            ? opf_heap_history_new(side->filter, NULL, NULL)
                                            : NULL;
    if (!history || opf_levels_length(&history->ledger.total) == 0)
      continue;
    if (!has_begun)
      opf_html_begin_section(stream, "memory", _("Memory"),
                             _("The heap over time, stacked by the code that allocated it."));
    has_begun = TRUE;
    opf_html_side_heading(stream, side);
    write_heap(stream, history);
  }
  if (has_begun)
    fputs("</section>\n", stream);
}
