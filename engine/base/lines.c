#include "base/lines.h"

#include <string.h>

#include "base/limits.h"

#define FOUND_BYTES 400

OpfLines opf_lines(const guint8 *data, gsize size)
{
  return (OpfLines){.at = data, .end = data + size, .line = g_string_new(NULL)};
}

static const guint8 *find_byte(const guint8 *start, const guint8 *end, guint8 byte)
{
  const guint8 *found = memchr(start, byte, (gsize)(end - start));
  return found ? found : end;
}

gboolean opf_lines_next(OpfLines *lines)
{
  const guint8 *start = lines->at;
  if (start == lines->end)
    return FALSE;

  if (!lines->next_newline || lines->next_newline < start)
    lines->next_newline = find_byte(start, lines->end, '\n');
  const guint8 *end = find_byte(start, lines->next_newline, '\r');
  const guint8 *after_returns = end;
  while (after_returns < lines->next_newline && after_returns < end + 2 && *after_returns == '\r')
    after_returns++;
  lines->has_end = end < lines->end;
  lines->at = after_returns == lines->next_newline ? after_returns : end;
  lines->at += lines->at < lines->end;
  lines->number++;

  while (end > start && g_ascii_isspace(end[-1]))
    end--;
  gsize length = (gsize)(end - start);
  lines->is_text = length <= OPF_MAX_LINE_BYTES && !memchr(start, 0, length);
  g_string_truncate(lines->line, 0);
  if (lines->is_text)
    g_string_append_len(lines->line, (const char *)start, (gssize)length);
  return TRUE;
}

void opf_lines_clear(OpfLines *lines)
{
  g_string_free(lines->line, TRUE);
}

char *opf_lines_find(GBytes *text, guint32 number)
{
  gsize size;
  const guint8 *data = g_bytes_get_data(text, &size);

  if (size == 0)
    return NULL;
  g_auto(OpfLines) lines = opf_lines(data, size);
  while (opf_lines_next(&lines))
    if (lines.number == number)
      return g_utf8_make_valid(lines.line->str, (gssize)MIN(lines.line->len, FOUND_BYTES));
  return NULL;
}
