/* Runs recordings from a terminal: signals, password prompts and notices.
 *
 * A launched command is in this process's group, so the terminal's keys reach it directly, and the
 * recording goes on until it ends. A signal that is sent to this process alone is a stop. */
#pragma once

#include "recorder/client.h"

typedef struct {
  OpfRecorder *recorder; /* connect to its signals for more; it serves every run */
  gboolean quiet;        /* set this to print errors only */
  gboolean verbose;      /* set this to print the recorder's log */

  /* Of the last run. */
  char *path; /* NULL if it left no capture */
  OpfRecordStatus totals;
  OpfOutcome outcome;
  gboolean interrupted; /* by a signal, so do not run again */
  gboolean broke_off;   /* it failed, or a helper was killed; the same */
  int exit_status;      /* to pass on: the command's, or OPF_EXIT_RECORDER_FAILURE */

  GHashTable *notices; /* the messages that were printed; none is printed twice */

  /* Private. */
  OpfProgram *program;
  gboolean has_own_streams, is_stopping, got_ctrl_c;
} OpfCliRecording;

/* Takes over this process's signals. */
OpfCliRecording *opf_cli_recording_new(void);

/* Waits for the recorder's process to end. */
void opf_cli_recording_free(OpfCliRecording *recording);

/* Refuses a number of runs that is out of range, or that would never be reached. */
gboolean opf_cli_check_runs(int runs, const OpfRecordOptions *options, GError **error);

/* Iterates the default main context until the capture is finished. `streams` may be NULL. Show the
 * result next, and then call opf_cli_recording_wait(). */
gboolean opf_cli_recording_run(OpfCliRecording *recording, const OpfRecordOptions *options,
                               const OpfStreams *streams, GError **error);

/* Waits, saying so, for a command that has outlived its recording. That completes `exit_status`. */
void opf_cli_recording_wait(OpfCliRecording *recording);

/* Returns `status`, unless Ctrl+C has ended the command under a shell. Then it ends this process
 * with SIGINT, as only that makes the shell leave a loop or a script. */
int opf_cli_recording_exit(OpfCliRecording *recording, int status);

/* Prints why a recording could not be made, with what still works after a refusal, and returns
 * OPF_EXIT_RECORDER_FAILURE. `options` may be NULL. */
int opf_cli_recording_fail(const OpfRecordOptions *options, const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCliRecording, opf_cli_recording_free)
