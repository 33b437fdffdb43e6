#include "base/text.h"

#include <math.h>
#include <string.h>

gboolean opf_text_is_unsafe(gunichar c)
{
  gboolean reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  gboolean illegal_in_xml = c == 0xfffe || c == 0xffff;
  gboolean hides_in_names = c == 0xfeff; /* where files with byte order marks were joined */
  return g_unichar_iscntrl(c) || reorders || illegal_in_xml || hides_in_names;
}

static gboolean is_printable_ascii(const char *text)
{
  while (*text >= ' ' && *text <= '~')
    text++;
  return !*text;
}

char *opf_text_plain(const char *text)
{
  if (is_printable_ascii(text))
    return g_strdup(text);

  g_autofree char *valid = g_utf8_make_valid(text, -1);
  GString *plain = g_string_sized_new(strlen(valid));

  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (!opf_text_is_unsafe(c))
      g_string_append_unichar(plain, c);
    else if (c == '\n' || c == '\t')
      g_string_append(plain, c == '\n' ? "\\n" : "\\t");
    else
      g_string_append_printf(plain, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
  }
  return g_string_free(plain, FALSE);
}

char *opf_text_markup(const char *text)
{
  g_autofree char *plain = opf_text_plain(text);
  return g_markup_escape_text(plain, -1);
}

void opf_text_append_csv(GString *line, const char *text)
{
  g_autofree char *plain = opf_text_plain(text);
  gboolean quoted = strpbrk(plain, ",;\"") != NULL;
  char first = plain[strspn(plain, " ")];

  if (quoted)
    g_string_append_c(line, '"');
  if (first && strchr("=+-@", first))
    g_string_append_c(line, '\'');
  for (const char *at = plain; *at; at++) {
    if (*at == '"')
      g_string_append_c(line, '"');
    g_string_append_c(line, *at);
  }
  if (quoted)
    g_string_append_c(line, '"');
}

void opf_text_append_number(GString *line, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite(value))
    g_string_append_c(line, '0');
  else if (value == floor(value) && fabs(value) < (double)G_MAXINT64)
    g_string_append_printf(line, "%" G_GINT64_FORMAT, (gint64)value);
  else
    g_string_append(line, g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

gsize opf_text_width(const char *text)
{
  if (is_printable_ascii(text))
    return strlen(text);

  gsize width = 0;
  for (const char *at = text; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (!g_unichar_iszerowidth(c))
      width += g_unichar_iswide(c) ? 2 : 1;
  }
  return width;
}

gboolean opf_text_matches(const char *pattern, const char *text)
{
  g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
  g_autofree char *valid_text = g_utf8_make_valid(text, -1);
  return g_pattern_match_simple(valid_pattern, valid_text);
}

char *opf_text_join_command(const char *const *argv)
{
  static const char bare[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=%@:,./";
  GString *line = g_string_new(NULL);

  for (gsize i = 0; argv[i]; i++) {
    gboolean needs_quotes = !*argv[i] || argv[i][strspn(argv[i], bare)];
    g_autofree char *word = needs_quotes ? g_shell_quote(argv[i]) : g_strdup(argv[i]);
    g_string_append_printf(line, i ? " %s" : "%s", word);
  }
  return g_string_free(line, FALSE);
}
