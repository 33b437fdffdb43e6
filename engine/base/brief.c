#include "base/brief.h"

#include <string.h>

#include "base/text.h"

#define BRIEF_BYTES 1200

char *opf_text_brief(const char *text)
{
  if (strnlen(text, BRIEF_BYTES + 1) <= BRIEF_BYTES)
    return opf_text_plain(text);

  const char *end = g_utf8_find_prev_char(text, text + BRIEF_BYTES) ?: text;
  g_autofree char *start = g_strdup_printf("%.*s…", (int)(end - text), text);
  return opf_text_plain(start);
}

char *opf_text_brief_markup(const char *text)
{
  g_autofree char *brief = opf_text_brief(text);
  return g_markup_escape_text(brief, -1);
}
