/* The recorder's end of the memory that it shares with the preloaded library. */
#pragma once

#include <glib.h>

#include "preload/protocol.h"

typedef struct OpfHeapChannel OpfHeapChannel;

/* Returns NULL if the memory cannot be made. */
OpfHeapChannel *opf_heap_channel_new(void);

/* Tells the programs that still run to stop reporting. */
void opf_heap_channel_free(OpfHeapChannel *channel);

/* Takes a command's environment, and returns it with what loads `library` and leads it here. */
GStrv opf_heap_channel_advertise(const OpfHeapChannel *channel, const char *library,
                                 GStrv environment);

OpfHeapHeader *opf_heap_channel_header(const OpfHeapChannel *channel);

/* From now on, writes to the eventfd `alarm` whenever a program asks for a drain, and often
 * besides. */
void opf_heap_channel_listen(OpfHeapChannel *channel, int alarm);

/* Frees the lanes of threads that were killed while they wrote. */
void opf_heap_channel_reclaim_lanes(OpfHeapChannel *channel);
