/* Shows a capture while it is being recorded. Use it on the main thread.
 *
 * Signals:
 *   "ended" ()   after opf_live_finish(), the whole capture is in the state, or could not be read
 */
#pragma once

#include "state/state.h"

#define OPF_TYPE_LIVE (opf_live_get_type())
G_DECLARE_FINAL_TYPE(OpfLive, opf_live, OPF, LIVE, GObject)

/* Opens the capture at once, and updates it about once a second for as long as the user looks at
 * it. */
OpfLive *opf_live_new(OpfState *state, const char *path);

/* Reads the rest. A capture that is not `whole` is read anew, which adds the warning. */
void opf_live_finish(OpfLive *self, gboolean whole);

/* Stops, and shows what was open before. */
void opf_live_abandon(OpfLive *self);
