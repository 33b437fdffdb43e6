/* Reads objects from a Python process. Its memory is untrusted, and may change at any time. */
#pragma once

#include "base/limits.h"
#include "python/layout.h"

/* Copies from the process, and returns how many bytes it could. */
typedef gsize (*OpfPythonRead)(guint64 address, void *bytes, gsize size, gpointer data);

#define OPF_PYTHON_PAGE_BYTES (4 * OPF_KIB)
#define OPF_PYTHON_WINDOWS 3
#define OPF_PYTHON_WINDOW_PAGES 4

/* Some pages, and the start of the next for a frame that lies across the border. */
typedef struct {
  guint64 start, used_at;
  gsize size;
  guint8 bytes[OPF_PYTHON_WINDOW_PAGES * OPF_PYTHON_PAGE_BYTES + OPF_PY_FRAME_BYTES];
} OpfPythonWindow;

typedef struct {
  OpfPythonRead read;
  gpointer data;
  gsize bytes_left;
  guint64 n_uses;
  OpfPythonWindow windows[OPF_PYTHON_WINDOWS];
} OpfPythonMemory;

/* Forgets all that was read. Reads fail once they add up to OPF_MAX_PYTHON_READ_BYTES. */
void opf_python_memory_begin(OpfPythonMemory *memory, OpfPythonRead read, gpointer data);

gboolean opf_python_memory_copy(OpfPythonMemory *memory, guint64 address, void *bytes, gsize size);

/* The pointer at `address`, or 0. */
guint64 opf_python_memory_pointer(OpfPythonMemory *memory, guint64 address);

/* For frames, which lie close together: OPF_PY_FRAME_BYTES at `address`, or NULL. It saves a read
 * for each of them. They are valid until the next call. */
const guint8 *opf_python_memory_frame(OpfPythonMemory *memory, guint64 address);

/* The text of a str object, or NULL. It is UTF-8, but for the bytes that Python has escaped in a
 * file's name. The caller frees. */
char *opf_python_memory_string(OpfPythonMemory *memory, const OpfPythonLayout *layout,
                               guint64 address);

/* The contents of a bytes object, or NULL. */
GBytes *opf_python_memory_bytes(OpfPythonMemory *memory, guint64 address);
