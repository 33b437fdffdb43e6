/* Gives Python's frames their rows in a profile, and stores the source of the user's scripts. */
#pragma once

#include "model/builder.h"
#include "python/reader.h"

/* Where a process's files are. */
typedef struct {
  const char *root;      /* or NULL: see opf_open_regular() */
  const char *directory; /* that relative paths start from, or NULL */
  /* If it was running before the recording: when it began, in seconds since 1970. Otherwise 0. */
  guint64 started;
} OpfPythonPlace;

typedef struct OpfPythonRows OpfPythonRows;

/* `builder` must outlive it. */
OpfPythonRows *opf_python_rows_new(OpfBuilder *builder, gboolean keeps_source);
void opf_python_rows_free(OpfPythonRows *rows);

OpfFrameId opf_python_rows_frame(OpfPythonRows *rows, const OpfPythonPlace *place,
                                 const OpfPythonFrame *frame);

/* These two take what the function above has returned. */

gboolean opf_python_rows_is_own(const OpfPythonRows *rows, OpfFrameId frame);

/* The start of the frame's line in the stored source, or NULL. The caller frees. */
char *opf_python_rows_source_line(const OpfPythonRows *rows, OpfFrameId frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfPythonRows, opf_python_rows_free)
