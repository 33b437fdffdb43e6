/* Reads what the preloaded library has written, in order. The program can write anything there at
 * any moment, so each record is copied before it is checked. */
#pragma once

#include "base/cursor.h"
#include "preload/protocol.h"

typedef struct {
  uint64_t head, tail;
  OpfHeapRecord next; /* the one at `tail` */
} OpfLaneReading;

/* All zeros but for `shared`, which has OPF_HEAP_SHARED_BYTES, is a new reader. */
typedef struct {
  OpfHeapHeader *shared;
  OpfLaneReading lanes[OPF_HEAP_LANES];
  guint waiting[OPF_HEAP_LANES]; /* the lanes that have a record */
  guint n_waiting;
  guint64 sequence, now;
  guint64 n_garbled;
} OpfLaneReader;

/* `payload` may change while it is read. */
typedef void (*OpfHeapVisit)(const OpfHeapRecord *record, OpfCursor payload, gpointer data);

/* Takes note of the records that are there. `now` must have been read before. */
void opf_lane_reader_begin(OpfLaneReader *reader, guint64 now);

/* Hands out those of them that were written up to `until`. */
void opf_lane_reader_read(OpfLaneReader *reader, guint64 until, OpfHeapVisit visit, gpointer data);
