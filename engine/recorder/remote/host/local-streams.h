/* The streams here that stand for a remote command's. A terminal passes keys on as they are typed,
 * since the board's terminal edits and echoes them. */
#pragma once

#include <sys/ioctl.h>

#include "recorder/remote/streams.h"

typedef struct OpfLocalStreams OpfLocalStreams;

/* Takes over the three descriptors. `own_terminal` is as in OpfStreams. */
OpfLocalStreams *opf_local_streams_new(const int *fds, gboolean own_terminal);

/* Gives the terminal its modes back. */
void opf_local_streams_free(OpfLocalStreams *local);

OpfWireStreams opf_local_streams_kinds(const OpfLocalStreams *local);
struct winsize opf_local_streams_size(const OpfLocalStreams *local);

/* Starts to pass on the output. */
void opf_local_streams_connect(OpfLocalStreams *local, OpfRemoteStreams *streams);

/* Starts to pass on the input. Call it again from time to time, as a shell resets the terminal of a
 * job that it stops. */
void opf_local_streams_pass_input(OpfLocalStreams *local, OpfRemoteStreams *streams);
