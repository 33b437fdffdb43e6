/* Drives opflame-recorder. The process starts with the first run and serves later ones too, so a
 * granted privilege lasts as long as this object. Use it on the main context.
 *
 * With the option `host`, opflame-remote takes the recorder's place, and one connection serves all
 * runs on that machine.
 *
 * Signals, in the order of a run:
 *   "launching" (OpfProgram *)        the run has a command, which is about to be launched
 *   "connecting" (const char *doing)  a step on the way to another machine
 *   "question" (OpfQuestion, const char *text)
 *                                     call opf_recorder_answer(). The text may have several lines.
 *                                     "started" and "finished" withdraw the question
 *   "authorizing" ()                  polkit is about to be asked; attach a terminal agent to
 *                                     opf_recorder_get_pid() now if one is needed
 *   "authorized" ()                   polkit has answered, either way; end that agent now
 *   "started" (const char *path)      the capture exists and can be followed
 *   "status" (OpfRecordStatus *)      twice a second
 *   "notice" (const char *code, const char *message)
 *                                     a fallback or a warning; the capture has it too
 *   "log" (const char *line)          what the recorder did, for the verbose log
 *   "finished" (OpfRecordResult *, GError *)
 *                                     once for each start; the error may be NULL. The capture is
 *                                     on the disk, but the program may still be running */
#pragma once

#include <gio/gio.h>

#include "recorder/program.h"

typedef struct {
  guint64 elapsed; /* nanoseconds */
  guint64 samples;
  guint64 lost_samples;
  guint64 size; /* of the capture, in bytes */
  double samples_per_second;
  gboolean paused;
  gboolean finishing;  /* sampling is over, and names are being resolved */
  gboolean simulating; /* `samples` are the instructions so far */
} OpfRecordStatus;

typedef struct {
  const char *path; /* of the capture; NULL if none was made, or it was discarded */
  OpfOutcome outcome;
  guint32 status; /* as in OpfRun */
  OpfRecordStatus totals;
} OpfRecordResult;

/* The command's standard streams. The recorder takes copies. */
typedef struct {
  int input, output, error;
  gboolean own_terminal; /* `input` is a terminal that becomes the command's controlling one */
} OpfStreams;

typedef enum {
  OPF_QUESTION_SECRET, /* a password or a passphrase */
  OPF_QUESTION_TRUST,  /* ssh wants "yes", as for a new host's key */
  OPF_QUESTION_COPY,   /* whether to copy the recorder to the other machine; any answer agrees */
} OpfQuestion;

#define OPF_TYPE_RECORDER (opf_recorder_get_type())
G_DECLARE_FINAL_TYPE(OpfRecorder, opf_recorder, OPF, RECORDER, GObject)

/* Disposing of it ends a run and then the process, but not a launched program. */
OpfRecorder *opf_recorder_new(void);

/* The same, with the recorder at this path. */
OpfRecorder *opf_recorder_new_for_program(const char *program);

/* Starts a run; `streams` may be NULL for this process's own. Failures arrive through "finished".
 * OPF_ERROR_AUTH_* means that polkit refused, and then the command was not started. */
void opf_recorder_start(OpfRecorder *self, const OpfRecordOptions *options,
                        const OpfStreams *streams);

/* The recorder's process id, or 0. */
GPid opf_recorder_get_pid(OpfRecorder *self);

/* Answers the open question. NULL ends the run with G_IO_ERROR_CANCELLED. */
void opf_recorder_answer(OpfRecorder *self, const char *answer);

/* Ends the run, or cancels the password prompt with G_IO_ERROR_CANCELLED. A launched program is
 * sent SIGTERM, as it is when the duration is over; attached processes go on. */
void opf_recorder_stop(OpfRecorder *self);

/* The same with another signal, or with 0 to leave the program running. */
void opf_recorder_stop_with(OpfRecorder *self, int signal_number);

/* Stops, and removes what this run wrote. */
void opf_recorder_discard(OpfRecorder *self);

void opf_recorder_set_paused(OpfRecorder *self, gboolean paused);

/* Ends the recorder's process and waits for it. opflame-remote stays for as long as one of its
 * programs is followed, so let go of those first. */
void opf_recorder_shut_down(OpfRecorder *self);
