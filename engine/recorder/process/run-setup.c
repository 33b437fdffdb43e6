#include "config.h"

#include "recorder/process/run-setup.h"

#include <glib/gi18n.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/proc.h"
#include "base/text.h"
#include "recorder/process/attach.h"
#include "recorder/process/instruments/instruments.h"
#include "recorder/process/run-row.h"
#include "recorder/process/scheduling.h"

static char *describe_target(const OpfRunState *run)
{
  GString *names = g_string_new(NULL);

  for (guint i = 0; i < run->plan->pids->len; i++) {
    guint32 pid = g_array_index(run->plan->pids, guint32, i);
    OpfTaskFacts facts = {.name = ""};
    opf_proc_task(pid, pid, &facts);
    g_string_append_printf(names, i ? ", %s (%u)" : "%s (%u)", facts.name, pid);
  }
  if (names->len == 0 && run->command) {
    g_autofree char *line = opf_text_join_command((const char *const *)run->options->command);
    g_string_assign(names, line);
  }
  return g_string_free(names, FALSE);
}

static void add_run_row(OpfRunState *run)
{
  g_autofree char *command = describe_target(run);
  OpfRun row = {
      .command = command, .n_cpus = run->plan->machine.n_cpus, .target = run->plan->target};

  run->row = opf_add_run_row(run->builder, run->options, row);
}

static gboolean fork_command(OpfRunState *run, GError **error)
{
  GStrv given = run->options->environment;
  g_auto(GStrv) environment =
      opf_instruments_prepare(run, given ? g_strdupv(given) : g_get_environ());

  return opf_command_fork(run->command, run->request, environment, error);
}

/* Where the kernel groups processes by session, one of its own gives the recorder a fair share of
 * the CPU beside a program with many busy threads. It also keeps the job's signals away. It cannot
 * launch another command after that, so in a series it stays if a new recorder would ask for a
 * password again, or if it only counts and needs no CPU. */
static void leave_session(const OpfRunState *run)
{
  const OpfRecordOptions *options = run->options;
  gboolean is_worth_keeping =
      options->count_only || opf_access_scope(run->access) != OPF_SCOPE_NONE;

  if (options->is_shell_job && !(options->is_repeated && is_worth_keeping))
    setsid();
}

static gboolean open_on_command(OpfRunState *run, GError **error)
{
  guint32 pid = (guint32)run->command->pid;
  g_autofree char *name = g_path_get_basename(run->command->program);

  opf_attach_declare(run->session, pid, pid, 0, name);
  return opf_meters_open(run->meters, pid, pid, run->options->delay == 0, error);
}

static gboolean open_events(OpfRunState *run, GError **error)
{
  if (!(run->rings = opf_rings_new(run->plan, run->access, run->control, run->builder, error)))
    return FALSE;
  run->origin = opf_now();
  OpfPerfHost host = opf_local_host_describe(run->host, run->origin);
  run->meters = opf_meters_new(run->plan, run->access, run->rings);
  run->pinned = opf_pinned_readers_new(run->meters, run->alarm);
  host.readings = run->readings = opf_pinned_readers_readings(run->pinned);
  host.copies_stacks = run->plan->call_graph == OPF_CALL_GRAPH_DWARF;
  run->session = opf_perf_session_new(run->builder, run->meters->decoder, &host, run->row);

  if (!(run->plan->target == OPF_TARGET_COMMAND ? open_on_command(run, error)
                                                : opf_attach(run->meters, run->session, error)))
    return FALSE;
  opf_control_log(run->control,
                  ngettext("Opened %u event", "Opened %u events", run->meters->events->len),
                  run->meters->events->len);
  opf_control_log(run->control, "%s",
                  run->plan->with_kernel ? _("The kernel is included")
                                         : _("The kernel is left out"));
  return TRUE;
}

gboolean opf_run_set_up(OpfRunState *run, GError **error)
{
  const OpfRecordOptions *options = run->options;

  run->builder = opf_builder_new();
  run->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (!opf_record_options_check(options, error) ||
      (options->command && options->command[0] &&
       !(run->command = opf_command_new(options, error))) ||
      !(run->host = opf_local_host_new(options, run->access, error)) ||
      !(run->sink = opf_sink_new(options, error)) ||
      !(run->plan = opf_plan_new(options, run->access, run->control, run->builder, error)))
    return FALSE;
  add_run_row(run);

  if (run->command && !fork_command(run, error))
    return FALSE;
  leave_session(run);
  /* A reader of the command's output waits until every copy is closed. */
  for (guint i = 0; i < OPF_N_STREAMS; i++)
    opf_fd_clear(&run->request->streams[i]);
  if (!open_events(run, error) || !opf_control_check_wanted(run->control, error))
    return FALSE;
  run->instruments = opf_instruments_start(run);
  opf_pinned_readers_start(run->pinned);
  opf_ask_for_prompt_service();
  /* A short command that only times the recording of something else must not be missed. */
  if (run->plan->target != OPF_TARGET_COMMAND && options->delay == 0)
    opf_meters_set_enabled(run->meters, TRUE);
  run->start = opf_now();
  return !run->command || opf_command_release(run->command, error);
}

void opf_run_tear_down(OpfRunState *run)
{
  g_clear_pointer(&run->command, opf_command_free);
  g_clear_pointer(&run->instruments, opf_instruments_free);
  g_clear_pointer(&run->session, opf_perf_session_free);
  g_clear_pointer(&run->pinned, opf_pinned_readers_free);
  g_clear_pointer(&run->meters, opf_meters_free);
  g_clear_pointer(&run->rings, opf_rings_free);
  g_clear_pointer(&run->plan, opf_plan_free);
  g_clear_pointer(&run->host, opf_local_host_free);
  g_clear_pointer(&run->sink, opf_sink_free);
  opf_fd_clear(&run->alarm);
  g_clear_pointer(&run->builder, opf_builder_free);
  g_clear_pointer(&run->request, opf_request_free);
}
