/* The command that is launched. It is forked first and waits, so that events can be opened on it
 * before it executes. */
#pragma once

#include <sys/resource.h>

#include "recorder/process/control.h"

typedef struct {
  char *program; /* an absolute path */
  pid_t pid;     /* 0 before the fork and after the end */
  pid_t keeper;  /* its parent, or 0 */
  int link;      /* to the keeper; readable at the command's end */
  int gate;
  gboolean lost_keeper; /* it was killed, and so was the command, but not its children */
  int wait_status;
  struct rusage usage;
} OpfCommand;

/* Raises this process's limits on descriptors and locked memory. Commands get the old ones. */
void opf_command_lift_own_limits(void);

/* Checks the directory and finds the program, so that mistakes show before any password prompt. */
OpfCommand *opf_command_new(const OpfRecordOptions *options, GError **error);

/* Lets what the command has started live on, as a daemon should. */
void opf_command_spare_family(OpfCommand *command);

/* Ends the command and, unless they were spared, all that it started. */
void opf_command_free(OpfCommand *command);

gboolean opf_command_fork(OpfCommand *command, const OpfRequest *request, GStrv given_environment,
                          GError **error);

/* Lets it execute, and returns once it has. */
gboolean opf_command_release(OpfCommand *command, GError **error);

/* Returns whether it has ended. */
gboolean opf_command_poll(OpfCommand *command);
