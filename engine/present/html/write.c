/* Asks the queries, and puts the report together. */
#include "config.h"

#include "present/html/html.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/html/report.h"
#include "present/messages/comparison-text.h"
#include "present/messages/query-text.h"
#include "present/sheets/cost-sheet.h"
#include "query/annotate/site-costs.h"
#include "query/compare/own-code.h"

static gboolean examine(OpfReport *report, guint index, GError **error)
{
  GCancellable *cancellable = report->request->cancellable;
  OpfReportSide *side = &report->sides[index];
  const OpfFilter *filter = side->filter;
  OpfCosts *costs = opf_costs_new(filter, OPF_BY_FUNCTION, 0, cancellable, error);

  if (!costs)
    return FALSE;
  side->functions = opf_cost_sheet_new(costs, FALSE);
  side->warnings = opf_warnings_new(filter->profile);
  side->counters = opf_counter_summary_new(filter->profile);
  side->tree =
      report->comparison
          ? opf_comparison_side_tree(report->comparison, index,
                                     report->request->filter->query->separation, cancellable, error)
          : opf_tree_new(filter, cancellable, error);
  side->findings = side->tree ? opf_findings_new(filter, cancellable, error) : NULL;
  side->site_costs =
      side->findings ? opf_site_costs_for_events(filter, 1, cancellable, error) : NULL;
  return side->site_costs != NULL;
}

static void clear_report(OpfReport *report)
{
  for (guint i = 0; i < report->n_sides; i++) {
    OpfReportSide *side = &report->sides[i];
    g_clear_pointer(&side->tree, opf_tree_unref);
    g_clear_pointer(&side->findings, opf_findings_free);
    g_clear_pointer(&side->functions, opf_sheet_unref);
    g_clear_pointer(&side->site_costs, g_ptr_array_unref);
    g_clear_pointer(&side->warnings, opf_warnings_free);
    g_clear_pointer(&side->counters, opf_counter_summary_free);
  }
  g_clear_pointer(&report->comparison, opf_comparison_unref);
  g_clear_pointer(&report->own_comparison, opf_comparison_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfReport, clear_report)

static gboolean gather(OpfReport *report, GError **error)
{
  const OpfExport *request = report->request;
  const OpfFilter *filter = request->filter;

  if (request->baseline) {
    report->comparison = opf_comparison_new(request->baseline, filter->profile, filter->query,
                                            request->cancellable, error);
    if (!report->comparison)
      return FALSE;
    report->own_comparison =
        opf_own_comparison_new(report->comparison, request->baseline, filter->profile,
                               filter->query, request->cancellable, error);
    if (!report->own_comparison)
      return FALSE;
    /* Translators: the titles of two runs, from before a change to the program and after it. */
    report->sides[0] = (OpfReportSide){C_("run", "Before"), report->comparison->before};
    report->sides[1] = (OpfReportSide){C_("run", "After"), report->comparison->after};
    report->n_sides = 2;
  } else {
    report->sides[0] = (OpfReportSide){NULL, filter};
    report->n_sides = 1;
  }
  for (guint i = 0; i < report->n_sides; i++)
    if (!examine(report, i, error))
      return FALSE;
  return TRUE;
}

static void write_filter(const OpfFilter *filter, FILE *stream)
{
  if (opf_query_n_parts(filter->query) == 0)
    return;
  fputs("<p class=\"filter\">", stream);
  opf_html_element(stream, "span", NULL, _("Samples are filtered:"));
  for (guint part = 0; part < opf_query_n_parts(filter->query); part++) {
    g_autofree char *words = opf_query_describe_part(filter->query, filter->profile, part);
    opf_html_element(stream, "span", "chip", words);
  }
  fputs("</p>\n", stream);
}

static void write_header(const OpfReport *report, const char *title, FILE *stream)
{
  const OpfComparison *comparison = report->comparison;
  const char *author = report->request->author;

  fputs("<header>\n", stream);
  opf_html_element(stream, "p", "kind", _("Profiling Report"));
  opf_html_element(stream, "h1", NULL, title);
  if (author && *author)
    opf_html_element(stream, "p", "author", author);
  if (comparison && comparison->figures->len > 0) {
    g_autofree char *headline = opf_comparison_headline(comparison);
    g_autofree char *sentence = opf_comparison_sentence(comparison);
    opf_html_element(stream, "p", "lead", headline);
    opf_html_element(stream, "p", NULL, sentence);
  } else if (!comparison && report->sides[0].filter->n_sources > 0) {
    opf_html_findings(report->sides[0].findings, stream);
  }
  write_filter(report->request->filter, stream);
  fputs("</header>\n", stream);
}

static gboolean has_warnings(const OpfReportSide *side, gboolean grave)
{
  for (guint i = 0; i < side->warnings->list->len; i++)
    if (g_array_index(side->warnings->list, OpfShownWarning, i).is_grave == grave)
      return TRUE;
  return FALSE;
}

/* The grave warnings, or else the others. */
static void write_warnings(const OpfReport *report, gboolean grave, FILE *stream)
{
  if (!has_warnings(&report->sides[0], grave) &&
      !has_warnings(&report->sides[report->n_sides - 1], grave))
    return;
  opf_html_begin_section(stream, grave ? "warnings" : "data-notes",
                         grave ? _("Warnings") : _("Notes on the Data"), NULL);
  for (guint i = 0; i < report->n_sides; i++) {
    const GArray *warnings = report->sides[i].warnings->list;
    if (!has_warnings(&report->sides[i], grave))
      continue;
    opf_html_side_heading(stream, &report->sides[i]);
    fputs("<ul>\n", stream);
    for (guint k = 0; k < warnings->len; k++) {
      if (g_array_index(warnings, OpfShownWarning, k).is_grave != grave)
        continue;
      fputs("<li>", stream);
      opf_html_element(stream, "span", NULL, g_array_index(warnings, OpfShownWarning, k).message);
      fputc(' ', stream);
      opf_html_element(stream, "span", "help", g_array_index(warnings, OpfShownWarning, k).remedy);
      fputs("</li>\n", stream);
    }
    fputs("</ul>\n", stream);
  }
  fputs("</section>\n", stream);
}

static void write_notes(const OpfExport *request, FILE *stream)
{
  const char *notes =
      request->notes ? request->notes : opf_profile_label(request->filter->profile).notes;

  if (!*notes)
    return;
  opf_html_begin_section(stream, "notes", _("Notes"), NULL);
  opf_html_paragraphs(stream, notes);
  fputs("</section>\n", stream);
}

static void write_flame_graph(const OpfReportSide *side, FILE *stream)
{
  opf_html_flame_graph(stream, side->tree);
}

static void write_functions(const OpfReportSide *side, FILE *stream)
{
  opf_html_sheet(stream, side->functions);
}

static void write_each_side(const OpfReport *report, void (*write)(const OpfReportSide *, FILE *),
                            FILE *stream)
{
  for (guint i = 0; i < report->n_sides; i++) {
    opf_html_side_heading(stream, &report->sides[i]);
    write(&report->sides[i], stream);
  }
  fputs("</section>\n", stream);
}

static void write_samples(const OpfReport *report, FILE *stream)
{
  if (report->sides[0].filter->n_cells == 0 &&
      report->sides[report->n_sides - 1].filter->n_cells == 0)
    return;
  opf_html_hot_lines(report, stream);
  opf_html_begin_section(stream, "flame-graph", _("Flame Graph"),
                         _("Each box is a function, as wide as its cost with all that it calls. "
                           "Left to right is alphabetical, and not the order in time."));
  write_each_side(report, write_flame_graph, stream);
  opf_html_begin_section(stream, "functions", _("Functions"), NULL);
  write_each_side(report, write_functions, stream);
}

gboolean opf_html_write(const OpfExport *request, FILE *stream, GError **error)
{
  g_auto(OpfReport) report = {request};
  const char *title =
      *opf_export_title(request) ? opf_export_title(request) : _("Profiling Report");

  if (!gather(&report, error))
    return FALSE;
  opf_html_head(stream, title, "report");
  fputs("<body>\n<main>\n", stream);
  write_header(&report, title, stream);
  write_warnings(&report, TRUE, stream);
  opf_html_lab(&report, stream);
  write_notes(request, stream);
  opf_html_comparison(&report, stream);
  opf_html_stalls(&report, stream);
  opf_html_memory(&report, stream);
  opf_html_latency(&report, stream);
  opf_html_waits(&report, stream);
  opf_html_marks(&report, stream);
  write_samples(&report, stream);
  opf_html_counters(&report, stream);
  write_warnings(&report, FALSE, stream);
  opf_html_runs(&report, stream);
  fputs("</main>\n<footer>Opflame " OPF_VERSION "</footer>\n</body>\n</html>\n", stream);
  return TRUE;
}
