/* The report's hottest lines, each in the midst of its source. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "model/own-code.h"
#include "present/messages/amounts.h"
#include "present/messages/finding-text.h"
#include "query/annotate/site-costs.h"
#include "query/names.h"

#define HOT_LINES 6
#define LEAST_HOT_SHARE 0.02
#define CONTEXT_LINES 4

static int compare_heat(gconstpointer a, gconstpointer b)
{
  return opf_site_cost_compare(((const OpfLineCost *)a)->cost, ((const OpfLineCost *)b)->cost);
}

static int compare_numbers(gconstpointer first, gconstpointer second)
{
  guint32 a = ((const OpfLineCost *)first)->line, b = ((const OpfLineCost *)second)->line;
  return (a > b) - (a < b);
}

/* OpfLineCost items, hottest first. An own line's heat has that of the library lines under it, so
 * the two kinds are never listed together. */
static GArray *choose_lines(const OpfReportSide *side)
{
  const OpfSiteCosts *costs = side->site_costs->pdata[0];
  GArray *chosen = g_array_new(FALSE, FALSE, sizeof(OpfLineCost));

  for (guint i = 0; i < costs->lines->len; i++) {
    const OpfLineCost *line = &g_array_index(costs->lines, OpfLineCost, i);
    OpfLocation place = {.file = line->file, .line = line->line};
    if (line->cost.heat > 0 && (side->findings->hottest.file == OPF_NONE ||
                                opf_location_is_own_line(side->filter->profile, &place)))
      g_array_append_val(chosen, *line);
  }
  g_array_sort(chosen, compare_heat);

  guint n_hot = MIN(chosen->len, HOT_LINES);
  while (n_hot > 0 && g_array_index(chosen, OpfLineCost, n_hot - 1).cost.heat <
                          LEAST_HOT_SHARE * side->filter->cost.weight)
    n_hot--;
  return g_array_set_size(chosen, n_hot);
}

static void write_row(const OpfReportSide *side, OpfFileId file, guint32 line, const char *text,
                      FILE *stream)
{
  double heat = opf_site_costs_of_line(side->site_costs->pdata[0], file, line).heat;
  double whole = side->filter->cost.weight;
  g_autofree char *share = opf_format_share(heat, whole);
  gboolean is_finding =
      file == side->findings->hottest.file && line == side->findings->hottest.line;

  fprintf(stream, "<tr%s><td class=\"heat\">", is_finding ? " class=\"hottest\"" : "");
  if (heat > 0) {
    opf_html_bar(stream, "hot", heat, whole);
    opf_html_element(stream, "span", NULL, share);
  }
  fputs("</td>", stream);
  opf_html_end_source_row(stream, line, text);
}

/* `hot` has OpfLineCost items of one file, by number. */
static void write_file(const OpfReport *report, const OpfReportSide *side, const GArray *hot,
                       FILE *stream)
{
  OpfFileId file = g_array_index(hot, OpfLineCost, 0).file;
  g_auto(GStrv) lines = opf_html_source_lines(report, &side->filter->profile->files[file]);
  guint64 n_lines = lines ? g_strv_length(lines) : 0, written = 0;

  fputs("<div class=\"source\">", stream);
  opf_html_element(stream, "h4", NULL, opf_file_name(side->filter->profile, file));
  fputs("<table>\n", stream);
  for (guint i = 0; i < hot->len; i++) {
    guint64 line = g_array_index(hot, OpfLineCost, i).line;
    guint64 context = line <= n_lines ? CONTEXT_LINES : 0;
    guint64 first = MAX(line - MIN(line, context), written + 1);
    guint64 last = MAX(line, MIN(line + context, n_lines));
    /* A gap would take as much room as one line. */
    first -= written > 0 && first == written + 2 && first <= n_lines;
    if (written > 0 && first > written + 1)
      opf_html_source_gap(stream);
    for (guint64 number = first; number <= last; number++)
      write_row(side, file, number, number <= n_lines ? lines[number - 1] : "", stream);
    written = MAX(written, last);
  }
  fputs("</table>", stream);
  if (!lines)
    opf_html_element(stream, "p", "help", _("The text of this file is not included."));
  fputs("</div>\n", stream);
}

/* Moves the first of `lines`, and all that are in its file, to a new array. */
static GArray *take_first_file(GArray *lines)
{
  OpfFileId file = g_array_index(lines, OpfLineCost, 0).file;
  GArray *taken = g_array_new(FALSE, FALSE, sizeof(OpfLineCost));

  for (guint i = lines->len; i-- > 0;) {
    if (g_array_index(lines, OpfLineCost, i).file == file) {
      g_array_append_val(taken, g_array_index(lines, OpfLineCost, i));
      g_array_remove_index(lines, i);
    }
  }
  g_array_sort(taken, compare_numbers);
  return taken;
}

static gboolean has_hot_lines(const OpfReportSide *side)
{
  g_autoptr(GArray) lines = choose_lines(side);
  return lines->len > 0;
}

void opf_html_hot_lines(const OpfReport *report, FILE *stream)
{
  if (!has_hot_lines(&report->sides[0]) && !has_hot_lines(&report->sides[report->n_sides - 1]))
    return;
  opf_html_begin_section(stream, "hot-lines", _("Hot Lines"),
                         _("A line’s share includes the library code that it calls."));
  for (guint i = 0; i < report->n_sides; i++) {
    const OpfReportSide *side = &report->sides[i];
    g_autoptr(GArray) lines = choose_lines(side);
    opf_html_side_heading(stream, side);
    g_autofree char *finding = opf_finding_text(side->findings, 0);
    if (report->comparison)
      opf_html_element(stream, "p", "finding", finding);
    if (lines->len == 0)
      opf_html_element(stream, "p", "help", _("No line stands out."));
    while (lines->len > 0) {
      g_autoptr(GArray) of_file = take_first_file(lines);
      write_file(report, side, of_file, stream);
    }
  }
  fputs("</section>\n", stream);
}
