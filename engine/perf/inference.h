/* Finds the likely callers of a stack whose copy ends too soon, and whose rest was not read while
 * the thread stood still: from the running program, or from other samples. Private to engine/perf.
 */
#pragma once

#include "perf/joiner.h"
#include "perf/unwound.h"

typedef struct OpfInference OpfInference;

/* `unwound` must outlive it. All of this is about the thread and the time of its draft. */
OpfInference *opf_inference_new(OpfUnwound *unwound);
void opf_inference_free(OpfInference *inference);

/* The last attempt reached the root. `stop` is where the copy alone did, if it ended before. */
void opf_inference_note_whole(OpfInference *inference, const OpfUnwinder *unwinder,
                              const OpfStop *stop);

/* The stack pointer of the thread's outermost frame when that was last seen, or 0. */
guint64 opf_inference_root_sp(OpfInference *inference);

void opf_inference_forget_thread(OpfInference *inference, guint32 tid);

/* The callers of the last frame of `stop`, or OPF_NONE. It makes further attempts. `reading` may be
 * NULL, late or incomplete. */
OpfStackId opf_inference_callers(OpfInference *inference, const OpfStackCopy *copy,
                                 const OpfStop *stop, const OpfStillReading *reading);

/* As opf_perf_session_due(). */
guint64 opf_inference_due(const OpfInference *inference);
