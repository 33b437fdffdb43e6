/* Writes .opflame captures. One thread at a time uses a writer. */
#pragma once

#include "model/profile.h"

typedef struct OpfCaptureWriter OpfCaptureWriter;

typedef enum {
  OPF_CAPTURE_NEW,
  OPF_CAPTURE_APPEND, /* `fd` is from opf_capture_open_for_append() */
} OpfCaptureStart;

/* Writes at the position of `fd`, which stays the caller's. */
OpfCaptureWriter *opf_capture_writer_new(int fd, OpfCaptureStart start);
void opf_capture_writer_free(OpfCaptureWriter *writer);

/* Writes the rows that are new or changed since the previous snapshot, which must be of the same
 * builder, and all of this snapshot's samples. */
gboolean opf_capture_writer_add(OpfCaptureWriter *writer, const OpfProfile *snapshot,
                                GError **error);

/* Writes the marker that says the capture is whole. */
gboolean opf_capture_writer_finish(OpfCaptureWriter *writer, GError **error);

guint64 opf_capture_writer_size(const OpfCaptureWriter *writer);

/* Writes a whole capture to `fd`. */
gboolean opf_capture_write(const OpfProfile *profile, int fd, GError **error);

/* Opens a capture for another writer to add to, and locks it. Returns the descriptor, or -1. */
int opf_capture_open_for_append(const char *path, GError **error);

/* Marks a capture as being written, until `fd` is closed. Fails if it is marked already. */
gboolean opf_capture_lock(int fd);

/* Whether a recorder is still writing to the capture. */
gboolean opf_capture_is_locked(const char *path);

/* Gives a capture a new title and notes, by appending them. */
gboolean opf_capture_relabel(const char *path, const OpfLabel *label, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCaptureWriter, opf_capture_writer_free)
