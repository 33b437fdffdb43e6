/* One running broker: starting it through pkexec, and asking it. One thread at a time uses it. */
#pragma once

#include "access/access.h"
#include "broker/protocol.h"

typedef struct {
  OpfScope scope;
  int channel;
  GSubprocess *process;
} OpfBrokerLink;

/* The path of pkexec, if it can work here. Fails with OPF_ERROR_AUTH_NO_POLKIT. */
char *opf_broker_link_find_pkexec(GError **error);

/* Blocks while polkit asks. Fails as opf_access_elevate() does. */
OpfBrokerLink *opf_broker_link_start(OpfScope scope, GCancellable *cancellable, GError **error);

/* Closes the socket, which is the only way to end a process of root's. */
void opf_broker_link_free(OpfBrokerLink *link);

gboolean opf_broker_link_is_alive(const OpfBrokerLink *link);

/* Sends `request` with a copy of `fd` unless that is -1. Returns the descriptor of the reply, or -1
 * with errno, which is EPIPE if the broker is dead. */
int opf_broker_link_ask(OpfBrokerLink *link, const OpfBrokerRequest *request, int fd,
                        OpfBrokerRefusal *refusal);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBrokerLink, opf_broker_link_free)
