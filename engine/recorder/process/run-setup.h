/* Puts a run together, and takes it apart. */
#pragma once

#include "recorder/process/run-state.h"

/* Fills in all but the first four members, and releases the command. The meters are then enabled,
 * unless there is a delay. */
gboolean opf_run_set_up(OpfRunState *run, GError **error);

/* Frees whatever was set up, and the request. */
void opf_run_tear_down(OpfRunState *run);
