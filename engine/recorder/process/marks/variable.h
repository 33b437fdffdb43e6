/* The variable that names the socket for marks. A process may close the socket and keep the
 * variable, as the children of Python's subprocess do. If a connection of its own then got that
 * number, Sysprof's library would write to it and wait for an answer. */
#pragma once

#include "recorder/process/command.h"

#define OPF_MARKS_VARIABLE "SYSPROF_CONTROL_FD"

/* If the process has lost the command's socket, and has so many files open that it may come to
 * its number, or nobody will look again, renames the variable in its memory. The library looks for
 * it in each new thread. */
void opf_marks_variable_withdraw_if_stale(const OpfCommand *command, guint32 pid,
                                          gboolean is_last_chance);
