/* Drives opflame-recorder. The process starts with the first run and serves later ones too, so a
 * granted privilege lasts as long as this object. No call blocks; use it on the main context.
 *
 * Signals, in the order of a run:
 *   "authorizing" ()                  polkit is about to be asked; attach a terminal agent to
 *                                     opf_recorder_get_pid() now if one is needed
 *   "authorized" ()                   polkit has answered, either way; end that agent now
 *   "started" (const char *path)      the capture exists and can be followed
 *   "status" (OpfRecordStatus *)      twice a second
 *   "notice" (const char *code, const char *message)   a fallback or a warning; the capture has it
 * too "log" (const char *line)          what the recorder did, for the verbose log "finished"
 * (OpfRecordResult *, GError *)   once for each start; the error may be NULL */
#pragma once

#include <gio/gio.h>

#include "recorder/options.h"

/* A shell gives this plus N as the status of a command that signal N ended. */
#define OPF_SHELL_SIGNAL_BASE 128

typedef struct {
  guint64 elapsed; /* nanoseconds */
  guint64 samples;
  guint64 lost_samples;
  guint64 size; /* of the capture, in bytes */
  double samples_per_second;
  gboolean paused;
  gboolean finishing; /* sampling is over, and names are being resolved */
} OpfRecordStatus;

typedef struct {
  const char *path; /* of the capture; NULL if none was made, or it was discarded */
  OpfOutcome outcome;
  guint32 status; /* as in OpfRun; after a stop, the command's as a shell would give it */
  OpfRecordStatus totals;
} OpfRecordResult;

/* The command's standard streams. The recorder takes copies. */
typedef struct {
  int input, output, error;
  gboolean own_terminal; /* `input` is a terminal that becomes the command's controlling one */
} OpfStreams;

#define OPF_TYPE_RECORDER (opf_recorder_get_type())
G_DECLARE_FINAL_TYPE(OpfRecorder, opf_recorder, OPF, RECORDER, GObject)

/* Disposing of it ends a run as opf_recorder_stop() does, and then the process. */
OpfRecorder *opf_recorder_new(void);

/* Starts a run; `streams` may be NULL for this process's own. Failures arrive through "finished".
 * OPF_ERROR_AUTH_* means that polkit refused, and then the command was not started. */
void opf_recorder_start(OpfRecorder *self, const OpfRecordOptions *options,
                        const OpfStreams *streams);

/* The recorder's process id, or 0. */
GPid opf_recorder_get_pid(OpfRecorder *self);

/* Ends the run, or cancels the password prompt with G_IO_ERROR_CANCELLED. A launched command is
 * terminated with all that it started; attached processes go on. */
void opf_recorder_stop(OpfRecorder *self);

/* The same, but the command is sent `signal_number` first, or with 0 is given a moment to act on
 * a signal that the terminal has sent it. */
void opf_recorder_interrupt(OpfRecorder *self, int signal_number);

/* Stops, and removes what this run wrote. */
void opf_recorder_discard(OpfRecorder *self);

void opf_recorder_set_paused(OpfRecorder *self, gboolean paused);

/* Ends the recorder's process and waits for it, which is the one call that blocks. */
void opf_recorder_shut_down(OpfRecorder *self);
