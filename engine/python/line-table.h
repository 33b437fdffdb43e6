/* Decodes the line table of a code object, as CPython has written them since 3.11. */
#pragma once

#include <glib.h>

#define OPF_PYTHON_NO_LINE (-1)

/* The instructions from the previous range's end up to `end`, in units of two bytes. */
typedef struct {
  guint32 end;
  gint32 line; /* or OPF_PYTHON_NO_LINE */
} OpfPythonLineRange;

/* A new array of OpfPythonLineRange. Any bytes are accepted. */
GArray *opf_python_lines_decode(const guint8 *table, gsize size, gint32 first_line);

/* The line of an instruction, or else of the last one before it that has any; or 0. */
guint32 opf_python_line_at(const GArray *ranges, guint32 instruction);
