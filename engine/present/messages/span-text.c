#include "config.h"

#include "present/messages/span-text.h"

#include <glib/gi18n.h>

#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/instants.h"
#include "present/messages/stall-text.h"
#include "query/names.h"

/* The ends of a stretch are given to this part of its length. */
#define PRECISION 0.05

static guint64 length_of(const OpfSpan *span)
{
  return span->end - MIN(span->start, span->end);
}

static char *stall_title(const OpfProfile *profile, OpfLocationId site)
{
  if (site == OPF_NONE)
    return g_strdup(_("Stall"));
  g_autofree char *name =
      opf_display_name(profile->functions[profile->locations[site].function].name);
  /* Translators: %s is a function. */
  return g_strdup_printf(_("Stall in %s"), name);
}

char *opf_span_title(const OpfSpanNotes *notes, const OpfSpan *span)
{
  switch (span->kind) {
  case OPF_SPAN_PAUSE:
    return g_strdup(_("Paused"));
  case OPF_SPAN_STALL:
    return stall_title(notes->profile, opf_span_site(notes, span));
  case OPF_SPAN_FRAME:
    /* Translators: a frame is here one picture on the screen. */
    return g_strdup(length_of(span) > notes->frame_budget ? _("Late frame")
                                                          : C_("on screen", "Frame"));
  default:
    return g_strdup(span->name);
  }
}

char *opf_stretch_text(const OpfProfile *profile, guint64 start, guint64 end)
{
  double step = end > start ? MIN((double)(end - start) * PRECISION, OPF_NS_PER_MS) : OPF_NS_PER_US;
  g_autofree char *from = opf_format_instant(start - MIN(start, profile->start), step);
  g_autofree char *to = opf_format_instant(end - MIN(end, profile->start), step);

  return end > start ? g_strdup_printf(_("From %1$s to %2$s"), from, to)
                     : g_strdup_printf(_("At %s"), from);
}

/* "Computes: rebuild_index, stutter.c:34" for a stall, else NULL. */
static char *cause_text(const OpfSpanNotes *notes, const OpfSpan *span)
{
  const OpfStallCause *cause = opf_span_cause(notes, span);
  if (!cause)
    return NULL;

  g_autofree char *what = opf_stall_cause_text(notes->profile, cause);
  g_autofree char *where = opf_site_text(notes->profile, cause->site);
  return where ? g_strdup_printf(_("%s: %s"), what, where) : g_steal_pointer(&what);
}

void opf_span_box_describe(const OpfSpanNotes *notes, const OpfSpanBox *box, GPtrArray *lines)
{
  const OpfProfile *profile = notes->profile;
  const OpfSpan *span = &profile->spans[box->span];
  char *cause = cause_text(notes, span);
  g_autofree char *length = opf_format_duration((double)length_of(span));
  g_autofree char *budget = opf_format_duration((double)notes->frame_budget);
  guint n_others = box->count - 1;

  if (span->kind == OPF_SPAN_FRAME)
    g_ptr_array_add(lines, g_strdup_printf(_("%1$s of a budget of %2$s"), length, budget));
  else if (length_of(span) > 0)
    g_ptr_array_add(lines, g_steal_pointer(&length));
  g_ptr_array_add(lines, opf_stretch_text(profile, span->start, span->end));
  if (cause)
    g_ptr_array_add(lines, cause);
  if (span->thread != OPF_NONE)
    g_ptr_array_add(lines, g_strdup_printf("%s (%u)", profile->threads[span->thread].name,
                                           profile->threads[span->thread].tid));
  if (*span->group)
    g_ptr_array_add(lines, g_strdup(span->group));
  if (*span->detail)
    g_ptr_array_add(lines, g_strdup(span->detail));
  if (n_others > 0)
    g_ptr_array_add(lines, g_strdup_printf(ngettext("Zoom in to see %'u more here.",
                                                    "Zoom in to see %'u more here.", n_others),
                                           n_others));
}

char *opf_span_rows_title(const GArray *rows)
{
  const char *const titles[OPF_N_SPAN_KINDS] = {[OPF_SPAN_PAUSE] = _("Pauses"),
                                                [OPF_SPAN_STALL] = _("Stalls"),
                                                [OPF_SPAN_FRAME] = C_("on screen", "Frames"),
                                                [OPF_SPAN_MARK] = _("Marks"),
                                                [OPF_SPAN_LOG] = _("Log")};
  GString *title = g_string_new(NULL);

  for (guint i = 0; i < rows->len; i++) {
    OpfSpanKind kind = g_array_index(rows, OpfSpanRow, i).kind;
    if (i == 0 || kind != g_array_index(rows, OpfSpanRow, i - 1).kind)
      g_string_append_printf(title, "%s%s", i > 0 ? " · " : "", titles[kind]);
  }
  return g_string_free(title, FALSE);
}
