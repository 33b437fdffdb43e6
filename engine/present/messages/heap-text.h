/* The heap in words, as plain text. The caller frees. */
#pragma once

#include "query/memory/heap-findings.h"
#include "query/memory/heap-history.h"

/* "61% of the 480 MB peak is from load_thumbnails, grid.c:140". */
char *opf_heap_finding_text(const OpfProfile *profile, const OpfHeapFinding *finding);

/* What else there is to know, or NULL. */
char *opf_heap_finding_detail(const OpfHeapFinding *finding);

/* "1.20 M allocations of 3.1 GB in all, sampled", or NULL if there are none. */
char *opf_heap_summary_text(const OpfProfile *profile);

/* A layer's owner, in short. The layer after the last stands for all others. */
char *opf_heap_layer_text(const OpfHeapHistory *history, guint layer);

/* What was live at `to`, or if `from` is earlier, how much the heap grew between the two. */
char *opf_heap_choice_text(const OpfHeapHistory *history, guint64 from, guint64 to);

/* The key to the line of the resident size, or NULL if that is unknown. */
char *opf_heap_resident_text(const OpfHeapHistory *history);

/* A round size for an axis: "200 MB". */
char *opf_heap_tick_text(double bytes);

/* Why the resident size is far from the heap's at `time`, or NULL if it is not. */
char *opf_memory_gap_text(const OpfHeapHistory *history, guint64 time);
