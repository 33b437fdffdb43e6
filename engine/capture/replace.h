/* Writing a capture to a path that the user named, without losing what is there. */
#pragma once

#include "base/output.h"

/* Fails unless `path` is free, empty, a capture, or a stream such as a pipe or /dev/null. For a
 * capture, the same goes for the name that it would be kept under. */
gboolean opf_capture_check_replaceable(const char *path, GError **error);

/* Checks that, and opens a private file whose commit keeps a replaced capture as FILE.old. */
OpfOutput *opf_capture_output_open(const char *path, GError **error);
