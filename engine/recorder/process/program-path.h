/* Finds what a command runs, as a shell would. The caller frees what is returned. */
#pragma once

#include "recorder/options.h"

/* The absolute path of the command's first word. */
char *opf_find_program(const OpfRecordOptions *options, GError **error);

/* The arguments for execve(). For a script without "#!", `program` becomes a shell. */
GStrv opf_arguments_for(const char **program, GStrv command);

/* `cause` is an errno. Returns FALSE. */
gboolean opf_fail_to_run(const char *name, int cause, GError **error);
