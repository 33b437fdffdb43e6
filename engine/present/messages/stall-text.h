/* Stalls in words. Text that holds a name from the profile may have control characters. The caller
 * frees. */
#pragma once

#include "query/timing/stalls.h"

/* "6 stalls of about 120 ms, in rebuild_index, autosave and query_helper", or "No stalls". */
char *opf_stalls_text(const OpfStalls *stalls);

/* "Computes", "Waits for the lock table_mutex", "Lacks a CPU". */
char *opf_stall_cause_text(const OpfProfile *profile, const OpfStallCause *cause);

/* "Stalls: from 6 (720 ms in all) to none", or NULL if neither side has any. Sides with several
 * runs give their means. */
char *opf_stall_change_text(const OpfStalls *before, const OpfStalls *after);
