/* The time that a program has for each frame. */
#pragma once

#include "model/profile.h"

/* In nanoseconds: a 60th of a second, unless the frames keep to the beat of a faster screen. A
 * frame that takes longer is late. This goes through all spans, so keep the result. */
guint64 opf_frame_budget(const OpfProfile *profile);
