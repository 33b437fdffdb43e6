#include "state/binaries.h"

OpfLocator *opf_binaries_new_locator(GSettings *settings)
{
  g_autofree char *sysroot = g_settings_get_string(settings, "sysroot");
  g_auto(GStrv) folders = g_settings_get_strv(settings, "debug-folders");

  return opf_locator_new(*sysroot ? sysroot : NULL, (const char *const *)folders);
}

void opf_binaries_set_own(GSettings *settings, const char *path, gboolean own)
{
  g_autoptr(GVariant) known = g_settings_get_value(settings, "own-code");
  g_autoptr(GVariantDict) choices = g_variant_dict_new(known);
  g_autofree char *key = g_utf8_make_valid(path, -1);

  g_variant_dict_insert(choices, key, "b", own);
  g_settings_set_value(settings, "own-code", g_variant_dict_end(choices));
}

OpfProfile *opf_binaries_apply_own(GSettings *settings, const OpfProfile *profile)
{
  g_autoptr(GVariant) choices = g_settings_get_value(settings, "own-code");
  OpfProfile *result = opf_profile_ref(profile);

  for (OpfModuleId id = 0; g_variant_n_children(choices) > 0 && id < profile->n_modules; id++) {
    g_autofree char *key = g_utf8_make_valid(profile->modules[id].path, -1);
    gboolean own;
    if (g_variant_lookup(choices, key, "b", &own) &&
        own != ((profile->modules[id].flags & OPF_MODULE_OWN) != 0)) {
      g_autoptr(OpfProfile) previous = result;
      result = opf_profile_with_own_code(previous, id, own);
    }
  }
  return result;
}
