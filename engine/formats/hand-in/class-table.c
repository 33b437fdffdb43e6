#include "config.h"

#include "formats/hand-in/class-table.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "present/html/report.h"
#include "present/messages/lab-text.h"
#include "present/sheets/grid.h"

static const OpfHandedIn *report_at(const GPtrArray *reports, guint index)
{
  return reports->pdata[index];
}

static guint count_answers(const OpfHandedIn *report)
{
  guint count = 0;

  for (guint i = 0; i < report->answers->len; i++)
    count += *(const char *)report->answers->pdata[i] != '\0';
  return count;
}

static const char *outcome_name(const OpfHandedIn *report)
{
  if (report->problem)
    return "unreadable";
  return report->outcome < OPF_N_LAB_OUTCOMES ? opf_lab_outcome_names[report->outcome] : "unknown";
}

/* A report that is not a lab's has its headline to show. */
static const char *outcome_title(const OpfHandedIn *report)
{
  if (report->problem)
    return report->problem;
  return report->outcome < OPF_N_LAB_OUTCOMES ? opf_lab_outcome_title(report->outcome)
                                              : report->headline;
}

static char *describe_gain(const OpfHandedIn *report)
{
  double gain = opf_handed_in_gain(report);

  if (isnan(gain))
    return NULL;
  /* Translators: how many times smaller a time or a count has become. */
  return isinf(gain) ? g_strdup("∞") : g_strdup_printf(_("%.*f×"), gain < 100, gain);
}

static char *describe_figures(const OpfHandedIn *report)
{
  OpfLabResult result = {OPF_LAB_MEASURED, report->measure, report->unit,
                         report->before,   report->after,   NAN};
  return isnan(report->after) ? NULL : opf_lab_result_text(&result);
}

static OpfSheet *new_summary(const GPtrArray *reports)
{
  OpfSheet *sheet = opf_grid_new();
  const char *const titles[] = {C_("student", "Name"), _("Lab"),      _("Outcome"), _("Gain"),
                                _("Measured"),         _("Answered"), _("File")};

  for (gsize i = 0; i < G_N_ELEMENTS(titles); i++)
    opf_grid_add_column(sheet, titles[i], titles[i], OPF_SHEET_TEXT);
  for (guint i = 0; i < reports->len; i++) {
    const OpfHandedIn *report = report_at(reports, i);
    g_autofree char *gain = describe_gain(report);
    g_autofree char *figures = describe_figures(report);
    g_autofree char *answered =
        g_strdup_printf("%u/%u", count_answers(report), report->questions->len);
    const char *cells[] = {report->name, report->title, outcome_title(report),
                           gain,         figures,       report->questions->len ? answered : NULL,
                           report->file};
    for (gsize k = 0; k < G_N_ELEMENTS(cells); k++)
      opf_grid_add_text(sheet, cells[k]);
  }
  return sheet;
}

void opf_class_table_write_text(const GPtrArray *reports, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = new_summary(reports);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  opf_sheet_write_text(sheet, rows, stream);
}

/* A spreadsheet that expects semicolons would start a cell after one, whatever the quotes say. */
static void add_cell(GString *line, const char *text)
{
  g_autoptr(GString) safe = g_string_new(NULL);

  for (const char *at = text; *at; at++) {
    g_string_append_c(safe, *at == '\n' ? ' ' : *at);
    char next = *at == ';' ? at[1 + strspn(at + 1, " \n\"")] : '\0';
    if (next && strchr("=+-@", next))
      g_string_append_c(safe, '\'');
  }
  opf_text_append_csv(line, safe->str);
  g_string_append_c(line, ',');
}

static void add_number(GString *line, double number)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isnan(number))
    g_string_append(line, g_ascii_formatd(digits, sizeof digits, "%.15g", number));
  g_string_append_c(line, ',');
}

static void write_csv_row(const OpfHandedIn *report, guint n_questions, FILE *stream)
{
  g_autoptr(GString) line = g_string_new(NULL);

  add_cell(line, report->name);
  add_cell(line, report->lab);
  add_cell(line, report->title);
  add_cell(line, outcome_name(report));
  add_number(line, round(100 * opf_handed_in_gain(report)) / 100);
  add_cell(line, report->measure);
  add_cell(line, report->unit);
  add_number(line, report->before);
  add_number(line, report->after);
  add_cell(line, report->problem ?: report->headline);
  add_cell(line, report->file);
  add_cell(line, report->notes);
  add_number(line, count_answers(report));
  for (guint i = 0; i < n_questions; i++) {
    add_cell(line, i < report->questions->len ? report->questions->pdata[i] : "");
    add_cell(line, i < report->answers->len ? report->answers->pdata[i] : "");
  }
  fprintf(stream, "%s\n", g_string_truncate(line, line->len - 1)->str);
}

void opf_class_table_write_csv(const GPtrArray *reports, FILE *stream)
{
  guint n_questions = 0;

  for (guint i = 0; i < reports->len; i++)
    n_questions = MAX(n_questions, report_at(reports, i)->questions->len);
  fputs("name,lab,title,outcome,gain,measure,unit,before,after,summary,file,notes,answered",
        stream);
  for (guint i = 1; i <= n_questions; i++)
    fprintf(stream, ",question_%u,answer_%u", i, i);
  fputc('\n', stream);
  for (guint i = 0; i < reports->len; i++)
    write_csv_row(report_at(reports, i), n_questions, stream);
}

static void write_summary(const GPtrArray *reports, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = new_summary(reports);

  fputs("<div class=\"scroll\"><table id=\"class\">\n<thead><tr>", stream);
  for (guint column = 0; column < sheet->columns->len; column++)
    opf_html_element(stream, "th", NULL, opf_sheet_column(sheet, column)->title);
  fputs("</tr></thead>\n", stream);
  for (guint32 row = 0; row < sheet->n_rows; row++) {
    fprintf(stream, "<tr class=\"%s\">", outcome_name(report_at(reports, row)));
    for (guint column = 0; column < sheet->columns->len; column++)
      opf_html_element(stream, "td", NULL, opf_sheet_get(sheet, row, column).text ?: "");
    fputs("</tr>\n", stream);
  }
  fputs("</table></div>\n", stream);
}

static void write_answer(const OpfHandedIn *report, const char *answer, FILE *stream)
{
  fputs("<tr>", stream);
  opf_html_element(stream, "th", NULL, *report->name ? report->name : report->file);
  fputs("<td>", stream);
  if (*answer)
    opf_html_paragraphs(stream, answer);
  else
    opf_html_element(stream, "p", "help", _("Not answered"));
  fputs("</td></tr>\n", stream);
}

/* The question stands as the first student had it. It is repeated wherever another's differs, as
 * it does in another language or in a report that was tampered with. */
static void write_question(const GPtrArray *reports, guint first, guint end, guint number,
                           FILE *stream)
{
  g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);

  for (guint i = first; i < end; i++) {
    const GPtrArray *questions = report_at(reports, i)->questions;
    if (number >= questions->len || !g_hash_table_add(asked, questions->pdata[number]))
      continue;
    g_autofree char *heading =
        g_strdup_printf("%u. %s", number + 1, (const char *)questions->pdata[number]);
    opf_html_element(stream, "h3", NULL, heading);
    fputs("<table class=\"answers\">\n", stream);
    for (guint k = i; k < end; k++) {
      const OpfHandedIn *report = report_at(reports, k);
      if (number < report->questions->len &&
          g_str_equal(report->questions->pdata[number], questions->pdata[number]))
        write_answer(report, report->answers->pdata[number], stream);
    }
    fputs("</table>\n", stream);
  }
}

static void write_lab(const GPtrArray *reports, guint first, guint end, FILE *stream)
{
  const OpfHandedIn *leader = report_at(reports, first);
  guint n_questions = 0, n_notes = 0;

  for (guint i = first; i < end; i++) {
    n_questions = MAX(n_questions, report_at(reports, i)->questions->len);
    n_notes += *report_at(reports, i)->notes != '\0';
  }
  if (n_questions + n_notes == 0)
    return;
  fputs("<section>\n", stream);
  opf_html_element(stream, "h2", NULL, *leader->lab ? leader->title : _("Other Reports"));
  for (guint number = 0; number < n_questions; number++)
    write_question(reports, first, end, number, stream);
  if (n_notes > 0) {
    opf_html_element(stream, "h3", NULL, _("Notes"));
    fputs("<table class=\"answers\">\n", stream);
    for (guint i = first; i < end; i++)
      if (*report_at(reports, i)->notes)
        write_answer(report_at(reports, i), report_at(reports, i)->notes, stream);
    fputs("</table>\n", stream);
  }
  fputs("</section>\n", stream);
}

void opf_class_table_write_html(const GPtrArray *reports, FILE *stream)
{
  opf_html_head(stream, _("Handed-in Reports"), "class-table");
  fputs("<body>\n<main>\n", stream);
  opf_html_element(stream, "h1", NULL, _("Handed-in Reports"));
  opf_html_element(stream, "p", "help",
                   _("This is what the reports say. They are plain files, and no proof of who made "
                     "them or how."));
  write_summary(reports, stream);
  for (guint first = 0, end = 0; first < reports->len; first = end) {
    while (end < reports->len &&
           g_str_equal(report_at(reports, end)->lab, report_at(reports, first)->lab))
      end++;
    write_lab(reports, first, end, stream);
  }
  fputs("</main>\n<footer>Opflame " OPF_VERSION "</footer>\n</body>\n</html>\n", stream);
}
