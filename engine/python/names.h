/* The Python functions of a recording, each once. Any thread may add to them. */
#pragma once

#include <glib.h>

/* Immutable, and valid as long as the names are. */
typedef struct {
  const char *name; /* qualified, such as Parser.feed */
  const char *path; /* as Python has it: it may be relative, or in angle brackets */
  guint32 line;
  guint32 index; /* numbers them from 0 up */
} OpfPythonFunction;

/* Reference counted. */
typedef struct OpfPythonNames OpfPythonNames;

OpfPythonNames *opf_python_names_new(void);
OpfPythonNames *opf_python_names_ref(OpfPythonNames *names);
void opf_python_names_unref(OpfPythonNames *names);

/* Past OPF_MAX_PYTHON_NAMES_BYTES, all new functions are one, named "[unknown]". */
const OpfPythonFunction *opf_python_names_add(OpfPythonNames *names, const char *name,
                                              const char *path, guint32 line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfPythonNames, opf_python_names_unref)
