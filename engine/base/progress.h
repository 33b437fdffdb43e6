/* How long work reports its progress and learns that it was cancelled. */
#pragma once

#include <gio/gio.h>

/* Any member may be NULL, and so may a pointer to the whole. */
typedef struct {
  GCancellable *cancellable;
  void (*report)(double fraction, gpointer data); /* called on the working thread */
  gpointer data;
} OpfProgress;

/* Reports `done` of `total`. Returns FALSE with G_IO_ERROR_CANCELLED if the work should stop. */
gboolean opf_progress_step(const OpfProgress *progress, guint64 done, guint64 total,
                           GError **error);
