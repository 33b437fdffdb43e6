/* The pieces that the report's parts are made of. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/limits.h"
#include "base/text.h"
#include "present/html/html-resources.h"
#include "present/messages/amounts.h"
#include "present/svg/svg.h"
#include "query/annotate/source-text.h"

#define TABLE_ROWS 10

void opf_html_element(FILE *stream, const char *tag, const char *class, const char *text)
{
  g_autofree char *markup = opf_text_markup(text);

  if (class)
    fprintf(stream, "<%s class=\"%s\">%s</%s>", tag, class, markup, tag);
  else
    fprintf(stream, "<%s>%s</%s>", tag, markup, tag);
}

void opf_html_head(FILE *stream, const char *title, const char *class)
{
  g_autoptr(GBytes) style =
      g_resource_lookup_data(opf_html_get_resource(), "/org/opflame/html/report.css", 0, NULL);
  /* Translators: not a word, but the code of your language, such as "fr". */
  g_autofree char *language = opf_text_markup(C_("language code", "en"));

  fprintf(stream,
          "<!DOCTYPE html>\n<html class=\"%s\" lang=\"%s\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta name=\"generator\" content=\"Opflame " OPF_VERSION "\">\n",
          class, language);
  opf_html_element(stream, "title", NULL, title);
  fprintf(stream, "\n<style>\n%s</style>\n</head>\n", (const char *)g_bytes_get_data(style, NULL));
}

void opf_html_paragraphs(FILE *stream, const char *text)
{
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

  for (char **line = lines; *line; line++)
    opf_html_element(stream, "p", NULL, g_strchomp(g_strdelimit(*line, "\t", ' ')));
}

void opf_html_begin_section(FILE *stream, const char *id, const char *title, const char *help)
{
  fprintf(stream, "<section id=\"%s\">\n", id);
  opf_html_element(stream, "h2", NULL, title);
  if (help)
    opf_html_element(stream, "p", "help", help);
}

void opf_html_side_heading(FILE *stream, const OpfReportSide *side)
{
  if (side->title)
    opf_html_element(stream, "h3", NULL, side->title);
}

void opf_html_begin_sides_table(FILE *stream, const OpfReport *report, const char *class)
{
  fprintf(stream, "<table class=\"%s\">\n", class);
  if (!report->comparison)
    return;
  fputs("<thead><tr><td></td>", stream);
  for (guint i = 0; i < report->n_sides; i++)
    opf_html_element(stream, "th", NULL, report->sides[i].title);
  fputs("</tr></thead>\n", stream);
}

void opf_html_bar(FILE *stream, const char *class, double part, double whole)
{
  long tenths = whole > 0 ? lround(1000 * fmax(0, fmin(part / whole, 1))) : 0;

  fprintf(stream, "<span class=\"bar %s\"><i style=\"width:%ld.%ld%%\"></i></span>", class,
          tenths / 10, tenths % 10);
}

static const char *class_of_column(const OpfSheetColumn *column)
{
  return column->kind == OPF_SHEET_FUNCTION ? "name"
         : opf_sheet_column_is_text(column) ? "text"
                                            : "number";
}

static void write_cell(FILE *stream, const OpfSheetColumn *column, OpfSheetValue value)
{
  if (column->kind != OPF_SHEET_SHARE || isnan(value.number)) {
    g_autofree char *text = opf_sheet_format(column, value);
    opf_html_element(stream, "td", class_of_column(column), text);
    return;
  }
  g_autofree char *weight = opf_format_weight(value.number, column->unit);
  g_autofree char *share = opf_format_share(value.number, column->whole);
  fputs("<td class=\"number\">", stream);
  opf_html_element(stream, "span", NULL, weight);
  fputc(' ', stream);
  opf_html_element(stream, "span", "share", share);
  fputs("</td>", stream);
}

void opf_html_sheet(FILE *stream, const OpfSheet *sheet)
{
  if (sheet->n_rows == 0)
    return;
  fputs("<div class=\"scroll\"><table>\n<thead><tr>", stream);
  for (guint i = 0; i < sheet->columns->len; i++) {
    const OpfSheetColumn *column = opf_sheet_column(sheet, i);
    if (column->audience & OPF_FOR_PEOPLE)
      opf_html_element(stream, "th", class_of_column(column), column->title);
  }
  fputs("</tr></thead>\n", stream);
  for (guint32 row = 0; row < MIN(sheet->n_rows, TABLE_ROWS); row++) {
    fputs("<tr>", stream);
    for (guint i = 0; i < sheet->columns->len; i++)
      if (opf_sheet_column(sheet, i)->audience & OPF_FOR_PEOPLE)
        write_cell(stream, opf_sheet_column(sheet, i), opf_sheet_get(sheet, row, i));
    fputs("</tr>\n", stream);
  }
  fputs("</table></div>\n", stream);
}

void opf_html_flame_graph(FILE *stream, const OpfTree *tree)
{
  fputs("<figure class=\"scroll\">\n", stream);
  if (!opf_svg_write_figure(tree, OPF_MAX_REPORT_FLAME_ROWS, stream))
    opf_html_element(stream, "figcaption", "help", _("The deepest frames are left out."));
  fputs("</figure>\n", stream);
}

GStrv opf_html_source_lines(const OpfReport *report, const OpfFile *file)
{
  return file->text && !report->request->without_source
             ? opf_source_text_lines(file->text, OPF_MAX_SHOWN_LINE_CHARACTERS)
             : NULL;
}

void opf_html_end_source_row(FILE *stream, guint32 number, const char *line)
{
  /* It is safe already, and opf_text_markup() would spell out its tabs. */
  g_autofree char *markup = g_markup_escape_text(line, -1);

  fprintf(stream, "<td class=\"line\">%u</td><td class=\"code\">%s</td></tr>\n", number, markup);
}

void opf_html_source_gap(FILE *stream)
{
  fputs("<tr class=\"gap\"><td></td><td class=\"line\">⋮</td><td></td></tr>\n", stream);
}
