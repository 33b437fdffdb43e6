/* Reads the generated code and the stacks of processes that are still running. What it reads is
 * untrusted, and is never stored. Private to engine/perf. */
#pragma once

#include "perf/host.h"
#include "perf/tasks.h"
#include "unwind/table.h"

typedef struct OpfLiveMemory OpfLiveMemory;

/* The host must have read_memory(), and outlive it. */
OpfLiveMemory *opf_live_memory_new(const OpfPerfHost *host);
void opf_live_memory_free(OpfLiveMemory *memory);

/* The table for a process's generated code as it was at `time` or later. It is valid until this is
 * called for another process. */
OpfUnwindTable *opf_live_memory_code(OpfLiveMemory *memory, const OpfLiveProcess *process,
                                     guint32 tid, guint64 time);

/* Forgets what was read of any stack, and has the next function read that of `tid`. */
void opf_live_memory_begin_stack(OpfLiveMemory *memory, guint32 tid);

/* An OpfReadMemory, whose `data` is an OpfLiveMemory. */
const guint8 *opf_live_memory_read_stack(guint64 address, gsize *size, gpointer data);

/* The kernel's copy of a stack stops at a page that was never written. Reading such a page makes
 * the kernel map its shared page of zeros there, so later copies go on. This reads the pages around
 * `sp`. */
void opf_live_memory_touch_stack(OpfLiveMemory *memory, guint32 tid, guint64 sp);
