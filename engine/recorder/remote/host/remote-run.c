#include "config.h"

#include "recorder/remote/host/remote-run.h"

#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "recorder/remote/host/receiver.h"
#include "recorder/remote/host/remote-program.h"

#define HIGHEST_STATUS 255
#define LONGEST_ERROR 1000
/* polkit may ask who is to answer, and then for a password, for each of two permissions. */
#define MOST_QUESTIONS 6

struct OpfRemoteRun {
  OpfClientLink *client;
  guint32 number;
  OpfRecordOptions *options;
  OpfReceiver *receiver;     /* NULL once the capture is finished */
  OpfRemoteProgram *program; /* or NULL */
  OpfWire *wire;             /* or NULL */
  OpfRemoteStreams *streams; /* NULL before the start */
  OpfRecordResult result;
  GError *error;
  guint64 stopped_at, captured_at; /* the last stop, and the last part of the capture; or 0 */
  gboolean is_discarded, is_paused;
  guint questions_left; /* none once the recording has started */
  gboolean has_ended;   /* on the board */
  gboolean is_reported;
};

OpfRemoteRun *opf_remote_run_new(OpfClientLink *client, guint32 number, GVariant *request,
                                 const int *fds)
{
  OpfRemoteRun *run = g_new(OpfRemoteRun, 1);
  g_autoptr(GVariant) options = NULL;
  gboolean own_terminal;

  g_variant_get(request, "(@a{sv}b)", &options, &own_terminal);
  *run = (OpfRemoteRun){client, number, opf_record_options_from_variant(options)};
  if (run->options->command && run->options->command[0])
    run->program = opf_remote_program_new(fds, own_terminal);
  for (guint i = 0; !run->program && i < OPF_N_DESCRIPTORS; i++)
    close(fds[i]);

  g_autoptr(GError) error = NULL;
  if (!(run->receiver = opf_receiver_new(run->options, &error)))
    opf_remote_run_fail(run, error);
  return run;
}

void opf_remote_run_free(OpfRemoteRun *run)
{
  if (run->wire)
    opf_wire_send(run->wire, OPF_WIRE_RELEASE, run->number, NULL);
  g_clear_pointer(&run->program, opf_remote_program_free);
  g_clear_pointer(&run->streams, opf_remote_streams_free);
  g_clear_pointer(&run->receiver, opf_receiver_free);
  opf_record_options_free(run->options);
  g_clear_error(&run->error);
  g_free(run);
}

const OpfRecordOptions *opf_remote_run_get_options(const OpfRemoteRun *run)
{
  return run->options;
}

gboolean opf_remote_run_awaits_wire(const OpfRemoteRun *run)
{
  return !run->streams && !run->has_ended;
}

/* The board learns nothing of this machine's files or environment. */
static GVariant *options_for_board(const OpfRecordOptions *options, OpfWireStreams kinds)
{
  OpfRecordOptions sent = *options;
  g_auto(GStrv) environment = g_strdupv(options->environment);

  if ((kinds & (OPF_WIRE_OUTPUT_IS_TERMINAL | OPF_WIRE_ERRORS_ARE_TERMINAL)) && g_getenv("TERM"))
    environment = g_environ_setenv(environment, "TERM", g_getenv("TERM"), FALSE);
  sent.environment = environment;
  sent.host = sent.sysroot = sent.vmlinux = sent.output = NULL;
  sent.debug_dirs = NULL;
  sent.append = sent.keep_others = sent.copy_recorder = FALSE;
  return opf_record_options_to_variant(&sent);
}

void opf_remote_run_start(OpfRemoteRun *run, OpfWire *wire)
{
  OpfWireStreams kinds = 0;
  struct winsize size = {0};

  run->wire = wire;
  run->questions_left = run->options->no_privilege ? 0 : MOST_QUESTIONS;
  run->streams = opf_remote_streams_new(wire, run->number);
  opf_remote_streams_receive(run->streams, OPF_WIRE_CAPTURE,
                             opf_receiver_take_input(run->receiver));
  if (run->program)
    kinds = opf_remote_program_start(run->program, wire, run->number, run->streams, &size);
  opf_wire_send(wire, OPF_WIRE_START, run->number,
                g_variant_new("(@a{sv}uqq)", options_for_board(run->options, kinds), kinds,
                              size.ws_row, size.ws_col));
  if (run->is_paused)
    opf_wire_send(wire, OPF_WIRE_PAUSE, run->number, g_variant_new("(b)", TRUE));
}

static void pass_answer(OpfRemoteRun *run, GVariant *body)
{
  const char *text;

  g_variant_get(body, "(m&s)", &text);
  if (!text)
    run->stopped_at = opf_now();
  if (text)
    opf_wire_send(run->wire, OPF_WIRE_ANSWER, run->number, g_variant_new("(s)", text));
  else
    opf_wire_send(run->wire, OPF_WIRE_STOP, run->number, g_variant_new("(i)", SIGTERM));
}

void opf_remote_run_steer(OpfRemoteRun *run, OpfMessageKind kind, GVariant *body)
{
  run->is_discarded |= kind == OPF_MESSAGE_DISCARD;
  if (kind == OPF_MESSAGE_DISCARD || kind == OPF_MESSAGE_STOP)
    run->stopped_at = opf_now();
  if (kind == OPF_MESSAGE_PAUSE)
    g_variant_get(body, "(b)", &run->is_paused);
  if (!run->wire || run->has_ended)
    return;
  if (kind == OPF_MESSAGE_STOP)
    opf_wire_send(run->wire, OPF_WIRE_STOP, run->number, body);
  else if (kind == OPF_MESSAGE_DISCARD)
    opf_wire_send(run->wire, OPF_WIRE_DISCARD, run->number, NULL);
  else if (kind == OPF_MESSAGE_PAUSE)
    opf_wire_send(run->wire, OPF_WIRE_PAUSE, run->number, body);
  else if (kind == OPF_MESSAGE_ANSWER)
    pass_answer(run, body);
}

gboolean opf_remote_run_is_unstopped(const OpfRemoteRun *run)
{
  return !run->has_ended && !run->stopped_at;
}

gboolean opf_remote_run_is_overdue(const OpfRemoteRun *run, gboolean is_awaited)
{
  guint64 since = MAX(run->stopped_at, is_awaited && !run->is_discarded ? run->captured_at : 0);

  return run->stopped_at && !run->has_ended &&
         opf_now() - since > OPF_MAX_REMOTE_FINISHING_SECONDS * OPF_NS_PER_SECOND;
}

static void take_totals(OpfRemoteRun *run, GVariant *status)
{
  OpfRecordStatus *totals = &run->result.totals;

  *totals = opf_record_status_from_variant(status);
  totals->size = opf_sink_size(opf_receiver_sink(run->receiver));
  if (!isfinite(totals->samples_per_second) || totals->samples_per_second < 0)
    totals->samples_per_second = 0;
}

/* The client's remedies for a refusal are about this machine, so it gets a plain failure. */
static GError *describe_failure(const OpfRemoteRun *run, int code, const char *message)
{
  g_autofree char *start = g_strndup(message, MIN(strlen(message), LONGEST_ERROR));
  g_autofree char *plain = opf_text_plain(start);
  const char *host = run->options->host;

  if (code == OPF_WIRE_CANCELLED && run->stopped_at)
    return g_error_new_literal(G_IO_ERROR, G_IO_ERROR_CANCELLED, plain);
  if (code == OPF_ERROR_PERMISSION || code == OPF_ERROR_AUTH_NO_AGENT ||
      code == OPF_ERROR_AUTH_NO_POLKIT)
    return g_error_new(OPF_ERROR, OPF_ERROR_FAILED,
                       _("On %s: %s. Log in there as root, or lower kernel.perf_event_paranoid"),
                       host, plain);
  return g_error_new(OPF_ERROR, OPF_ERROR_FAILED, _("On %s: %s"), host, plain);
}

static gboolean take_end(OpfRemoteRun *run, GVariant *body)
{
  g_autoptr(GVariant) totals = NULL;
  guint32 outcome, status;
  const char *message;
  int code;

  g_variant_get(body, "(uu@*i&s)", &outcome, &status, &totals, &code, &message);
  if (outcome > OPF_OUTCOME_STOPPED || status > HIGHEST_STATUS ||
      (outcome == OPF_OUTCOME_KILLED && (status == 0 || status >= NSIG)))
    return FALSE;
  run->has_ended = TRUE;
  run->result.outcome = outcome;
  run->result.status = status;
  take_totals(run, totals);
  if (code != OPF_WIRE_NO_ERROR)
    run->error = describe_failure(run, code, message);
  opf_remote_streams_end(run->streams, OPF_WIRE_CAPTURE);
  return TRUE;
}

/* The question says who asks, so that a board cannot pose as this machine. */
static void ask(const OpfRemoteRun *run, const char *text)
{
  g_autofree char *question = g_strdup_printf(_("%s asks:\n%s"), run->options->host, text);
  opf_client_link_ask(run->client, OPF_QUESTION_SECRET, question);
}

static gboolean is_of_capture(GVariant *data)
{
  guint32 stream;

  g_variant_get_child(data, 0, "u", &stream);
  return stream == OPF_WIRE_CAPTURE;
}

gboolean opf_remote_run_take(OpfRemoteRun *run, OpfWireKind kind, GVariant *body)
{
  const char *text;

  if (!run->wire)
    return FALSE;
  if (kind == OPF_WIRE_DATA && is_of_capture(body)) {
    run->questions_left = 0;
    run->captured_at = opf_now();
  }
  if (kind == OPF_WIRE_DATA || kind == OPF_WIRE_TAKEN)
    return opf_remote_streams_take(run->streams, kind, body);
  if (kind == OPF_WIRE_PROGRAM)
    return run->program && opf_remote_program_take(run->program, body);
  if (run->has_ended)
    return FALSE;

  switch (kind) {
  case OPF_WIRE_STATUS:
    run->questions_left = 0;
    take_totals(run, body);
    opf_client_link_send(run->client, OPF_MESSAGE_STATUS,
                         opf_record_status_to_variant(&run->result.totals));
    return TRUE;
  case OPF_WIRE_LOG:
    g_variant_get(body, "(&s)", &text);
    opf_client_link_log(run->client, text);
    return TRUE;
  case OPF_WIRE_QUESTION:
    g_variant_get(body, "(&s)", &text);
    if (run->questions_left == 0)
      return FALSE;
    run->questions_left--;
    ask(run, text);
    return TRUE;
  default:
    return kind == OPF_WIRE_FINISHED && take_end(run, body);
  }
}

void opf_remote_run_signal_job(OpfRemoteRun *run, int number)
{
  if (run->program && run->options->is_shell_job)
    opf_remote_program_signal_job(run->program, number);
}

void opf_remote_run_fail(OpfRemoteRun *run, const GError *error)
{
  GPid pid = run->program ? opf_remote_program_get_pid(run->program) : 0;

  if (!run->has_ended && pid)
    run->error = g_error_new(error->domain, error->code,
                             _("%s The command may still be running there, as process %d."),
                             error->message, pid);
  else if (!run->has_ended)
    run->error = g_error_copy(error);
  run->has_ended = TRUE;
  run->wire = NULL;
  if (run->program)
    opf_remote_program_cut(run->program);
  if (run->streams)
    opf_remote_streams_cut(run->streams);
  else
    g_clear_pointer(&run->receiver, opf_receiver_free);
}

/* A failure on this side is the cause of the one that the board then reports. */
static void finish_capture(OpfRemoteRun *run)
{
  GError *error = NULL;

  if (run->is_discarded) {
    opf_sink_discard(opf_receiver_sink(run->receiver));
  } else if (!opf_receiver_finish(run->receiver, &error)) {
    g_clear_error(&run->error);
    run->error = error;
  } else if (!run->error && !opf_receiver_got_all(run->receiver)) {
    opf_fail(&run->error, OPF_ERROR_FAILED,
             _("The recorder on %s was ended before it had finished"), run->options->host);
  }
}

static void report_end(OpfRemoteRun *run)
{
  g_autofree char *path = NULL;

  if (run->receiver) {
    finish_capture(run);
    opf_receiver_report(run->receiver, run->client);
    path = g_strdup(opf_sink_path(opf_receiver_sink(run->receiver)));
    run->result.totals.size = opf_sink_size(opf_receiver_sink(run->receiver));
  }
  /* The client may open, move or add to the capture as soon as it hears. */
  g_clear_pointer(&run->receiver, opf_receiver_free);
  run->result.path = path;
  run->is_reported = TRUE;
  opf_client_link_send(run->client, OPF_MESSAGE_FINISHED,
                       opf_record_result_to_variant(&run->result, run->error));
}

gboolean opf_remote_run_update(OpfRemoteRun *run)
{
  gboolean is_up_to_date = !run->program || opf_remote_program_update(run->program);

  if (run->receiver)
    opf_receiver_report(run->receiver, run->client);
  if (run->has_ended && !run->is_reported && is_up_to_date &&
      (!run->receiver || opf_receiver_is_done(run->receiver)))
    report_end(run);
  return !run->is_reported || (run->program && opf_remote_program_is_followed(run->program));
}
