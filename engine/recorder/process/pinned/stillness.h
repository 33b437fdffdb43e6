/* Proves from the kernel's switch records that a thread has not run since its sample. */
#pragma once

#include "recorder/process/rings.h"

typedef struct OpfStillness OpfStillness;

/* The rings must outlive it. */
OpfStillness *opf_stillness_new(const OpfPlan *plan, const OpfRings *rings);
void opf_stillness_free(OpfStillness *stillness);

/* One thread for each CPU may ask about its samples, at any time, and tells whether this one is the
 * CPU's newest. A run without switch records proves nothing. */
gboolean opf_stillness_is_proven(OpfStillness *stillness, const OpfPerfRecord *sample,
                                 gboolean is_newest);
