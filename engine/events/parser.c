#include "config.h"

#include "events/parser.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "events/probe.h"
#include "events/resolver.h"

const char *const *opf_events_default_counters(void)
{
  static const char *const names[] = {
      "task-clock",   "context-switches", "cpu-migrations", "page-faults",      "cycles",
      "instructions", "branches",         "branch-misses",  "cache-references", "cache-misses",
      NULL,
  };
  return names;
}

/* Intel's processors count these two hardware events apart, which leaves the others to sampling. */
const char *const *opf_events_basic_counters(void)
{
  static const char *const names[] = {
      "task-clock", "context-switches", "cpu-migrations", "page-faults", "cycles", "instructions",
      NULL,
  };
  return names;
}

static void apply_modifiers(struct perf_event_attr *attr, const OpfEventSpec *spec, gboolean leads)
{
  if (spec->levels) {
    attr->exclude_user = !(spec->levels & OPF_LEVEL_USER);
    attr->exclude_kernel = !(spec->levels & OPF_LEVEL_KERNEL);
    attr->exclude_hv = !(spec->levels & OPF_LEVEL_HYPERVISOR);
  }
  gboolean guest = strchr(spec->flags->str, 'G') != NULL;
  gboolean host = strchr(spec->flags->str, 'H') != NULL;
  attr->exclude_host = guest && !host;
  attr->exclude_guest = (host || attr->exclude_guest) && !guest;
  attr->pinned = leads && strchr(spec->flags->str, 'D');
  attr->precise_ip = MIN(spec->precision, OPF_MAX_PRECISION);
}

static void apply_spec(OpfParsedEvent *event, const OpfEventSpec *spec, gboolean leads,
                       OpfAccess *access)
{
  event->period = spec->period;
  event->frequency = spec->frequency;
  if (spec->levels)
    event->flags |= OPF_PARSED_NAMES_LEVELS;
  for (guint i = 0; i < event->n_encodings; i++) {
    OpfEncoding *encoding = &event->encodings[i];
    apply_modifiers(&encoding->attr, spec, leads);
    if (spec->precision == OPF_BEST_PRECISION)
      encoding->attr.precise_ip = opf_probe_precision(encoding, access);
  }
}

/* The kernel would accept such an event, and report that it never happened. */
static gboolean check_levels(const OpfParsedEvent *event, GError **error)
{
  const struct perf_event_attr *attr = &event->encodings[0].attr;
  if (event->flags & OPF_PARSED_IN_KERNEL && attr->type == PERF_TYPE_SOFTWARE &&
      attr->exclude_kernel)
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("%s would take no samples, as the event happens only in the kernel"),
                    event->name);
  return TRUE;
}

/* The same event may be in two groups, or be sampled at two rates. */
static void make_name_unique(OpfParsedEvent *event, GHashTable *names)
{
  g_autofree char *first = g_strdup(event->name);
  for (guint number = 2; g_hash_table_contains(names, event->name); number++) {
    g_free(event->name);
    event->name = g_strdup_printf("%s#%u", first, number);
  }
  g_hash_table_add(names, event->name);
}

static gboolean is_pattern(const OpfEventSpec *spec)
{
  return spec->masks->len == 1 && spec->terms->len == 0 &&
         (strpbrk(spec->name, "*?") || strpbrk(spec->masks->pdata[0], "*?"));
}

/* Adds the tracepoints that a pattern such as "sched:*" matches. */
static gboolean expand(OpfEventSources *sources, const OpfEventSpec *spec, GPtrArray *specs,
                       GError **error)
{
  g_autofree char *typed = g_strjoin(":", spec->name, spec->masks->pdata[0], NULL);
  g_autofree char *pattern = g_ascii_strdown(typed, -1);
  const char *const *tracepoints = opf_event_sources_tracepoints(sources, error);
  if (!tracepoints)
    return FALSE;

  guint before = specs->len;
  for (; *tracepoints; tracepoints++) {
    g_autofree char *name = g_ascii_strdown(*tracepoints, -1);
    if (!opf_text_matches(pattern, name))
      continue;
    g_auto(GStrv) parts = g_strsplit(*tracepoints, ":", 2);
    OpfEventSpec *match = opf_event_spec_new(parts[0], spec);
    g_ptr_array_add(match->masks, g_strdup(parts[1]));
    g_ptr_array_add(specs, match);
  }
  if (specs->len > OPF_MAX_EVENTS)
    return opf_fail(error, OPF_ERROR_LIMIT, _("There are more than %u events"), OPF_MAX_EVENTS);
  return specs->len > before ||
         opf_fail(error, OPF_ERROR_NOT_FOUND, _("No tracepoint matches “%s”"), typed);
}

static GPtrArray *read_specs(OpfEventSources *sources, const char *const *texts, OpfEventUse use,
                             GError **error)
{
  g_autoptr(GPtrArray) typed = opf_event_specs_parse(texts, use, error);
  g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)opf_event_spec_free);
  while (typed && typed->len > 0) {
    g_autoptr(OpfEventSpec) spec = g_ptr_array_steal_index(typed, 0);
    if (!is_pattern(spec))
      g_ptr_array_add(specs, g_steal_pointer(&spec));
    else if (!expand(sources, spec, specs, error))
      return NULL;
  }
  return typed ? g_steal_pointer(&specs) : NULL;
}

GPtrArray *opf_events_parse(const char *const *specifications, OpfEventUse use, OpfAccess *access,
                            GError **error)
{
  g_autoptr(OpfEventSources) sources = opf_event_sources_new(access);
  g_autoptr(GPtrArray) specs = read_specs(sources, specifications, use, error);
  if (!specs)
    return NULL;

  g_autoptr(GPtrArray) events =
      g_ptr_array_new_with_free_func((GDestroyNotify)opf_parsed_event_free);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0, leader = 0; i < specs->len; i++) {
    OpfEventSpec *spec = specs->pdata[i];
    OpfParsedEvent *event = opf_resolve(sources, spec, use, error);
    if (!event)
      return NULL;
    if (!spec->group || spec->group != ((OpfEventSpec *)specs->pdata[leader])->group)
      leader = i;
    event->leader = leader;
    apply_spec(event, spec, leader == i, access);
    make_name_unique(event, names);
    g_ptr_array_add(events, event);
    if (use == OPF_EVENTS_SAMPLED && !check_levels(event, error))
      return NULL;
  }
  return g_steal_pointer(&events);
}
