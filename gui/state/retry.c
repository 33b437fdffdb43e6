#include "config.h"

#include "state/retry.h"

#include <fnmatch.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "access/access.h"
#include "access/machine.h"
#include "access/processes.h"
#include "base/error.h"
#include "base/limits.h"
#include "events/parser.h"
#include "events/spec.h"
#include "query/account/unsampled.h"

#define FAST_FREQUENCY 9973

static void attach_to_own_processes(OpfRecordOptions *options)
{
  g_autoptr(GPtrArray) processes = opf_processes_list(NULL);

  options->target = OPF_TARGET_PROCESSES;
  g_clear_pointer(&options->pids, g_array_unref);
  options->pids = g_array_new(FALSE, FALSE, sizeof(guint32));
  for (guint i = 0; i < processes->len; i++) {
    const OpfRunningProcess *process = processes->pdata[i];
    if (process->own && !process->kernel_thread && process->parent != (guint32)getpid())
      g_array_append_val(options->pids, process->pid);
  }
}

typedef void (*PaceChange)(guint64 *frequency, guint64 *period);

static void quicken(guint64 *frequency, guint64 *period)
{
  if (*period)
    *period = MAX(*period / 10, 1);
  else
    *frequency = MAX(*frequency, FAST_FREQUENCY);
}

static void slacken(guint64 *frequency, guint64 *period)
{
  if (*period)
    *period = MIN(*period, G_MAXINT64 / 4) * 4;
  else
    *frequency = (*frequency ? *frequency : OPF_DEFAULT_FREQUENCY) / 4 + 1;
}

/* A tracepoint does so by default, and any rate would give it fewer samples. */
static gboolean records_every_occurrence(const OpfProfile *profile, const OpfEventSpec *spec)
{
  if (!profile || spec->frequency || spec->period || spec->masks->len == 0)
    return FALSE;

  g_autofree char *pattern =
      g_strdup_printf("%s:%s*", spec->name, (const char *)spec->masks->pdata[0]);
  for (OpfEventId id = 0; id < profile->n_events; id++)
    if (profile->events[id].period == 1 && fnmatch(pattern, profile->events[id].name, 0) == 0)
      return TRUE;
  return FALSE;
}

/* An event with its own rate or period does not follow that of the recording. `profile`, which may
 * be NULL, tells which events are to keep every occurrence. */
static void change_pace(OpfRecordOptions *options, PaceChange change, const OpfProfile *profile)
{
  g_autoptr(GPtrArray) specs =
      opf_event_specs_parse((const char *const *)options->events, OPF_EVENTS_SAMPLED, NULL);

  change(&options->frequency, &options->period);
  if (!specs || specs->len == 0 || options->count_only)
    return;
  for (guint i = 0; i < specs->len; i++) {
    OpfEventSpec *spec = specs->pdata[i];
    if (records_every_occurrence(profile, spec))
      spec->period = 1;
    else if (spec->frequency || spec->period)
      change(&spec->frequency, &spec->period);
  }
  g_strfreev(options->events);
  options->events = opf_event_specs_format(specs);
}

static void resolve_short_threads(OpfRecordOptions *options, const OpfProfile *profile)
{
  OpfEventId event = profile ? opf_profile_default_event(profile) : OPF_NONE;

  change_pace(options, quicken, profile);
  if (event != OPF_NONE && !options->period)
    options->frequency =
        MAX(opf_find_unsampled(profile, event).resolving_frequency, OPF_DEFAULT_FREQUENCY);
}

void opf_retry_adjust(OpfState *state, OpfRecordOptions *options, const char *way)
{
  if (g_str_equal(way, "rate")) {
    change_pace(options, quicken, opf_state_get_profile(state));
  } else if (g_str_equal(way, "resolve")) {
    resolve_short_threads(options, opf_state_get_profile(state));
  } else if (g_str_equal(way, "less")) {
    change_pace(options, slacken, NULL);
  } else if (g_str_equal(way, "stack")) {
    options->call_graph = OPF_CALL_GRAPH_DWARF;
    options->stack_bytes = OPF_MAX_STACK_COPY_BYTES;
    options->max_depth = 0;
  } else if (g_str_equal(way, "jit")) {
    options->jit_options = TRUE;
  } else if (g_str_equal(way, "kernel")) {
    options->kernel = OPF_KERNEL_REQUIRED;
  } else if (g_str_equal(way, "waits")) {
    options->kernel = OPF_KERNEL_REQUIRED;
    options->off_cpu = TRUE;
  } else if (g_str_equal(way, "latency")) {
    options->latency = TRUE;
  } else if (g_str_equal(way, "simulate")) {
    options->simulate = TRUE;
    options->off_cpu = FALSE;
    options->allocations = 0;
  } else if (g_str_equal(way, "timer")) {
    options->simulate = FALSE;
    g_clear_pointer(&options->events, g_strfreev);
    options->period = 0; /* it counted another event */
  } else {
    /* OPF_KERNEL_NEVER would also leave the time in the kernel out of the account. */
    options->kernel = OPF_KERNEL_IF_ALLOWED;
    options->no_privilege = TRUE;
    if (g_str_equal(way, "own-processes"))
      attach_to_own_processes(options);
  }
}

static const char *choose_title(const GError *error, gboolean started)
{
  if (g_error_matches(error, OPF_ERROR, OPF_ERROR_AUTH_DISMISSED))
    return _("No password was given");
  if (opf_error_is_refusal(error))
    return _("Permission was not granted");
  return started ? _("The recording broke off") : _("The recording could not start");
}

static gboolean events_are_known(const OpfRecordOptions *options)
{
  g_autoptr(OpfAccess) access = opf_access_new();
  g_autoptr(GPtrArray) events =
      opf_events_parse((const char *const *)options->events, OPF_EVENTS_SAMPLED, access, NULL);
  return events != NULL;
}

/* Whether the chosen events are what kept a recording from starting. */
static gboolean timer_would_do(const OpfRecordOptions *options, const GError *error)
{
  const char *const *events = (const char *const *)options->events;

  if (options->count_only || !events || !events[0] ||
      (!events[1] && g_str_equal(events[0], "cpu-clock")))
    return FALSE;
  if (opf_error_is_refusal(error))
    return opf_record_options_target(options) == OPF_TARGET_COMMAND &&
           options->kernel != OPF_KERNEL_REQUIRED &&
           opf_machine_read().paranoid < OPF_PARANOID_NOTHING;
  return g_error_matches(error, OPF_ERROR, OPF_ERROR_UNSUPPORTED) || !events_are_known(options);
}

static gboolean simulation_would_do(const OpfRecordOptions *options)
{
  return !options->simulate && opf_record_options_simulated_event(options)->base &&
         opf_record_options_target(options) == OPF_TARGET_COMMAND && opf_simulator_check(NULL);
}

void opf_retry_report(OpfState *state, const OpfRecordOptions *options, const GError *error,
                      gboolean started)
{
  OpfProblem problem = {choose_title(error, started), error->message};
  OpfRemedy *remedy = problem.remedies;

  if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  /* The remedies below rest on what this machine can do. */
  if (options->host) {
    opf_state_report(state, &problem);
    return;
  }
  if (!started && timer_would_do(options, error)) {
    *remedy++ = (OpfRemedy){_("Record with the Timer"), "win.record-with::timer"};
    if (simulation_would_do(options))
      *remedy++ = (OpfRemedy){_("Simulate"), "win.record-with::simulate"};
  } else if (opf_error_is_refusal(error) && opf_machine_read().paranoid < OPF_PARANOID_NOTHING) {
    if (options->target == OPF_TARGET_SYSTEM)
      *remedy++ = (OpfRemedy){_("Record Only My Processes"), "win.record-with::own-processes"};
    else if (options->kernel != OPF_KERNEL_NEVER && !options->no_privilege)
      *remedy++ = (OpfRemedy){_("Record User Space Only"), "win.record-with::user-space"};
  }
  if (remedy < problem.remedies + G_N_ELEMENTS(problem.remedies) &&
      (opf_error_is_refusal(error) || g_error_matches(error, OPF_ERROR, OPF_ERROR_UNSUPPORTED) ||
       options->no_privilege))
    *remedy = (OpfRemedy){_("Diagnostics"), "win.diagnostics"};
  opf_state_report(state, &problem);
}
