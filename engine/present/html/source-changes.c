/* Shows the edits between the source that the baseline holds and the source that the run holds. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "query/compare/source-edits.h"

static void write_lines(const GArray *lines, FILE *stream)
{
  static const char *const starts[] = {
      [OPF_LINE_KEPT] = "<tr><td class=\"sign\"></td>",
      [OPF_LINE_REMOVED] = "<tr class=\"removed\"><td class=\"sign\">−</td>",
      [OPF_LINE_ADDED] = "<tr class=\"added\"><td class=\"sign\">+</td>",
  };

  fputs("<table>\n", stream);
  for (guint i = 0; i < lines->len; i++) {
    const OpfEditedLine *line = &g_array_index(lines, OpfEditedLine, i);
    if (line->fate == OPF_LINE_GAP) {
      opf_html_source_gap(stream);
    } else {
      fputs(starts[line->fate], stream);
      opf_html_end_source_row(stream, line->number, line->text);
    }
  }
  fputs("</table>", stream);
}

void opf_html_source_changes(const OpfReport *report, FILE *stream)
{
  if (report->request->without_source)
    return;

  g_autoptr(GPtrArray) files = opf_find_source_edits(report->comparison->before->profile,
                                                     report->comparison->after->profile);
  if (files->len > 0)
    opf_html_element(stream, "h3", NULL, _("Changes to the source"));
  for (guint i = 0; i < files->len; i++) {
    const OpfFileEdits *file = files->pdata[i];
    fputs("<div class=\"source\">", stream);
    opf_html_element(stream, "h4", NULL, file->name);
    if (file->lines->len == 0)
      opf_html_element(stream, "p", "help", _("The changes span too many lines to show."));
    else
      write_lines(file->lines, stream);
    fputs("</div>\n", stream);
  }
}
