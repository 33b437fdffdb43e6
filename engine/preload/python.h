/* Only the recorder can name Python's frames, and only while the thread stands still. To keep that
 * rare, the library gives each Python stack a key, and waits only for a key that is new. */
#pragma once

#include "preload/protocol.h"
#include "preload/system.h"

bool opf_python_init(void);

/* Sets a record's `python_key` and `waits`. */
void opf_python_describe(const OpfHeapHeader *header, OpfHeapRecord *record);

/* The recorder has read the stack of a record that waited. */
void opf_python_remember(const OpfHeapRecord *record);
