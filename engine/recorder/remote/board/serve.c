#include "config.h"

#include "recorder/remote/board/serve.h"

#include <fcntl.h>
#include <signal.h>

#include "base/fd.h"
#include "recorder/remote/board/agent.h"
#include "recorder/remote/board/board-run.h"

typedef struct {
  OpfWire *wire;
  OpfRecorder *recorder;
  GHashTable *runs; /* by number; earlier ones stay for as long as their programs are followed */
  OpfBoardAgent *agent;
  guint32 latest;
  gboolean has_broker, is_connected;
} Server;

static void on_signal(int number)
{
}

/* The command shares this process's group, and the job's signals are meant for it. Handlers, unlike
 * SIG_IGN, do not outlive an exec. */
static void take_signals(void)
{
  static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGUSR1, SIGUSR2};
  const struct sigaction handler = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

  for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
    sigaction(numbers[i], &handler, NULL);
}

/* No child may hold the connection open. */
static int take_stream(int stream)
{
  g_auto(OpfFd) nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  int fd = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

  dup2(nowhere, stream);
  return fd;
}

static OpfBoardRun *find_run(const Server *server, guint32 number)
{
  return g_hash_table_lookup(server->runs, GUINT_TO_POINTER(number));
}

static gboolean start(Server *server, guint32 number, GVariant *body)
{
  const OpfBoardRun *latest = find_run(server, server->latest);

  if (number <= server->latest || (latest && opf_board_run_is_recording(latest)))
    return FALSE;
  server->latest = number;
  g_hash_table_insert(
      server->runs, GUINT_TO_POINTER(number),
      opf_board_run_new(server->wire, number, server->recorder, body, server->has_broker));
  return TRUE;
}

static void answer(Server *server, GVariant *body)
{
  const char *text;

  g_variant_get(body, "(&s)", &text);
  if (server->agent)
    opf_board_agent_answer(server->agent, text);
}

static gboolean on_received(OpfWireKind kind, guint32 number, GVariant *body, gpointer data)
{
  Server *server = data;
  OpfBoardRun *run = find_run(server, number);

  if (kind == OPF_WIRE_START)
    return start(server, number, body);
  if (kind == OPF_WIRE_ANSWER)
    answer(server, body);
  else if (run && kind == OPF_WIRE_RELEASE && !opf_board_run_is_recording(run))
    g_hash_table_remove(server->runs, GUINT_TO_POINTER(number));
  else if (run)
    return opf_board_run_take(run, kind, body);
  return TRUE;
}

static void on_ended(OpfWireEnd end, gpointer data)
{
  ((Server *)data)->is_connected = FALSE;
}

static void on_authorizing(Server *server)
{
  server->agent =
      opf_board_agent_start(opf_recorder_get_pid(server->recorder), server->wire, server->latest);
}

static void on_authorized(Server *server)
{
  g_clear_pointer(&server->agent, opf_board_agent_stop);
}

/* The recording ends, and the programs go on. */
static void wind_down(Server *server)
{
  g_autoptr(GList) runs = g_hash_table_get_values(server->runs);

  on_authorized(server);
  for (const GList *item = runs; item; item = item->next)
    opf_board_run_cut(item->data);
  g_clear_pointer(&server->wire, opf_wire_free);
  opf_recorder_shut_down(server->recorder);
  for (const GList *item = runs; item; item = item->next)
    while (opf_board_run_has_deadline(item->data))
      g_main_context_iteration(NULL, TRUE);
}

int opf_board_serve(gboolean has_broker)
{
  static const OpfWireHandlers handlers = {on_received, on_ended};
  static const char greeting[] = "\n" OPF_WIRE_GREETING "\n";
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);

  if (!self) {
    g_printerr("/proc is not mounted\n");
    return 1;
  }
  take_signals();
  setpgid(0, 0);
  if (write(STDOUT_FILENO, greeting, strlen(greeting)) < 0)
    return 1;

  g_autoptr(OpfRecorder) recorder = opf_recorder_new_for_program(self);
  g_autoptr(GHashTable) runs =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)opf_board_run_free);
  Server server = {
      .recorder = recorder, .runs = runs, .has_broker = has_broker, .is_connected = TRUE};
  int input = take_stream(STDIN_FILENO);

  server.wire = opf_wire_new(input, take_stream(STDOUT_FILENO), &handlers, &server);
  g_object_connect(recorder, "swapped-signal::authorizing", on_authorizing, &server,
                   "swapped-signal::authorized", on_authorized, &server, "swapped-signal::finished",
                   on_authorized, &server, NULL);
  while (server.is_connected)
    g_main_context_iteration(NULL, TRUE);
  wind_down(&server);
  return 0;
}
