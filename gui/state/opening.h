/* Reads profiles in the background, and hands them to the state. */
#pragma once

#include "state/runs.h"

/* Opens files of any format as one profile, and lists it. `executable` is the program of a
 * gmon.out, or NULL; if one is needed, the problem offers "win.open-with-program". */
void opf_open_paths(OpfState *state, OpfRuns *runs, const char *const *paths,
                    const char *executable);

void opf_open_run(OpfState *state, const OpfListedRun *run);

/* Makes a run the baseline. */
void opf_pin_run(OpfState *state, const OpfListedRun *run);

/* The same, through opf_state_offer_baseline(). */
void opf_offer_run(OpfState *state, const OpfListedRun *run);
