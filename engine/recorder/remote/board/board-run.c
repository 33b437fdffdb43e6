#include "config.h"

#include "recorder/remote/board/board-run.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/error.h"
#include "base/fd.h"
#include "recorder/channel.h"
#include "recorder/remote/board/terminal.h"
#include "recorder/remote/streams.h"

struct OpfBoardRun {
  OpfWire *wire; /* NULL after a cut */
  guint32 number;
  OpfRecorder *recorder; /* NULL once the recording is over */
  OpfRecordOptions *options;
  OpfRemoteStreams *streams;
  OpfProgram *program; /* or NULL */
  GVariant *news;      /* the last that was sent of it, or NULL */
  OpfWireStreams kinds;
  OpfFd capture;  /* the end that the recorder opens */
  OpfFd terminal; /* a master, to set its size */
  gboolean awaits_duration;
};

static void tell(const OpfBoardRun *run, OpfWireKind kind, GVariant *body)
{
  opf_wire_send(run->wire, kind, run->number, body);
}

/* A flush does not wait for the other end, so it is done only for the command's end and the last
 * process's. Children that are left cause a change ten times a second. */
static void on_program_changed(OpfBoardRun *run)
{
  OpfProgram *program = run->program;
  OpfProgramState state = opf_program_get_state(program);
  g_autoptr(GVariant) before = g_steal_pointer(&run->news);
  gboolean had_command = TRUE;

  run->news = g_variant_ref_sink(
      g_variant_new("(ubiiis)", state, opf_program_has_command(program),
                    opf_program_get_pid(program), opf_program_get_status(program),
                    opf_program_get_end_signal(program), opf_program_get_name(program)));
  if (before && g_variant_equal(before, run->news))
    return;
  if (before)
    g_variant_get_child(before, 1, "b", &had_command);
  if (!opf_program_has_command(program) && (had_command || state == OPF_PROGRAM_GONE)) {
    opf_remote_streams_flush(run->streams, OPF_WIRE_OUTPUT);
    opf_remote_streams_flush(run->streams, OPF_WIRE_ERRORS);
  }
  tell(run, OPF_WIRE_PROGRAM, run->news);
}

static void on_launching(OpfBoardRun *run, OpfProgram *program)
{
  run->program = g_object_ref(program);
  g_signal_connect_swapped(program, "changed", G_CALLBACK(on_program_changed), run);
}

static void on_status(OpfBoardRun *run, const OpfRecordStatus *status)
{
  tell(run, OPF_WIRE_STATUS, opf_record_status_to_variant(status));
}

static void on_log(OpfBoardRun *run, const char *line)
{
  tell(run, OPF_WIRE_LOG, g_variant_new("(s)", line));
}

static void let_go_of_recorder(OpfBoardRun *run)
{
  G_GNUC_UNUSED g_auto(OpfFd) capture = opf_remote_streams_steal(run->streams, OPF_WIRE_CAPTURE);

  opf_fd_clear(&run->capture);
  if (run->recorder)
    g_signal_handlers_disconnect_by_data(run->recorder, run);
  run->recorder = NULL;
}

static int code_of(const GError *error)
{
  if (!error)
    return OPF_WIRE_NO_ERROR;
  if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return OPF_WIRE_CANCELLED;
  return error->domain == OPF_ERROR ? error->code : OPF_ERROR_FAILED;
}

static void on_finished(OpfBoardRun *run, const OpfRecordResult *result, const GError *error)
{
  g_autofree char *message = g_utf8_make_valid(error ? error->message : "", -1);

  opf_remote_streams_flush(run->streams, OPF_WIRE_CAPTURE);
  let_go_of_recorder(run);
  tell(run, OPF_WIRE_FINISHED,
       g_variant_new("(uu@*is)", result->outcome, result->status,
                     opf_record_status_to_variant(&result->totals), code_of(error), message));
}

static gboolean open_pipe(int *ends, int ours)
{
  return pipe2(ends, O_CLOEXEC) == 0 && g_unix_set_fd_nonblocking(ends[ours], TRUE, NULL);
}

/* The terminal at the other end turns line ends into two characters, unless it is the window's. */
static void set_modes(const OpfBoardRun *run, int terminal)
{
  struct termios modes;

  if (tcgetattr(terminal, &modes) != 0)
    return;
  modes.c_iflag |= IUTF8;
  if (!(run->kinds & OPF_WIRE_OWN_TERMINAL))
    modes.c_oflag &= ~(tcflag_t)OPOST;
  tcsetattr(terminal, TCSANOW, &modes);
}

/* These two return the command's end, or -1. */
static int open_output(OpfBoardRun *run, OpfWireStream stream, gboolean is_terminal)
{
  int ends[2];

  if (!(is_terminal ? opf_board_open_terminal(ends) : open_pipe(ends, 0)))
    return -1;
  if (is_terminal)
    set_modes(run, ends[1]);
  if (is_terminal && run->terminal < 0)
    run->terminal = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
  opf_remote_streams_send(run->streams, stream, ends[0]);
  return ends[1];
}

static int open_input(OpfBoardRun *run, int output)
{
  int ends[2];

  if (run->kinds & OPF_WIRE_INPUT_IS_TERMINAL) {
    ends[0] = fcntl(output, F_DUPFD_CLOEXEC, 0);
    ends[1] = fcntl(run->terminal, F_DUPFD_CLOEXEC, 0);
  } else if (!open_pipe(ends, 1)) {
    return -1;
  }
  opf_remote_streams_receive(run->streams, OPF_WIRE_INPUT, ends[1]);
  return ends[0];
}

/* What comes are only the variables that the user has set for this command. */
static void complete_environment(OpfRecordOptions *options)
{
  g_auto(GStrv) given = options->environment;

  options->environment = g_get_environ();
  for (char **variable = given; variable && *variable; variable++) {
    g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
    if (pair[0] && pair[1])
      options->environment = g_environ_setenv(options->environment, pair[0], pair[1], TRUE);
  }
}

static gboolean open_capture(OpfBoardRun *run)
{
  g_autofree char *self = g_file_read_link("/proc/self", NULL);

  run->capture = open_output(run, OPF_WIRE_CAPTURE, FALSE);
  g_free(run->options->output);
  run->options->output = g_strdup_printf("/proc/%s/fd/%d", self, run->capture);
  return run->capture >= 0;
}

static void resize(const OpfBoardRun *run, guint16 rows, guint16 columns)
{
  ioctl(run->terminal, TIOCSWINSZ, &(struct winsize){rows, columns});
}

static gboolean start(OpfBoardRun *run, guint16 rows, guint16 columns, GError **error)
{
  g_auto(OpfFd) output =
      open_output(run, OPF_WIRE_OUTPUT, run->kinds & OPF_WIRE_OUTPUT_IS_TERMINAL);
  g_auto(OpfFd) errors =
      run->kinds & OPF_WIRE_ERRORS_ARE_OUTPUT
          ? fcntl(output, F_DUPFD_CLOEXEC, 0)
          : open_output(run, OPF_WIRE_ERRORS, run->kinds & OPF_WIRE_ERRORS_ARE_TERMINAL);
  g_auto(OpfFd) input = output < 0 || errors < 0 ? -1 : open_input(run, output);

  if (input < 0 || !open_capture(run))
    return opf_fail_errno(error, errno, _("Cannot open a terminal for the program"));
  resize(run, rows, columns);
  complete_environment(run->options);
  g_object_connect(run->recorder, "swapped-signal::launching", on_launching, run,
                   "swapped-signal::status", on_status, run, "swapped-signal::log", on_log, run,
                   "swapped-signal::finished", on_finished, run, NULL);
  opf_recorder_start(run->recorder, run->options,
                     &(OpfStreams){input, output, errors, run->kinds & OPF_WIRE_OWN_TERMINAL});
  return TRUE;
}

OpfBoardRun *opf_board_run_new(OpfWire *wire, guint32 number, OpfRecorder *recorder,
                               GVariant *request, gboolean has_broker)
{
  OpfBoardRun *run = g_new(OpfBoardRun, 1);
  g_autoptr(GVariant) options = NULL;
  g_autoptr(GError) error = NULL;
  guint16 rows, columns;

  *run = (OpfBoardRun){wire, number, recorder, .capture = -1, .terminal = -1};
  g_variant_get(request, "(@a{sv}uqq)", &options, &run->kinds, &rows, &columns);
  run->options = opf_record_options_from_variant(options);
  run->options->no_privilege |= !has_broker;
  run->streams = opf_remote_streams_new(wire, number);
  if (!start(run, rows, columns, &error))
    on_finished(run, &(OpfRecordResult){0}, error);
  return run;
}

/* Without a reader, the program's next write would end it. */
static void throw_away(OpfBoardRun *run, OpfWireStream stream)
{
  g_auto(OpfFd) fd = opf_remote_streams_steal(run->streams, stream);
  struct pollfd state = {fd};

  if (fd < 0 || poll(&state, 1, 0) > 0)
    return;
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_unix_set_fd_nonblocking(fd, FALSE, NULL);
  g_subprocess_launcher_take_stdin_fd(launcher, g_steal_fd(&fd));
  int link = run->program && (run->kinds & OPF_WIRE_OWN_TERMINAL)
                 ? opf_program_copy_link(run->program)
                 : -1;
  if (link >= 0)
    g_subprocess_launcher_take_fd(launcher, link, link);
  G_GNUC_UNUSED g_autoptr(GSubprocess) reader =
      g_subprocess_launcher_spawn(launcher, NULL, "cat", NULL);
}

/* A window that closes hangs up its terminal. A connection that drops was nobody's decision. */
static void let_go_of_streams(OpfBoardRun *run, gboolean is_cut)
{
  if (!run->streams)
    return;
  opf_remote_streams_cut(run->streams);
  let_go_of_recorder(run);
  if (is_cut || !(run->kinds & OPF_WIRE_OWN_TERMINAL)) {
    throw_away(run, OPF_WIRE_OUTPUT);
    throw_away(run, OPF_WIRE_ERRORS);
  }
  g_clear_pointer(&run->streams, opf_remote_streams_free);
  opf_fd_clear(&run->terminal);
  if (run->program)
    g_signal_handlers_disconnect_by_data(run->program, run);
}

void opf_board_run_free(OpfBoardRun *run)
{
  let_go_of_streams(run, FALSE);
  g_clear_object(&run->program);
  g_clear_pointer(&run->news, g_variant_unref);
  opf_record_options_free(run->options);
  g_free(run);
}

gboolean opf_board_run_is_recording(const OpfBoardRun *run)
{
  return run->recorder != NULL;
}

static void signal_program(OpfProgram *program, GVariant *body)
{
  guint32 addressee;
  int number;

  g_variant_get(body, "(ui)", &addressee, &number);
  if (addressee == OPF_WIRE_TO_END)
    opf_program_end(program, number);
  else if (addressee == OPF_WIRE_TO_JOB)
    opf_program_signal_job(program, number);
  else
    opf_program_signal_command(program, number);
}

static void steer(OpfRecorder *recorder, OpfWireKind kind, GVariant *body)
{
  int value;

  if (kind == OPF_WIRE_STOP) {
    g_variant_get(body, "(i)", &value);
    opf_recorder_stop_with(recorder, value);
  } else if (kind == OPF_WIRE_PAUSE) {
    g_variant_get(body, "(b)", &value);
    opf_recorder_set_paused(recorder, value);
  } else if (kind == OPF_WIRE_DISCARD) {
    opf_recorder_discard(recorder);
  }
}

gboolean opf_board_run_take(OpfBoardRun *run, OpfWireKind kind, GVariant *body)
{
  guint16 rows, columns;

  if (kind == OPF_WIRE_DATA || kind == OPF_WIRE_TAKEN)
    return opf_remote_streams_take(run->streams, kind, body);
  if (kind == OPF_WIRE_RESIZE) {
    g_variant_get(body, "(qq)", &rows, &columns);
    resize(run, rows, columns);
  } else if (kind == OPF_WIRE_SIGNAL && run->program) {
    signal_program(run->program, body);
  } else if (run->recorder) {
    steer(run->recorder, kind, body);
  }
  return TRUE;
}

void opf_board_run_cut(OpfBoardRun *run)
{
  gboolean was_recording = opf_board_run_is_recording(run);

  let_go_of_streams(run, TRUE);
  run->wire = NULL;
  if (was_recording && run->program) {
    run->awaits_duration = run->options->duration > 0;
    opf_program_leave(run->program, TRUE);
  }
}

gboolean opf_board_run_has_deadline(const OpfBoardRun *run)
{
  OpfProgram *program = run->program;
  OpfProgramState state = program ? opf_program_get_state(program) : OPF_PROGRAM_GONE;

  if (state == OPF_PROGRAM_ENDING)
    return run->options->kill_after > 0 && opf_program_get_end_signal(program) != SIGKILL;
  return state == OPF_PROGRAM_LEFT && run->awaits_duration && opf_program_has_command(program);
}
