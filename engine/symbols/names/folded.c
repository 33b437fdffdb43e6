#include "symbols/names/folded.h"

#include <string.h>

#include "symbols/names/demangle.h"
#include "symbols/names/short-name.h"

#define MOST_SHOWN 4
/* Tiny functions are folded by the thousand. */
#define MOST_KNOWN 256

GPtrArray *opf_folded_names(const GPtrArray *symbols)
{
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

  for (guint i = 0; symbols->len > 1 && i < MIN(symbols->len, MOST_KNOWN); i++) {
    const char *raw = symbols->pdata[i];
    g_autofree char *name = opf_demangle(raw);
    if ((*raw != '_' || opf_symbol_is_mangled(raw)) &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      g_ptr_array_add(names, g_steal_pointer(&name));
  }
  if (names->len == 1)
    g_ptr_array_set_size(names, 0);
  return names;
}

static gboolean is_named(gconstpointer whole, gconstpointer name)
{
  return g_str_has_prefix(whole, name) && strchr("(", ((const char *)whole)[strlen(name)]);
}

gboolean opf_folded_put_first(GPtrArray *names, const char *name)
{
  guint index;

  if (!g_ptr_array_find_with_equal_func(names, name, is_named, &index))
    return FALSE;
  g_ptr_array_insert(names, 0, g_ptr_array_steal_index(names, index));
  return TRUE;
}

char *opf_folded_join(const GPtrArray *names)
{
  GString *joined = g_string_new(NULL);

  for (guint i = 0; i < MIN(names->len, MOST_SHOWN + 1); i++)
    g_string_append_printf(joined, "%s%s", i > 0 ? OPF_FOLDED_SEPARATOR : "",
                           i < MOST_SHOWN ? (const char *)names->pdata[i] : "…");
  return g_string_free(joined, FALSE);
}
