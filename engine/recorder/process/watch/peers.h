/* Says where another process's network socket leads. Asking the socket itself would take a copy of
 * its descriptor, which delays the program's close(). So this reads the list of all sockets. That
 * takes a millisecond or more, and is no job for the watcher. */
#pragma once

#include "recorder/process/watch/descriptors.h"

typedef struct OpfPeers OpfPeers;

OpfPeers *opf_peers_new(void);
void opf_peers_free(OpfPeers *peers);

/* The address and port that a socket has connected to, valid until the next call; or NULL. The
 * addresses of a server's clients are nobody's business, and are left out. */
const char *opf_peers_find(OpfPeers *peers, guint32 pid, const OpfNetworkSocket *socket,
                           gboolean *listens);
