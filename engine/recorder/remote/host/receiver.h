/* Writes the capture of a remote run. A thread of its own reads what the board sends and names the
 * frames, which can take seconds. The main thread makes all of these calls. */
#pragma once

#include "recorder/process/sink.h"
#include "recorder/remote/host/client-link.h"

typedef struct OpfReceiver OpfReceiver;

/* Checks that the output can be written. `options` must outlive the receiver. */
OpfReceiver *opf_receiver_new(const OpfRecordOptions *options, GError **error);

/* Close the descriptor first. */
void opf_receiver_free(OpfReceiver *receiver);

/* Hands over the descriptor to write the board's capture to. The other end is closed when no more
 * can be taken. */
int opf_receiver_take_input(OpfReceiver *receiver);

/* Tells the client, once each, that the capture exists and what warnings it has got. */
void opf_receiver_report(OpfReceiver *receiver, OpfClientLink *client);

OpfSink *opf_receiver_sink(OpfReceiver *receiver);

/* Whether all has been taken in, after the descriptor was closed. */
gboolean opf_receiver_is_done(OpfReceiver *receiver);

/* Once it is done: completes the file. Fails if that cannot be written, or if what came was bad. */
gboolean opf_receiver_finish(OpfReceiver *receiver, GError **error);
gboolean opf_receiver_got_all(const OpfReceiver *receiver);
