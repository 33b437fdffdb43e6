#include "base/units.h"

#include <langinfo.h>
#include <string.h>

double opf_unit_nanoseconds(const char *unit)
{
  static const struct {
    const char *name;
    double nanoseconds;
  } units[] = {
      {OPF_UNIT_NANOSECONDS, 1},
      {"microseconds", OPF_NS_PER_US},
      {"milliseconds", OPF_NS_PER_MS},
      {"seconds", OPF_NS_PER_SECOND},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(units); i++)
    if (g_str_equal(unit, units[i].name))
      return units[i].nanoseconds;
  return 0;
}

/* Whether the point or comma at `mark` stands between groups of digits. */
static gboolean is_group_mark(const char *mark, gboolean is_whole)
{
  return strspn(mark + 1, G_CSET_DIGITS) == 3 && (is_whole || *mark == *nl_langinfo(THOUSEP));
}

gboolean opf_parse_typed_number(const char *text, gboolean is_whole, double *value)
{
  g_autoptr(GString) plain = g_string_new(NULL);
  char *end;

  for (const char *at = text; *at; at = g_utf8_next_char(at)) {
    if (g_ascii_isdigit(*at))
      g_string_append_c(plain, *at);
    else if (*at == '.' || *at == ',')
      g_string_append(plain, is_group_mark(at, is_whole) ? "" : ".");
    else if (!g_unichar_isspace(g_utf8_get_char(at)))
      return FALSE;
  }
  *value = g_ascii_strtod(plain->str, &end);
  return end != plain->str && !*end;
}
