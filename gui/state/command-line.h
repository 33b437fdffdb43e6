/* Reads a typed command as a shell would. A plain one runs directly, so that no shell shows in its
 * profile; one with pipes, redirections, variables or patterns runs through /bin/sh. */
#pragma once

#include "recorder/options.h"

/* Without the spaces around it, but for one that a backslash quotes. The caller frees. */
char *opf_command_line_trim(const char *line);

/* Sets the options' command, and adds leading NAME=value words to their environment. A blank line
 * gives no command. Fails with OPF_ERROR_USAGE. */
gboolean opf_command_line_apply(const char *line, OpfRecordOptions *options, GError **error);

/* Adds NAME=value words to the options' environment. Fails with OPF_ERROR_USAGE. */
gboolean opf_command_line_apply_variables(const char *line, OpfRecordOptions *options,
                                          GError **error);

/* What was typed to get a run's command. The caller frees. */
char *opf_command_line_of_run(const char *command);

/* The file name of the program that a run's command starts with. The caller frees. */
char *opf_command_line_program(const char *command);
