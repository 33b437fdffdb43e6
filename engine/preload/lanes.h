/* Writes records to the recorder. */
#pragma once

#include "preload/protocol.h"
#include "preload/system.h"

typedef struct {
  OpfHeapHeader *header;
  unsigned lane;
  uint64_t head; /* where the record begins */
  uint8_t *payload;
} OpfSlot;

/* The recorder's memory, or NULL if there is no recorder within reach. */
OpfHeapHeader *opf_lanes_open(void);

/* Finds room for a record and `payload_size` bytes after it. While the lanes are full this waits,
 * but only for as long as the recorder shows that it works. Returns false for a lost record. */
bool opf_slot_take(OpfSlot *slot, OpfHeapHeader *header, uint32_t tid, uint32_t payload_size);

/* Fills in the record's length, sequence and time, and publishes it. `payload_size` is a multiple
 * of 8, and no more than was taken. */
void opf_slot_publish(const OpfSlot *slot, const OpfHeapRecord *record, uint32_t payload_size);

/* Waits, as patiently as for room, until a published record has been read. Returns whether it was.
 */
bool opf_slot_await(const OpfSlot *slot);
