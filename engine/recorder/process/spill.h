/* Makes small rings last. One sample can hold up their reader for a tenth of a second, as when it
 * is the first in a large program. A thread then moves the waiting records to ordinary memory. */
#pragma once

#include "recorder/process/ring-view.h"

typedef struct OpfSpiller OpfSpiller;
typedef struct OpfSpill OpfSpill;

/* A busy CPU fills a ring in `lifetime` nanoseconds. */
OpfSpiller *opf_spiller_new(guint64 lifetime);
void opf_spiller_free(OpfSpiller *spiller);

/* The ring must outlive the spiller, which owns the result. From now on its reader must use the two
 * functions below. With less room than `record_size` a ring is full. */
OpfSpill *opf_spiller_add(OpfSpiller *spiller, OpfRingView ring, gsize record_size);

/* Copies from a record that has not been released, wherever it is by now. */
void opf_spill_read(OpfSpill *spill, guint64 position, void *bytes, gsize size);

/* Gives up the records before `position`. Returns the ring's tail as it was until then. */
guint64 opf_spill_release(OpfSpill *spill, guint64 position);
