#include "config.h"

#include "present/messages/span-text.h"

#include <glib/gi18n.h>

#include "present/messages/amounts.h"
#include "present/messages/instants.h"

/* The ends of a stretch are given to this part of its length. */
#define PRECISION 0.05

static guint64 length_of(const OpfSpan *span)
{
  return span->end - MIN(span->start, span->end);
}

char *opf_span_title(const OpfSpan *span, guint64 frame_budget)
{
  switch (span->kind) {
  case OPF_SPAN_PAUSE:
    return g_strdup(_("Paused"));
  case OPF_SPAN_STALL:
    return g_strdup(_("Stall"));
  case OPF_SPAN_FRAME:
    /* Translators: a frame is here one picture on the screen. */
    return g_strdup(length_of(span) > frame_budget ? _("Late frame") : C_("on screen", "Frame"));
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

void opf_span_box_describe(const OpfProfile *profile, const OpfSpanBox *box, guint64 frame_budget,
                           GPtrArray *lines)
{
  const OpfSpan *span = &profile->spans[box->span];
  g_autofree char *length = opf_format_duration((double)length_of(span));
  g_autofree char *budget = opf_format_duration((double)frame_budget);
  guint n_others = box->count - 1;

  if (span->kind == OPF_SPAN_FRAME)
    g_ptr_array_add(lines, g_strdup_printf(_("%1$s of a budget of %2$s"), length, budget));
  else if (length_of(span) > 0)
    g_ptr_array_add(lines, g_steal_pointer(&length));
  g_ptr_array_add(lines, opf_stretch_text(profile, span->start, span->end));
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
