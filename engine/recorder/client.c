#include "config.h"

#include "recorder/client.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/install.h"
#include "present/messages/wordings.h"
#include "recorder/channel.h"

struct _OpfRecorder {
  GObject parent;
  char *local_program; /* or NULL for the installed one */
  char *host;          /* that the process serves, or NULL */
  GSubprocess *process;
  OpfChannel *channel;
  guint input_watch, output_watch, failure_idle;
  int socket;
  gboolean busy;
  OpfProgram *program; /* of the present run, or NULL */
  gboolean stopping;
  int end_signal;
  char *path;
  GError *failure;
  OpfRecordStatus status;
  sigset_t ignored_signals;
};

static const int inherited_signals[] = {SIGHUP, SIGINT, SIGQUIT};

enum {
  LAUNCHING,
  CONNECTING,
  QUESTION,
  AUTHORIZING,
  AUTHORIZED,
  STARTED,
  STATUS,
  NOTICE,
  LOG,
  FINISHED,
  N_SIGNALS
};
static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE(OpfRecorder, opf_recorder, G_TYPE_OBJECT)

static void disconnect(OpfRecorder *self)
{
  g_clear_handle_id(&self->input_watch, g_source_remove);
  g_clear_handle_id(&self->output_watch, g_source_remove);
  g_clear_pointer(&self->channel, opf_channel_free);
  g_clear_object(&self->process);
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer data)
{
  OpfRecorder *self = data;
  if (!opf_channel_flush(self->channel, FALSE))
    return G_SOURCE_CONTINUE;
  self->output_watch = 0;
  return G_SOURCE_REMOVE;
}

static void send_message(OpfRecorder *self, OpfMessageKind kind, GVariant *body, const int *fds)
{
  g_autoptr(GVariant) owned = body ? g_variant_ref_sink(body) : NULL;

  if (!self->channel || !self->busy)
    return;
  opf_channel_send(self->channel, kind, owned, fds);
  if (!self->output_watch && !opf_channel_flush(self->channel, FALSE))
    self->output_watch = g_unix_fd_add(self->socket, G_IO_OUT, on_writable, self);
}

/* On another machine, the client there does this. */
static void end_program(OpfRecorder *self)
{
  if (self->program && !self->host && self->end_signal &&
      !opf_program_get_end_signal(self->program))
    opf_program_end(self->program, self->end_signal);
}

static void finish(OpfRecorder *self, const OpfRecordResult *result, const GError *error)
{
  /* A recorder that failed has not said that the stop is done. */
  if (self->stopping)
    end_program(self);
  if (self->program)
    opf_program_leave(self->program, !self->stopping);
  g_clear_object(&self->program);
  self->busy = FALSE;
  g_signal_emit(self, signals[FINISHED], 0, result, error);
}

static gboolean report_failure(gpointer data)
{
  g_autoptr(OpfRecorder) self = g_object_ref(data);
  g_autoptr(GError) error = g_steal_pointer(&self->failure);
  g_autofree char *path = g_steal_pointer(&self->path);

  self->failure_idle = 0;
  finish(self, &(OpfRecordResult){.path = path, .totals = self->status}, error);
  return G_SOURCE_REMOVE;
}

static void on_finished(OpfRecorder *self, GVariant *body)
{
  g_autoptr(GVariant) totals = NULL;
  OpfRecordResult result;
  const char *domain, *message;
  int code;

  g_variant_get(body, "(^&ayuu@" OPF_STATUS_TYPE "(&si&s))", &result.path, &result.outcome,
                &result.status, &totals, &domain, &code, &message);
  result.totals = opf_record_status_from_variant(totals);
  if (!*result.path)
    result.path = NULL;
  g_autoptr(GError) error =
      *domain ? g_error_new_literal(g_quark_from_string(domain), code, message) : NULL;
  finish(self, &result, error);
}

static void dispatch(OpfRecorder *self, OpfMessageKind kind, GVariant *body)
{
  const char *code, *text;
  guint question;

  switch (kind) {
  case OPF_MESSAGE_CONNECTING:
    g_variant_get(body, "(&s)", &text);
    g_signal_emit(self, signals[CONNECTING], 0, text);
    break;
  case OPF_MESSAGE_QUESTION:
    g_variant_get(body, "(u&s)", &question, &text);
    g_signal_emit(self, signals[QUESTION], 0, question, text);
    break;
  case OPF_MESSAGE_AUTHORIZING:
  case OPF_MESSAGE_AUTHORIZED:
    g_signal_emit(self, signals[kind == OPF_MESSAGE_AUTHORIZING ? AUTHORIZING : AUTHORIZED], 0);
    send_message(self, OPF_MESSAGE_GO_ON, NULL, NULL);
    break;
  case OPF_MESSAGE_STARTED:
    g_variant_get(body, "(^ay)", &self->path);
    g_signal_emit(self, signals[STARTED], 0, self->path);
    break;
  case OPF_MESSAGE_STATUS:
    self->status = opf_record_status_from_variant(body);
    g_signal_emit(self, signals[STATUS], 0, &self->status);
    break;
  case OPF_MESSAGE_NOTICE: {
    g_variant_get(body, "(&s&s)", &code, &text);
    g_autofree char *sentence = opf_message_text(text);
    g_signal_emit(self, signals[NOTICE], 0, code, sentence);
    break;
  }
  case OPF_MESSAGE_LOG:
    g_variant_get(body, "(&s)", &text);
    g_signal_emit(self, signals[LOG], 0, text);
    break;
  case OPF_MESSAGE_STOPPED:
    self->stopping = TRUE;
    end_program(self);
    break;
  case OPF_MESSAGE_FINISHED:
    on_finished(self, body);
    break;
  default:
    break;
  }
}

static void on_process_ended(GObject *object, GAsyncResult *result, gpointer data)
{
  g_autoptr(OpfRecorder) self = data;
  GSubprocess *process = G_SUBPROCESS(object);

  g_subprocess_wait_finish(process, result, NULL);
  if (g_subprocess_get_if_signaled(process))
    opf_fail(&self->failure, OPF_ERROR_FAILED, _("The recorder was ended by a signal: %s"),
             g_strsignal(g_subprocess_get_term_sig(process)));
  else
    opf_fail(&self->failure, OPF_ERROR_FAILED, _("The recorder ended unexpectedly, with status %d"),
             g_subprocess_get_exit_status(process));
  report_failure(self);
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
  g_autoptr(OpfRecorder) self = g_object_ref(data);
  gboolean alive = opf_channel_fill(self->channel);
  OpfMessageKind kind;

  for (GVariant *body; self->channel && (body = opf_channel_next(self->channel, &kind));) {
    dispatch(self, kind, body);
    g_variant_unref(body);
  }
  if (!alive && self->channel) {
    if (self->busy)
      g_subprocess_wait_async(self->process, NULL, on_process_ended, g_object_ref(self));
    disconnect(self);
  }
  return G_SOURCE_CONTINUE;
}

/* GLib resets some signals in a child, but a command must inherit what nohup has ignored. */
static void ignore_signals(gpointer signals_to_ignore)
{
  for (gsize i = 0; i < G_N_ELEMENTS(inherited_signals); i++)
    if (sigismember(signals_to_ignore, inherited_signals[i]))
      signal(inherited_signals[i], SIG_IGN);
}

static char *find_program(const OpfRecorder *self)
{
  if (self->host)
    return opf_install_helper_path("engine/recorder/remote", "opflame-remote");
  return self->local_program
             ? g_strdup(self->local_program)
             : opf_install_helper_path("engine/recorder/process", "opflame-recorder");
}

static gboolean spawn(OpfRecorder *self, GError **error)
{
  g_autofree char *program = find_program(self);
  int ends[2];

  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return opf_fail_errno(error, errno, _("Cannot start the recorder"));
  g_auto(OpfFd) ours = ends[0];
  /* The command inherits what we did: make's job server and MPI's channel are descriptors. */
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_INHERIT_FDS);
  g_autofree char *number = g_strdup_printf("%d", ends[1]);
  g_subprocess_launcher_set_child_setup(launcher, ignore_signals, &self->ignored_signals, NULL);
  g_subprocess_launcher_take_fd(launcher, ends[1], ends[1]);
  self->process = g_subprocess_launcher_spawn(launcher, error, program, number, NULL);
  if (!self->process) {
    /* Translators: what failed. The reason follows. */
    g_prefix_error(error, _("%s: "), _("Cannot start the recorder"));
    return FALSE;
  }
  self->socket = g_steal_fd(&ours);
  self->channel = opf_channel_new(self->socket);
  self->input_watch = g_unix_fd_add(self->socket, G_IO_IN | G_IO_HUP, on_readable, self);
  return TRUE;
}

/* A recorder that has left our session cannot launch another command in it. */
static gboolean make_sure_of_process(OpfRecorder *self, const char *host, GError **error)
{
  GPid pid = opf_recorder_get_pid(self);

  if (g_strcmp0(host, self->host) != 0) {
    disconnect(self);
    g_free(self->host);
    self->host = g_strdup(host);
  }
  if (self->process && (pid == 0 || getsid(pid) == pid)) {
    g_autoptr(GSubprocess) process = g_object_ref(self->process);
    disconnect(self);
    g_subprocess_wait(process, NULL, NULL);
  }
  return self->channel || spawn(self, error);
}

void opf_recorder_start(OpfRecorder *self, const OpfRecordOptions *options,
                        const OpfStreams *streams)
{
  const OpfStreams own = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  int link[2];

  g_return_if_fail(!self->busy);
  self->busy = TRUE;
  self->stopping = FALSE;
  self->end_signal = SIGTERM;
  self->status = (OpfRecordStatus){0};
  g_clear_pointer(&self->path, g_free);
  if (!opf_record_options_check(options, &self->failure) ||
      !make_sure_of_process(self, options->host, &self->failure) ||
      (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) != 0 &&
       !opf_fail_errno(&self->failure, errno, _("Cannot start the recorder")))) {
    self->failure_idle = g_idle_add(report_failure, self);
    return;
  }
  g_auto(OpfFd) our_end = link[0];
  g_auto(OpfFd) keepers_end = link[1];
  if (options->command && options->command[0]) {
    self->program = opf_program_new(g_steal_fd(&our_end), options);
    g_signal_emit(self, signals[LAUNCHING], 0, self->program);
  }
  g_autoptr(OpfRecordOptions) whole = opf_record_options_copy(options);
  if (!whole->environment && !whole->host)
    whole->environment = g_get_environ();
  if (!streams)
    streams = &own;
  send_message(
      self, OPF_MESSAGE_START,
      g_variant_new("(@a{sv}b)", opf_record_options_to_variant(whole), streams->own_terminal),
      (const int[]){streams->input, streams->output, streams->error, keepers_end});
}

GPid opf_recorder_get_pid(OpfRecorder *self)
{
  const char *pid = self->process ? g_subprocess_get_identifier(self->process) : NULL;
  return pid ? (GPid)g_ascii_strtoll(pid, NULL, 10) : 0;
}

void opf_recorder_answer(OpfRecorder *self, const char *answer)
{
  send_message(self, OPF_MESSAGE_ANSWER, g_variant_new("(ms)", answer), NULL);
}

void opf_recorder_stop_with(OpfRecorder *self, int signal_number)
{
  self->stopping = TRUE;
  self->end_signal = signal_number;
  send_message(self, OPF_MESSAGE_STOP, g_variant_new("(i)", signal_number), NULL);
}

void opf_recorder_stop(OpfRecorder *self)
{
  opf_recorder_stop_with(self, SIGTERM);
}

void opf_recorder_discard(OpfRecorder *self)
{
  self->stopping = TRUE;
  send_message(self, OPF_MESSAGE_DISCARD, NULL, NULL);
}

void opf_recorder_set_paused(OpfRecorder *self, gboolean paused)
{
  send_message(self, OPF_MESSAGE_PAUSE, g_variant_new("(b)", paused), NULL);
}

static void leave(OpfRecorder *self)
{
  /* Told to stop first, the recorder knows that the run was not cut short by a crash. */
  opf_recorder_stop_with(self, 0);
  g_clear_object(&self->program);
  g_clear_handle_id(&self->failure_idle, g_source_remove);
  disconnect(self);
  self->busy = FALSE;
}

void opf_recorder_shut_down(OpfRecorder *self)
{
  g_autoptr(GSubprocess) process = self->process ? g_object_ref(self->process) : NULL;
  leave(self);
  if (process)
    g_subprocess_wait(process, NULL, NULL);
}

static void opf_recorder_finalize(GObject *object)
{
  OpfRecorder *self = OPF_RECORDER(object);

  leave(self);
  g_free(self->local_program);
  g_free(self->host);
  g_free(self->path);
  g_clear_error(&self->failure);
  G_OBJECT_CLASS(opf_recorder_parent_class)->finalize(object);
}

static guint add_signal(const char *name, GType first, GType second)
{
  guint n_parameters = (first != G_TYPE_NONE) + (second != G_TYPE_NONE);
  return g_signal_new(name, OPF_TYPE_RECORDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                      n_parameters, first, second);
}

static void opf_recorder_class_init(OpfRecorderClass *klass)
{
  /* An error from the socket is made from its domain's name, which must be registered by then. */
  opf_error_quark();
  G_OBJECT_CLASS(klass)->finalize = opf_recorder_finalize;
  signals[LAUNCHING] = add_signal("launching", OPF_TYPE_PROGRAM, G_TYPE_NONE);
  signals[CONNECTING] = add_signal("connecting", G_TYPE_STRING, G_TYPE_NONE);
  signals[QUESTION] = add_signal("question", G_TYPE_UINT, G_TYPE_STRING);
  signals[AUTHORIZING] = add_signal("authorizing", G_TYPE_NONE, G_TYPE_NONE);
  signals[AUTHORIZED] = add_signal("authorized", G_TYPE_NONE, G_TYPE_NONE);
  signals[STARTED] = add_signal("started", G_TYPE_STRING, G_TYPE_NONE);
  signals[STATUS] = add_signal("status", G_TYPE_POINTER, G_TYPE_NONE);
  signals[NOTICE] = add_signal("notice", G_TYPE_STRING, G_TYPE_STRING);
  signals[LOG] = add_signal("log", G_TYPE_STRING, G_TYPE_NONE);
  signals[FINISHED] = add_signal("finished", G_TYPE_POINTER, G_TYPE_ERROR);
}

static void opf_recorder_init(OpfRecorder *self)
{
  struct sigaction action;

  self->socket = -1;
  sigemptyset(&self->ignored_signals);
  for (gsize i = 0; i < G_N_ELEMENTS(inherited_signals); i++)
    if (sigaction(inherited_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset(&self->ignored_signals, inherited_signals[i]);
}

OpfRecorder *opf_recorder_new(void)
{
  return g_object_new(OPF_TYPE_RECORDER, NULL);
}

OpfRecorder *opf_recorder_new_for_program(const char *program)
{
  OpfRecorder *self = opf_recorder_new();

  self->local_program = g_strdup(program);
  return self;
}
