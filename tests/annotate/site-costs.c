/* Holds the costs of lines and addresses against a naive reference, on random profiles. */
#include "query/annotate/site-costs.h"
#include "model/own-code.h"
#include "support/random-profile.h"

#define N_SEEDS 40

static gboolean passes(const OpfProfile *profile, const OpfQuery *query, const OpfSample *sample)
{
  guint64 time = sample->time - profile->start;
  return time >= query->from && time < query->to &&
         opf_query_allows(query, OPF_SET_THREADS, sample->thread) &&
         opf_query_allows(query, OPF_SET_CPUS, sample->cpu);
}

/* The share of one sample, 0 or 1, in each of a line's costs. */
static OpfSiteCost naive_share(const OpfProfile *profile, OpfStackId stack,
                               const OpfLocation *wanted)
{
  OpfSiteCost share = {0};
  gboolean innermost = TRUE, met_own = FALSE;

  for (; stack != OPF_NONE; stack = profile->stacks[stack].parent) {
    OpfLocationId id = profile->frames[profile->stacks[stack].frame].location;
    for (; id != OPF_NONE; id = profile->locations[id].inlined_into, innermost = FALSE) {
      const OpfLocation *location = &profile->locations[id];
      gboolean is_own = opf_location_is_own_line(profile, location);
      if (location->file == wanted->file && location->line == wanted->line) {
        share.total = 1;
        share.self = MAX(share.self, innermost);
        share.heat = MAX(share.heat, innermost || (is_own && !met_own));
      }
      met_own |= is_own;
    }
  }
  return share;
}

static void check_line(const OpfSiteCosts *costs, OpfEventId event, const OpfLocation *location)
{
  const OpfProfile *profile = costs->filter->profile;
  OpfSiteCost found = opf_site_costs_of_line(costs, location->file, location->line), sum = {0};

  for (gsize i = 0; i < profile->samples[event].length; i++) {
    OpfSample sample = opf_samples_get(&profile->samples[event], i);
    if (!passes(profile, costs->filter->query, &sample))
      continue;
    OpfSiteCost share = naive_share(profile, sample.stack, location);
    sum.self += share.self * sample.weight;
    sum.total += share.total * sample.weight;
    sum.heat += share.heat * sample.weight;
  }
  g_assert_cmpfloat(found.self, ==, sum.self);
  g_assert_cmpfloat(found.total, ==, sum.total);
  g_assert_cmpfloat(found.heat, ==, sum.heat);
}

static void check_address(const OpfSiteCosts *costs, OpfEventId event, OpfFrameId id)
{
  const OpfProfile *profile = costs->filter->profile;
  const OpfFrame *frame = &profile->frames[id];
  OpfSiteCost found = opf_site_costs_of_code(costs, frame->module, frame->address - 3, 8),
              sum = {0};

  for (gsize i = 0; i < profile->samples[event].length; i++) {
    OpfSample sample = opf_samples_get(&profile->samples[event], i);
    OpfStackId stack = sample.stack;
    while (stack != OPF_NONE && profile->stacks[stack].frame != id)
      stack = profile->stacks[stack].parent;
    if (stack != OPF_NONE && passes(profile, costs->filter->query, &sample)) {
      sum.total += sample.weight;
      sum.self += stack == sample.stack ? sample.weight : 0;
    }
  }
  g_assert_cmpfloat(found.self, ==, sum.self);
  g_assert_cmpfloat(found.total, ==, sum.total);
}

static void check_hot_sites(const OpfSiteCosts *costs)
{
  const OpfProfile *profile = costs->filter->profile;

  for (guint i = 0; i < costs->addresses->len; i++) {
    OpfFrameId frame = g_array_index(costs->addresses, OpfAddressCost, i).frame;
    const OpfLocation *location = &profile->locations[profile->frames[frame].location];
    if (location->file == OPF_NONE)
      continue;
    const OpfLocation *hot = &profile->locations[costs->functions[location->function].location];
    g_assert_cmpuint(hot->function, ==, location->function);
    g_assert_cmpfloat(opf_site_costs_of_line(costs, hot->file, hot->line).total, >=,
                      opf_site_costs_of_line(costs, location->file, location->line).total);
    g_assert_cmpuint(opf_site_costs_frame_of_line(costs, location->file, location->line), !=,
                     OPF_NONE);
  }
}

static OpfQuery *query_for(guint32 seed)
{
  OpfQuery *query = opf_query_new();

  if (seed & 1)
    opf_query_set_ids(query, OPF_SET_THREADS, (guint32[]){seed % 5, 1}, 2);
  if (seed & 2)
    opf_query_set_ids(query, OPF_SET_CPUS, (guint32[]){seed % 3}, 1);
  if (seed & 4) {
    query->from = (guint64)seed * 10000000;
    query->to = query->from * 2;
  }
  return query;
}

static void test_against_reference(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(OpfProfile) profile = opf_test_random_profile(seed, 300);
    g_autoptr(OpfQuery) query = query_for(seed);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
    g_autoptr(GPtrArray) events = opf_site_costs_for_events(filter, 5, NULL, NULL);

    g_assert_cmpuint(events->len, ==, 2);
    for (OpfEventId event = 0; event < events->len; event++) {
      for (OpfLocationId id = 0; id < profile->n_locations; id++)
        if (profile->locations[id].file != OPF_NONE)
          check_line(events->pdata[event], event, &profile->locations[id]);
      for (OpfFrameId id = 0; id < profile->n_frames; id++)
        if (profile->frames[id].address != OPF_NO_ADDRESS)
          check_address(events->pdata[event], event, id);
      check_hot_sites(events->pdata[event]);
    }
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/site-costs/against-reference", test_against_reference);
  return g_test_run();
}
