#include "formats/folded/syntax.h"

#include <string.h>

static gboolean is_number(const char *word)
{
  return (g_ascii_isdigit(word[0]) || (word[0] == '.' && g_ascii_isdigit(word[1]))) &&
         !word[strspn(word, G_CSET_DIGITS ".,eE+-")];
}

char *opf_folded_find_weight(char *line)
{
  char *word = line + strlen(line);

  while (word > line && !g_ascii_isspace(word[-1]))
    word--;
  return word > line && is_number(word) ? word : NULL;
}

/* A name may start with "#" too, but then it has callees or a weight right behind it. */
gboolean opf_folded_is_comment(char *line)
{
  line += strspn(line, " \t");
  if (*line != '#')
    return FALSE;
  const char *weight = opf_folded_find_weight(line);
  return !weight || g_ascii_isspace(line[1]) || line[1] == '#' ||
         (!strchr(line, ';') && line + strcspn(line, " \t") + 1 != weight);
}
