/* Puts records into the order of their times. perf writes each CPU's in turn, and then marks the
 * end of the round: no later record is older than the newest of the round before. */
#pragma once

#include "formats/perf-data/records.h"

/* Returns FALSE to stop. */
typedef gboolean (*OpfRecordSink)(const OpfRawRecord *record, gpointer data);

typedef struct OpfRecordQueue OpfRecordQueue;

OpfRecordQueue *opf_record_queue_new(OpfRecordSink sink, gpointer data);
void opf_record_queue_free(OpfRecordQueue *queue);

/* These pass on the records whose turn has come, and return FALSE if the sink did. No bytes are
 * copied. */
gboolean opf_record_queue_add(OpfRecordQueue *queue, const OpfRawRecord *record, guint64 time);
gboolean opf_record_queue_end_round(OpfRecordQueue *queue);
gboolean opf_record_queue_finish(OpfRecordQueue *queue);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRecordQueue, opf_record_queue_free)
