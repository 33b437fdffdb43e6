/* Under a script's function, the frames of its interpreter count as that function's own work. */
#pragma once

#include "model/profile.h"

/* The mark under which a script's frames are likely, but not proven. */
#define OPF_FUNCTION_READ_LATE "[read late]"

static inline gboolean opf_frame_is_script(const OpfProfile *profile, OpfFrameId frame)
{
  return profile->modules[profile->frames[frame].module].kind == OPF_MODULE_SCRIPT;
}

gboolean opf_frame_is_interpreter(const OpfProfile *profile, OpfFrameId frame);
gboolean opf_profile_has_scripts(const OpfProfile *profile);

/* For each stack, whether its last frame is an interpreter's and has a script's among its callers.
 * The caller frees. */
guint8 *opf_find_folded_stacks(const OpfProfile *profile);
