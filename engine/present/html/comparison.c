/* The report's part on what changed between the baseline and the run. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/comparison-text.h"
#include "present/sheets/compare-sheet.h"
#include "query/compare/own-code.h"

static void write_card(const OpfReport *report, const OpfFigureChange *figure, FILE *stream)
{
  double whole = fmax(figure->before, figure->after);
  const char *direction = figure->after < figure->before ? "less" : "more";
  const char *trend = figure->verdict == OPF_VERDICT_REAL ? direction : "";
  g_autofree char *title = opf_figure_title(figure);
  g_autofree char *verdict = opf_figure_verdict(report->comparison, figure);

  fputs("<div class=\"card\">", stream);
  opf_html_element(stream, "h4", NULL, title);
  opf_html_element(stream, "p", NULL, verdict);
  fputs("<div class=\"bars\">", stream);
  opf_html_element(stream, "span", NULL, report->sides[0].title);
  opf_html_bar(stream, "", figure->before, whole);
  opf_html_element(stream, "span", NULL, report->sides[1].title);
  opf_html_bar(stream, trend, figure->after, whole);
  fputs("</div></div>\n", stream);
}

static void write_functions(const OpfReport *report, FILE *stream)
{
  g_autoptr(OpfTree) tree =
      opf_comparison_tree(report->comparison, report->sides[0].tree, report->sides[1].tree);
  g_autoptr(OpfSheet) sheet = opf_comparison_sheet(report->comparison, OPF_COMPARED_SELF);

  if (opf_comparison_has_own_code(report->comparison)) {
    g_autoptr(OpfSheet) own = opf_comparison_sheet(report->own_comparison, OPF_COMPARED_OWN);
    opf_html_element(stream, "h3", NULL, _("Your code"));
    opf_html_element(stream, "p", "help", _("Each function includes the library code it calls."));
    opf_html_sheet(stream, own);
  }
  opf_html_element(stream, "h3", NULL, _("Differential flame graph"));
  opf_html_flame_graph(stream, tree);
  opf_html_element(stream, "h3", NULL, _("Changed functions"));
  opf_html_sheet(stream, sheet);
}

void opf_html_comparison(const OpfReport *report, FILE *stream)
{
  const OpfComparison *comparison = report->comparison;

  if (!comparison)
    return;
  opf_html_begin_section(stream, "comparison", _("Before and After"),
                         _("Costs are absolute, so both runs should have done the same work. Other "
                           "load on the machine changes them too."));
  g_auto(GStrv) notes = opf_comparison_notes(comparison);
  for (char **note = notes; *note; note++)
    opf_html_element(stream, "p", "help", *note);
  fputs("<div class=\"cards\">\n", stream);
  for (guint i = 0; i < comparison->figures->len; i++) {
    const OpfFigureChange *figure = &g_array_index(comparison->figures, OpfFigureChange, i);
    /* Counters have a table of their own. */
    if (figure->kind != OPF_FIGURE_COUNTER)
      write_card(report, figure, stream);
  }
  fputs("</div>\n", stream);
  opf_html_source_changes(report, stream);
  if (comparison->functions->len > 0)
    write_functions(report, stream);
  fputs("</section>\n", stream);
}
