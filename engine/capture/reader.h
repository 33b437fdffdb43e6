/* Reads .opflame captures, also while they grow. docs/capture-format.md has the format. */
#pragma once

#include "base/progress.h"
#include "model/profile.h"

/* Whether a file that starts with these bytes is a capture, or what is left of one. */
gboolean opf_capture_recognise(const guint8 *start, gsize size);

/* Reads a whole capture. One that is cut or damaged opens up to its last good chunk, with the
 * warning "ended-early" or "damaged". */
OpfProfile *opf_capture_read(GBytes *bytes, const OpfProgress *progress, GError **error);

/* The same, but for a capture of many millions of samples it stops after the first million, with
 * the warning "partly-read". */
OpfProfile *opf_capture_read_start(GBytes *bytes, const OpfProgress *progress, GError **error);

/* Reads the runs, events, processes, threads, spans, warnings and labels alone, which is quick: for
 * lists of captures. */
OpfProfile *opf_capture_read_summary(const char *path, GError **error);

/* Follows a capture that is being recorded. One thread at a time uses it. */
typedef struct OpfCaptureFollower OpfCaptureFollower;

OpfCaptureFollower *opf_capture_follower_new(const char *path, GError **error);
void opf_capture_follower_free(OpfCaptureFollower *follower);

/* Reads what was appended and returns all so far, with the indexes of the earlier snapshots. It
 * never warns of a missing end. */
OpfProfile *opf_capture_follower_update(OpfCaptureFollower *follower, GError **error);

/* A follower that is handed the bytes, as they come from a stream. */
OpfCaptureFollower *opf_capture_follower_new_for_stream(void);

/* Takes the next bytes, and returns all rows so far, with only the samples that are new. The call
 * after one that met damage fails. */
OpfProfile *opf_capture_follower_take(OpfCaptureFollower *follower, const guint8 *bytes, gsize size,
                                      GError **error);

/* Whether all that it has taken makes a finished capture. */
gboolean opf_capture_follower_is_whole(const OpfCaptureFollower *follower);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCaptureFollower, opf_capture_follower_free)
