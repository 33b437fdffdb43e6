#include "config.h"

#include "present/svg/time-chart-svg.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "base/error.h"
#include "present/colours/chart-colours.h"
#include "present/colours/span-colours.h"
#include "present/messages/instants.h"
#include "present/messages/query-text.h"
#include "present/messages/span-text.h"
#include "present/messages/time-chart-text.h"
#include "present/svg/markup.h"

/* In pixels. */
#define PAGE_WIDTH 1200
#define MARGIN 12
#define PLOT_WIDTH (PAGE_WIDTH - 2 * MARGIN)
#define ROW_HEIGHT 18
#define RULER_TOP 102
#define HEADING_HEIGHT 26
#define STRIP_HEIGHT 9
#define TICK_DISTANCE 90
/* A narrower box has no tooltip, which would be most of the file. */
#define LEAST_TITLED_WIDTH 3
#define MAX_LANES 32
#define MAX_ROWS 200

typedef struct {
  FILE *stream;
  const OpfTimeChart *chart;
  const OpfChartColours *colours;
  OpfColumns columns;
  GArray *lanes; /* of ShownLane */
  guint n_left_out;
} Writer;

typedef struct {
  const OpfChartLane *lane;
  OpfLaneLayout layout;
  guint n_rows;
} ShownLane;

static double x_of(const Writer *writer, guint64 time)
{
  OpfColumns columns = writer->columns;
  return MARGIN + PLOT_WIDTH * (double)(CLAMP(time, columns.from, columns.to) - columns.from) /
                      (double)(columns.to - columns.from);
}

static void write_rectangle(FILE *stream, double x, guint y, double width, guint height,
                            OpfColour fill)
{
  fprintf(stream, "<rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%u\" fill=\"%s\"/>",
          opf_svg_decimal("%.1f", x).text, y, opf_svg_decimal("%.1f", width).text, height,
          opf_svg_hexadecimal(fill).text);
}

/* `lines` may be NULL for a box without words. */
static void write_box(const Writer *writer, double x, guint y, double width, OpfColour fill,
                      const GPtrArray *labels, const GPtrArray *lines)
{
  FILE *stream = writer->stream;

  if (!lines) {
    write_rectangle(stream, x, y, width, ROW_HEIGHT - 1, fill);
    return;
  }
  fprintf(stream, "<g class=\"box%s\"><title>",
          opf_palette_text(fill).green > 0.5 ? " on-dark" : "");
  for (guint i = 0; i < lines->len; i++) {
    g_autofree char *markup = opf_text_brief_markup(lines->pdata[i]);
    fprintf(stream, "%s%s", i > 0 ? "\n" : "", markup);
  }
  fputs("</title>", stream);
  write_rectangle(stream, x, y, MAX(width - 0.5, 1), ROW_HEIGHT - 1, fill);
  fprintf(stream, "<text x=\"%s\" y=\"%u\">",
          opf_svg_decimal("%.1f", x + OPF_SVG_LABEL_PADDING).text, y + 13);
  opf_svg_write_label(stream, labels, width);
  fputs("</text></g>\n", stream);
}

/* Takes `text`. */
static GPtrArray *list_of(char *text)
{
  GPtrArray *list = g_ptr_array_new_with_free_func(g_free);

  g_ptr_array_add(list, text);
  return list;
}

static void write_call(const Writer *writer, const OpfChartLane *lane, const OpfCall *call, guint y)
{
  const OpfTimeChart *chart = writer->chart;
  guint32 node = opf_call_node(call);
  double x = x_of(writer, call->start), width = x_of(writer, call->end) - x;
  g_autoptr(GPtrArray) labels = NULL, lines = NULL;

  if (width >= LEAST_TITLED_WIDTH) {
    labels = chart->nodes[node].n_folded > 0 ? list_of(opf_call_title(chart, call))
                                             : opf_svg_labels_of(chart->tree, node);
    lines = list_of(opf_call_title(chart, call));
    opf_call_describe(chart, lane, call, lines);
  }
  write_box(writer, x, y, width, opf_chart_colour(writer->colours, node, FALSE), labels, lines);
}

static void write_heading(FILE *stream, guint y, const char *title, const char *summary)
{
  fprintf(stream, "<text class=\"heading\" x=\"%d\" y=\"%u\">", MARGIN, y + HEADING_HEIGHT - 6);
  opf_svg_write_cut_text(stream, title, OPF_SVG_TITLE_LETTERS);
  fputs("<tspan class=\"faint\" dx=\"12\">", stream);
  opf_svg_write_text(stream, summary);
  fputs("</tspan></text>\n", stream);
}

static void write_strip(const Writer *writer, const ShownLane *shown, guint y)
{
  for (guint i = 0; i < shown->layout.slices->len; i++) {
    const OpfShownSlice *slice = &g_array_index(shown->layout.slices, OpfShownSlice, i);
    OpfSliceKind kind = shown->lane->slices.items[slice->slice].kind;
    double left = x_of(writer, slice->start), right = x_of(writer, slice->end);
    OpfCategory wait = kind == OPF_SLICE_SLEEPING ? OPF_CATEGORY_WAITING : OPF_CATEGORY_PREEMPTED;

    if (kind == OPF_SLICE_SAMPLE && slice->end <= writer->columns.to)
      write_rectangle(writer->stream, right - 1, y, 1, STRIP_HEIGHT - 3,
                      opf_palette_frame(OPF_CATEGORY_OWN, NULL, FALSE, TRUE));
    else if (kind >= OPF_SLICE_SLEEPING)
      write_rectangle(writer->stream, left, y + 2, right - left, 2,
                      opf_palette_frame(wait, NULL, FALSE, FALSE));
  }
}

static void write_chapters(const Writer *writer, const ShownLane *shown, guint y)
{
  g_autoptr(GArray) boxes =
      opf_lane_chapters(writer->chart, shown->lane, &shown->layout, writer->columns);

  for (guint i = 0; i < boxes->len; i++) {
    const OpfChapterBox *box = &g_array_index(boxes, OpfChapterBox, i);
    g_autoptr(GPtrArray) title = list_of(g_strdup(opf_chapter_title(box->chapter)));
    double x = x_of(writer, box->start), width = x_of(writer, box->end) - x;

    if (width >= LEAST_TITLED_WIDTH)
      write_box(writer, x, y, width, opf_palette_chapter(box->chapter, FALSE), title, title);
  }
}

static guint heading_height(const OpfChartLane *lane)
{
  return HEADING_HEIGHT + STRIP_HEIGHT + (lane->has_chapters ? ROW_HEIGHT : 0);
}

static guint write_lane(const Writer *writer, const ShownLane *shown, guint y)
{
  g_autofree char *title = opf_lane_title(writer->chart, shown->lane);
  g_autofree char *summary = opf_lane_summary(writer->chart, shown->lane);

  write_heading(writer->stream, y, title, summary);
  write_strip(writer, shown, y + HEADING_HEIGHT);
  write_chapters(writer, shown, y + HEADING_HEIGHT + STRIP_HEIGHT);
  y += heading_height(shown->lane);
  for (guint i = 0; i < shown->layout.calls->len; i++) {
    const OpfCall *call = &g_array_index(shown->layout.calls, OpfCall, i);
    write_call(writer, shown->lane, call, y + call->row * ROW_HEIGHT);
  }
  return y + shown->n_rows * ROW_HEIGHT;
}

static void write_span_row(const Writer *writer, const OpfSpanRow *row, guint y)
{
  g_autoptr(GArray) boxes = opf_span_row_lay_out(row, writer->columns);
  const OpfSpanNotes *notes = &writer->chart->span_notes;

  for (guint i = 0; i < boxes->len; i++) {
    const OpfSpanBox *box = &g_array_index(boxes, OpfSpanBox, i);
    const OpfSpan *span = &notes->profile->spans[box->span];
    double x = x_of(writer, box->start);
    g_autoptr(GPtrArray) labels = list_of(opf_span_title(notes, span));
    g_autoptr(GPtrArray) lines = list_of(opf_span_title(notes, span));

    opf_span_box_describe(notes, box, lines);
    write_box(writer, x, y, x_of(writer, box->end) - x,
              opf_palette_span(span, notes->frame_budget, FALSE), labels, lines);
  }
}

static guint write_spans(const Writer *writer, guint y)
{
  const GArray *rows = writer->chart->span_rows;
  g_autofree char *title = opf_span_rows_title(rows);

  if (rows->len == 0)
    return y;
  write_heading(writer->stream, y, title, "");
  for (guint i = 0; i < rows->len; i++)
    write_span_row(writer, &g_array_index(rows, OpfSpanRow, i),
                   y + HEADING_HEIGHT + i * ROW_HEIGHT);
  return y + HEADING_HEIGHT + rows->len * ROW_HEIGHT;
}

static void write_ruler(const Writer *writer, guint bottom)
{
  guint64 start = writer->chart->tree->filter->profile->start;
  guint64 from = writer->columns.from - start, to = writer->columns.to - start;
  guint64 step = opf_tick_step((double)(to - from) * TICK_DISTANCE / PLOT_WIDTH);

  for (guint64 tick = from / step + (from % step > 0); tick <= (to - 1) / step; tick++) {
    g_autofree char *label = opf_format_instant(tick * step, (double)step);
    OpfSvgWord x = opf_svg_decimal("%.0f", x_of(writer, start + tick * step));

    fprintf(writer->stream,
            "<rect class=\"rule\" x=\"%s\" y=\"%d\" width=\"1\" height=\"%u\"/>"
            "<text class=\"faint\" x=\"%s\" dx=\"4\" y=\"%d\">",
            x.text, RULER_TOP, bottom - RULER_TOP, x.text, RULER_TOP + 12);
    opf_svg_write_text(writer->stream, label);
    fputs("</text>\n", writer->stream);
  }
}

static void write_line(FILE *stream, guint y, const char *text)
{
  fprintf(stream, "<text class=\"faint\" x=\"%d\" y=\"%u\">", MARGIN, y);
  opf_svg_write_text(stream, text);
  fputs("</text>\n", stream);
}

static void write_header(const Writer *writer, const OpfExport *request)
{
  const OpfFilter *filter = request->filter;
  const char *title = opf_export_title(request);
  g_autofree char *origin = opf_time_chart_origin(writer->chart);
  g_autoptr(GString) summary = g_string_new(origin);
  gboolean is_cut = FALSE;

  for (guint part = 0; part < opf_query_n_parts(filter->query); part++) {
    g_autofree char *words = opf_query_describe_part(filter->query, filter->profile, part);
    g_string_append_printf(summary, " · %s", words);
  }
  if (writer->n_left_out > 0) {
    g_string_append(summary, " · ");
    g_string_append_printf(summary,
                           ngettext("%'u less busy thread is left out",
                                    "%'u less busy threads are left out", writer->n_left_out),
                           writer->n_left_out);
  }
  for (guint i = 0; i < writer->lanes->len; i++)
    is_cut |= g_array_index(writer->lanes, ShownLane, i).n_rows == MAX_ROWS;
  if (is_cut)
    g_string_append_printf(summary, " · %s", _("The deepest calls are left out"));

  fprintf(writer->stream, "<text id=\"title\" x=\"%d\" y=\"26\">", MARGIN);
  opf_svg_write_cut_text(writer->stream, *title ? title : _("Time Chart"), OPF_SVG_TITLE_LETTERS);
  fputs("</text>\n", writer->stream);
  write_line(writer->stream, 45, summary->str);
  write_line(writer->stream, 62, opf_time_chart_caveat());
  fprintf(writer->stream, "<svg id=\"legend\" x=\"%d\" y=\"76\">\n", MARGIN);
  opf_svg_write_legend(writer->stream, writer->chart->tree, &writer->colours->hues);
  fputs("</svg>\n", writer->stream);
}

static void clear_lane(gpointer shown)
{
  opf_lane_layout_clear(&((ShownLane *)shown)->layout);
}

/* Returns the height that the lanes take. */
static guint lay_out_lanes(Writer *writer)
{
  guint height = 0;

  for (guint32 i = 0; i < writer->chart->n_lanes; i++) {
    const OpfChartLane *lane = &writer->chart->lanes[i];
    ShownLane shown = {lane, opf_lane_lay_out(writer->chart, lane, writer->columns, 0, MAX_ROWS)};

    for (guint c = 0; c < shown.layout.calls->len; c++)
      shown.n_rows = MAX(shown.n_rows, g_array_index(shown.layout.calls, OpfCall, c).row + 1);
    if (shown.n_rows > 0 && writer->lanes->len < MAX_LANES) {
      g_array_append_val(writer->lanes, shown);
      height += heading_height(lane) + shown.n_rows * ROW_HEIGHT;
    } else {
      writer->n_left_out += shown.n_rows > 0;
      clear_lane(&shown);
    }
  }
  return height;
}

static OpfColumns choose_times(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  guint64 from = MIN(MAX(filter->from, profile->start), G_MAXUINT64 - 1);

  return (OpfColumns){from, MAX(MIN(filter->to, profile->end), from + 1), PLOT_WIDTH};
}

gboolean opf_time_chart_svg_write(const OpfExport *request, FILE *stream, GError **error)
{
  const OpfFilter *filter = request->filter;
  if (!opf_time_chart_applies(filter))
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("A time chart needs samples with times, and this profile has none"));

  g_autoptr(OpfTimeChart) chart = opf_time_chart_new(filter, NULL, request->cancellable, error);
  g_autoptr(OpfChartColours) colours =
      chart ? opf_chart_colours_new(chart, filter, request->cancellable, error) : NULL;
  if (!colours)
    return FALSE;

  g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(ShownLane));
  Writer writer = {stream, chart, colours, choose_times(filter), lanes};
  guint n_span_rows = chart->span_rows->len, y = RULER_TOP + ROW_HEIGHT;

  g_array_set_clear_func(lanes, clear_lane);
  guint bottom = y + (n_span_rows > 0 ? HEADING_HEIGHT + n_span_rows * ROW_HEIGHT : 0) +
                 lay_out_lanes(&writer);
  fprintf(stream,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
          "viewBox=\"0 0 %d %u\">\n",
          PAGE_WIDTH, bottom + MARGIN, PAGE_WIDTH, bottom + MARGIN);
  opf_svg_write_resource(stream, "style", "time-chart.css");
  fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", stream);
  write_header(&writer, request);
  write_ruler(&writer, bottom);
  y = write_spans(&writer, y);
  for (guint i = 0; i < lanes->len; i++)
    y = write_lane(&writer, &g_array_index(lanes, ShownLane, i), y);
  fputs("</svg>\n", stream);
  return TRUE;
}
