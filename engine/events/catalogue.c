#include "events/catalogue.h"

#include <string.h>

#include "base/text.h"
#include "events/generic.h"
#include "events/pmu.h"
#include "events/resolver.h"

/* The kernel takes tens of milliseconds to close a tracepoint, and closes one at a time. */
#define MOST_TRACEPOINTS_TRIED 48

static gboolean text_matches(const char *text, const char *word)
{
  g_autofree char *folded = g_utf8_casefold(text, -1);
  return strpbrk(word, "*?") ? opf_text_matches(word, folded) : strstr(folded, word) != NULL;
}

static gboolean word_matches(const OpfEventInfo *info, const char *word)
{
  if (text_matches(info->name, word))
    return TRUE;
  for (char **alias = info->aliases; *alias; alias++)
    if (text_matches(*alias, word))
      return TRUE;
  if (strpbrk(word, "*?"))
    return FALSE;
  for (guint i = 0; info->masks && i < info->masks->len; i++)
    if (text_matches(g_array_index(info->masks, OpfUnitMask, i).name, word))
      return TRUE;
  /* Thousands of tracepoints share one description. */
  return g_str_equal(word, opf_event_kind_key(info->kind)) ||
         (info->kind != OPF_KIND_TRACEPOINT && text_matches(info->description, word));
}

gboolean opf_event_info_matches(const OpfEventInfo *info, const char *pattern)
{
  g_autofree char *valid = g_utf8_make_valid(pattern, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  g_auto(GStrv) words = g_strsplit(folded, " ", 0);
  for (char **word = words; *word; word++)
    if (**word && !word_matches(info, *word))
      return FALSE;
  return TRUE;
}

static OpfEventInfo *add(GPtrArray *infos, const char *name, OpfEventKind kind)
{
  OpfEventInfo *info = opf_event_info_new(name, kind);
  g_ptr_array_add(infos, info);
  return info;
}

static void add_processor_events(GPtrArray *infos)
{
  for (const OpfGenericEvent *event = opf_generic_events(); event->name; event++)
    add(infos, event->name, opf_event_kind_of_generic(event));
  g_autoptr(GArray) natives = opf_native_list();
  for (guint i = 0; i < natives->len; i++)
    add(infos, g_array_index(natives, OpfNativeEvent, i).name, OPF_KIND_PROCESSOR);
  add(infos, "rCODE", OPF_KIND_PROCESSOR)->is_form = TRUE;
}

static void add_pmu_events(GPtrArray *infos, const OpfPmu *pmu)
{
  g_auto(GStrv) events = opf_pmu_list_events(pmu);
  for (char **event = events; *event; event++) {
    g_autofree char *name = g_strdup_printf("%s/%s/", pmu->name, *event);
    if (!pmu->is_core || !opf_generic_find(*event, NULL, NULL))
      add(infos, name, OPF_KIND_PMU);
  }
}

static void add_tracepoints(GPtrArray *infos, OpfEventSources *sources)
{
  g_autoptr(GError) error = NULL;
  const char *const *names = opf_event_sources_tracepoints(sources, &error);
  if (!names) {
    OpfEventInfo *form = add(infos, "GROUP:NAME", OPF_KIND_TRACEPOINT);
    form->is_form = TRUE;
    opf_event_info_probe(form, NULL, error, OPF_EVENTS_COUNTED, sources->access);
  }
  for (; names && *names; names++)
    add(infos, *names, OPF_KIND_TRACEPOINT);
}

static OpfParsedEvent *resolve(OpfEventSources *sources, const char *text, GError **error)
{
  g_autoptr(GPtrArray) specs =
      opf_event_specs_parse((const char *[]){text, NULL}, OPF_EVENTS_COUNTED, error);
  return specs ? opf_resolve(sources, specs->pdata[0], OPF_EVENTS_COUNTED, error) : NULL;
}

static void probe(OpfEventInfo *info, OpfEventSources *sources)
{
  g_autoptr(GError) error = NULL;
  g_autoptr(OpfParsedEvent) event = resolve(sources, info->is_form ? "r0" : info->name, &error);
  /* Some events mean nothing without a mask. */
  if (!event && info->masks && info->masks->len > 0) {
    g_autofree char *masked =
        g_strjoin(":", info->name, g_array_index(info->masks, OpfUnitMask, 0).name, NULL);
    event = resolve(sources, masked, NULL);
  }
  opf_event_info_probe(info, event, error, OPF_EVENTS_COUNTED, sources->access);
}

OpfEventInfo *opf_catalogue_try(const char *name, OpfEventKind kind, OpfAccess *access)
{
  g_autoptr(OpfEventSources) sources = opf_event_sources_new(access);
  OpfEventInfo *info = opf_event_info_new(name, kind);
  probe(info, sources);
  return info;
}

/* Tracepoints come last. */
static gboolean probe_all(GPtrArray *infos, OpfCatalogueEffort effort, OpfEventSources *sources,
                          const OpfProgress *progress, GError **error)
{
  for (guint i = 0; i < infos->len; i++) {
    OpfEventInfo *info = infos->pdata[i];
    if (info->kind == OPF_KIND_TRACEPOINT && effort == OPF_TRY_QUICKLY &&
        infos->len - i > MOST_TRACEPOINTS_TRIED)
      break;
    if (!opf_progress_step(progress, i, infos->len, error))
      return FALSE;
    if (info->availability == OPF_UNTRIED)
      probe(info, sources);
  }
  return TRUE;
}

GPtrArray *opf_catalogue_read(const char *pattern, OpfCatalogueEffort effort, OpfAccess *access,
                              const OpfProgress *progress, GError **error)
{
  g_autoptr(OpfEventSources) sources = opf_event_sources_new(access);
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  add_processor_events(all);
  for (guint i = 0; i < sources->pmus->len; i++)
    add_pmu_events(all, &g_array_index(sources->pmus, OpfPmu, i));
  add_tracepoints(all, sources);

  g_autoptr(GPtrArray) infos = g_ptr_array_new_with_free_func((GDestroyNotify)opf_event_info_free);
  for (guint i = 0; i < all->len; i++) {
    if (!pattern || opf_event_info_matches(all->pdata[i], pattern))
      g_ptr_array_add(infos, all->pdata[i]);
    else
      opf_event_info_free(all->pdata[i]);
  }
  return probe_all(infos, effort, sources, progress, error) ? g_steal_pointer(&infos) : NULL;
}
