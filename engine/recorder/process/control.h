/* The recorder's side of the conversation with its client. A thread of its own listens, so that a
 * password prompt can be cancelled. The main thread makes all of these calls. */
#pragma once

#include "access/access.h"
#include "model/builder.h"
#include "recorder/channel.h"

typedef struct OpfControl OpfControl;

typedef struct {
  OpfRecordOptions *options;
  int streams[OPF_N_STREAMS];
  gboolean own_terminal;
  int keepers_link; /* to the client */
} OpfRequest;

/* What the client wants of the present run. */
typedef struct {
  gboolean stop;
  gboolean discard;
  gboolean paused;
  gboolean abandoned; /* it went away, or the recorder was told to end, without a stop */
} OpfRunControls;

/* Takes over `socket`, and the process's signals. */
OpfControl *opf_control_new(int socket);
void opf_control_free(OpfControl *control);

/* Waits for the next run. Returns NULL when there will be none. */
OpfRequest *opf_control_next_request(OpfControl *control);
void opf_request_free(OpfRequest *request);

/* A descriptor that is readable when the requests have changed since they were last read. */
int opf_control_fd(const OpfControl *control);
OpfRunControls opf_control_requests(OpfControl *control);

/* Fails with G_IO_ERROR_CANCELLED if the run is to stop. */
gboolean opf_control_check_wanted(OpfControl *control, GError **error);

/* Asks polkit for `scope`, while the client sees to an agent. */
gboolean opf_control_elevate(OpfControl *control, OpfAccess *access, OpfScope scope,
                             GError **error);

/* None of these waits for a client that has stopped reading. */
void opf_control_started(OpfControl *control, const char *path);
void opf_control_stopped(OpfControl *control);
void opf_control_status(OpfControl *control, const OpfRecordStatus *status);
void opf_control_log(OpfControl *control, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Like opf_builder_warn(), and tells the client too; once for each message. */
void opf_control_notice(OpfControl *control, OpfBuilder *builder, const char *subject,
                        const char *format, ...) G_GNUC_PRINTF(4, 5);

void opf_control_finished(OpfControl *control, const OpfRecordResult *result, const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfControl, opf_control_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRequest, opf_request_free)
