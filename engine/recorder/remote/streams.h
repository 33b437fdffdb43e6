/* Carries a run's streams over the wire. A stream is read only as fast as the other end writes it
 * out, so a slow reader holds up its own stream and no other message. */
#pragma once

#include "recorder/remote/wire.h"

typedef struct OpfRemoteStreams OpfRemoteStreams;

OpfRemoteStreams *opf_remote_streams_new(OpfWire *wire, guint32 run);
void opf_remote_streams_free(OpfRemoteStreams *streams);

/* These take over `fd`, and leave its flags alone, as other processes may share them. */
void opf_remote_streams_send(OpfRemoteStreams *streams, OpfWireStream stream, int fd);
void opf_remote_streams_receive(OpfRemoteStreams *streams, OpfWireStream stream, int fd);

/* Takes OPF_WIRE_DATA or OPF_WIRE_TAKEN. Returns FALSE if it makes no sense. */
gboolean opf_remote_streams_take(OpfRemoteStreams *streams, OpfWireKind kind, GVariant *body);

/* Sends at once what a stream holds, so that it comes before the next message. Its descriptor must
 * not block. */
void opf_remote_streams_flush(OpfRemoteStreams *streams, OpfWireStream stream);

/* Stops sending a stream, and returns its descriptor, or -1 if it had ended. */
int opf_remote_streams_steal(OpfRemoteStreams *streams, OpfWireStream stream);

/* Takes no more of a stream. What has arrived is still written out, and then it is closed. */
void opf_remote_streams_end(OpfRemoteStreams *streams, OpfWireStream stream);

/* Says that the wire is gone, which ends every stream. */
void opf_remote_streams_cut(OpfRemoteStreams *streams);

/* Notes how much output has arrived, and tells whether that much has been written out. */
void opf_remote_streams_mark(OpfRemoteStreams *streams);
gboolean opf_remote_streams_passed_mark(const OpfRemoteStreams *streams);
