#include "formats/writing.h"

#include <math.h>

#include "base/units.h"
#include "query/filter/rollup.h"

/* Below 2^63, and exact as a double. */
#define MAX_WHOLE_WEIGHT 9e18

OpfRounder opf_rounder(const char *unit)
{
  double nanoseconds = opf_unit_nanoseconds(unit);
  return nanoseconds > 0 ? (OpfRounder){OPF_UNIT_NANOSECONDS, nanoseconds} : (OpfRounder){unit, 1};
}

gint64 opf_rounder_next(OpfRounder *rounder, double weight)
{
  double exact =
      fmax(fmin(weight * rounder->scale + rounder->carry, MAX_WHOLE_WEIGHT), -MAX_WHOLE_WEIGHT);
  double whole = floor(exact + 0.5);

  rounder->carry = exact - whole;
  return (gint64)whole;
}

OpfModuleId opf_export_program(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfRollup) rollup = opf_rollup_new(filter);
  g_autofree guint32 *until = g_new0(guint32, profile->n_modules);
  g_autofree double *weights = g_new0(double, profile->n_modules);
  OpfModuleId best = OPF_NONE;

  for (guint32 expanded = OPF_ROOT; (expanded = opf_rollup_next(rollup, expanded)) != OPF_NONE;) {
    OpfModuleId id = profile->frames[filter->stacks->rows[expanded].frame].module;
    if (opf_expanded_is_outermost(filter->stacks, expanded, &until[id]))
      weights[id] += rollup->total[expanded].weight;
  }
  for (OpfModuleId id = 0; id < profile->n_modules; id++) {
    const OpfModule *module = &profile->modules[id];
    gboolean is_program = module->kind == OPF_MODULE_BINARY && *module->name != '[' &&
                          !g_str_has_suffix(module->name, ".so") && !strstr(module->name, ".so.");
    if (is_program && weights[id] > (best == OPF_NONE ? 0 : weights[best]))
      best = id;
  }
  return best;
}
