/* opflame-broker: the only part of Opflame that runs as root. pkexec starts it. It answers requests
 * with descriptors until its socket closes, writes no file and launches nothing.
 * docs/security.md explains the design. Its few messages are for developers, and untranslated. */

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "broker/files.h"
#include "broker/serve.h"

#define CHANNEL STDIN_FILENO

static int fail(const char *reason)
{
  fprintf(stderr, "opflame-broker: %s\n", reason);
  return EXIT_FAILURE;
}

/* The socket must have been made by the user whom polkit authorized. */
static bool identify_caller(OpfBrokerGrant *grant)
{
  const char *authorized = getenv("PKEXEC_UID");
  struct ucred peer;
  int type;
  socklen_t peer_size = sizeof peer, type_size = sizeof type;
  char uid[16];

  if (!authorized || getsockopt(CHANNEL, SOL_SOCKET, SO_TYPE, &type, &type_size) < 0 ||
      type != SOCK_SEQPACKET || getsockopt(CHANNEL, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) < 0)
    return false;
  grant->uid = peer.uid;
  grant->gid = peer.gid;
  snprintf(uid, sizeof uid, "%u", peer.uid);
  return strcmp(uid, authorized) == 0;
}

static bool confine(void)
{
  /* Away from the terminal, whose keys signal even root. This fails only for a group's leader. */
  setsid();
  return getuid() == 0 && setgroups(0, NULL) == 0 && chdir("/") == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}

static bool reply(int fd, int error, OpfBrokerRefusal refusal)
{
  const OpfBrokerReply message = {OPF_BROKER_VERSION, error, refusal};
  return opf_broker_send(CHANNEL, &message, sizeof message, fd) == 0;
}

/* Returns false once the client is gone. */
static bool answer_request(const OpfBrokerGrant *grant)
{
  OpfBrokerRequest request;
  OpfBrokerRefusal refusal = OPF_BROKER_NOT_REFUSED;
  int received, fd = -1;

  if (opf_broker_receive(CHANNEL, &request, sizeof request, &received) < 0)
    return errno != EPIPE && reply(-1, errno, OPF_BROKER_MALFORMED);

  if (opf_broker_is_well_formed(&request, received)) {
    fd = opf_broker_serve(grant, &request, received, &refusal);
  } else {
    refusal = OPF_BROKER_MALFORMED;
    errno = EBADMSG;
  }
  bool sent = reply(fd, fd < 0 ? errno : 0, refusal);
  opf_broker_close(fd);
  opf_broker_close(received);
  return sent;
}

int main(int argc, char **argv)
{
  OpfBrokerGrant grant = {.whole_system =
                              argc == 2 && strcmp(argv[1], OPF_BROKER_ARGUMENT_SYSTEM) == 0};

  if (!grant.whole_system && (argc != 2 || strcmp(argv[1], OPF_BROKER_ARGUMENT_OWN) != 0))
    return fail("the argument must be " OPF_BROKER_ARGUMENT_OWN " or " OPF_BROKER_ARGUMENT_SYSTEM);
  if (!identify_caller(&grant))
    return fail("only Opflame starts this program, through pkexec and with a socket of its own");
  if (!confine())
    return fail("this program must run as root");
  if (!opf_broker_proc_has_our_pids())
    return fail("/proc belongs to another pid namespace, so no process can be checked");

  for (bool connected = reply(-1, 0, OPF_BROKER_NOT_REFUSED); connected;)
    connected = answer_request(&grant);
  return EXIT_SUCCESS;
}
