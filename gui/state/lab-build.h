/* Builds a student's copy of a lab. It blocks, so call it off the main thread. */
#pragma once

#include "state/labs.h"

/* What the compiler said about one line of a file in the student's folder. */
typedef struct {
  char *path;
  guint32 line;
  gboolean is_error; /* and not a warning */
  char *text;        /* the whole message, from the file's name on */
} OpfDiagnostic;

typedef struct {
  gboolean succeeded;
  gboolean was_needed; /* something had changed since the last build, as far as that is known */
  char *messages;      /* what make and the compiler said: the first lines, as plain text */
  GArray *diagnostics; /* of OpfDiagnostic, the errors first */
} OpfLabBuild;

/* It runs make, or where that cannot be done the lab's own command. A build that fails is a result
 * too. The error is OPF_ERROR_NOT_FOUND if a tool is missing. */
OpfLabBuild *opf_lab_build_new(const OpfLab *lab, const char *folder, GCancellable *cancellable,
                               GError **error);
void opf_lab_build_free(OpfLabBuild *build);

/* The first error that has a line, or NULL. `build` may be NULL. */
const OpfDiagnostic *opf_lab_build_first_error(const OpfLabBuild *build);
