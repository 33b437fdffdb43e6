/* The time that a program has for each frame. */
#pragma once

#include "query/filter/memo.h"

/* In nanoseconds: a 60th of a second, unless the frames keep to the beat of a faster screen. A
 * frame that takes longer is late. This goes through all frames, or with the `memo` of a live
 * filter in place of NULL through the new ones. */
guint64 opf_frame_budget(const OpfProfile *profile, OpfMemo *memo);
