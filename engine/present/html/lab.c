/* The report's part on a lab: whether its goal is reached, and the student's answers. The teacher's
 * table is read from it, by formats/hand-in/read.c, so its ids, classes and attributes must stay.
 */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "present/messages/lab-text.h"

static void write_attribute(const char *name, const char *value, FILE *stream)
{
  g_autofree char *markup = opf_text_markup(value);
  fprintf(stream, " data-%s=\"%s\"", name, markup);
}

static void write_figure(const char *name, double value, FILE *stream)
{
  g_autoptr(GString) number = g_string_new(NULL);

  opf_text_append_number(number, round(value));
  if (!isnan(value))
    write_attribute(name, number->str, stream);
}

static void write_result(const OpfExport *request, FILE *stream)
{
  const OpfHandIn *hand_in = request->hand_in;
  OpfLabResult result = opf_lab_judge(&hand_in->goal, request->baseline, request->filter->profile);
  g_autofree char *text = opf_lab_result_text(&result);

  fputs("<p class=\"outcome\"", stream);
  write_attribute("lab", hand_in->lab, stream);
  write_attribute("outcome", opf_lab_outcome_names[result.outcome], stream);
  write_attribute("measure", result.measure, stream);
  write_attribute("unit", result.unit, stream);
  write_figure("before", result.before, stream);
  write_figure("after", result.after, stream);
  fputc('>', stream);
  opf_html_element(stream, "strong", NULL, opf_lab_outcome_title(result.outcome));
  fputc(' ', stream);
  opf_html_element(stream, "span", NULL, text);
  fputs("</p>\n", stream);
}

void opf_html_lab(const OpfReport *report, FILE *stream)
{
  const OpfHandIn *hand_in = report->request->hand_in;

  if (!hand_in)
    return;
  opf_html_begin_section(stream, "lab", _("Goal and Answers"), NULL);
  write_result(report->request, stream);
  fputs("<ol class=\"questions\">\n", stream);
  for (guint i = 0; hand_in->questions[i]; i++) {
    fputs("<li>", stream);
    opf_html_element(stream, "p", "question", hand_in->questions[i]);
    if (*hand_in->answers[i]) {
      fputs("<div class=\"answer\">", stream);
      opf_html_paragraphs(stream, hand_in->answers[i]);
      fputs("</div>", stream);
    } else {
      opf_html_element(stream, "p", "help", _("Not answered"));
    }
    fputs("</li>\n", stream);
  }
  fputs("</ol>\n</section>\n", stream);
}
