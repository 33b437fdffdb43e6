#include "config.h"

#include "recorder/remote/host/askpass.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/install.h"

#define VARIABLE "OPFLAME_ASKPASS_SOCKET"
#define LONGEST_TEXT 4096
/* The first byte of a packet that only tells something, such as to touch a security key. In the
 * others it is an OpfQuestion. */
#define NOTE 0xff

struct OpfAskpass {
  OpfClientLink *client;
  OpfFd listener, asker;
  guint watch;
};

/* The socket is abstract, so that nothing is left behind. Any user can connect to such a one. */
static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
  *address = (struct sockaddr_un){AF_UNIX};
  g_strlcpy(address->sun_path + 1, name, sizeof address->sun_path - 1);
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

static gboolean leads_to_same_user(int socket)
{
  struct ucred peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
         peer.uid == geteuid();
}

static gboolean on_connection(int fd, GIOCondition condition, gpointer data)
{
  OpfAskpass *askpass = data;
  g_auto(OpfFd) asker = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
  char packet[LONGEST_TEXT + 1] = "";

  if (!leads_to_same_user(asker) || recv(asker, packet, LONGEST_TEXT, 0) < 1)
    return G_SOURCE_CONTINUE;
  if ((guchar)packet[0] == NOTE) {
    opf_client_link_announce(askpass->client, packet + 1);
    return G_SOURCE_CONTINUE;
  }
  opf_fd_clear(&askpass->asker);
  askpass->asker = g_steal_fd(&asker);
  opf_client_link_ask(askpass->client, (OpfQuestion)packet[0], packet + 1);
  return G_SOURCE_CONTINUE;
}

static gboolean user_has_own_program(void)
{
  const char *requirement = g_getenv("SSH_ASKPASS_REQUIRE") ?: "";
  return g_getenv("SSH_ASKPASS") &&
         (g_str_equal(requirement, "force") || g_str_equal(requirement, "prefer"));
}

OpfAskpass *opf_askpass_new(GSubprocessLauncher *launcher, OpfClientLink *client, GError **error)
{
  g_autofree char *program = opf_install_helper_path("engine/recorder/remote", "opflame-remote");
  g_autofree char *name = g_uuid_string_random();
  g_auto(OpfFd) listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  struct sockaddr_un address;
  socklen_t size = make_address(&address, name);

  if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 1) != 0) {
    opf_fail_errno(error, errno, _("Cannot start ssh"));
    return NULL;
  }
  if (!user_has_own_program()) {
    g_subprocess_launcher_setenv(launcher, "SSH_ASKPASS", program, TRUE);
    g_subprocess_launcher_setenv(launcher, "SSH_ASKPASS_REQUIRE", "force", TRUE);
    g_subprocess_launcher_setenv(launcher, VARIABLE, name, TRUE);
  }
  OpfAskpass *askpass = g_new(OpfAskpass, 1);
  *askpass = (OpfAskpass){client, g_steal_fd(&listener), -1};
  askpass->watch = g_unix_fd_add(askpass->listener, G_IO_IN, on_connection, askpass);
  return askpass;
}

void opf_askpass_free(OpfAskpass *askpass)
{
  g_source_remove(askpass->watch);
  opf_fd_clear(&askpass->listener);
  opf_fd_clear(&askpass->asker);
  g_free(askpass);
}

void opf_askpass_answer(OpfAskpass *askpass, const char *text)
{
  send(askpass->asker, text, strlen(text) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  opf_fd_clear(&askpass->asker);
}

gboolean opf_askpass_is_called(void)
{
  return g_getenv(VARIABLE) != NULL;
}

static guchar classify(const char *prompt)
{
  const char *hint = g_getenv("SSH_ASKPASS_PROMPT") ?: "";

  if (g_str_equal(hint, "none"))
    return NOTE;
  /* ssh gives no hint when it asks about a host's key. It starts a server's own prompts with
   * "(USER@HOST)". */
  if (g_str_equal(hint, "confirm") || (*prompt != '(' && strstr(prompt, "(yes/no")))
    return OPF_QUESTION_TRUST;
  return OPF_QUESTION_SECRET;
}

int opf_askpass_main(const char *prompt)
{
  g_auto(OpfFd) fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  g_autoptr(GString) packet = g_string_new(prompt);
  char answer[LONGEST_TEXT + 1] = "";
  struct sockaddr_un address;
  socklen_t size = make_address(&address, g_getenv(VARIABLE));

  g_string_prepend_c(packet, (char)classify(prompt));
  if (connect(fd, (struct sockaddr *)&address, size) != 0 || !leads_to_same_user(fd) ||
      send(fd, packet->str, packet->len, MSG_NOSIGNAL) < 0 || recv(fd, answer, LONGEST_TEXT, 0) < 1)
    return EXIT_FAILURE;
  return puts(answer) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
