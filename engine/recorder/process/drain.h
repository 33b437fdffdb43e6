/* Takes the records of tasks and samples out of the rings, with as many unwinding threads as that
 * has lately needed. While one suffices there is no other. */
#pragma once

#include "recorder/process/run-state.h"

typedef struct OpfDrain OpfDrain;

/* `visit` gets the records in order of time, on the thread that drains. */
OpfDrain *opf_drain_new(const OpfRunState *run,
                        void (*visit)(const OpfPerfRecord *record, gpointer data), gpointer data);
void opf_drain_free(OpfDrain *drain);

/* Visits all records up to `now`. */
void opf_drain_until(OpfDrain *drain, guint64 now);
