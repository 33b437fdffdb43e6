#include "formats/writing.h"

#include <math.h>

#include "base/units.h"

/* Below 2^63, and exact as a double. */
#define MAX_WHOLE_WEIGHT 9e18

const char *opf_export_title(const OpfExport *request)
{
  const OpfProfile *profile = request->filter->profile;
  const char *label = opf_profile_label(profile).title;

  if (request->title)
    return request->title;
  if (*label)
    return label;
  return profile->n_runs > 0 ? profile->runs[0].command : "";
}

gboolean opf_export_step_is_inlined(const OpfSteps *steps, const OpfStep *step)
{
  const OpfStep *parent = &steps->steps[step->parent];

  /* Locations lead outward to lower indexes, so this tells a recursive call from an inlined one. */
  return parent->frame == step->frame && parent->location < step->location;
}

OpfRounder opf_rounder(const char *unit)
{
  double nanoseconds = opf_unit_nanoseconds(unit);
  return nanoseconds > 0 ? (OpfRounder){OPF_UNIT_NANOSECONDS, nanoseconds} : (OpfRounder){unit, 1};
}

gint64 opf_rounder_next(OpfRounder *rounder, double weight)
{
  double exact = fmax(fmin(weight * rounder->scale + rounder->carry, MAX_WHOLE_WEIGHT),
                      -MAX_WHOLE_WEIGHT);
  double whole = floor(exact + 0.5);

  rounder->carry = exact - whole;
  return (gint64)whole;
}
