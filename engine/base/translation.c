#include "base/translation.h"

#include <gio/gio.h>
#include <locale.h>

#define SUFFIX ".md"

char *opf_translation_find(const char *original)
{
  /* Like gettext, ignore $LANGUAGE in the C locale, so that pages and menus agree. */
  if (g_str_equal(setlocale(LC_MESSAGES, NULL), "C") || !g_str_has_suffix(original, SUFFIX))
    return g_strdup(original);

  int stem = (int)(strlen(original) - strlen(SUFFIX));
  for (const char *const *name = g_get_language_names(); *name && !g_str_equal(*name, "en");
       name++) {
    g_autofree char *candidate = g_strdup_printf("%.*s.%s" SUFFIX, stem, original, *name);
    g_autoptr(GFile) file = g_file_new_for_commandline_arg(candidate);
    if (g_file_query_exists(file, NULL))
      return g_steal_pointer(&candidate);
  }
  return g_strdup(original);
}
