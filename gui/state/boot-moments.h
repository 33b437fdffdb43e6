/* Ways from a boot's units to their samples. Each sets the state's query and selection. */
#pragma once

#include "query/boot/boot.h"
#include "state/state.h"

/* Keeps the running and the waiting of a unit's threads while it started. */
void opf_boot_moments_show_unit(OpfState *state, const OpfSpan *unit);

/* The same for a step. If one program explains it, keeps only that and returns TRUE. */
gboolean opf_boot_moments_show_step(OpfState *state, const OpfBootStep *step);
