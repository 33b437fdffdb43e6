/* "cache-misses" counts a different cache on each make of processor. */
#pragma once

#include "model/profile.h"

/* Explains "cache-references", "cache-misses" or "cache-miss-rate" for the processor that recorded
 * the profile. NULL for other names, and where the make is unknown or the runs differ in it. The
 * result is static and translated. */
const char *opf_cache_explanation(const OpfProfile *profile, const char *name);
