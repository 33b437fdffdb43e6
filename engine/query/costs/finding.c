#include "config.h"

#include "query/costs/finding.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "base/units.h"
#include "model/own-code.h"
#include "query/filter/groups.h"
#include "query/names.h"

/* With less of the weight than this, own code is not what the profile is about. */
#define LEAST_OWN_SHARE 0.05

typedef struct {
  OpfLocationId location;
  double weight;
  double charged; /* to all locations together */
} Hottest;

/* Charges each cell to its expanded stack's entry in `charges`, and adds up those with the same
 * key. */
static Hottest find_hottest(const OpfFilter *filter, const OpfLocationId *charges,
                            const guint32 *keys, guint32 n_keys)
{
  g_autofree double *sums = g_new0(double, n_keys);
  Hottest hottest = {OPF_NONE};

  for (gsize i = 0; i < filter->n_cells; i++) {
    OpfLocationId location = charges[opf_expanded_of_stack(filter->stacks, filter->cells[i].stack)];
    if (location == OPF_NONE)
      continue;
    double sum = sums[keys[location]] += filter->cells[i].cost.weight;
    hottest.charged += filter->cells[i].cost.weight;
    if (sum > hottest.weight)
      hottest = (Hottest){location, sum, hottest.charged};
  }
  return hottest;
}

static Hottest hottest_own_line(const OpfFilter *filter)
{
  g_autofree OpfLocationId *charges = opf_nearest_own_lines(filter->stacks);
  g_autofree OpfLocationId *keys = opf_line_keys(filter->profile);
  return find_hottest(filter, charges, keys, filter->profile->n_locations);
}

static Hottest hottest_function(const OpfFilter *filter, gboolean own_only)
{
  const OpfProfile *profile = filter->profile;
  const OpfExpandedStacks *stacks = filter->stacks;
  g_autofree OpfLocationId *charges = g_new(OpfLocationId, stacks->n_rows);
  g_autofree OpfFunctionId *keys = g_new(OpfFunctionId, profile->n_locations);

  for (OpfLocationId id = 0; id < profile->n_locations; id++)
    keys[id] = profile->locations[id].function;
  charges[OPF_ROOT] = OPF_NONE;
  for (guint32 i = 1; i < stacks->n_rows; i++) {
    const OpfExpandedStack *expanded = &stacks->rows[i];
    charges[i] = !own_only || opf_function_is_own(profile, keys[expanded->location])
                     ? expanded->location
                     : charges[expanded->parent];
  }
  return find_hottest(filter, charges, keys, profile->n_functions);
}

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

static char *say_without_frames(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  if (filter->n_cells == 0)
    return g_strdup(opf_query_n_parts(filter->query) > 0 ? _("No samples match the filter")
                                                         : _("There are no samples"));

  g_autoptr(OpfGroups) threads = opf_groups_new(filter, OPF_SEPARATE_THREAD, cancellable, error);
  if (!threads)
    return NULL;
  const OpfGroup *heaviest = threads->groups;
  for (guint32 i = 1; i < threads->n_groups; i++)
    if (threads->groups[i].cost.weight > heaviest->cost.weight)
      heaviest = &threads->groups[i];
  if (heaviest->id == OPF_NONE)
    return g_strdup(_("No sample has a frame to show"));
  /* Translators: a share, of a total such as "2.41 s", and a thread's name. */
  return say(filter, _("%s of %s is in the thread %s"), heaviest->cost.weight, heaviest->title);
}

OpfFinding *opf_finding_new(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfFinding) finding = g_new(OpfFinding, 1);
  double least = LEAST_OWN_SHARE * filter->cost.weight;

  *finding = (OpfFinding){OPF_NONE, OPF_NONE};
  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;
  Hottest hottest = hottest_own_line(filter);
  gboolean is_line = hottest.location != OPF_NONE && hottest.charged >= least;
  if (!is_line)
    hottest = hottest_function(filter, TRUE);
  gboolean is_own = hottest.location != OPF_NONE && hottest.charged >= least;
  if (!is_own)
    hottest = hottest_function(filter, FALSE);
  if (hottest.location == OPF_NONE) {
    finding->sentence = say_without_frames(filter, cancellable, error);
    return finding->sentence ? g_steal_pointer(&finding) : NULL;
  }

  const OpfLocation *location = &profile->locations[hottest.location];
  g_autofree char *name = opf_display_name(profile->functions[location->function].name);
  g_autofree char *line = is_line ? opf_location_label(profile, hottest.location) : NULL;
  g_autofree char *place = g_strjoin(", ", name, line, NULL);
  *finding = (OpfFinding){location->function, is_line ? location->file : OPF_NONE,
                          is_line ? location->line : 0, hottest.weight};
  /* Translators: a share, of a total such as "2.41 s", and a function, perhaps with its line. */
  const char *format = is_own ? _("%s of %s is under %s") : _("%s of %s is in %s itself");
  finding->sentence = say(filter, format, hottest.weight, place);
  return g_steal_pointer(&finding);
}

void opf_finding_free(OpfFinding *finding)
{
  g_free(finding->sentence);
  g_free(finding);
}
