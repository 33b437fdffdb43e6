#include "query/annotate/source-text.h"

#include <string.h>

#include "base/encoding.h"
#include "base/text.h"

static void append_plain(GString *line, const char *text, gsize length)
{
  g_autofree char *piece = g_strndup(text, length);
  g_autofree char *plain = opf_text_plain(piece);
  g_string_append(line, plain);
}

/* A form feed is a page break that some people write on purpose. */
static char *safe_line(const char *text)
{
  GString *line = g_string_new(NULL);

  while (*text) {
    gsize length = strcspn(text, "\t\f");
    append_plain(line, text, length);
    text += length;
    if (*text)
      g_string_append_c(line, *text++ == '\t' ? '\t' : ' ');
  }
  return g_string_free(line, FALSE);
}

static char *shown_line(const char *bytes, gsize length, gsize max_characters)
{
  g_autofree char *raw = g_malloc(length + 1);
  for (gsize i = 0; i < length; i++)
    raw[i] = bytes[i] ? bytes[i] : ' ';
  raw[length] = '\0';

  g_autofree char *text = g_utf8_make_valid(raw, -1);
  if (max_characters == 0 || (gsize)g_utf8_strlen(text, -1) <= max_characters)
    return safe_line(text);

  *g_utf8_offset_to_pointer(text, (glong)max_characters) = '\0';
  g_autofree char *start = safe_line(text);
  return g_strconcat(start, "…", NULL);
}

GStrv opf_source_text_lines(GBytes *bytes, gsize max_characters)
{
  g_autoptr(GBytes) text = opf_decode_text(bytes);
  gsize size, at = 0;
  const char *data = g_bytes_get_data(text, &size);
  GPtrArray *lines = g_ptr_array_new();

  while (at < size) {
    gsize end = at;
    while (end < size && data[end] != '\n' && data[end] != '\r')
      end++;
    g_ptr_array_add(lines, shown_line(data + at, end - at, max_characters));
    at = end + (end + 1 < size && data[end] == '\r' && data[end + 1] == '\n' ? 2 : 1);
  }
  g_ptr_array_add(lines, NULL);
  return (GStrv)g_ptr_array_free(lines, FALSE);
}
