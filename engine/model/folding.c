#include "model/folding.h"

#include "model/own-code.h"

gboolean opf_frame_is_interpreter(const OpfProfile *profile, OpfFrameId frame)
{
  return opf_function_is_interpreter(profile, opf_profile_outer_location(profile, frame)->function);
}

gboolean opf_profile_has_scripts(const OpfProfile *profile)
{
  for (OpfModuleId id = 0; id < profile->n_modules; id++)
    if (profile->modules[id].kind == OPF_MODULE_SCRIPT)
      return TRUE;
  return FALSE;
}

guint8 *opf_find_folded_stacks(const OpfProfile *profile)
{
  guint8 *is_folded = g_new0(guint8, (gsize)profile->n_stacks + 1);

  if (!opf_profile_has_scripts(profile))
    return is_folded;

  g_autofree guint8 *has_script = g_new0(guint8, (gsize)profile->n_stacks + 1);
  for (OpfStackId id = 0; id < profile->n_stacks; id++) {
    const OpfStack *stack = &profile->stacks[id];
    gboolean is_under_script = stack->parent != OPF_NONE && has_script[stack->parent];

    has_script[id] = is_under_script || opf_frame_is_script(profile, stack->frame);
    is_folded[id] = is_under_script && opf_frame_is_interpreter(profile, stack->frame);
  }
  return is_folded;
}
