#include "config.h"

#include "present/messages/heap-text.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <math.h>

#include "base/text.h"
#include "model/own-code.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "query/memory/gap.h"
#include "query/names.h"

/* "load_thumbnails, grid.c:140", or for a library "png_read_row in libpng16". `owner` may be
 * OPF_NONE. */
static char *owner_text(const OpfProfile *profile, OpfLocationId owner)
{
  if (owner == OPF_NONE)
    return g_strdup(OPF_NO_FRAME_NAME);

  OpfFunctionId id = profile->locations[owner].function;
  const OpfFunction *function = &profile->functions[id];
  if (opf_function_is_own(profile, id))
    return opf_site_text(profile, owner);

  g_autofree char *name = opf_display_name(function->name);
  g_autofree char *module = opf_library_stem(profile->modules[function->module].name);
  if (!*module || (function->flags & OPF_FUNCTION_UNNAMED))
    return g_steal_pointer(&name);
  /* Translators: a function, and the library or program that it is a part of. */
  g_autofree char *text = g_strdup_printf(C_("function in library", "%s in %s"), name, module);
  return opf_text_plain(text);
}

static const char *format_of(const char *event)
{
  if (g_str_equal(event, OPF_EVENT_PEAK))
    /* Translators: here and below, a share; a size such as "480 MB" or a count such as "3.20 M";
     * and a function that may have its line. */
    return _("%s of the %s peak is from %s");
  if (g_str_equal(event, OPF_EVENT_LEAKED))
    return _("%s of the %s still held at the end is from %s");
  if (g_str_equal(event, OPF_EVENT_ALLOCATIONS))
    return _("%s of the allocations (%s) are from %s");
  if (g_str_equal(event, OPF_EVENT_TEMPORARY))
    return _("%s of the temporary allocations (%s) are from %s");
  return _("%s of the %s allocated in all is from %s");
}

char *opf_heap_finding_text(const OpfProfile *profile, const OpfHeapFinding *finding)
{
  gboolean is_count = g_str_equal(finding->event, OPF_EVENT_ALLOCATIONS) ||
                      g_str_equal(finding->event, OPF_EVENT_TEMPORARY);
  g_autofree char *owner = owner_text(profile, finding->owner);
  g_autofree char *share = opf_format_share(finding->weight, finding->whole);
  g_autofree char *amount = opf_format_weight(finding->is_leak ? finding->weight : finding->whole,
                                              is_count ? "" : OPF_UNIT_BYTES);

  if (finding->is_leak)
    /* Translators: a size such as "12.0 MB", and a function that may have its line. */
    return g_strdup_printf(_("%s leaked from %s"), amount, owner);
  return g_strdup_printf(format_of(finding->event), share, amount, owner);
}

char *opf_heap_finding_detail(const OpfHeapFinding *finding)
{
  return finding->is_leak ? g_strdup(_("It kept growing, and was never freed")) : NULL;
}

char *opf_heap_summary_text(const OpfProfile *profile)
{
  OpfEventId calls = opf_find_event(profile, OPF_EVENT_ALLOCATIONS);
  OpfEventId bytes = opf_find_event(profile, OPF_EVENT_ALLOCATED);
  if (!opf_profile_has_heap(profile) || calls == OPF_NONE || bytes == OPF_NONE)
    return NULL;

  double n_calls = profile->samples[calls].total_weight;
  g_autofree char *count = opf_format_count(n_calls);
  g_autofree char *size = opf_format_weight(profile->samples[bytes].total_weight, OPF_UNIT_BYTES);
  gulong plural = opf_count_plural(n_calls);
  return g_strdup_printf(profile->events[bytes].period == 1
                             /* Translators: a count such as "3.20 M", and a size: "480 MB". */
                             ? ngettext("%s allocation of %s in all, counted exactly",
                                        "%s allocations of %s in all, counted exactly", plural)
                             : ngettext("%s allocation of %s in all, estimated from samples",
                                        "%s allocations of %s in all, estimated from samples",
                                        plural),
                         count, size);
}

char *opf_heap_layer_text(const OpfHeapHistory *history, guint layer)
{
  const OpfProfile *profile = history->filter->profile;

  if (layer >= history->n_layers)
    return g_strdup(_("Others"));
  OpfFunctionId function = profile->locations[history->layers[layer]->owner].function;
  return opf_function_is_own(profile, function)
             ? opf_site_text(profile, history->layers[layer]->owner)
             : opf_display_name(profile->functions[function].name);
}

char *opf_heap_choice_text(const OpfHeapHistory *history, guint64 from, guint64 to)
{
  guint64 origin = history->filter->profile->start;
  double after = opf_heap_picture_at(history, to).bytes;
  double change = from < to ? after - opf_heap_picture_at(history, from).bytes : after;
  g_autofree char *size = opf_format_weight(fabs(change), OPF_UNIT_BYTES);
  g_autofree char *start = opf_format_duration((double)(from - MIN(from, origin)));
  g_autofree char *end = opf_format_duration((double)(to - MIN(to, origin)));

  if (from < to)
    /* Translators: here and below, a size such as "480 MB", and times after the start: "1.20 s". */
    return g_strdup_printf(change < 0 ? _("The heap shrank by %s between %s and %s")
                                      : _("The heap grew by %s between %s and %s"),
                           size, start, end);
  gboolean is_peak = after > 0 && after >= history->peak.bytes;
  return g_strdup_printf(is_peak ? _("%s is live at the peak, after %s") : _("%s is live after %s"),
                         size, end);
}

char *opf_heap_resident_text(const OpfHeapHistory *history)
{
  g_autofree char *size = opf_format_weight(history->most_resident, OPF_UNIT_BYTES);

  /* Translators: the memory of a process that is in RAM. %s is a size such as "480 MB". */
  return history->most_resident > 0 ? g_strdup_printf(_("Resident, up to %s"), size) : NULL;
}

char *opf_heap_tick_text(double bytes)
{
  g_autofree char *size = opf_format_weight(bytes, OPF_UNIT_BYTES);
  g_autofree char *no_fraction = g_strconcat(localeconv()->decimal_point, "0", NULL);
  GString *text = g_string_new(bytes > 0 ? size : "0");

  g_string_replace(text, no_fraction, "", 1);
  return g_string_free(text, FALSE);
}

static void add_sentence(GString *text, const char *format, double bytes)
{
  g_autofree char *size = opf_format_weight(bytes, OPF_UNIT_BYTES);

  if (bytes > 0)
    g_string_append_printf(text->len > 0 ? g_string_append_c(text, ' ') : text, format, size);
}

char *opf_memory_gap_text(const OpfHeapHistory *history, guint64 time)
{
  OpfMemoryGap gap;
  if (!opf_memory_gap_at(history, time, &gap))
    return NULL;

  GString *text = g_string_new(NULL);

  add_sentence(text,
               /* Translators: here and below, %s is a size such as "480 MB". These sentences
                * follow each other. */
               gap.unwritten > 0 ? _("Only %s is resident.")
                                 : _("%s is resident, more than the heap."),
               gap.resident);
  add_sentence(
      text,
      _("%s of the heap was allocated but never written, or is swapped out, so it takes no room."),
      gap.unwritten);
  add_sentence(text, _("%s was freed earlier, and the allocator keeps it for later use."),
               gap.kept);
  add_sentence(text, _("%s is code, mapped files and shared memory."), gap.files);
  add_sentence(text, _("%s is the allocator’s overhead, stacks and global variables."), gap.other);
  return g_string_free(text, FALSE);
}
