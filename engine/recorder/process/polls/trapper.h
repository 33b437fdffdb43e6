/* A thread that tends the traps of all threads. It must not wait for the main thread, as a loop is
 * slow for as long as its traps do not rest. */
#pragma once

#include "recorder/process/polls/traps.h"

typedef struct OpfTrapper OpfTrapper;

OpfTrapper *opf_trapper_new(void);
void opf_trapper_free(OpfTrapper *trapper);

/* The first takes `traps`, and the second frees them. */
void opf_trapper_add(OpfTrapper *trapper, OpfTraps *traps);
void opf_trapper_remove(OpfTrapper *trapper, OpfTraps *traps);

/* If that thread has a real-time priority, the trapper takes one too, where it may. Else it could
 * be kept waiting behind the very loop whose traps it has to tend. */
void opf_trapper_keep_up_with(OpfTrapper *trapper, guint32 tid);

/* How many it has. */
guint opf_trapper_count(const OpfTrapper *trapper);

/* Hold this lock to call a function of traps that have been added. */
GMutex *opf_trapper_lock(OpfTrapper *trapper);
