#include "config.h"

#include "access/broker-link.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "base/install.h"

#define PKEXEC_DISMISSED 126
#define PKEXEC_NOT_AUTHORIZED 127

char *opf_broker_link_find_pkexec(GError **error)
{
  g_autofree char *pkexec = g_find_program_in_path("pkexec");

  if (!pkexec)
    opf_fail(error, OPF_ERROR_AUTH_NO_POLKIT,
             _("Permission cannot be requested, because polkit’s pkexec is not installed"));
  else if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
    opf_fail(error, OPF_ERROR_AUTH_NO_POLKIT,
             _("Permission cannot be requested, because Opflame runs in a sandbox that forbids "
               "gaining privileges"));
  else
    return g_steal_pointer(&pkexec);
  return NULL;
}

/* Takes `channel`. */
static GSubprocess *spawn_pkexec(OpfScope scope, int channel, GError **error)
{
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *broker = opf_install_helper_path("engine/broker", "opflame-broker");
  g_autofree char *pkexec = opf_broker_link_find_pkexec(error);

  g_subprocess_launcher_take_stdin_fd(launcher, channel);
  /* pkexec refuses to run with a SHELL that /etc/shells lacks, or with '/', '%' or ".." in
   * variables such as DISPLAY and LANG. Neither it nor the broker needs any. */
  g_subprocess_launcher_set_environ(launcher, (char *[]){NULL});
  if (!pkexec)
    return NULL;
  if (!g_file_test(broker, G_FILE_TEST_IS_EXECUTABLE)) {
    opf_fail(error, OPF_ERROR_NOT_FOUND, _("The privileged helper “%s” is missing"), broker);
    return NULL;
  }
  return g_subprocess_launcher_spawn(
      launcher, error, pkexec, "--disable-internal-agent", broker,
      scope == OPF_SCOPE_SYSTEM ? OPF_BROKER_ARGUMENT_SYSTEM : OPF_BROKER_ARGUMENT_OWN, NULL);
}

/* pkexec has one status for most failures. Its messages tell them apart, and are not translated. */
static gboolean explain_status(OpfScope scope, int status, const char *said, GError **error)
{
  if (status == PKEXEC_DISMISSED)
    return opf_fail(error, OPF_ERROR_AUTH_DISMISSED, _("The password prompt was dismissed"));
  if (status != PKEXEC_NOT_AUTHORIZED)
    return opf_fail(error, OPF_ERROR_FAILED, _("The privileged helper did not start: %s"), said);
  if (strstr(said, "No authentication agent"))
    return opf_fail(error, OPF_ERROR_AUTH_NO_AGENT,
                    _("A password is needed, but no authentication agent is running to ask for it. "
                      "Start your desktop’s polkit agent, or use opflame-cli in a terminal"));
  if (!strstr(said, "Not authorized"))
    return opf_fail(error, OPF_ERROR_AUTH_NO_POLKIT,
                    _("Permission cannot be requested, because polkit is not working (%s)"), said);
  return opf_fail(error, OPF_ERROR_AUTH_DENIED, "%s",
                  scope == OPF_SCOPE_SYSTEM
                      ? _("Permission to profile the whole system and other users’ processes was "
                          "denied. It takes an administrator’s password")
                      : _("Permission to profile your own processes with the kernel was denied. "
                          "It takes an administrator’s password, or a rule that they install"));
}

static gboolean explain_exit(OpfBrokerLink *link, GCancellable *cancellable, GError **error)
{
  g_autoptr(GBytes) output = NULL;

  if (!g_subprocess_communicate(link->process, NULL, cancellable, NULL, &output, error))
    return FALSE;
  if (g_subprocess_get_if_signaled(link->process)) {
    int signal = g_subprocess_get_term_sig(link->process);
    if (signal == SIGINT)
      return explain_status(link->scope, PKEXEC_DISMISSED, "", error);
    return explain_status(link->scope, EXIT_FAILURE, g_strsignal(signal), error);
  }

  gsize size;
  const char *bytes = g_bytes_get_data(output, &size);
  g_autofree char *said = g_utf8_make_valid(size ? bytes : "", (gssize)size);
  return explain_status(link->scope, g_subprocess_get_exit_status(link->process),
                        g_strdelimit(g_strstrip(said), "\n", ' '), error);
}

static gboolean await_greeting(OpfBrokerLink *link, GCancellable *cancellable, GError **error)
{
  GPollFD waited[2] = {{.fd = link->channel, .events = G_IO_IN}};
  gboolean cancels = g_cancellable_make_pollfd(cancellable, &waited[1]);
  OpfBrokerReply greeting;
  int none;

  TEMP_FAILURE_RETRY(g_poll(waited, cancels ? 2 : 1, -1));
  if (cancels)
    g_cancellable_release_fd(cancellable);
  if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
    /* While pkexec waits for polkit, it may still be signalled, and that closes the prompt. */
    g_subprocess_force_exit(link->process);
    return FALSE;
  }

  int failed = opf_broker_receive(link->channel, &greeting, sizeof greeting, &none);
  if (failed && errno == EPIPE)
    return explain_exit(link, cancellable, error);
  if (failed || greeting.version != OPF_BROKER_VERSION)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("The privileged helper belongs to another version. Start Opflame again"));
  return TRUE;
}

OpfBrokerLink *opf_broker_link_start(OpfScope scope, GCancellable *cancellable, GError **error)
{
  int ends[2];

  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
    opf_fail_errno(error, errno, _("Cannot start the privileged helper"));
    return NULL;
  }

  g_autoptr(OpfBrokerLink) link = g_new(OpfBrokerLink, 1);
  *link = (OpfBrokerLink){scope, ends[0], spawn_pkexec(scope, ends[1], error)};
  if (!link->process || !await_greeting(link, cancellable, error))
    return NULL;
  return g_steal_pointer(&link);
}

void opf_broker_link_free(OpfBrokerLink *link)
{
  /* Unlike close(), this reaches the broker though copies of the descriptor are open. */
  shutdown(link->channel, SHUT_RDWR);
  close(link->channel);
  g_clear_object(&link->process);
  g_free(link);
}

gboolean opf_broker_link_is_alive(const OpfBrokerLink *link)
{
  struct pollfd state = {.fd = link->channel};
  return poll(&state, 1, 0) <= 0;
}

int opf_broker_link_ask(OpfBrokerLink *link, const OpfBrokerRequest *request, int fd,
                        OpfBrokerRefusal *refusal)
{
  OpfBrokerRequest versioned = *request;
  OpfBrokerReply reply;
  int answer;

  versioned.version = OPF_BROKER_VERSION;
  if (opf_broker_send(link->channel, &versioned, sizeof versioned, fd) < 0 ||
      opf_broker_receive(link->channel, &reply, sizeof reply, &answer) < 0)
    return -1;
  *refusal = reply.refusal;
  errno = reply.error;
  return answer;
}
