#include "config.h"

#include "events/unknown.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/reasons.h"
#include "events/generic.h"
#include "events/native.h"
#include "events/nearest.h"
#include "events/pmu.h"
#include "events/probe.h"
#include "model/rows.h"

/* The names of all events but tracepoints, the most usual first. */
static GPtrArray *list_names(const OpfEventSources *sources)
{
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (const OpfGenericEvent *event = opf_generic_events(); event->name; event++) {
    g_ptr_array_add(names, g_strdup(event->name));
    if (event->alias)
      g_ptr_array_add(names, g_strdup(event->alias));
  }
  for (const OpfOprofileAlias *alias = opf_oprofile_aliases(); alias->name; alias++)
    g_ptr_array_add(names, g_strdup(alias->name));
  for (guint i = 0; i < sources->pmus->len; i++) {
    g_auto(GStrv) events = opf_pmu_list_events(&g_array_index(sources->pmus, OpfPmu, i));
    for (char **event = events; *event; event++)
      g_ptr_array_add(names, g_strdup(*event));
  }
  g_autoptr(GArray) natives = opf_native_list();
  for (guint i = 0; i < natives->len; i++)
    g_ptr_array_add(names, g_strdup(g_array_index(natives, OpfNativeEvent, i).name));
  return names;
}

/* Processors' manuals write names like L2_RQSTS. */
static gboolean looks_native(const char *name)
{
  g_autofree char *capitals = g_ascii_strup(name, -1);
  return strchr(name, '.') || strstr(name, "::") ||
         (strchr(name, '_') && g_str_equal(name, capitals));
}

gboolean opf_could_be_tracepoint(OpfEventSources *sources, const OpfEventSpec *spec)
{
  guint64 number;
  if (opf_event_spec_number(spec->masks->pdata[0], &number) ||
      opf_generic_find(spec->name, NULL, NULL))
    return FALSE;
  if (opf_event_sources_tracepoints(sources, NULL))
    return TRUE;
  g_autoptr(GPtrArray) names = list_names(sources);
  return !looks_native(spec->name) && !opf_is_slip_of(spec->name, names) &&
         !opf_native_exists_anywhere(spec, NULL);
}

static gboolean fail_mask(const OpfEventSpec *spec, OpfEventUse use, GError **error)
{
  const char *mask = spec->masks->pdata[0];
  guint64 number;
  if (!opf_event_spec_number(mask, &number))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("“%s” is neither a unit mask of %s nor a modifier. The modifiers are u, k, "
                      "h, p, P, D, G and H, in that letter case"),
                    mask, spec->name);
  if (use == OPF_EVENTS_COUNTED)
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("%s has no unit mask %s. A counted event takes no period, so the number "
                      "after its name is a mask"),
                    spec->name, mask);
  return opf_fail(error, OPF_ERROR_USAGE, _("%s has no unit mask %s"), spec->name, mask);
}

static gboolean fail_terms(const OpfEventSources *sources, const OpfEventSpec *spec, GError **error)
{
  g_autofree char *name = opf_event_spec_name(spec);
  if (spec->masks->len > 0 || opf_generic_find(spec->name, NULL, NULL))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("%s: Only period=, freq= and name= can stand between this event's slashes"),
                    name);

  g_autoptr(GString) units = g_string_new(NULL);
  for (guint i = 0; i < sources->pmus->len; i++)
    g_string_append_printf(units, "%s%s", i > 0 ? ", " : "",
                           g_array_index(sources->pmus, OpfPmu, i).name);
  return opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("This machine has no monitoring unit called “%s”. It has: %s"), spec->name,
                  units->str);
}

static char *find_nearest(OpfEventSources *sources, const OpfEventSpec *spec, const char *typed)
{
  g_autoptr(GPtrArray) names = list_names(sources);
  g_autofree char *event = g_strndup(spec->name, strcspn(spec->name, "."));
  g_autofree char *nearest = opf_nearest_names(event, names);
  if (nearest && (spec->masks->len == 0 || opf_is_slip_of(event, names)))
    return g_steal_pointer(&nearest);

  g_autoptr(GPtrArray) foreign = opf_native_names_anywhere();
  if (looks_native(spec->name) && opf_is_slip_of(event, foreign))
    return opf_nearest_names(event, foreign);

  g_autoptr(GPtrArray) tracepoints = g_ptr_array_new();
  for (const char *const *name = opf_event_sources_tracepoints(sources, NULL); name && *name;
       name++)
    g_ptr_array_add(tracepoints, (char *)*name);
  char *nearest_tracepoints = opf_nearest_names(typed, tracepoints);
  return nearest_tracepoints ? nearest_tracepoints : g_steal_pointer(&nearest);
}

static gboolean fail_name(OpfEventSources *sources, const OpfEventSpec *spec, GError **error)
{
  g_autofree char *typed =
      g_strjoin(":", spec->name, spec->masks->len ? spec->masks->pdata[0] : NULL, NULL);
  g_autofree char *nearest = find_nearest(sources, spec, typed);
  if (nearest)
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("There is no event called “%s”. The nearest names are: %s"), typed, nearest);
  if (looks_native(spec->name) && opf_pmus_count_cores(sources->pmus) == 0) {
    g_autofree char *reason = opf_reason_text(opf_explain_no_counters());
    return opf_fail(error, OPF_ERROR_NOT_FOUND, _("There is no event called “%s” here: %s"), typed,
                    reason);
  }
  return opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("There is no event called “%s”. “opflame-cli events” lists them all"), typed);
}

void opf_fail_unknown_event(OpfEventSources *sources, const OpfEventSpec *spec, OpfEventUse use,
                            GError **error)
{
  if (spec->terms->len > 0)
    fail_terms(sources, spec, error);
  else if (spec->masks->len > 0 && opf_generic_find(spec->name, NULL, NULL))
    fail_mask(spec, use, error);
  else if (g_ascii_strcasecmp(spec->name, OPF_EVENT_OFF_CPU) == 0)
    opf_fail(error, OPF_ERROR_USAGE, _("Waiting is recorded with --off-cpu, and not as an event"));
  else
    fail_name(sources, spec, error);
}
