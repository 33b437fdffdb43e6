#include "events/absent.h"

#include <string.h>

#include "base/message.h"
#include "events/generic.h"
#include "events/native.h"
#include "events/pmu.h"
#include "events/probe.h"

/* What kernels call the units of real hardware. Any other name is more likely a slip. */
static const char *const hardware_units[] = {
    "cpu",     "cpu_core", "cpu_atom", "cpu_lowpower", "armv?_*", "power",
    "power_*", "cstate_*", "uncore_*", "amd_*",        "ibs_*",   "msr",
};

static gboolean is_hardware_unit(const char *name)
{
  g_autofree char *folded = g_ascii_strdown(name, -1);
  for (gsize i = 0; i < G_N_ELEMENTS(hardware_units); i++)
    if (g_pattern_match_simple(hardware_units[i], folded))
      return TRUE;
  return FALSE;
}

static gboolean is_term_of_unit(const OpfEventSpec *spec, GError **error)
{
  if (spec->masks->len > 0 || !is_hardware_unit(spec->name))
    return FALSE;
  guint64 value;
  for (guint i = 0; i < spec->terms->len; i++)
    if (!opf_pmu_term_value(spec->terms->pdata[i], &value, error))
      return FALSE;
  return TRUE;
}

/* What follows a generic name is explained better as a mistake in that event, unless it is one of
 * OProfile's names with another processor's mask. */
static gboolean is_event_of_model(const OpfEventSpec *spec, GError **error)
{
  if (!opf_generic_find(spec->name, NULL, NULL))
    return opf_native_exists_anywhere(spec, error);
  return strchr(spec->name, '_') && opf_native_exists_anywhere(spec, NULL);
}

const char *opf_explain_absence(const OpfEventSpec *spec, const GArray *pmus, GError **error)
{
  gboolean names_unit = spec->terms->len > 0;
  if (!(names_unit ? is_term_of_unit(spec, error) : is_event_of_model(spec, error)))
    return NULL;
  if (opf_pmus_count_cores(pmus) == 0)
    return opf_explain_no_counters();
  return names_unit ? OPF_MESSAGE("no-such-unit") : OPF_MESSAGE("no-such-counter");
}
