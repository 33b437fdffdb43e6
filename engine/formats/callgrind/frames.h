/* Makes the frames of a dump's entries. They are named from their binary where that is known to be
 * the right one, which adds inlined functions and machine code, and else as the dump names them. */
#pragma once

#include "formats/callgrind/dump.h"
#include "formats/import.h"

typedef struct OpfCallgrindFrames OpfCallgrindFrames;

/* `local_start` is as in OpfCallgrindSource. `import` must outlive the result. */
OpfCallgrindFrames *opf_callgrind_frames_new(OpfImport *import, guint64 local_start);
void opf_callgrind_frames_free(OpfCallgrindFrames *self);

/* A frame for each entry. Fails only when cancelled. The caller frees. */
OpfFrameId *opf_callgrind_frames_find(OpfCallgrindFrames *self, const OpfCallgrindDump *dump,
                                      GError **error);
