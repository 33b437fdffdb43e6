#include "config.h"

#include "present/messages/finding-text.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "query/names.h"

/* "2.41 s", "3.20 M page-faults". */
static char *describe_whole(const OpfFilter *filter)
{
  if (g_str_equal(filter->unit, OPF_UNIT_EVENTS)) {
    g_autofree char *count = opf_format_count(filter->cost.weight);
    g_autofree char *event = opf_text_plain(filter->event);
    /* Translators: a count such as "3.20 M", and an event's name such as "page-faults". */
    return g_strdup_printf(C_("amount of an event", "%s %s"), count, event);
  }
  g_autofree char *weight = opf_format_weight(filter->cost.weight, filter->unit);
  if (!filter->has_waits)
    return g_steal_pointer(&weight);
  /* Translators: %s is a duration. This is the total in "97% of 2.41 s is under main". */
  return g_strdup_printf(filter->n_sources > 1 ? _("%s of wall-clock time") : _("%s of waiting"),
                         weight);
}

static char *say(const OpfFilter *filter, const char *format, double weight, const char *place)
{
  g_autofree char *share = opf_format_share(weight, filter->cost.weight);
  g_autofree char *whole = describe_whole(filter);
  g_autofree char *plain = opf_text_plain(place);
  return g_strdup_printf(format, share, whole, plain);
}

static char *describe_place(const OpfFinding *finding, const OpfProfile *profile)
{
  if (finding->kind == OPF_FINDING_THREAD)
    return opf_group_title(profile, OPF_SEPARATE_THREAD, finding->thread);

  g_autofree char *name = opf_display_name(profile->functions[finding->function].name);
  g_autofree char *line =
      finding->location != OPF_NONE ? opf_location_label(profile, finding->location) : NULL;
  return g_strjoin(", ", name, line, NULL);
}

static const char *explain_absence(const OpfFilter *filter)
{
  if (filter->n_cells > 0)
    return _("No sample has a frame to show");
  return opf_query_n_parts(filter->query) > 0 ? _("No samples match the filter")
                                              : _("There are no samples");
}

char *opf_finding_text(const OpfFinding *finding, const OpfFilter *filter)
{
  if (finding->kind == OPF_FINDING_NONE)
    return g_strdup(explain_absence(filter));

  g_autofree char *place = describe_place(finding, filter->profile);
  switch (finding->kind) {
  case OPF_FINDING_THREAD:
    /* Translators: a share, of a total such as "2.41 s", and a thread's name. */
    return say(filter, _("%s of %s is in the thread %s"), finding->weight, place);
  case OPF_FINDING_FUNCTION:
    /* Translators: a share, of a total such as "2.41 s", and a function. */
    return say(filter, _("%s of %s is in %s itself"), finding->weight, place);
  default:
    /* Translators: a share, of a total such as "2.41 s", and a function, perhaps with its line. */
    return say(filter, _("%s of %s is under %s"), finding->weight, place);
  }
}
