/* Runs recordings from a terminal: signals, password prompts and notices. */
#pragma once

#include "recorder/client.h"

typedef struct {
  OpfRecorder *recorder; /* connect to its signals for more; it serves every run */
  gboolean quiet;        /* set this to print no notices */
  gboolean verbose;      /* set this to print the recorder's log */

  /* Of the last run. */
  char *path; /* NULL if it left no capture */
  OpfRecordStatus totals;
  gboolean interrupted; /* by a signal, so do not run again */
  gboolean broke_off;   /* as a helper was killed; the same, though the capture is there */
  int exit_status;      /* to pass on: the command's, or OPF_EXIT_RECORDER_FAILURE */

  GHashTable *notices; /* the messages that were printed; none is printed twice */
} OpfCliRecording;

OpfCliRecording *opf_cli_recording_new(void);

/* Waits for the recorder's process to end. */
void opf_cli_recording_free(OpfCliRecording *recording);

/* Iterates the default main context until the run is over. SIGINT, SIGTERM and SIGHUP stop it.
 * `streams` may be NULL. */
gboolean opf_cli_recording_run(OpfCliRecording *recording, const OpfRecordOptions *options,
                               const OpfStreams *streams, GError **error);

/* Prints why a recording could not be made, with what still works after a refusal, and returns
 * OPF_EXIT_RECORDER_FAILURE. `options` may be NULL. */
int opf_cli_recording_fail(const OpfRecordOptions *options, const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCliRecording, opf_cli_recording_free)
