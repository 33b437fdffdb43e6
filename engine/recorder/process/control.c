#include "config.h"

#include "recorder/process/control.h"

#include <glib/gi18n.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/fd.h"

struct OpfControl {
  OpfChannel *channel;
  int socket;
  OpfFd changed;
  GThread *listener;

  GMutex lock; /* guards the rest */
  GCond news;
  OpfRequest *request;
  OpfRunControls requests;
  GCancellable *cancellable;
  gboolean may_go_on;
  gboolean closed;
};

static int termination_fd = -1;

static void on_signal(int number)
{
  int saved = errno;
  if (number == SIGTERM || number == SIGHUP)
    eventfd_write(termination_fd, 1);
  errno = saved;
}

/* Handlers, unlike masks and SIG_IGN, do not outlive an exec, so the command finds its signals as
 * the client left them. Ctrl+C is for the command and the client to act on. */
static void take_signals(void)
{
  static const int numbers[] = {SIGINT, SIGQUIT, SIGPIPE, SIGXFSZ, SIGTERM, SIGHUP};
  struct sigaction handler = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, before;

  termination_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
    if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(numbers[i], &handler, NULL);
}

void opf_request_free(OpfRequest *request)
{
  for (guint i = 0; i < OPF_N_STREAMS; i++)
    opf_fd_clear(&request->streams[i]);
  opf_fd_clear(&request->keepers_link);
  opf_record_options_free(request->options);
  g_free(request);
}

static void accept_request(OpfControl *control, GVariant *body)
{
  g_autoptr(GVariant) options = NULL;
  int fds[OPF_N_DESCRIPTORS];

  g_clear_pointer(&control->request, opf_request_free);
  control->request = g_new(OpfRequest, 1);
  g_variant_get(body, "(@a{sv}b)", &options, &control->request->own_terminal);
  control->request->options = opf_record_options_from_variant(options);
  opf_channel_take_fds(control->channel, fds);
  memcpy(control->request->streams, fds, sizeof control->request->streams);
  control->request->keepers_link = fds[OPF_N_STREAMS];
  control->requests = (OpfRunControls){0};
  g_object_unref(control->cancellable);
  control->cancellable = g_cancellable_new();
}

static gboolean has_type(GVariant *body, const char *type)
{
  return g_variant_is_of_type(body, G_VARIANT_TYPE(type));
}

static void handle(OpfControl *control, OpfMessageKind kind, GVariant *body)
{
  if (kind == OPF_MESSAGE_START && has_type(body, "(a{sv}b)"))
    accept_request(control, body);
  else if (kind == OPF_MESSAGE_PAUSE && has_type(body, "(b)"))
    g_variant_get(body, "(b)", &control->requests.paused);
  control->may_go_on |= kind == OPF_MESSAGE_GO_ON;
  control->requests.discard |= kind == OPF_MESSAGE_DISCARD;
  control->requests.stop |= kind == OPF_MESSAGE_STOP || kind == OPF_MESSAGE_DISCARD;
}

static gpointer listen_to_client(gpointer data)
{
  OpfControl *control = data;
  gboolean open = TRUE;

  while (open) {
    struct pollfd watched[] = {{control->socket, POLLIN}, {termination_fd, POLLIN}};
    OpfMessageKind kind;

    poll(watched, G_N_ELEMENTS(watched), -1);
    open = opf_channel_fill(control->channel) && !watched[1].revents;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    for (GVariant *body; (body = opf_channel_next(control->channel, &kind)); g_variant_unref(body))
      handle(control, kind, body);
    if (!open) {
      control->requests.abandoned = !control->requests.stop;
      control->closed = control->requests.stop = TRUE;
    }
    if (control->requests.stop)
      g_cancellable_cancel(control->cancellable);
    g_cond_signal(&control->news);
    eventfd_write(control->changed, 1);
  }
  return NULL;
}

OpfControl *opf_control_new(int socket)
{
  OpfControl *control = g_new0(OpfControl, 1);

  take_signals();
  control->channel = opf_channel_new(socket);
  control->socket = socket;
  control->changed = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  control->cancellable = g_cancellable_new();
  g_mutex_init(&control->lock);
  g_cond_init(&control->news);
  control->listener = g_thread_new("listener", listen_to_client, control);
  return control;
}

void opf_control_free(OpfControl *control)
{
  eventfd_write(termination_fd, 1);
  g_thread_join(control->listener);
  g_clear_pointer(&control->request, opf_request_free);
  g_object_unref(control->cancellable);
  opf_channel_free(control->channel);
  opf_fd_clear(&control->changed);
  g_mutex_clear(&control->lock);
  g_cond_clear(&control->news);
  g_free(control);
}

OpfRequest *opf_control_next_request(OpfControl *control)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
  while (!control->request && !control->closed)
    g_cond_wait(&control->news, &control->lock);
  return control->closed ? NULL : g_steal_pointer(&control->request);
}

int opf_control_fd(const OpfControl *control)
{
  return control->changed;
}

OpfRunControls opf_control_requests(OpfControl *control)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
  eventfd_read(control->changed, &(eventfd_t){0});
  return control->requests;
}

gboolean opf_control_check_wanted(OpfControl *control, GError **error)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
  return !g_cancellable_set_error_if_cancelled(control->cancellable, error);
}

/* Returns a reference to the run's cancellable. */
static GCancellable *tell_and_wait(OpfControl *control, OpfMessageKind kind)
{
  opf_channel_send(control->channel, kind, NULL, NULL);
  opf_channel_flush(control->channel, TRUE);

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
  while (!control->may_go_on && !control->closed)
    g_cond_wait(&control->news, &control->lock);
  control->may_go_on = FALSE;
  return g_object_ref(control->cancellable);
}

gboolean opf_control_elevate(OpfControl *control, OpfAccess *access, OpfScope scope, GError **error)
{
  opf_control_log(control, "%s",
                  scope == OPF_SCOPE_OWN ? _("Asking polkit for your own processes")
                                         : _("Asking polkit for the whole system"));
  g_autoptr(GCancellable) cancellable = tell_and_wait(control, OPF_MESSAGE_AUTHORIZING);
  gboolean granted = opf_access_elevate(access, scope, cancellable, error);
  g_object_unref(tell_and_wait(control, OPF_MESSAGE_AUTHORIZED));
  return granted;
}

void opf_control_started(OpfControl *control, const char *path)
{
  opf_channel_send(control->channel, OPF_MESSAGE_STARTED, g_variant_new("(^ay)", path), NULL);
}

void opf_control_stopped(OpfControl *control)
{
  opf_channel_send(control->channel, OPF_MESSAGE_STOPPED, NULL, NULL);
}

void opf_control_status(OpfControl *control, const OpfRecordStatus *status)
{
  if (opf_channel_flush(control->channel, FALSE))
    opf_channel_send(control->channel, OPF_MESSAGE_STATUS, opf_record_status_to_variant(status),
                     NULL);
}

static G_GNUC_PRINTF(1, 0) char *format_valid(const char *format, va_list arguments)
{
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  return g_utf8_make_valid(text, -1);
}

void opf_control_log(OpfControl *control, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = format_valid(format, arguments);
  va_end(arguments);
  opf_channel_send(control->channel, OPF_MESSAGE_LOG, g_variant_new("(s)", line), NULL);
}

void opf_control_notice(OpfControl *control, OpfBuilder *builder, const char *subject,
                        const char *format, ...)
{
  guint32 n_warnings = opf_builder_length(builder, OPF_TABLE_WARNINGS);
  va_list arguments;

  va_start(arguments, format);
  guint32 index = opf_builder_warn_valist(builder, subject, format, arguments);
  va_end(arguments);

  const OpfWarning *warning = opf_builder_row(builder, OPF_TABLE_WARNINGS, index);
  if (index == n_warnings)
    opf_channel_send(control->channel, OPF_MESSAGE_NOTICE,
                     g_variant_new("(ss)", warning->code, warning->message), NULL);
}

void opf_control_finished(OpfControl *control, const OpfRecordResult *result, const GError *error)
{
  opf_channel_send(control->channel, OPF_MESSAGE_FINISHED,
                   opf_record_result_to_variant(result, error), NULL);
  opf_channel_flush(control->channel, TRUE);
}
