#include "config.h"

#include "query/compare/simulated.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "events/simulated.h"

#define LEAST_SHARE 0.005
#define LEAST_COUNT 1000

gboolean opf_check_both_simulated(const OpfProfile *before, const OpfProfile *after, GError **error)
{
  if (opf_profile_is_simulated(before) == opf_profile_is_simulated(after))
    return TRUE;
  return opf_fail(error, OPF_ERROR_UNSUPPORTED, "%s",
                  opf_profile_is_simulated(before)
                      ? _("The baseline is simulated and the other run is measured, so they "
                          "cannot be compared. Simulate both, or neither.")
                      : _("The baseline is measured and the other run is simulated, so they "
                          "cannot be compared. Simulate both, or neither."));
}

gboolean opf_simulated_costs_differ(double before, double after)
{
  return fabs(after - before) > fmax(LEAST_COUNT, LEAST_SHARE * fmax(before, after));
}

gboolean opf_simulated_caches_differ(const OpfProfile *before, const OpfProfile *after)
{
  return before->n_runs > 0 && after->n_runs > 0 && opf_run_is_simulated(before->runs) &&
         opf_run_is_simulated(after->runs) &&
         !g_str_equal(before->runs->simulated_caches, after->runs->simulated_caches);
}
