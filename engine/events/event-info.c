#include "config.h"

#include "events/event-info.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/reasons.h"
#include "events/pmu.h"
#include "events/probe.h"
#include "events/resolver.h"

static const struct {
  const char *key, *title, *description;
} kinds[] = {
    [OPF_KIND_SOFTWARE] = {"software", N_("Software events")},
    [OPF_KIND_HARDWARE] = {"hardware", N_("Hardware events")},
    [OPF_KIND_CACHE] = {"cache", N_("Cache events")},
    [OPF_KIND_PROCESSOR] = {"processor", N_("This processor's own events"),
                            N_("An event given by its code from the processor's manual, in "
                               "hexadecimal after an r, as in r3f24.")},
    [OPF_KIND_PMU] = {"pmu", N_("Events that the kernel describes"),
                      N_("An event of the monitoring unit that is named before the slash.")},
    [OPF_KIND_TRACEPOINT] = {"tracepoint", N_("Tracepoints"),
                             N_("A marked place in the kernel, counted each time it is passed.")},
};

const char *opf_event_kind_key(OpfEventKind kind)
{
  return kinds[kind].key;
}

const char *opf_event_kind_title(OpfEventKind kind)
{
  return _(kinds[kind].title);
}

OpfEventKind opf_event_kind_of_generic(const OpfGenericEvent *event)
{
  if (event->type == PERF_TYPE_SOFTWARE)
    return OPF_KIND_SOFTWARE;
  return event->type == PERF_TYPE_HARDWARE ? OPF_KIND_HARDWARE : OPF_KIND_CACHE;
}

static GStrv list_aliases(const OpfGenericEvent *generic)
{
  g_autoptr(GStrvBuilder) aliases = g_strv_builder_new();
  if (generic && generic->alias)
    g_strv_builder_add(aliases, generic->alias);
  for (const OpfOprofileAlias *alias = opf_oprofile_aliases(); generic && alias->name; alias++)
    if (g_str_equal(alias->generic, generic->name))
      g_strv_builder_add(aliases, alias->name);
  return g_strv_builder_end(aliases);
}

OpfEventInfo *opf_event_info_new(const char *name, OpfEventKind kind)
{
  OpfNativeEvent native;
  gboolean is_native = kind == OPF_KIND_PROCESSOR && opf_native_find(name, &native);
  const OpfGenericEvent *generic = is_native ? NULL : opf_generic_find(name, NULL, NULL);
  const char *usual = kinds[kind].description ? _(kinds[kind].description) : "";

  OpfEventInfo *info = g_new0(OpfEventInfo, 1);
  info->name = g_strdup(name);
  info->kind = kind;
  info->aliases = list_aliases(generic);
  info->description = g_strdup(is_native ? native.description
                               : generic ? generic->explanation
                                         : usual);
  info->masks = is_native ? opf_native_masks(&native) : NULL;
  info->reason = g_strdup(_("it has not been tried yet"));
  info->missing_cpus = g_strdup("");
  return info;
}

void opf_event_info_free(OpfEventInfo *info)
{
  g_free(info->name);
  g_strfreev(info->aliases);
  g_free(info->description);
  g_clear_pointer(&info->masks, g_array_unref);
  g_free(info->reason);
  g_free(info->missing_cpus);
  g_free(info);
}

void opf_event_info_probe(OpfEventInfo *info, const OpfParsedEvent *event, const GError *error,
                          OpfEventUse use, OpfAccess *access)
{
  g_free(info->reason);
  if (!event) {
    gboolean refused = g_error_matches(error, OPF_ERROR, OPF_ERROR_PERMISSION);
    info->is_mistaken = !refused;
    info->availability = refused ? OPF_NEEDS_PRIVILEGE : OPF_UNAVAILABLE;
    info->reason =
        g_strdup(refused ? _("tracepoints need an administrator's permission") : error->message);
    return;
  }

  guint32 unusable;
  int failure = opf_probe_event(event, use, access, &unusable);
  g_free(info->missing_cpus);
  info->missing_cpus = opf_event_cpus_of(event, failure ? 0 : unusable);
  g_autofree char *reason = failure ? opf_event_explain(event, failure) : NULL;
  info->reason = opf_reason_text(reason ?: "");
  info->availability = !failure                             ? OPF_AVAILABLE
                       : opf_probe_needs_privilege(failure) ? OPF_NEEDS_PRIVILEGE
                                                            : OPF_UNAVAILABLE;
  /* Every tracepoint can be sampled, and closing one takes the kernel tens of milliseconds. */
  if (!failure && use == OPF_EVENTS_COUNTED && info->kind != OPF_KIND_TRACEPOINT)
    info->count_only = opf_probe_event(event, OPF_EVENTS_SAMPLED, access, &unusable) != 0;
  for (guint i = 0; event->flags & OPF_PARSED_HARDWARE && i < event->n_encodings; i++) {
    guint precision = opf_probe_precision(&event->encodings[i], access);
    info->precision = MAX(info->precision, precision);
  }
}

char *opf_event_info_status(const OpfEventInfo *info)
{
  if (info->is_mistaken)
    return g_strdup(info->reason);
  if (info->availability == OPF_UNAVAILABLE)
    return g_strdup_printf(_("Not available: %s."), info->reason);
  if (info->availability == OPF_NEEDS_PRIVILEGE)
    return g_strdup_printf(_("Asks for a password: %s."), info->reason);
  if (info->availability == OPF_UNTRIED)
    return g_strdup(_("Not tried yet."));

  g_autofree char *cores = g_strdup_printf(
      _("CPUs %s do not have it, so what runs there is left out."), info->missing_cpus);
  return g_strstrip(g_strjoin(" ", info->count_only ? _("It can be counted, but not sampled.") : "",
                              *info->missing_cpus ? cores : "", NULL));
}

static OpfEventKind guess_kind(const OpfEventSpec *spec)
{
  OpfNativeEvent native;
  guint64 code;
  const OpfGenericEvent *generic = opf_generic_find(spec->name, NULL, NULL);
  if (generic && generic->type == PERF_TYPE_SOFTWARE)
    return OPF_KIND_SOFTWARE;
  if (opf_native_find(spec->name, &native) || opf_pmu_raw_code(spec->name, &code))
    return OPF_KIND_PROCESSOR;
  if (generic)
    return opf_event_kind_of_generic(generic);
  return spec->masks->len > 0 ? OPF_KIND_TRACEPOINT : OPF_KIND_PMU;
}

/* Adds what the specification means to `parsed`. */
static OpfEventInfo *review_event(OpfEventSpec *spec, OpfEventUse use, OpfAccess *access,
                                  GPtrArray *parsed)
{
  OpfEventInfo *info = opf_event_info_new(spec->name, guess_kind(spec));
  g_autofree char *text = opf_event_spec_name(spec);
  g_autoptr(GError) error = NULL;
  GPtrArray *events = opf_events_parse((const char *[]){text, NULL}, use, access, &error);
  opf_event_info_probe(info, events ? events->pdata[0] : NULL, error, use, access);
  if (events && ((const OpfParsedEvent *)events->pdata[0])->absence) {
    info->kind = OPF_KIND_PROCESSOR;
    g_free(info->description);
    info->description = g_strdup(_("An event that other machines have."));
  }
  if (events)
    g_ptr_array_extend_and_steal(parsed, events);
  return info;
}

OpfEventReview *opf_events_review(const char *const *specifications, OpfEventUse use,
                                  OpfAccess *access, GError **error)
{
  g_autoptr(GPtrArray) specs = opf_event_specs_parse(specifications, use, error);
  if (!specs)
    return NULL;

  g_autoptr(GPtrArray) parsed =
      g_ptr_array_new_with_free_func((GDestroyNotify)opf_parsed_event_free);
  OpfEventReview *review = g_new0(OpfEventReview, 1);
  review->events = g_ptr_array_new_with_free_func((GDestroyNotify)opf_event_info_free);
  for (guint i = 0; i < specs->len; i++)
    g_ptr_array_add(review->events, review_event(specs->pdata[i], use, access, parsed));
  review->fit_together = opf_probe_together(parsed, access);
  return review;
}

void opf_event_review_free(OpfEventReview *review)
{
  g_ptr_array_unref(review->events);
  g_free(review);
}
