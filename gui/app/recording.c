#include "config.h"

#include "app/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdlib.h>
#include <termios.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/install.h"
#include "base/text.h"
#include "dialogs/target/questions.h"
#include "query/compare/repeats.h"
#include "state/live.h"
#include "state/machine.h"
#include "state/retry.h"
#include "widgets/view.h"

/* The terminal gives way to the flame graph once that has this much to show. */
#define ENOUGH_SAMPLES 100

struct OpfRecording {
  OpfParts parts;
  OpfOutputView *output;
  OpfRecordOptions *options; /* of the latest start */
  OpfLive *live;
  OpfFd terminal; /* the command's end; held open so that the last output is not lost */
  VtePty *pty;    /* our end of it, or NULL */
  int repeats_left;
  gboolean compares;        /* the run ends on the Compare page */
  gboolean awaits_build;    /* of a lab */
  gboolean steers;          /* the page is still ours to choose */
  gboolean ending;          /* the capture is whole, and is on its way into the state */
  gboolean failed_to_start; /* so a remedy is about these options, not about the open run */
  char *automatic_baseline; /* the path that Run Again pinned, as opposed to the user */
};

static void show_page(OpfRecording *self, const char *page)
{
  g_action_group_activate_action(G_ACTION_GROUP(self->parts.window), "page",
                                 g_variant_new_string(page));
}

static const char *page_of_samples(OpfRecording *self)
{
  const OpfProfile *profile = opf_state_get_profile(self->parts.state);
  return profile && profile->n_holdings > 0 ? "memory" : "flame";
}

static VtePty *open_terminal(OpfRecording *self, GError **error)
{
  g_autoptr(VtePty) pty = vte_pty_new_sync(VTE_PTY_DEFAULT, NULL, error);
  if (!pty)
    return NULL;

  const char *name = ptsname(vte_pty_get_fd(pty));
  self->terminal = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
  if (self->terminal < 0) {
    opf_fail_errno(error, errno, _("Cannot open a terminal for the program"));
    return NULL;
  }
  return g_steal_pointer(&pty);
}

static void fail(OpfRecording *self, const GError *error, gboolean started)
{
  self->failed_to_start = !started;
  opf_retry_report(self->parts.state, self->options, error, started);
}

static void launch(OpfRecording *self)
{
  int fd = self->terminal;
  opf_recorder_start(self->parts.recorder, self->options,
                     fd < 0 ? NULL : &(OpfStreams){fd, fd, fd, TRUE});
}

static void append_to(OpfRecordOptions *options, const char *path)
{
  g_free(options->output);
  options->output = g_strdup(path);
  options->append = TRUE;
  options->keep_others = FALSE;
}

/* Takes the options from the window. Returns FALSE, having said why, if they will not do. */
static gboolean prepare(OpfRecording *self)
{
  OpfState *state = self->parts.state;
  g_autoptr(GError) error = NULL;

  if (opf_state_is_recording(state))
    return FALSE;
  g_clear_pointer(&self->options, opf_record_options_free);
  OpfRecordOptions *options = self->options = opf_record_options_copy(opf_state_get_options(state));
  self->repeats_left = 0;
  self->compares = self->awaits_build = FALSE;
  opf_options_complete(options, opf_state_get_settings(state));
  if (!opf_command_entry_take(self->parts.command, options, &error)) {
    fail(self, error, FALSE);
    return FALSE;
  }
  if (options->target == OPF_TARGET_COMMAND && !options->command) {
    opf_state_notify(state, "%s", _("First type the command to profile"));
    gtk_widget_grab_focus(GTK_WIDGET(self->parts.command));
    return FALSE;
  }
  g_autofree char *name = opf_record_options_default_name(options);
  g_free(options->output);
  options->output = g_build_filename(opf_runs_get_folder(self->parts.runs), name, NULL);
  options->keep_others = TRUE;
  return TRUE;
}

static gboolean open_run_is_saved(OpfRecording *self)
{
  const OpfListedRun *run =
      opf_runs_find(self->parts.runs, opf_state_get_document(self->parts.state));
  return run && run->saved;
}

static gboolean prepare_again(OpfRecording *self)
{
  const OpfRun *run = opf_document_launch(opf_state_get_document(self->parts.state));

  /* The command in somebody else's capture is not ours to run. */
  if (run && open_run_is_saved(self) &&
      opf_state_get_options(self->parts.state)->target == OPF_TARGET_COMMAND)
    opf_command_entry_recall(self->parts.command, run);
  return prepare(self);
}

static gboolean begin_output(OpfRecording *self, GError **error)
{
  opf_fd_clear(&self->terminal);
  g_clear_object(&self->pty);
  if (self->options->command && !(self->pty = open_terminal(self, error)))
    return FALSE;
  opf_output_view_begin(self->output, self->pty);
  return TRUE;
}

static void begin(OpfRecording *self)
{
  g_autoptr(GError) error = NULL;

  if (!begin_output(self, &error)) {
    fail(self, error, FALSE);
    return;
  }
  self->failed_to_start = FALSE;
  self->steers = TRUE;
  opf_state_set_recording(self->parts.state, TRUE);
  launch(self);
}

/* A lab is built first, so that the student only has to save the file. */
static void start(OpfRecording *self)
{
  self->awaits_build = opf_lab_work_has_options(self->parts.lab, self->options);
  if (!self->awaits_build) {
    begin(self);
    return;
  }
  self->options->wrong_answer_status =
      opf_lab_work_get_lab(self->parts.lab)->goal.wrong_answer_status;
  opf_lab_work_build(self->parts.lab);
}

static void on_built(OpfRecording *self)
{
  if (self->awaits_build)
    begin(self);
}

static void pin_open_run(OpfRecording *self)
{
  const OpfDocument *baseline = opf_state_get_baseline(self->parts.state);
  const OpfDocument *open = opf_state_get_document(self->parts.state);
  gboolean is_ours =
      self->automatic_baseline && opf_document_is_from(baseline, self->automatic_baseline);
  const OpfRun *run = opf_document_launch(open);

  /* A run that failed is nothing to measure against, so the one before it stays. */
  if (run && !opf_run_failed(run) && !opf_profile_is_partly_read(open->profile) &&
      (!baseline->profile || is_ours)) {
    g_free(self->automatic_baseline);
    self->automatic_baseline = g_strdup(open->path);
    opf_state_offer_baseline(self->parts.state, open);
  }
}

static const char *choose_last_page(OpfRecording *self)
{
  const OpfRun *run = opf_document_launch(opf_state_get_document(self->parts.state));
  const OpfFilter *filter = opf_state_get_filter(self->parts.state);
  gboolean failed = run && run->status != 0 && run->outcome != OPF_OUTCOME_STOPPED;

  if (failed && (!filter || filter->cost.samples < ENOUGH_SAMPLES))
    return "output";
  if (self->compares && opf_state_get_baseline(self->parts.state)->profile)
    return "compare";
  return self->options->count_only ? "counters" : page_of_samples(self);
}

static void end(OpfRecording *self)
{
  g_clear_object(&self->live);
  self->ending = FALSE;
  opf_runs_refresh(self->parts.runs);
  opf_state_set_recording(self->parts.state, FALSE);
}

static void on_capture_read(OpfRecording *self)
{
  self->ending = TRUE;
}

static void on_jobs_changed(OpfRecording *self)
{
  if (!self->ending || opf_state_is_filtering(self->parts.state))
    return;
  if (self->compares || self->options->count_only ||
      opf_workspace_shows(self->parts.workspace, "output"))
    show_page(self, choose_last_page(self));
  end(self);
}

static void on_started(OpfRecording *self, const char *path)
{
  opf_output_view_set_path(self->output, path);
  if (self->live)
    return;
  if (self->compares && !self->options->append)
    pin_open_run(self);
  self->live = opf_live_new(self->parts.state, path);
  g_signal_connect_swapped(self->live, "ended", G_CALLBACK(on_capture_read), self);
  opf_runs_refresh(self->parts.runs);
  show_page(self, self->options->command ? "output" : "flame");
}

static void on_status(OpfRecording *self, const OpfRecordStatus *status)
{
  const OpfFilter *filter = opf_state_get_filter(self->parts.state);

  if (!self->steers || status->samples < ENOUGH_SAMPLES || !filter || filter->cost.samples == 0)
    return;
  self->steers = FALSE;
  if (opf_workspace_shows(self->parts.workspace, "output") &&
      !opf_output_view_was_typed_in(self->output))
    show_page(self, page_of_samples(self));
}

/* Repeats share a terminal, unless one has left something running in it. */
static gboolean has_terminal_for_repeat(OpfRecording *self)
{
  return !self->pty || tcgetsid(vte_pty_get_fd(self->pty)) < 0 || begin_output(self, NULL);
}

static void on_finished(OpfRecording *self, const OpfRecordResult *result, const GError *error)
{
  if (!error && result->path && self->repeats_left > 0 && result->outcome == OPF_OUTCOME_EXITED &&
      has_terminal_for_repeat(self)) {
    self->repeats_left--;
    append_to(self->options, result->path);
    launch(self);
    return;
  }
  if (error)
    fail(self, error, self->live != NULL);
  if (self->live && (result->path || error || self->options->append)) {
    opf_live_finish(self->live, !error && result->path);
    return;
  }
  if (self->live) {
    opf_live_abandon(self->live);
    show_page(self, "flame");
  }
  end(self);
}

static void record(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRecording *self = data;

  self->repeats_left = 0;
  if (opf_state_is_recording(self->parts.state))
    opf_recorder_stop(self->parts.recorder);
  else if (prepare(self))
    start(self);
}

static void record_with(GSimpleAction *action, GVariant *way, gpointer data)
{
  OpfRecording *self = data;

  if (self->failed_to_start ? prepare(self) : prepare_again(self)) {
    opf_retry_adjust(self->parts.state, self->options, g_variant_get_string(way, NULL));
    start(self);
  }
}

static void run_again(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRecording *self = data;

  if (prepare_again(self)) {
    self->compares = TRUE;
    start(self);
  }
}

static void repeat(GSimpleAction *action, GVariant *count, gpointer data)
{
  OpfRecording *self = data;

  if (prepare_again(self)) {
    self->repeats_left = g_variant_get_int32(count) - 1;
    start(self);
  }
}

static void append(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRecording *self = data;

  if (prepare_again(self)) {
    append_to(self->options, opf_state_get_document(self->parts.state)->path);
    start(self);
  }
}

gboolean opf_recording_add_runs(OpfRecording *self, const OpfDocument *document, int count)
{
  const OpfRun *run = opf_document_launch(document);

  /* Whatever has been typed since must not end up in this capture. */
  opf_command_entry_set_line(self->parts.command, "");
  opf_command_entry_recall(self->parts.command, run);
  if (!prepare(self))
    return FALSE;
  append_to(self->options, document->path);
  self->options->count_only = document->profile->n_events == 0;
  self->repeats_left = count - 1;
  self->compares = TRUE;
  begin(self);
  return opf_state_is_recording(self->parts.state);
}

static void record_demo(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRecording *self = data;
  g_autoptr(OpfRecordOptions) options =
      opf_record_options_copy(opf_state_get_options(self->parts.state));
  g_autofree char *demo = opf_install_helper_path("data", "opflame-demo");
  g_autofree char *line = opf_text_join_command((const char *[]){demo, NULL});

  opf_options_aim_at_command(options);
  g_clear_pointer(&options->cpus, g_free);
  if (options->host)
    opf_options_set_machine(options, NULL, NULL);
  opf_state_set_options(self->parts.state, options);
  opf_command_entry_set_line(self->parts.command, line);
  if (prepare(self))
    start(self);
}

static void set_paused(GSimpleAction *action, GVariant *paused, gpointer data)
{
  OpfRecording *self = data;
  g_simple_action_set_state(action, paused);
  opf_recorder_set_paused(self->parts.recorder, g_variant_get_boolean(paused));
}

static void leave_running(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRecording *self = data;
  self->repeats_left = 0;
  opf_recorder_stop_with(self->parts.recorder, 0);
}

static void discard(GSimpleAction *action, GVariant *parameter, gpointer data)
{
  OpfRecording *self = data;
  self->repeats_left = 0;
  opf_recorder_discard(self->parts.recorder);
}

static void enable_actions(OpfRecording *self)
{
  GtkWindow *window = self->parts.window;
  gboolean recording = opf_state_is_recording(self->parts.state);
  gboolean saved = open_run_is_saved(self);

  opf_enable_action(window, "record-with", !recording && (saved || self->failed_to_start));
  opf_enable_action(window, "run-again", !recording);
  opf_enable_action(window, "repeat", !recording);
  opf_enable_action(window, "append", !recording && saved);
  opf_enable_action(window, "demo", !recording);
  opf_enable_action(window, "pause", recording && !self->options->simulate);
  opf_enable_action(window, "leave-running", recording && self->options->command);
  opf_enable_action(window, "discard", recording);
  if (!recording)
    opf_show_action_state(window, "pause", g_variant_new_boolean(FALSE));
}

OpfRecording *opf_recording_new(const OpfParts *parts)
{
  static const GActionEntry entries[] = {
      {"record", record},
      {"record-with", record_with, "s"},
      {"run-again", run_again},
      {"repeat", repeat, "i"},
      {"append", append},
      {"demo", record_demo},
      {"pause", NULL, NULL, "false", set_paused},
      {"leave-running", leave_running},
      {"discard", discard},
  };
  OpfRecording *self = g_new0(OpfRecording, 1);

  self->parts = *parts;
  self->output = OPF_OUTPUT_VIEW(opf_workspace_get_view(parts->workspace, "output"));
  self->terminal = -1;
  opf_add_actions(parts->window, entries, self);
  opf_questions_follow(parts->recorder, parts->window);
  g_signal_connect_swapped(parts->recorder, "started", G_CALLBACK(on_started), self);
  g_signal_connect_swapped(parts->recorder, "status", G_CALLBACK(on_status), self);
  g_signal_connect_swapped(parts->recorder, "finished", G_CALLBACK(on_finished), self);
  g_signal_connect_object(parts->recorder, "log", G_CALLBACK(opf_output_view_log), self->output,
                          G_CONNECT_SWAPPED);
  g_signal_connect_swapped(parts->lab, "built", G_CALLBACK(on_built), self);
  g_signal_connect_swapped(parts->state, "changed", G_CALLBACK(enable_actions), self);
  g_signal_connect_swapped(parts->runs, "changed", G_CALLBACK(enable_actions), self);
  g_signal_connect_swapped(opf_state_get_jobs(parts->state), "changed", G_CALLBACK(on_jobs_changed),
                           self);
  enable_actions(self);
  return self;
}

void opf_recording_free(OpfRecording *self)
{
  g_signal_handlers_disconnect_by_data(self->parts.recorder, self);
  g_signal_handlers_disconnect_by_data(self->parts.state, self);
  g_signal_handlers_disconnect_by_data(self->parts.runs, self);
  g_signal_handlers_disconnect_by_data(self->parts.lab, self);
  g_signal_handlers_disconnect_by_data(opf_state_get_jobs(self->parts.state), self);
  g_clear_object(&self->live);
  g_clear_pointer(&self->options, opf_record_options_free);
  opf_fd_clear(&self->terminal);
  g_clear_object(&self->pty);
  g_free(self->automatic_baseline);
  g_free(self);
}
