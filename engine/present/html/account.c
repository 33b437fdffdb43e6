/* The report's findings, its account and its waits. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "present/colours/colour.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/finding-text.h"
#include "present/sheets/account-sheets.h"

static long hex_of(OpfColour colour)
{
  return lround(colour.red * 255) << 16 | lround(colour.green * 255) << 8 |
         lround(colour.blue * 255);
}

static void begin_part(FILE *stream, const char *tag, OpfAccountPart part, long thousandths)
{
  fprintf(stream, "<%s style=\"--fill:#%06lx;--dark-fill:#%06lx;--share:%ld\">", tag,
          hex_of(opf_palette_account(part, FALSE)), hex_of(opf_palette_account(part, TRUE)),
          thousandths);
}

static void write_account(const OpfRunAccount *account, FILE *stream)
{
  const OpfTimes *run = &account->run;

  fputs("<div class=\"account\">", stream);
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++) {
    if (!opf_account_part_shows(account, part))
      continue;
    begin_part(stream, "i", part, lround(1000 * run->parts[part] / run->total));
    fputs("</i>", stream);
  }
  fputs("</div>\n<p class=\"legend\">", stream);
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++) {
    if (!opf_account_part_shows(account, part))
      continue;
    g_autofree char *time = opf_format_duration(run->parts[part]);
    g_autofree char *label =
        g_strjoin(" ", opf_account_part_title(account->filter->profile, part), time, NULL);
    g_autofree char *markup = opf_text_markup(label);
    begin_part(stream, "span", part, 0);
    fprintf(stream, "%s</span> ", markup);
  }
  fputs("</p>\n", stream);
}

void opf_html_findings(const OpfFindings *findings, FILE *stream)
{
  for (guint i = 0; i < MAX(findings->length, 1); i++) {
    g_autofree char *text = opf_finding_text(findings, i);
    g_autofree char *detail = opf_finding_detail(findings, i);

    opf_html_element(stream, "p", i == 0 ? "lead" : "also", text);
    if (detail)
      opf_html_element(stream, "p", "help", detail);
  }
  if (findings->is_whole_run && findings->account->run.total > 0)
    write_account(findings->account, stream);
}

void opf_html_waits(const OpfReport *report, FILE *stream)
{
  gboolean has_any = FALSE;

  for (guint i = 0; i < report->n_sides; i++)
    has_any |= opf_waits_are_notable(report->sides[i].findings->waits);
  if (!has_any)
    return;
  opf_html_begin_section(stream, "waits", _("Waits"),
                         _("The time waited adds up over threads. A wait delays the run only while "
                           "no other thread gets on with the work."));
  for (guint i = 0; i < report->n_sides; i++) {
    g_autoptr(OpfSheet) sheet = opf_wait_sheet_new(report->sides[i].findings->waits);
    opf_html_side_heading(stream, &report->sides[i]);
    opf_html_sheet(stream, sheet);
  }
  fputs("</section>\n", stream);
}
