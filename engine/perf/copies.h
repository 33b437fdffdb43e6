/* Unwinds copies of stacks, and goes on through the running program where a copy ends too soon.
 * Private to engine/perf. */
#pragma once

#include "perf/unwound.h"

typedef struct OpfCopies OpfCopies;

/* `draft` must outlive it. */
OpfCopies *opf_copies_new(OpfDraft *draft);
void opf_copies_free(OpfCopies *copies);

/* Adds the copy's frames to the draft, and its callers or the mark of a cut. Returns where the copy
 * itself led. `last_sp` is as in OpfUnwinder. */
OpfUnwindEnd opf_copies_unwind(OpfCopies *copies, const OpfStackCopy *copy, guint64 *last_sp);

/* Takes the MMAP record of a file's code. */
void opf_copies_add_code(OpfCopies *copies, OpfLiveProcess *process, const OpfPerfRecord *mapped);

/* As opf_perf_session_due(). */
guint64 opf_copies_due(const OpfCopies *copies);

/* As in OpfPerfTotals. */
guint64 opf_copies_count_scouted(const OpfCopies *copies);
