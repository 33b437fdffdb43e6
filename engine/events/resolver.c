#include "config.h"

#include "events/resolver.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "events/absent.h"
#include "events/generic.h"
#include "events/native.h"
#include "events/pmu.h"
#include "events/unknown.h"

#define NAME_TERM "name="

typedef struct {
  OpfEventSources *sources;
  OpfEventSpec *spec;
  OpfParsedEvent *event;
  GArray *encodings;
} Lookup;

void opf_parsed_event_free(OpfParsedEvent *event)
{
  g_free(event->name);
  g_free(event->encodings);
  g_free(event);
}

static void replace(char **text, const char *replacement)
{
  char *copy = g_strdup(replacement);
  g_free(*text);
  *text = copy;
}

/* Intel's hybrid processors take a generic event with the unit's type in the upper half. Arm's do
 * so only from Linux 6.6, but have always chosen the unit by the CPU that the event is opened on.
 */
static guint64 type_in_config(const OpfPmu *pmu)
{
  return g_str_has_prefix(pmu->name, "cpu_") ? (guint64)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
}

/* A hybrid processor takes a raw code as each core unit's own. */
static void add_for_all_cores(const Lookup *lookup, guint32 type, guint64 config)
{
  const GArray *pmus = lookup->sources->pmus;
  lookup->event->flags |= OPF_PARSED_HARDWARE;
  if (opf_pmus_count_cores(pmus) < 2) {
    opf_encodings_add(lookup->encodings, type, config, NULL);
    return;
  }
  for (guint i = 0; i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    if (pmu->is_core && type == PERF_TYPE_RAW)
      opf_encodings_add(lookup->encodings, pmu->type, config, pmu->cpus);
    else if (pmu->is_core)
      opf_encodings_add(lookup->encodings, type, config | type_in_config(pmu), pmu->cpus);
  }
}

static gboolean resolve_generic(const Lookup *lookup)
{
  OpfEventSpec *spec = lookup->spec;
  const char *spelling;
  const OpfGenericEvent *generic =
      spec->masks->len > 1
          ? NULL
          : opf_generic_find(spec->name, spec->masks->len ? spec->masks->pdata[0] : NULL,
                             &spelling);
  if (!generic)
    return FALSE;

  replace(&spec->name, spelling);
  g_ptr_array_set_size(spec->masks, 0);
  if (generic->type != PERF_TYPE_SOFTWARE) {
    add_for_all_cores(lookup, generic->type, generic->config);
    return TRUE;
  }
  opf_encodings_add(lookup->encodings, generic->type, generic->config, NULL);
  if (generic->config == PERF_COUNT_SW_CPU_CLOCK || generic->config == PERF_COUNT_SW_TASK_CLOCK)
    lookup->event->unit = OPF_UNIT_NANOSECONDS;
  if (generic->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
      generic->config == PERF_COUNT_SW_CPU_MIGRATIONS)
    lookup->event->flags |= OPF_PARSED_IN_KERNEL;
  return TRUE;
}

static gboolean add_pmu_event(const Lookup *lookup, const OpfPmu *pmu, char **terms, guint n_terms,
                              GError **error)
{
  struct perf_event_attr attr = {.size = sizeof attr, .type = pmu->type};
  for (guint i = 0; i < n_terms; i++) {
    if (!opf_pmu_add_term(pmu, terms[i], &attr, error))
      return FALSE;
    g_autofree char *spelling = opf_pmu_find_event(pmu, terms[i]);
    const char *unit = spelling ? opf_pmu_event_unit(pmu, spelling) : NULL;
    if (spelling)
      replace(&terms[i], spelling);
    if (unit)
      lookup->event->unit = unit;
  }
  opf_encodings_add(lookup->encodings, pmu->type, 0, pmu->cpus)->attr = attr;
  lookup->event->flags |=
      (pmu->is_core ? OPF_PARSED_HARDWARE : 0) | (pmu->whole_system ? OPF_PARSED_WHOLE_SYSTEM : 0);
  return TRUE;
}

/* Events that the kernel names, such as "tsc", need no unit before them. */
static gboolean resolve_pmu_event(const Lookup *lookup)
{
  const GArray *pmus = lookup->sources->pmus;
  for (guint i = 0; lookup->spec->masks->len == 0 && i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    g_autofree char *spelling = opf_pmu_find_event(pmu, lookup->spec->name);
    if (spelling)
      add_pmu_event(lookup, pmu, &lookup->spec->name, 1, NULL);
  }
  return lookup->encodings->len > 0;
}

/* Returns FALSE without an error if the name is none of the processor's or the kernel's. */
static gboolean resolve_name(const Lookup *lookup, GError **error)
{
  OpfEventSpec *spec = lookup->spec;
  guint64 code;
  OpfNativeEvent native;
  if (resolve_generic(lookup))
    return TRUE;
  if (spec->masks->len == 0 && opf_pmu_raw_code(spec->name, &code)) {
    add_for_all_cores(lookup, PERF_TYPE_RAW, code);
    return TRUE;
  }
  if (resolve_pmu_event(lookup))
    return TRUE;
  if (!opf_native_find(spec->name, &native))
    return FALSE;
  lookup->event->flags |= OPF_PARSED_HARDWARE;
  return opf_native_encode(spec, lookup->sources->pmus, lookup->encodings, error);
}

/* "cpu_atom/cycles/": an event of the processor, on one type of core. */
static gboolean add_named_for_core(const Lookup *lookup, const OpfPmu *pmu)
{
  g_autoptr(GPtrArray) specs = opf_event_specs_parse(
      (const char *[]){lookup->spec->terms->pdata[0], NULL}, OPF_EVENTS_COUNTED, NULL);
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(OpfEncoding));
  OpfParsedEvent inner = {0};
  if (!specs || !resolve_name(&(Lookup){lookup->sources, specs->pdata[0], &inner, all}, NULL) ||
      !(inner.flags & OPF_PARSED_HARDWARE))
    return FALSE;

  for (guint i = 0; i < all->len; i++)
    if (g_array_index(all, OpfEncoding, i).cpus == pmu->cpus) {
      g_array_append_val(lookup->encodings, g_array_index(all, OpfEncoding, i));
      lookup->event->flags |= OPF_PARSED_HARDWARE;
      return TRUE;
    }
  return FALSE;
}

static gboolean resolve_terms(const Lookup *lookup, GError **error)
{
  const GArray *pmus = lookup->sources->pmus;
  GPtrArray *terms = lookup->spec->terms;
  for (guint i = 0; i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    g_autoptr(GError) cause = NULL;
    if (!opf_pmu_is_called(pmu, lookup->spec->name) ||
        add_pmu_event(lookup, pmu, (char **)terms->pdata, terms->len, &cause) ||
        (pmu->is_core && terms->len == 1 && add_named_for_core(lookup, pmu)))
      continue;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  return lookup->encodings->len > 0;
}

static gboolean resolve_tracepoint(const Lookup *lookup, GError **error)
{
  OpfEventSpec *spec = lookup->spec;
  if (spec->masks->len != 1 || !opf_could_be_tracepoint(lookup->sources, spec))
    return FALSE;

  g_autofree char *name = g_strjoin(":", spec->name, spec->masks->pdata[0], NULL);
  const char *const *known = opf_event_sources_tracepoints(lookup->sources, error);
  while (known && *known && g_ascii_strcasecmp(*known, name) != 0)
    known++;
  guint64 id;
  if (!known || !*known || !opf_access_tracepoint_id(lookup->sources->access, *known, &id, error))
    return FALSE;

  g_auto(GStrv) spelling = g_strsplit(*known, ":", 2);
  replace(&spec->name, spelling[0]);
  replace((char **)&spec->masks->pdata[0], spelling[1]);
  opf_encodings_add(lookup->encodings, PERF_TYPE_TRACEPOINT, id, NULL);
  lookup->event->default_period = 1;
  /* A system call's tracepoints are charged to its caller, in user space. */
  if (!g_str_equal(spec->name, "syscalls"))
    lookup->event->flags |= OPF_PARSED_IN_KERNEL;
  return TRUE;
}

/* An event of another machine gets an encoding that stands for nothing, to hold its modifiers. */
static gboolean resolve_absent(const Lookup *lookup, GError **error)
{
  lookup->event->absence = opf_explain_absence(lookup->spec, lookup->sources->pmus, error);
  if (lookup->event->absence)
    opf_encodings_add(lookup->encodings, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, NULL);
  return lookup->event->absence != NULL;
}

/* perf's term "name=" gives an event a name of the user's choice. */
static char *take_chosen_name(OpfEventSpec *spec)
{
  for (guint i = 0; i < spec->terms->len; i++) {
    const char *term = spec->terms->pdata[i];
    if (g_str_has_prefix(term, NAME_TERM) && term[strlen(NAME_TERM)]) {
      char *name = g_strdup(term + strlen(NAME_TERM));
      g_ptr_array_remove_index(spec->terms, i);
      return name;
    }
  }
  return NULL;
}

/* An event that some types of core lack says so in its name, as "cpu_core/NAME/". */
static char *name_event(const Lookup *lookup)
{
  const GArray *pmus = lookup->sources->pmus;
  const OpfEventSpec *spec = lookup->spec;
  const char *cpus = g_array_index(lookup->encodings, OpfEncoding, 0).cpus;
  gboolean one_type = lookup->encodings->len == 1 && cpus && spec->terms->len == 0;
  for (guint i = 0; one_type && i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    if (!pmu->is_core || pmu->cpus != cpus)
      continue;
    g_autoptr(OpfEventSpec) bare = opf_event_spec_new(spec->name, NULL);
    g_autoptr(OpfEventSpec) outer = opf_event_spec_new(pmu->name, spec);
    g_ptr_array_extend(bare->masks, spec->masks, (GCopyFunc)(GCallback)g_strdup, NULL);
    g_ptr_array_add(outer->terms, opf_event_spec_name(bare));
    return opf_event_spec_name(outer);
  }
  return opf_event_spec_name(spec);
}

/* The driver of Apple's cores may refuse any event that includes virtual machines. */
static void exclude_guests_on_apple(const Lookup *lookup)
{
  const GArray *pmus = lookup->sources->pmus;
  gboolean is_apple = FALSE;

  for (guint i = 0; i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    is_apple |= pmu->is_core && g_str_has_prefix(pmu->name, "apple_");
  }
  if (!is_apple || !(lookup->event->flags & OPF_PARSED_HARDWARE))
    return;
  for (guint i = 0; i < lookup->encodings->len; i++)
    g_array_index(lookup->encodings, OpfEncoding, i).attr.exclude_guest = 1;
}

OpfParsedEvent *opf_resolve(OpfEventSources *sources, OpfEventSpec *spec, OpfEventUse use,
                            GError **error)
{
  g_autoptr(OpfParsedEvent) event = g_new0(OpfParsedEvent, 1);
  g_autoptr(GArray) encodings = g_array_new(FALSE, FALSE, sizeof(OpfEncoding));
  g_autoptr(GError) cause = NULL;
  const Lookup lookup = {sources, spec, event, encodings};
  event->name = take_chosen_name(spec);
  event->unit = OPF_UNIT_EVENTS;

  gboolean found = spec->terms->len > 0 ? spec->masks->len == 0 && resolve_terms(&lookup, &cause)
                                        : resolve_name(&lookup, &cause) ||
                                              (!cause && resolve_tracepoint(&lookup, &cause));
  /* Processors share names of events but not their masks. Sampling is refused either way, and then
   * the list of this processor's masks is the better answer. */
  if (cause && use == OPF_EVENTS_COUNTED && opf_native_lacks_mask(spec) &&
      opf_native_exists_anywhere(spec, NULL))
    g_clear_error(&cause);
  found = found || (!cause && resolve_absent(&lookup, &cause));
  if (cause) {
    g_autofree char *name = opf_event_spec_name(spec);
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), _("%s: "), name);
    return NULL;
  }
  if (!found) {
    opf_fail_unknown_event(sources, spec, use, error);
    return NULL;
  }
  if (!event->name)
    event->name = name_event(&lookup);
  exclude_guests_on_apple(&lookup);
  event->n_encodings = encodings->len;
  event->encodings = g_array_steal(encodings, NULL);
  return g_steal_pointer(&event);
}
