#include "config.h"

#include "present/messages/cache-text.h"

#include <glib/gi18n.h>

typedef struct {
  const char *processor; /* a pattern for its name */
  const char *references, *misses, *rate;
} Make;

static const Make makes[] = {
    {"*Intel*",
     N_("Memory accesses that reached this Intel processor's last and largest cache. Count it with "
        "cache-misses to get the miss rate."),
     N_("Memory accesses that this Intel processor's last cache could not serve. Each takes "
        "hundreds of cycles in main memory. Walking arrays in order and keeping data small make "
        "them rarer."),
     N_("The share of the accesses to the last cache that went on to main memory.")},
    {"*AMD*",
     N_("Memory accesses that reached this AMD processor's second-level cache. Count it with "
        "cache-misses to get the miss rate."),
     N_("Memory accesses that this AMD processor's second-level cache could not serve. The third "
        "level may still have had the data. Walking arrays in order and keeping data small make "
        "them rarer."),
     N_("The share of the accesses to the second-level cache that it could not serve.")},
    {"ARM*",
     N_("All reads and writes of data, which on this Arm processor go to the first-level cache. "
        "Count it with cache-misses to get the miss rate."),
     N_("Memory accesses that this Arm processor's small first-level cache could not serve. A "
        "larger cache often has the data, some ten cycles away. Walking arrays in order and "
        "keeping data small make them rarer."),
     N_("The share of reads and writes whose data was not in the first-level cache.")},
};

static const Make *make_of(const OpfRun *run)
{
  for (gsize i = 0; !*run->simulated_caches && i < G_N_ELEMENTS(makes); i++)
    if (g_pattern_match_simple(makes[i].processor, run->processor))
      return &makes[i];
  return NULL;
}

const char *opf_cache_explanation(const OpfProfile *profile, const char *name)
{
  const Make *make = profile->n_runs > 0 ? make_of(&profile->runs[0]) : NULL;

  for (OpfRunId run = 1; run < profile->n_runs; run++)
    if (make_of(&profile->runs[run]) != make)
      return NULL;
  return !make                                   ? NULL
         : g_str_equal(name, "cache-references") ? _(make->references)
         : g_str_equal(name, "cache-misses")     ? _(make->misses)
         : g_str_equal(name, "cache-miss-rate")  ? _(make->rate)
                                                 : NULL;
}
