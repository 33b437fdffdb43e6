/* Gets Java and Node to publish the names of their generated code. */
#include "symbols/jit/runtimes.h"
#include "base/error.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/proc.h"

static GStrv prepare(const OpfRunState *run, GStrv environment)
{
  return run->options->jit_options ? opf_runtimes_add_options(environment) : environment;
}

/* A launched JVM writes its map at its exit, which a stop does not wait for. Asking takes a signal,
 * so it is never done without the option. */
static void ask_running_jvms(OpfRunState *run)
{
  g_autoptr(GError) error = NULL;
  gboolean is_cut_short = run->plan->target == OPF_TARGET_COMMAND && run->command->pid != 0;

  if (run->options->jit_options && (run->plan->target == OPF_TARGET_PROCESSES || is_cut_short) &&
      !opf_local_host_ask_jvms(run->host, &error)) {
    g_autofree char *reason = opf_error_reason(error);
    opf_control_notice(run->control, run->builder, NULL, "jit-names-missing {%s}", reason);
  }
}

static gpointer start(OpfRunState *run)
{
  ask_running_jvms(run);
  return run;
}

static void begin_drain(gpointer self, guint64 until)
{
  const OpfRunState *run = self;
  opf_perf_session_refresh(run->session, until);
}

static void stop(gpointer self)
{
  ask_running_jvms(self);
  begin_drain(self, opf_now());
}

static void clean_up(gpointer self)
{
  const OpfRunState *run = self;

  if (run->options->jit_options && run->plan->target == OPF_TARGET_COMMAND)
    opf_local_host_clean_up(run->host);
}

const OpfInstrument opf_runtimes_instrument = {
    .prepare = prepare, .start = start, .begin_drain = begin_drain, .stop = stop, .free = clean_up};
