/* The report's frames and marks. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/amounts.h"
#include "present/sheets/mark-sheets.h"

#define N_BARS 240

/* The picture's numbers are whole, so that no locale can change them. */
static void write_frames(const OpfMarks *marks, FILE *stream)
{
  g_autofree const OpfSpan **frames = opf_marks_worst_frames(marks, N_BARS);
  g_autofree char *headline = opf_frames_headline(marks);
  g_autofree char *detail = opf_frames_detail(marks);
  g_autofree char *budget = opf_format_duration((double)marks->frame_summary.budget);

  opf_html_element(stream, "p", "finding", headline);
  fprintf(stream, "<div class=\"frames\" style=\"--budget:%ld%%\">",
          lround(100 * opf_frame_height(marks, marks->frame_summary.budget)));
  for (guint i = 0; i < N_BARS; i++) {
    guint64 duration = frames[i] ? opf_mark_duration(frames[i]) : 0;
    if (frames[i])
      fprintf(stream, "<i%s style=\"grid-column:%u;height:%ld%%\"></i>",
              duration > marks->frame_summary.budget ? " class=\"late\"" : "", i + 1,
              lround(100 * opf_frame_height(marks, duration)));
  }
  opf_html_element(stream, "span", NULL, budget);
  fputs("</div>\n", stream);
  opf_html_element(stream, "p", "help", detail);
}

static void write_side(const OpfReportSide *side, const OpfMarks *marks, FILE *stream)
{
  g_autoptr(OpfSheet) summary = opf_mark_summary_sheet_new(marks);
  g_autoptr(OpfSheet) counters = opf_mark_counter_sheet_new(marks);

  opf_html_side_heading(stream, side);
  if (marks->frames->len > 0)
    write_frames(marks, stream);
  opf_html_sheet(stream, summary);
  opf_html_sheet(stream, counters);
}

void opf_html_marks(const OpfReport *report, FILE *stream)
{
  gboolean has_begun = FALSE;

  for (guint i = 0; i < report->n_sides; i++) {
    g_autoptr(OpfMarks) marks = opf_marks_new(report->sides[i].filter, 0);
    if (marks->marks->len == 0 && marks->counters->len == 0)
      continue;
    if (!has_begun)
      opf_html_begin_section(stream, "marks", _("Marks"),
                             _("What the program and its libraries timed themselves. Marks may lie "
                               "inside one another, so their totals do not add up."));
    has_begun = TRUE;
    write_side(&report->sides[i], marks, stream);
  }
  if (has_begun)
    fputs("</section>\n", stream);
}
