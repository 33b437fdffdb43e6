#include "config.h"

#include "recorder/process/simulation/simulation.h"

#include <glib/gi18n.h>
#include <poll.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "events/simulated.h"
#include "formats/callgrind/loader.h"
#include "recorder/process/answer.h"
#include "recorder/process/command.h"
#include "recorder/process/proc.h"
#include "recorder/process/run-row.h"
#include "recorder/process/simulation/valgrind.h"
#include "recorder/process/sink.h"

/* A dump must be taken before the process executes another program, whose dumps have its name. */
#define POLL_MS 50
#define STATUS_TIME (500 * OPF_NS_PER_MS)
/* Each write holds every hot instruction again, so the next is due after this part of the run. */
#define WRITE_AFTER_PART 4
/* How long a stopped program gets to end, as its last counts are dumped only then. */
#define ENDING_TIME (3 * OPF_NS_PER_SECOND)

typedef struct {
  OpfControl *control;
  OpfRequest *request;
  OpfValgrind *valgrind;
  OpfCommand *command;
  OpfSink *sink;
  OpfReadOptions read_options;
  OpfImport import; /* has the builder */
  OpfCallgrindLoader *loader;
  OpfCallgrindDump *dump; /* what has not been written yet */
  OpfRunId row;

  guint64 start, next_status, next_write;
  guint64 written_instructions;
  OpfRecordStatus status;
  OpfRunControls requests;
  gboolean is_announced, is_stopped;
} Simulation;

static void add_run_row(Simulation *self, const char *caches)
{
  const OpfRecordOptions *options = self->request->options;
  g_autofree char *command = opf_text_join_command((const char *const *)options->command);
  OpfRun row = {.command = command, .target = OPF_TARGET_COMMAND, .simulated_caches = caches};

  self->row = opf_add_run_row(self->import.builder, options, row);
}

static void start_loader(Simulation *self)
{
  const OpfRecordOptions *options = self->request->options;
  const OpfSimulatedEvent *first = opf_record_options_simulated_event(options);
  OpfCallgrindSource source = {self->row, (guint64)(g_get_real_time() / G_USEC_PER_SEC),
                               !options->with_arguments, first->name};

  self->read_options =
      (OpfReadOptions){.debug_dirs = (const char *const *)options->debug_dirs, .keep_source = TRUE};
  self->import.options = &self->read_options;
  self->loader = opf_callgrind_loader_new(&self->import, source);
  self->dump = opf_callgrind_dump_new();
  /* The capture says what it is from its first moment. */
  opf_builder_add(self->import.builder, OPF_TABLE_EVENTS,
                  &(OpfEvent){first->name, OPF_UNIT_EVENTS, .flags = OPF_EVENT_SIMULATED});
}

static gboolean launch(Simulation *self, GError **error)
{
  OpfRecordOptions *options = self->request->options;

  opf_valgrind_wrap(self->valgrind, options);
  opf_command_free(self->command);
  if (!(self->command = opf_command_new(options, error)) ||
      !opf_command_fork(self->command, self->request, options->environment, error))
    return FALSE;
  /* A reader of the command's output waits until every copy is closed. */
  for (guint i = 0; i < OPF_N_STREAMS; i++)
    opf_fd_clear(&self->request->streams[i]);
  if (!opf_control_check_wanted(self->control, error))
    return FALSE;
  opf_control_notice(self->control, self->import.builder, NULL, "simulated/run");
  self->start = opf_read_clock(CLOCK_MONOTONIC);
  return opf_command_release(self->command, error);
}

static gboolean set_up(Simulation *self, GError **error)
{
  const OpfRecordOptions *options = self->request->options;
  g_autofree char *caches = NULL;

  /* The command is looked for by itself first, so that a mistake in it is told as usual. */
  if (!opf_record_options_check(options, error) ||
      !(caches = opf_simulated_caches_parse(options->caches, error)) ||
      !(self->command = opf_command_new(options, error)) ||
      !(self->valgrind = opf_valgrind_new(caches, error)) ||
      !(self->sink = opf_sink_new(options, error)))
    return FALSE;
  add_run_row(self, caches);
  start_loader(self);
  return launch(self, error);
}

static guint64 elapsed(const Simulation *self)
{
  return opf_read_clock(CLOCK_MONOTONIC) - self->start;
}

static guint64 count_instructions(const Simulation *self)
{
  const OpfCallgrindColumn *column =
      opf_callgrind_dump_find_column(self->dump, opf_simulated_events[0].columns[0]);
  return self->written_instructions + (column ? (guint64)column->total : 0);
}

static void send_status(Simulation *self)
{
  const char *path = self->is_announced ? NULL : opf_sink_path(self->sink);

  if (path)
    opf_control_started(self->control, path);
  self->is_announced |= path != NULL;
  self->status.samples = count_instructions(self);
  self->status.size = opf_sink_size(self->sink);
  if (!self->is_announced)
    return;
  opf_control_status(self->control, &self->status);
  self->next_status = self->status.elapsed + STATUS_TIME;
}

static OpfRun current_row(const Simulation *self)
{
  OpfRun row = *(const OpfRun *)opf_builder_row(self->import.builder, OPF_TABLE_RUNS, self->row);

  row.end = self->status.elapsed;
  return row;
}

static void write_capture(Simulation *self, const OpfRun *row)
{
  opf_builder_set(self->import.builder, OPF_TABLE_RUNS, self->row, row);
  g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(self->import.builder);
  opf_builder_drop_samples(self->import.builder);
  opf_sink_add(self->sink, snapshot);
}

static gboolean load_dump(Simulation *self, GError **error)
{
  self->written_instructions = count_instructions(self);
  g_autoptr(OpfCallgrindDump) dump = self->dump;
  self->dump = opf_callgrind_dump_new();
  return opf_callgrind_loader_add(self->loader, dump, error);
}

static gboolean take_news(Simulation *self, GError **error)
{
  if (!opf_valgrind_take_dumps(self->valgrind, self->dump, error))
    return FALSE;
  if (self->dump->entries->len > 0 && self->status.elapsed >= self->next_write) {
    if (!load_dump(self, error))
      return FALSE;
    OpfRun row = current_row(self);
    write_capture(self, &row);
    self->next_write = elapsed(self) + elapsed(self) / WRITE_AFTER_PART;
  }
  if (self->status.elapsed >= self->next_status)
    send_status(self);
  return TRUE;
}

/* Waits a moment, and returns whether the command has ended. */
static gboolean await_end(Simulation *self)
{
  struct pollfd watched[] = {{opf_control_fd(self->control), POLLIN},
                             {self->command->lost_keeper ? -1 : self->command->link, POLLIN}};

  poll(watched, G_N_ELEMENTS(watched), POLL_MS);
  self->requests = opf_control_requests(self->control);
  self->status.elapsed = elapsed(self);
  return opf_command_poll(self->command);
}

static void stop_command(Simulation *self)
{
  guint64 deadline = elapsed(self) + ENDING_TIME;

  opf_control_stopped(self->control);
  while (!await_end(self) && !self->requests.abandoned && self->status.elapsed < deadline)
    continue;
}

static gboolean follow(Simulation *self, GError **error)
{
  const OpfRecordOptions *options = self->request->options;
  OpfRun row = current_row(self);

  write_capture(self, &row);
  while (!await_end(self)) {
    gboolean is_over = options->duration > 0 &&
                       (double)self->status.elapsed >= options->duration * OPF_NS_PER_SECOND;
    gboolean ends_command = is_over || (self->requests.stop && !self->requests.abandoned);
    self->is_stopped = ends_command || self->requests.abandoned || self->command->lost_keeper ||
                       opf_sink_has_failed(self->sink) || !take_news(self, error);
    if (ends_command)
      stop_command(self);
    if (self->is_stopped)
      return !*error;
  }
  self->is_stopped = opf_command_was_interrupted(self->command, options->is_repeated);
  return TRUE;
}

static gboolean explain_silence(const Simulation *self, GError **error)
{
  g_autofree char *said = opf_valgrind_find_message(self->valgrind, "Valgrind: ")
                              ?: opf_valgrind_find_message(self->valgrind, "valgrind: ");

  if (said && strstr(said, "debuginfo"))
    return opf_fail(error, OPF_ERROR_FAILED,
                    _("This version of Valgrind cannot read the program’s debug information. "
                      "Build it with -gdwarf-4."));
  return said ? opf_fail(error, OPF_ERROR_FAILED, _("Valgrind could not run the program: %s"), said)
              : opf_fail(error, OPF_ERROR_FAILED,
                         _("Valgrind could not run the program. Its output may say why."));
}

static void add_closing_notices(const Simulation *self)
{
  OpfBuilder *builder = self->import.builder;
  g_autofree char *unknown = opf_valgrind_find_message(self->valgrind, "Unrecognised instruction");
  g_autoptr(GArray) left = opf_proc_descendants((guint32)self->command->keeper);

  if (unknown)
    opf_control_notice(self->control, builder, NULL, "program-failed/instruction");
  if (self->command->lost_keeper)
    opf_control_notice(self->control, builder, NULL, "ended-early/keeper");
  else if (!self->is_stopped && self->command->has_family && left->len > 0)
    opf_control_notice(self->control, builder, NULL, "children-left %u", left->len);
  opf_note_wrong_answer(self->control, builder, self->request->options, self->row);
}

static OpfRecordResult conclude(Simulation *self, GError **error)
{
  OpfRun row = current_row(self);

  self->status.finishing = TRUE;
  send_status(self);
  if (!*error && opf_valgrind_take_dumps(self->valgrind, self->dump, error))
    load_dump(self, error);
  opf_callgrind_loader_finish(self->loader);
  opf_command_set_outcome(self->command, self->is_stopped, &row);
  opf_builder_set(self->import.builder, OPF_TABLE_RUNS, self->row, &row);
  if (!*error && row.outcome == OPF_OUTCOME_EXITED && self->written_instructions == 0)
    explain_silence(self, error);
  add_closing_notices(self);
  write_capture(self, &row);
  if (self->requests.discard || (*error && self->written_instructions == 0))
    opf_sink_discard(self->sink);
  else
    opf_sink_finish(self->sink, !self->requests.abandoned, *error ? NULL : error);
  send_status(self);
  return (OpfRecordResult){NULL, row.outcome, row.status, self->status};
}

void opf_simulate(OpfControl *control, OpfRequest *request)
{
  g_autoptr(OpfRequest) owned = request;
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  Simulation self = {control, owned, .import.builder = builder, .status.simulating = TRUE};
  OpfRecordResult result = {0};
  g_autoptr(GError) error = NULL;
  g_autofree char *path = NULL;

  if (set_up(&self, &error)) {
    follow(&self, &error);
    result = conclude(&self, &error);
    result.path = path = g_strdup(opf_sink_path(self.sink));
  }
  if (self.valgrind)
    opf_valgrind_free(self.valgrind, self.command && self.command->is_released &&
                                         (self.command->pid > 0 || self.command->has_family));
  g_clear_pointer(&self.sink, opf_sink_free);
  g_clear_pointer(&self.command, opf_command_free);
  opf_control_finished(control, &result, error);
  g_clear_pointer(&self.dump, opf_callgrind_dump_free);
  g_clear_pointer(&self.loader, opf_callgrind_loader_free);
}
