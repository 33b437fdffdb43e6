/* opflame-marks, the process that gives the program its rings for marks. A thread that makes its
 * first mark waits for an answer with no time limit, so the answers must not depend on a recorder
 * that may be busy or stopped. A few are always sent ahead, and the server goes on by itself if
 * it is stopped. Once it has ended, which it does with the recorder, requests fail at once. */
#pragma once

#include <glib.h>

typedef struct OpfRingServer OpfRingServer;

/* Answers the requests on `socket`, which the caller must then close. NULL if it cannot start. */
OpfRingServer *opf_ring_server_new(int socket);
void opf_ring_server_free(OpfRingServer *server);

/* The descriptor of the next ring that was given out, or -1. It has OPF_MAX_MARK_RING_BYTES. */
int opf_ring_server_take(OpfRingServer *server);

/* Whether the program has asked for a ring in vain, as far as the above has found. */
gboolean opf_ring_server_has_refused(const OpfRingServer *server);
