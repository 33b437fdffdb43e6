/* The sampled blocks and the mappings that one process holds. It tells a tally of each change, at
 * the tally's present time. Any record is safe to pass, whatever came before it. */
#pragma once

#include "heap/tally.h"
#include "preload/protocol.h"

typedef struct OpfBlocks OpfBlocks;

/* The tally must outlive it. */
OpfBlocks *opf_blocks_new(OpfHeapTally *tally);
void opf_blocks_free(OpfBlocks *blocks);

/* Each takes a record of the kind that it is named for. */
void opf_blocks_allocate(OpfBlocks *blocks, const OpfHeapRecord *record, OpfSiteId site);
void opf_blocks_release(OpfBlocks *blocks, const OpfHeapRecord *record);
void opf_blocks_map(OpfBlocks *blocks, const OpfHeapRecord *record, OpfSiteId site);

/* Forgets what was mapped in a range before `released_at`. Returns whether there was any. */
gboolean opf_blocks_unmap(OpfBlocks *blocks, guint64 address, guint64 size, guint64 released_at);

/* The process is ending, so nothing of it counts as live from here on. */
void opf_blocks_leave(OpfBlocks *blocks);

/* Reports what is left as never freed. */
void opf_blocks_report_leaks(OpfBlocks *blocks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBlocks, opf_blocks_free)
