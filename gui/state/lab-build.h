/* Runs make in a student's copy of a lab. It blocks, so call it off the main thread. */
#pragma once

#include <gio/gio.h>

typedef struct {
  gboolean succeeded;
  gboolean was_needed; /* something had changed since the last build */
  char *messages;      /* what make and the compiler said: the first lines, as plain text */
  guint32 error_line;  /* of the first error in the lab's source file, or 0 */
} OpfLabBuild;

/* `source` is the name of the file that the student edits. A build that fails is a result too. The
 * error is OPF_ERROR_NOT_FOUND without make or a compiler. */
OpfLabBuild *opf_lab_build_new(const char *folder, const char *source, GCancellable *cancellable,
                               GError **error);
void opf_lab_build_free(OpfLabBuild *build);
