/* A counter's interrupt arrives some instructions late, which is called skid. By then the program
 * may have entered the kernel, even though the event counts in user code alone. */
#pragma once

#include "perf/record.h"

/* Moves such a sample to the place where user code entered the kernel, if it tells that place. */
void opf_perf_undo_skid(OpfPerfRecord *record);
