/* The command that is launched. It is forked first and waits, so that events can be opened on it
 * before it executes. */
#pragma once

#include <sys/resource.h>

#include "recorder/process/control.h"

typedef struct {
  char *program; /* an absolute path */
  pid_t pid;     /* 0 before the fork and after the end; a stop does not wait for that */
  pid_t keeper;  /* its parent, or 0 */
  pid_t child;   /* ours: the keeper, or the leader of its session */
  int link;      /* to the keeper; readable at the command's end */
  int gate;
  int socket, inherited_socket; /* the ends from opf_command_add_socket(), or -1 */
  int socket_number;            /* these two are of the inherited one, in the command */
  guint64 socket_inode;
  gboolean is_released;
  gboolean lost_keeper; /* it was killed, so the command's end will not be known */

  /* After the end. */
  int wait_status;
  int interruption; /* the signal that its process group was told to end with, or 0 */
  gboolean has_family;
  struct rusage usage;
} OpfCommand;

/* Raises this process's limits on descriptors and locked memory. Commands get the old ones. */
void opf_command_lift_own_limits(void);

/* Checks the directory and finds the program, so that mistakes show before any password prompt. */
OpfCommand *opf_command_new(const OpfRecordOptions *options, GError **error);

/* A command that has been released goes on, and so does all that it started. */
void opf_command_free(OpfCommand *command);

/* Before the fork: makes a stream socket pair, of which the command inherits one end. Returns the
 * number that it has there, or -1. The other end is `socket`. */
int opf_command_add_socket(OpfCommand *command);

gboolean opf_command_fork(OpfCommand *command, OpfRequest *request, GStrv given_environment,
                          GError **error);

/* Lets it execute, and returns once it has. */
gboolean opf_command_release(OpfCommand *command, GError **error);

/* Returns whether it has ended. */
gboolean opf_command_poll(OpfCommand *command);

/* Whether its end was the doing of a signal to its job, such as Ctrl+C. A command that catches the
 * signal ends in its own way, but if it `is_repeated` that run is still not like the others. */
gboolean opf_command_was_interrupted(const OpfCommand *command, gboolean is_repeated);

/* Sets the outcome and the status of a run that `was_stopped`, or not. `command` may be NULL. */
void opf_command_set_outcome(const OpfCommand *command, gboolean was_stopped, OpfRun *row);

/* The CPU time so far of the command and all that it started, in nanoseconds. */
void opf_command_read_times(const OpfCommand *command, guint64 *user, guint64 *system);
