#include "recorder/process/prober.h"

#include "access/cpus.h"
#include "base/error.h"
#include "base/fd.h"
#include "events/probe.h"
#include "recorder/process/attributes.h"
#include "recorder/process/wakeups/events.h"

static gboolean may_elevate(const OpfProber *prober, OpfScope scope, const GError *refusal)
{
  return g_error_matches(refusal, OPF_ERROR, OPF_ERROR_PERMISSION) &&
         !prober->plan->options->no_privilege && scope > opf_access_scope(prober->access);
}

static gboolean elevate(const OpfProber *prober, OpfScope scope, const GError *refusal,
                        GError **error)
{
  if (opf_control_elevate(prober->control, prober->access, scope, error))
    return TRUE;
  if (error && opf_error_is_refusal(*error))
    g_prefix_error(error, g_str_has_suffix(refusal->message, ".") ? "%s " : "%s. ",
                   refusal->message);
  return FALSE;
}

/* The first of the chosen CPUs on which an encoding can open, or -1. */
static int find_cpu(const OpfPlan *plan, const OpfEncoding *encoding)
{
  g_autoptr(GArray) possible = encoding->cpus ? opf_cpus_parse(encoding->cpus, NULL) : NULL;
  for (guint i = 0; i < plan->cpus->len; i++)
    if (!possible || opf_cpus_contain(possible, g_array_index(plan->cpus, guint32, i)))
      return (int)g_array_index(plan->cpus, guint32, i);
  return -1;
}

static gboolean probe_once(const OpfProber *prober, const struct perf_event_attr *attr, int cpu,
                           GError **error)
{
  g_auto(OpfFd) fd =
      opf_access_open_event(prober->access, attr, prober->probed_pid, cpu, -1, error);

  /* A process whose first thread has ended may still have others. */
  if (fd < 0 && errno == ESRCH) {
    g_clear_error(error);
    fd = opf_access_open_event(prober->access, attr, 0, cpu, -1, error);
  }
  return fd >= 0;
}

static gboolean probe_encoding(const OpfProber *prober, const OpfMeter *meter,
                               const OpfEncoding *encoding, gboolean needed, GError **error)
{
  struct perf_event_attr attr = opf_attributes_of_meter(prober->plan, meter, encoding);
  g_autoptr(GError) cause = NULL;

  if (probe_once(prober, &attr, find_cpu(prober->plan, encoding), &cause))
    return TRUE;
  int errno_value = errno;
  OpfScope scope = opf_access_scope_for_event(&attr, prober->probed_pid);
  if (needed && may_elevate(prober, scope, cause))
    return elevate(prober, scope, cause, error) &&
           probe_encoding(prober, meter, encoding, FALSE, error);

  if (cause->code == OPF_ERROR_PERMISSION || errno_value == EPIPE ||
      meter->role == OPF_METER_TRACKS) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  g_autofree char *reason = opf_event_explain(meter->event, errno_value);
  return opf_fail_with(error, OPF_ERROR_UNSUPPORTED, reason);
}

gboolean opf_prober_try(const OpfProber *prober, OpfMeter *meter, gboolean needed, GError **error)
{
  const OpfParsedEvent *event = meter->event;
  g_autoptr(GError) cause = NULL;
  gboolean opens = FALSE;

  if (event->absence)
    return opf_fail_with(error, OPF_ERROR_UNSUPPORTED, event->absence);
  for (guint i = 0; i < event->n_encodings; i++) {
    if (find_cpu(prober->plan, &event->encodings[i]) < 0)
      continue;
    g_clear_error(&cause);
    if (probe_encoding(prober, meter, &event->encodings[i], needed, &cause)) {
      opens = TRUE;
    } else if (g_error_matches(cause, OPF_ERROR, OPF_ERROR_UNSUPPORTED)) {
      meter->unusable |= opf_encoding_bit(i);
    } else {
      opens = FALSE;
      break;
    }
  }
  if (!opens && !cause)
    return opf_fail_for(error, OPF_ERROR_UNSUPPORTED, "not-on-chosen-cpus");

  g_autofree char *lacking = opf_event_cpus_of(event, meter->unusable);
  if (!opens)
    g_propagate_error(error, g_steal_pointer(&cause));
  else if (*lacking)
    opf_control_notice(prober->control, prober->builder, event->name, "some-cores-only %s %s",
                       lacking, event->name);
  return opens;
}

gboolean opf_prober_try_wakeups(const OpfProber *prober, GError **error)
{
  guint32 cpu = g_array_index(prober->plan->cpus, guint32, 0);
  g_autoptr(GError) cause = NULL;

  if (opf_wakeup_events_try(prober->access, cpu, &cause))
    return TRUE;
  if (geteuid() != 0 && may_elevate(prober, OPF_SCOPE_SYSTEM, cause))
    return elevate(prober, OPF_SCOPE_SYSTEM, cause, error) &&
           opf_wakeup_events_try(prober->access, cpu, error);
  g_propagate_error(error, g_steal_pointer(&cause));
  return FALSE;
}

const GPtrArray *opf_prober_parse(const OpfProber *prober, const char *const *specifications,
                                  OpfEventUse use, GError **error)
{
  g_autoptr(GError) cause = NULL;
  GPtrArray *events = opf_events_parse(specifications, use, prober->access, &cause);
  /* Only a tracepoint's name is refused. Asking for what measuring it takes saves a prompt. */
  const struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT};
  OpfScope scope = opf_access_scope_for_event(&attr, prober->probed_pid);

  if (!events && may_elevate(prober, scope, cause))
    return elevate(prober, scope, cause, error)
               ? opf_prober_parse(prober, specifications, use, error)
               : NULL;
  if (events)
    g_ptr_array_add(prober->plan->event_lists, events);
  else
    g_propagate_error(error, g_steal_pointer(&cause));
  return events;
}
