/* The program that a run launched, as the client sees it. It may outlive the recording, and even
 * the recorder. Nothing else in Opflame signals it. Use it on the main context.
 *
 * Signals:
 *   "changed" ()                   any getter may have a new answer
 *   "missed-signal" (int number)   see opf_program_check_signal() */
#pragma once

#include <glib-object.h>

#include "recorder/options.h"

/* A shell gives this plus N as the status of a command that signal N ended. */
#define OPF_SHELL_SIGNAL_BASE 128

typedef enum {
  OPF_PROGRAM_UNBORN,   /* the run is being set up */
  OPF_PROGRAM_RECORDED, /* until the capture is finished */
  OPF_PROGRAM_LEFT,     /* the command, or something that it started, runs on unrecorded */
  OPF_PROGRAM_ENDING,   /* it has been told to end */
  OPF_PROGRAM_GONE,     /* only daemons remain, or it never started */
} OpfProgramState;

#define OPF_TYPE_PROGRAM (opf_program_get_type())
G_DECLARE_FINAL_TYPE(OpfProgram, opf_program, OPF, PROGRAM, GObject)

/* Takes over `link`, which leads to the keeper. Disposing of the object leaves the program running,
 * but hangs up a terminal of its own. */
OpfProgram *opf_program_new(int link, const OpfRecordOptions *options);

/* A copy of the link, or -1. While any process holds it, the program's terminal is not hung up. */
int opf_program_copy_link(OpfProgram *self);

/* Says that the run is over. If it `broke_off`, the program is still told to end when the duration
 * has passed. */
void opf_program_leave(OpfProgram *self, gboolean broke_off);

/* Takes in what has happened by now, without waiting for the main context. */
void opf_program_refresh(OpfProgram *self);

OpfProgramState opf_program_get_state(OpfProgram *self);

/* Of the command, or after its end of the first process that is left. The name is valid UTF-8. */
const char *opf_program_get_name(OpfProgram *self);
GPid opf_program_get_pid(OpfProgram *self);

/* The machine that it runs on, which its pid belongs to, or NULL for this one. */
const char *opf_program_get_host(OpfProgram *self);

/* Whether the command itself runs, whatever became of those that it started. */
gboolean opf_program_has_command(OpfProgram *self);

/* The command's status as a shell would give it, or -1 if that is not known. */
int opf_program_get_status(OpfProgram *self);

/* The signal that it was last told to end with, or 0. */
int opf_program_get_end_signal(OpfProgram *self);

/* Sends a signal to the command and all that it started, except daemons. The first call starts the
 * time of the option `kill_after`. */
void opf_program_end(OpfProgram *self, int signal_number);

/* Sends a signal to the command alone. */
void opf_program_signal_command(OpfProgram *self, int signal_number);

/* Sends a signal to the command's process group, as a terminal or a shell would. */
void opf_program_signal_job(OpfProgram *self, int signal_number);

/* For a client in the command's process group, which got a signal from `sender`. Emits
 * "missed-signal" if it was sent to the client alone. */
void opf_program_check_signal(OpfProgram *self, int signal_number, GPid sender);

/* Has this process stopped and continued along with the command, so that a shell sees one job. */
void opf_program_share_stops(OpfProgram *self);
gboolean opf_program_shares_stops(OpfProgram *self);
