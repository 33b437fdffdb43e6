/* Folded stacks have no signature, and lines that end in a number are everywhere: in logs, tables,
 * source code and other profilers' files. So a text passes by its stacks. One that has few of them
 * passes only if nothing in it speaks against it. */
#include <string.h>

#include "base/lines.h"
#include "formats/folded/folded.h"
#include "formats/folded/syntax.h"

#define LINES_TO_RECOGNISE 200

typedef struct {
  guint n_stacks;  /* lines of several frames */
  guint n_names;   /* lines of what could be a function's name */
  guint n_phrases; /* lines of several words, as a thread's name may have, or in columns */
  guint n_bad;
  guint n_separators; /* in the first line */
  gboolean is_table;  /* a heading, and rows that have as many semicolons */
} Tally;

static guint count_separators(const char *line)
{
  guint count = 0;

  for (; (line = strchr(line, ';')); line++)
    count++;
  return count;
}

/* Whether `text` starts like `pattern`, in which 0 stands for any digit. */
static gboolean starts_like(const char *text, const char *pattern)
{
  for (; *pattern; pattern++, text++)
    if (*pattern == '0' ? !g_ascii_isdigit(*text) : *text != *pattern)
      return FALSE;
  return TRUE;
}

/* A log or a table has a date or a time where a stack has its root. */
static gboolean starts_with_date(const char *line)
{
  static const char *const patterns[] = {"00:00:00", "0000-00-00", "0000/00/00", "00/00/0000",
                                         "00.00.0000"};

  for (; *line && *line != ';'; line++)
    for (gsize i = 0; g_ascii_isdigit(*line) && i < G_N_ELEMENTS(patterns); i++)
      if (starts_like(line, patterns[i]))
        return TRUE;
  return FALSE;
}

/* "perf report" puts the share or the count before the stack. In code and prose a space follows
 * each semicolon, and several words come before the first. */
static gboolean could_be_stack(const char *text)
{
  gsize number = strspn(text, G_CSET_DIGITS ".%"), root = strcspn(text, ";");

  return !(number > 0 && text[number] == ' ' && text[number - 1] == '%') &&
         !(text[root + 1] == ' ' && memchr(text, '=', root)) && !strstr(text, "; //") &&
         !strstr(text, "; /*");
}

/* Not a number, a row of a table, a label, a setting or a metric of Prometheus. */
static gboolean could_be_name(const char *text)
{
  return (!g_ascii_isdigit(*text) || g_str_has_prefix(text, "0x")) && *text && *text != ' ' &&
         !strchr(text, '\t') && !strstr(text, "  ") && !strchr(":=,", text[strlen(text) - 1]) &&
         !strstr(text, "=\"") && !strchr("-*/+>|=", *text);
}

/* A function's name has spaces only after a bracket, just before one, or after "operator". */
static gboolean is_phrase(const char *text)
{
  const char *end = text + strcspn(text, " (<[");
  return *end == ' ' && !strchr("(<[", end[1]) && !strstr(text, "operator") && !strstr(text, "::");
}

static void count_line(Tally *tally, const OpfLines *lines)
{
  char *line = lines->line->str, *weight = opf_folded_find_weight(line);
  guint n_separators = count_separators(line);

  if (tally->n_stacks + tally->n_names + tally->n_phrases + tally->n_bad == 0) {
    tally->n_separators = n_separators;
    tally->is_table = !weight;
  }
  tally->is_table &= n_separators == tally->n_separators;
  if (!weight) {
    tally->n_bad += lines->has_end;
    return;
  }
  gboolean is_column = weight[-1] != ' ' || (weight - line > 1 && weight[-2] == ' ');
  *weight = '\0';
  g_strchomp(line);
  if (starts_with_date(line) || !(n_separators ? could_be_stack(line) : could_be_name(line)))
    tally->n_bad++;
  else if (line[strcspn(line, ";")] && line[strcspn(line, ";") + 1])
    tally->n_stacks++;
  else if (is_phrase(line) || is_column)
    tally->n_phrases++;
  else
    tally->n_names++;
}

gboolean opf_folded_recognise(const guint8 *start, gsize size)
{
  g_auto(OpfLines) lines = opf_lines(start, size);
  Tally tally = {0};

  for (guint n_seen = 0; n_seen < LINES_TO_RECOGNISE && opf_lines_next(&lines);) {
    if (!lines.is_text) {
      tally.n_bad++;
      break;
    }
    if (g_str_has_prefix(lines.line->str, "# TYPE "))
      return FALSE;
    if (lines.line->len > 0 && !opf_folded_is_comment(lines.line->str)) {
      count_line(&tally, &lines);
      n_seen++;
    }
  }
  if (tally.is_table && tally.n_stacks > 1)
    return FALSE;
  if (tally.n_bad > 0)
    return tally.n_stacks >= tally.n_bad && tally.n_stacks >= tally.n_phrases;
  return tally.n_stacks > 0 || (tally.n_names > 0 && tally.n_phrases == 0);
}
