/* The heap in words, as plain text. The caller frees. */
#pragma once

#include "query/memory/gap.h"
#include "query/memory/heap-findings.h"

/* "load_thumbnails, grid.c:140", or for a library "png_read_row in libpng16". `owner` may be
 * OPF_NONE. */
char *opf_heap_owner_text(const OpfProfile *profile, OpfLocationId owner);

/* "61% of the 480 MB peak is from load_thumbnails, grid.c:140". */
char *opf_heap_finding_text(const OpfProfile *profile, const OpfHeapFinding *finding);

/* What else there is to know, or NULL. */
char *opf_heap_finding_detail(const OpfHeapFinding *finding);

/* "1.20 M allocations of 3.1 GB in all, sampled", or NULL if there are none. */
char *opf_heap_summary_text(const OpfProfile *profile);

char *opf_memory_gap_text(const OpfMemoryGap *gap);
