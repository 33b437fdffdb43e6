/* The capture file of a run. A thread of its own compresses and writes, so that a slow disk does
 * not keep the rings waiting. */
#pragma once

#include "model/profile.h"
#include "recorder/options.h"

typedef struct OpfSink OpfSink;

/* Checks that the output can be written, and leaves an existing file as it is for now. Only a
 * capture or an empty file is ever replaced, and a capture is kept as FILE.old. */
OpfSink *opf_sink_new(const OpfRecordOptions *options, GError **error);

/* Without opf_sink_finish(), takes back what was written unless that has been put in place. */
void opf_sink_free(OpfSink *sink);

/* Queues a snapshot. The first one puts the file in place. */
void opf_sink_add(OpfSink *sink, const OpfProfile *snapshot);

/* The capture's absolute path once it is in place, else NULL. */
const char *opf_sink_path(OpfSink *sink);

guint64 opf_sink_size(OpfSink *sink);
gboolean opf_sink_has_failed(OpfSink *sink);

/* Waits for the queue and the disk. With `whole` it adds the end marker. A file that has lost its
 * path meanwhile is saved there again, or else under another path and with an error. */
gboolean opf_sink_finish(OpfSink *sink, gboolean whole, GError **error);

/* Removes what this run wrote, and brings back a capture that it replaced. */
void opf_sink_discard(OpfSink *sink);
