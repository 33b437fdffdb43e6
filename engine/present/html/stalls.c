/* The report's stalls. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "present/messages/stall-text.h"
#include "present/sheets/stall-sheets.h"

static void write_stalls(const OpfStalls *stalls, FILE *stream)
{
  g_autoptr(OpfSheet) groups = opf_stall_group_sheet_new(stalls);
  g_autoptr(OpfSheet) list = opf_stall_sheet_new(stalls);
  g_autofree char *summary = opf_stalls_text(stalls);

  opf_html_element(stream, "p", NULL, summary);
  if (stalls->n_groups < stalls->length)
    opf_html_sheet(stream, groups);
  if (stalls->length > 0)
    opf_html_sheet(stream, list);
}

void opf_html_stalls(const OpfReport *report, FILE *stream)
{
  g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)opf_stalls_unref);
  gboolean has_any = FALSE;

  for (guint i = 0; i < report->n_sides; i++) {
    OpfStalls *stalls = opf_stalls_new(report->sides[i].filter, OPF_STALL_TIME, NULL, NULL);
    g_ptr_array_add(sides, stalls);
    has_any |= stalls->length > 0;
  }
  if (!has_any)
    return;
  opf_html_begin_section(stream, "stalls", _("Stalls"),
                         _("A stall is a turn of an event loop that took too long. Meanwhile the "
                           "program answers no input and draws nothing."));
  for (guint i = 0; i < report->n_sides; i++) {
    if (!opf_profile_knows_stalls(report->sides[i].filter->profile))
      continue;
    opf_html_side_heading(stream, &report->sides[i]);
    write_stalls(sides->pdata[i], stream);
  }
  fputs("</section>\n", stream);
}
