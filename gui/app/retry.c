#include "config.h"

#include "app/retry.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "access/machine.h"
#include "access/processes.h"
#include "base/error.h"

#define FAST_FREQUENCY 9973
#define DEEP_STACK_BYTES 65528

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

void opf_retry_adjust(OpfRecordOptions *options, const char *way)
{
  if (g_str_equal(way, "rate")) {
    options->frequency = MAX(options->frequency, FAST_FREQUENCY);
    options->period = 0;
  } else if (g_str_equal(way, "less") && options->period) {
    options->period *= 4;
  } else if (g_str_equal(way, "less")) {
    options->frequency = (options->frequency ? options->frequency : OPF_DEFAULT_FREQUENCY) / 4 + 1;
  } else if (g_str_equal(way, "stack")) {
    options->call_graph = OPF_CALL_GRAPH_DWARF;
    options->stack_bytes = DEEP_STACK_BYTES;
    options->max_depth = 0;
  } else if (g_str_equal(way, "jit")) {
    options->jit_options = TRUE;
  } else if (g_str_equal(way, "kernel")) {
    options->kernel = OPF_KERNEL_REQUIRED;
  } else {
    options->kernel = OPF_KERNEL_NEVER;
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

void opf_retry_report(OpfState *state, const OpfRecordOptions *options, const GError *error,
                      gboolean started)
{
  OpfProblem problem = {choose_title(error, started), error->message};
  OpfRemedy *remedy = problem.remedies;

  if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (opf_error_is_refusal(error) && opf_machine_read().paranoid < OPF_PARANOID_NOTHING) {
    if (options->target == OPF_TARGET_SYSTEM)
      *remedy++ = (OpfRemedy){_("Record Only My Processes"), "win.record-with::own-processes"};
    else if (options->kernel != OPF_KERNEL_NEVER)
      *remedy++ = (OpfRemedy){_("Record User Space Only"), "win.record-with::user-space"};
  }
  if (opf_error_is_refusal(error) || g_error_matches(error, OPF_ERROR, OPF_ERROR_UNSUPPORTED) ||
      options->no_privilege)
    *remedy = (OpfRemedy){_("Diagnostics"), "win.diagnostics"};
  opf_state_report(state, &problem);
}
