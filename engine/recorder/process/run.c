#include "recorder/process/run.h"

#include "recorder/process/answer.h"
#include "recorder/process/instruments/instruments.h"
#include "recorder/process/loop.h"
#include "recorder/process/run-setup.h"

static void set_outcome(const OpfLoop *loop, OpfRun *row)
{
  const OpfCommand *command = loop->run->command;

  opf_command_set_outcome(command, loop->stopped, row);
  if (command && loop->run->plan->target == OPF_TARGET_COMMAND)
    opf_command_read_times(command, &row->user_time, &row->system_time);
}

static void add_closing_notices(const OpfLoop *loop)
{
  OpfRunState *run = loop->run;
  g_autoptr(GArray) left = opf_loop_launched_pids(loop);

  if (opf_loop_has_lost_track(loop))
    opf_control_notice(run->control, run->builder, NULL, "lost-mappings");
  else if (!loop->stopped && left->len > 0)
    opf_control_notice(run->control, run->builder, NULL, "children-left %u", left->len);
  if (loop->broker_died)
    opf_control_notice(run->control, run->builder, NULL, "ended-early/helper");
  else if (run->command && run->command->lost_keeper)
    opf_control_notice(run->control, run->builder, NULL, "ended-early/keeper");
  if (loop->end < loop->begin)
    opf_control_notice(run->control, run->builder, NULL, "ended-in-delay");
  opf_note_wrong_answer(run->control, run->builder, run->options, run->row);
}

static OpfRun conclude(OpfLoop *loop)
{
  OpfRunState *run = loop->run;
  OpfRun ending = *(const OpfRun *)opf_builder_row(run->builder, OPF_TABLE_RUNS, run->row);

  /* The command's times are read before it is told to end. A JVM is first asked for its names. */
  set_outcome(loop, &ending);
  opf_builder_set(run->builder, OPF_TABLE_RUNS, run->row, &ending);
  if (loop->ends_command && !run->options->jit_options)
    opf_control_stopped(run->control);
  /* What follows can take a while, so the samples go to the disk first. */
  opf_loop_announce(loop);
  opf_loop_update(loop);
  if (!loop->requests.discard) {
    opf_loop_drain(loop);
    opf_instruments_stop(run->instruments);
  }
  if (loop->ends_command && run->options->jit_options)
    opf_control_stopped(run->control);
  add_closing_notices(loop);

  OpfRun row = opf_loop_current_row(loop);
  row.lost_samples = MAX(row.lost_samples, opf_meters_losses(run->meters, FALSE));
  opf_loop_write_capture(loop, &row);
  return row;
}

static OpfRecordResult drive(OpfRunState *run, char **path, GError **error)
{
  OpfLoop loop;

  opf_loop_begin(&loop, run);
  opf_loop_record(&loop);
  opf_pinned_readers_stop(run->pinned);
  OpfRun row = conclude(&loop);
  OpfRunControls requests = opf_control_requests(run->control);
  if (requests.discard) {
    opf_sink_discard(run->sink);
  } else {
    opf_sink_finish(run->sink, !loop.requests.abandoned, error);
    opf_loop_announce(&loop);
  }
  opf_loop_clear(&loop);

  *path = g_strdup(opf_sink_path(run->sink));
  loop.status.size = opf_sink_size(run->sink);
  loop.status.lost_samples = row.lost_samples;
  return (OpfRecordResult){*path, row.outcome, row.status, loop.status};
}

void opf_run(OpfControl *control, OpfAccess *access, OpfRequest *request)
{
  OpfRunState run = {control, access, request, request->options};
  OpfRecordResult result = {0};
  g_autoptr(GError) error = NULL;
  g_autofree char *path = NULL;

  opf_access_forget_dead_broker(access);
  if (opf_run_set_up(&run, &error))
    result = drive(&run, &path, &error);
  /* The client may open, move or add to the capture as soon as it hears. */
  g_clear_pointer(&run.instruments, opf_instruments_free);
  g_clear_pointer(&run.sink, opf_sink_free);
  g_clear_pointer(&run.command, opf_command_free);
  opf_control_finished(control, &result, error);
  opf_run_tear_down(&run);
}
