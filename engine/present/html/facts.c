/* The report's tables about whole runs: their counters, and what ran where. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "present/sheets/counter-sheets.h"
#include "present/sheets/fact-sheet.h"

typedef OpfSheet *(*MakeSheet)(const OpfReportSide *side);

/* The value, with the row's further cells in small print. A figure of 0 among those says nothing.
 */
static void write_cell(const OpfSheet *sheet, guint32 row, FILE *stream)
{
  fputs("<td>", stream);
  for (guint i = 1; row != OPF_NONE && i < sheet->columns->len; i++) {
    OpfSheetValue value = opf_sheet_get(sheet, row, i);
    gboolean is_zero = opf_sheet_column(sheet, i)->kind == OPF_SHEET_FIGURE && value.number == 0;
    if (value.text && (i == 1 || !is_zero))
      opf_html_element(stream, i == 1 ? "span" : "small", NULL, value.text);
  }
  fputs("</td>", stream);
}

/* `rows` has a row of each sheet, or OPF_NONE. */
static void write_row(const GPtrArray *sheets, const char *name, const guint32 *rows, FILE *stream)
{
  gboolean has_values = FALSE;

  for (guint side = 0; side < sheets->len; side++)
    has_values |=
        rows[side] != OPF_NONE && opf_sheet_row_has_values(sheets->pdata[side], rows[side]);
  if (!has_values)
    return;
  fputs("<tr>", stream);
  opf_html_element(stream, "th", NULL, name);
  for (guint side = 0; side < sheets->len; side++)
    write_cell(sheets->pdata[side], rows[side], stream);
  fputs("</tr>\n", stream);
}

/* Makes a sheet for each side, and writes them side by side, with the rows of one name joined. */
static void write_sheets(const OpfReport *report, MakeSheet make, FILE *stream)
{
  g_autoptr(GPtrArray) sheets = g_ptr_array_new_with_free_func((GDestroyNotify)opf_sheet_unref);
  g_autoptr(GHashTable) rows_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const guint32 no_rows[] = {OPF_NONE, OPF_NONE};
  G_STATIC_ASSERT(G_N_ELEMENTS(no_rows) == G_N_ELEMENTS(report->sides));

  for (guint side = 0; side < report->n_sides; side++) {
    OpfSheet *sheet = make(&report->sides[side]);
    g_ptr_array_add(sheets, sheet);
    for (guint32 row = 0; row < sheet->n_rows; row++) {
      const char *name = opf_sheet_get(sheet, row, 0).text ?: "";
      guint32 *rows = g_hash_table_lookup(rows_by_name, name);
      if (!rows) {
        rows = g_memdup2(no_rows, sizeof no_rows);
        g_hash_table_insert(rows_by_name, (gpointer)name, rows);
        g_ptr_array_add(names, (gpointer)name);
      }
      rows[side] = row;
    }
  }
  for (guint i = 0; i < names->len; i++)
    write_row(sheets, names->pdata[i], g_hash_table_lookup(rows_by_name, names->pdata[i]), stream);
}

static OpfSheet *make_overview(const OpfReportSide *side)
{
  return opf_counter_overview_sheet_new(side->counters, OPF_IN_REPORT);
}

static OpfSheet *make_counters(const OpfReportSide *side)
{
  return opf_counter_sheet_new(side->counters, &side->counters->total, OPF_IN_REPORT);
}

static OpfSheet *make_facts(const OpfReportSide *side)
{
  OpfSheet *sheet = opf_fact_sheet_new();

  opf_fact_sheet_add_run(sheet, side->filter, OPF_NONE, OPF_IN_REPORT);
  return sheet;
}

void opf_html_counters(const OpfReport *report, FILE *stream)
{
  const OpfCounterSummary *first = report->sides[0].counters;
  const OpfCounterSummary *last = report->sides[report->n_sides - 1].counters;

  if (first->total.figures->len == 0 && last->total.figures->len == 0)
    return;
  opf_html_begin_section(stream, "counters", _("Counters"),
                         _("These are counted, not sampled, and cover whole runs."));
  opf_html_begin_sides_table(stream, report, "figures");
  write_sheets(report, make_overview, stream);
  write_sheets(report, make_counters, stream);
  fputs("</table>\n</section>\n", stream);
}

void opf_html_runs(const OpfReport *report, FILE *stream)
{
  opf_html_begin_section(stream, "runs", _("How It Was Measured"), NULL);
  opf_html_begin_sides_table(stream, report, "facts");
  write_sheets(report, make_facts, stream);
  fputs("</table>\n</section>\n", stream);
}
