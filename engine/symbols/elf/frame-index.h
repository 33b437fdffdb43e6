/* Finds the call frame information (.eh_frame, .debug_frame) for an address. It gives the bounds of
 * stripped functions too. One thread at a time uses an index. */
#pragma once

#include "base/cursor.h"
#include "symbols/elf/locator.h"

/* A frame description entry, together with its common information entry. */
typedef struct {
  guint64 start, end;
  OpfCursor common_program, program;
  guint64 code_factor, data_factor; /* the second is signed, and wraps */
  guint return_register;
  guint address_size;
  guint8 pointer_encoding;
  gboolean is_signal_frame;
} OpfFde;

typedef struct OpfFrameIndex OpfFrameIndex;

/* Reads nothing yet. `locator` (may be NULL) finds a .debug_frame that was split off. */
OpfFrameIndex *opf_frame_index_new(OpfBinary *binary, OpfLocator *locator);

/* An index of the same binary for another thread, which may call this while `index` is in use.
 * Twins load .debug_frame once between them, so they find the same even if that fails. */
OpfFrameIndex *opf_frame_index_new_twin(const OpfFrameIndex *index);

void opf_frame_index_free(OpfFrameIndex *index);

/* The cursors in `fde` live as long as the index. */
gboolean opf_frame_index_find(OpfFrameIndex *index, guint64 address, OpfFde *fde);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfFrameIndex, opf_frame_index_free)
