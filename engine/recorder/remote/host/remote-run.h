/* One run on another machine, from the client's request until nobody follows its program. */
#pragma once

#include "recorder/remote/host/client-link.h"
#include "recorder/remote/wire.h"

typedef struct OpfRemoteRun OpfRemoteRun;

/* `request` is the body of OPF_MESSAGE_START, whose descriptors it takes over. If the capture
 * cannot be written, the run has failed already. */
OpfRemoteRun *opf_remote_run_new(OpfClientLink *client, guint32 number, GVariant *request,
                                 const int *fds);
void opf_remote_run_free(OpfRemoteRun *run);

const OpfRecordOptions *opf_remote_run_get_options(const OpfRemoteRun *run);

/* Whether it has neither been started nor failed. */
gboolean opf_remote_run_awaits_wire(const OpfRemoteRun *run);
void opf_remote_run_start(OpfRemoteRun *run, OpfWire *wire);

/* Takes the client's stop, discard, pause or answer, for a run that has been started. A pause
 * may come before that. */
void opf_remote_run_steer(OpfRemoteRun *run, OpfMessageKind kind, GVariant *body);

/* Whether the board records, and has not been asked to stop. */
gboolean opf_remote_run_is_unstopped(const OpfRemoteRun *run);

/* Whether the board was asked to stop long ago, and has not. While `is_awaited`, one that still
 * sends the capture gets more time. */
gboolean opf_remote_run_is_overdue(const OpfRemoteRun *run, gboolean is_awaited);

/* Takes a message from the board. Returns FALSE if it makes no sense. */
gboolean opf_remote_run_take(OpfRemoteRun *run, OpfWireKind kind, GVariant *body);

void opf_remote_run_signal_job(OpfRemoteRun *run, int number);

/* Says that there is no wire, or none any more. What has arrived is kept. */
void opf_remote_run_fail(OpfRemoteRun *run, const GError *error);

/* Does what has become possible. Call it after every event, and a few times a second. Returns
 * FALSE when nothing is left to do. */
gboolean opf_remote_run_update(OpfRemoteRun *run);
