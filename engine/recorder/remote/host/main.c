/* opflame-remote: takes the recorder's place for a client that records on another machine. It keeps
 * one connection for all runs, so that a password is asked for once. */
#include "config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>

#include "base/error.h"
#include "base/install.h"
#include "base/limits.h"
#include "recorder/remote/host/askpass.h"
#include "recorder/remote/host/connection.h"
#include "recorder/remote/host/job-signals.h"
#include "recorder/remote/host/remote-run.h"

/* For what no descriptor reports: the terminal's size, and the progress of the capture's threads.
 */
#define TICK_MS 40

typedef struct {
  OpfClientLink *client;
  gboolean has_client;
  char *destination;
  OpfConnection *connection; /* or NULL */
  OpfWire *wire;             /* or NULL */
  GHashTable *runs;          /* by number */
  guint32 latest;
  guint timer;
} Session;

static OpfRemoteRun *find_run(const Session *session, guint32 number)
{
  return g_hash_table_lookup(session->runs, GUINT_TO_POINTER(number));
}

static void fail_run(gpointer number, gpointer run, gpointer error)
{
  opf_remote_run_fail(run, error);
}

static void break_off(const GError *error, gpointer data)
{
  Session *session = data;

  g_hash_table_foreach(session->runs, fail_run, (gpointer)error);
  g_clear_pointer(&session->wire, opf_wire_free);
  if (session->connection)
    opf_connection_close(g_steal_pointer(&session->connection), FALSE);
}

static void cancel(Session *session)
{
  g_autoptr(GError) error = g_error_new(G_IO_ERROR, G_IO_ERROR_CANCELLED,
                                        _("Connecting to %s was cancelled"), session->destination);
  break_off(error, session);
}

/* Messages about a run that has been released may still be on their way. */
static gboolean on_board_message(OpfWireKind kind, guint32 number, GVariant *body, gpointer data)
{
  OpfRemoteRun *run = find_run(data, number);
  return run ? opf_remote_run_take(run, kind, body) : number <= ((Session *)data)->latest;
}

static void on_wire_ended(OpfWireEnd end, gpointer data)
{
  Session *session = data;
  g_autofree char *words =
      end == OPF_WIRE_CLOSED ? opf_connection_last_words(session->connection) : NULL;
  g_autoptr(GError) error = NULL;

  if (end == OPF_WIRE_GARBLED)
    opf_fail(&error, OPF_ERROR_DAMAGED, _("%s sent a message that makes no sense."),
             session->destination);
  else if (end == OPF_WIRE_SILENT)
    opf_fail(&error, OPF_ERROR_FAILED,
             ngettext("%s has not answered for %d second.", "%s has not answered for %d seconds.",
                      OPF_MAX_REMOTE_SILENCE_SECONDS),
             session->destination, OPF_MAX_REMOTE_SILENCE_SECONDS);
  else
    opf_fail(&error, OPF_ERROR_FAILED,
             *words ? _("The connection to %s was lost: “%s”")
                    : _("The connection to %s was lost."),
             session->destination, words);
  break_off(error, session);
}

static void on_connected(int input, int output, gpointer data)
{
  static const OpfWireHandlers handlers = {on_board_message, on_wire_ended};
  Session *session = data;

  session->wire = opf_wire_new(input, output, &handlers, session);
  opf_remote_run_start(find_run(session, session->latest), session->wire);
}

static void start(Session *session, GVariant *request)
{
  static const OpfConnectionHandlers handlers = {on_connected, break_off};
  g_autoptr(GError) error = NULL;
  int fds[OPF_N_DESCRIPTORS];

  opf_client_link_take_fds(session->client, fds);
  OpfRemoteRun *run = opf_remote_run_new(session->client, ++session->latest, request, fds);
  const OpfRecordOptions *options = opf_remote_run_get_options(run);
  g_hash_table_insert(session->runs, GUINT_TO_POINTER(session->latest), run);
  if (!session->destination)
    session->destination = g_strdup(options->host);
  if (!opf_remote_run_awaits_wire(run))
    return;
  if (session->wire)
    opf_remote_run_start(run, session->wire);
  else if (!(session->connection =
                 opf_connection_new(options, session->client, &handlers, session, &error)))
    opf_remote_run_fail(run, error);
}

static void on_client_message(OpfMessageKind kind, GVariant *body, gpointer data)
{
  Session *session = data;
  OpfRemoteRun *run = find_run(session, session->latest);
  const char *answer;

  if (kind == OPF_MESSAGE_START) {
    start(session, body);
  } else if (run && (kind == OPF_MESSAGE_PAUSE || !opf_remote_run_awaits_wire(run))) {
    opf_remote_run_steer(run, kind, body);
  } else if (run && kind == OPF_MESSAGE_ANSWER) {
    g_variant_get(body, "(m&s)", &answer);
    if (answer)
      opf_connection_answer(session->connection, answer);
    else
      cancel(session);
  } else if (run && (kind == OPF_MESSAGE_STOP || kind == OPF_MESSAGE_DISCARD)) {
    cancel(session);
  }
}

/* A client that goes without a stop was killed. As on one machine, the recording then ends and the
 * command goes on. */
static void on_client_closed(gpointer data)
{
  Session *session = data;
  const OpfRemoteRun *run = find_run(session, session->latest);

  session->has_client = FALSE;
  if (run && opf_remote_run_is_unstopped(run))
    cancel(session);
}

static void on_job_signal(int number, gpointer data)
{
  OpfRemoteRun *run = find_run(data, ((Session *)data)->latest);

  if (run)
    opf_remote_run_signal_job(run, number);
}

static gboolean is_over(gpointer number, gpointer run, gpointer unused)
{
  return !opf_remote_run_update(run);
}

static gboolean on_tick(gpointer data)
{
  Session *session = data;
  const OpfRemoteRun *run = find_run(session, session->latest);
  g_autoptr(GError) error = NULL;

  if (run && opf_remote_run_is_overdue(run, session->has_client)) {
    opf_fail(&error, OPF_ERROR_FAILED, _("The recorder on %s did not stop when it was asked to."),
             session->destination);
    break_off(error, session);
  }
  return G_SOURCE_CONTINUE;
}

static void serve(Session *session)
{
  while (session->has_client || g_hash_table_size(session->runs) > 0) {
    g_main_context_iteration(NULL, TRUE);
    g_hash_table_foreach_remove(session->runs, is_over, NULL);
    if (g_hash_table_size(session->runs) == 0)
      g_clear_handle_id(&session->timer, g_source_remove);
    else if (!session->timer)
      session->timer = g_timeout_add(TICK_MS, on_tick, session);
  }
}

int main(int argc, char **argv)
{
  static const OpfClientHandlers handlers = {on_client_message, on_client_closed};
  Session session = {.has_client = TRUE};
  int socket;

  opf_install_init();
  if (argc == 2 && opf_askpass_is_called())
    return opf_askpass_main(argv[1]);
  if (!opf_channel_find_socket(argc, argv, &socket))
    return 2;

  opf_job_signals_watch(on_job_signal, &session);
  session.runs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opf_remote_run_free);
  session.client = opf_client_link_new(socket, &handlers, &session);
  serve(&session);
  g_clear_pointer(&session.wire, opf_wire_free);
  if (session.connection)
    opf_connection_close(session.connection, TRUE);
  opf_client_link_free(session.client);
  g_hash_table_unref(session.runs);
  g_free(session.destination);
  return 0;
}
