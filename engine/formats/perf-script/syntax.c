#include "formats/perf-script/syntax.h"

#include <string.h>

#include "base/limits.h"
#include "base/units.h"
#include "model/rows.h"

#define SPACE " \t"
#define HEX_DIGITS G_CSET_DIGITS "abcdefABCDEF"
/* A name of 15 bytes has at most 8 words, and 7 fields can follow it. */
#define MAX_WORDS 16
/* perf pads these two fields on the left. */
#define PERIOD_COLUMNS 10
#define ADDRESS_COLUMNS 16

typedef struct {
  char *start, *end;
} Word;

static gboolean next_word(char *from, Word *word)
{
  word->start = from + strspn(from, SPACE);
  word->end = word->start + strcspn(word->start, SPACE);
  return word->start != word->end;
}

static gboolean is_made_of(Word word, const char *bytes)
{
  return word.start + strspn(word.start, bytes) == word.end;
}

/* Steps over a process or thread id, which is -1 for a task that is being torn down. */
static char *skip_id(char *at)
{
  gsize n_digits = strspn(at + (*at == '-'), G_CSET_DIGITS);
  return n_digits > 0 ? at + (*at == '-') + n_digits : NULL;
}

static gboolean is_task(Word word)
{
  char *at = skip_id(word.start);
  return at && (at == word.end || (*at == '/' && skip_id(at + 1) == word.end));
}

static gboolean is_cpu(Word word)
{
  return *word.start == '[' && skip_id(word.start + 1) == word.end - 1 && word.end[-1] == ']';
}

static gboolean is_time(Word word)
{
  char *point = word.start + strspn(word.start, G_CSET_DIGITS);
  return point > word.start && *point == '.' && skip_id(point + 1) == word.end - 1 &&
         word.end[-1] == ':';
}

static gboolean is_event(Word word)
{
  return word.end[-1] == ':' && word.end - word.start > 1 && !is_time(word);
}

static guint64 parse_time(const char *text)
{
  char *at;
  guint64 time = g_ascii_strtoull(text, &at, 10) * OPF_NS_PER_SECOND;

  for (guint64 worth = OPF_NS_PER_SECOND / 10; g_ascii_isdigit(*++at); worth /= 10)
    time += (guint64)g_ascii_digit_value(*at) * worth;
  return time;
}

static void take_period(Word word, OpfScriptHeader *header)
{
  header->has_period = TRUE;
  header->period = g_ascii_strtoull(word.start, NULL, 10);
}

/* Takes the fields from the right, as the name may hold spaces and digits. */
static void take_task(const Word *words, guint n_words, OpfScriptHeader *header)
{
  /* -F +misc adds letters for the processor's mode. */
  if (n_words >= 2 && is_made_of(words[n_words - 1], "KUHGgMESp") &&
      (is_cpu(words[n_words - 2]) || (n_words > 2 && is_task(words[n_words - 2]))))
    n_words--;
  if (n_words > 0 && is_cpu(words[n_words - 1])) {
    guint64 cpu = g_ascii_strtoull(words[--n_words].start + 1, NULL, 10);
    header->cpu = cpu < OPF_MAX_CPUS ? (guint16)cpu : OPF_NO_CPU;
  }
  if (n_words > 0 && is_task(words[n_words - 1])) {
    char *at;
    header->tid = (guint32)g_ascii_strtoll(words[--n_words].start, &at, 10);
    if (*at == '/') {
      header->pid = header->tid;
      header->tid = (guint32)g_ascii_strtoll(at + 1, NULL, 10);
    }
  }
  if (n_words > 0) {
    *words[n_words - 1].end = 0;
    header->comm = words[0].start;
  }
}

/* Without a time between them, only its padding tells a period from an id after "worker 3". */
static gboolean ends_in_period(const Word *words, guint n_words)
{
  if (n_words < 2 || !is_made_of(words[n_words - 1], G_CSET_DIGITS))
    return FALSE;
  Word last = words[n_words - 1], before = words[n_words - 2];
  return is_cpu(before) || (is_task(before) && (last.end - before.end > PERIOD_COLUMNS ||
                                                !is_made_of(before, G_CSET_DIGITS)));
}

static void take_event(Word word, OpfScriptHeader *header)
{
  word.end[-1] = 0;
  header->event = word.start;
  header->rest = word.end;
}

static void take_timed(const Word *words, guint n_words, Word time, OpfScriptHeader *header)
{
  Word word;

  header->time = parse_time(time.start);
  header->rest = time.end;
  /* An address may be all digits too, but it is padded further. */
  if (next_word(time.end, &word) && is_made_of(word, G_CSET_DIGITS) &&
      word.end - time.end < ADDRESS_COLUMNS) {
    take_period(word, header);
    header->rest = word.end;
  }
  if (next_word(header->rest, &word) && is_event(word))
    take_event(word, header);
  take_task(words, n_words, header);
}

static void take_untimed(const Word *words, guint n_words, OpfScriptHeader *header)
{
  if (ends_in_period(words, n_words))
    take_period(words[--n_words], header);
  take_task(words, n_words, header);
}

gboolean opf_script_parse_header(char *line, gboolean may_be_bare, OpfScriptHeader *header)
{
  Word words[MAX_WORDS];
  guint n_words = 0, event = 0;

  *header = (OpfScriptHeader){"", OPF_NONE, OPF_NONE, OPF_NO_CPU, .rest = line + strlen(line)};
  for (char *at = line; n_words < MAX_WORDS && next_word(at, &words[n_words]); n_words++) {
    Word word = words[n_words];
    if (is_time(word)) {
      take_timed(words, n_words, word, header);
      return TRUE;
    }
    if (!event && n_words > 0 && is_event(word) &&
        (is_task(words[n_words - 1]) || is_cpu(words[n_words - 1])))
      event = n_words;
    at = word.end;
  }
  if (event) {
    take_event(words[event], header);
    take_untimed(words, event, header);
    return TRUE;
  }
  if (!may_be_bare || n_words == 0 || n_words == MAX_WORDS ||
      !(is_task(words[n_words - 1]) || is_cpu(words[n_words - 1])))
    return FALSE;
  take_untimed(words, n_words, header);
  return TRUE;
}

/* Cuts off the last part of `text` if it is in parentheses, and returns what is in them. */
static const char *cut_parenthesised(char *text)
{
  char *end = text + strlen(text);
  guint depth = 0;

  if (end == text || end[-1] != ')')
    return "";
  for (char *at = end; at-- > text;) {
    depth += (*at == ')') - (*at == '(');
    if (depth > 0)
      continue;
    if (at > text && at[-1] != ' ')
      return "";
    *at = end[-1] = 0;
    return at + 1;
  }
  return "";
}

static const char *unless_unknown(const char *name)
{
  return g_str_equal(name, "[unknown]") || g_str_equal(name, "unknown") ? "" : name;
}

gboolean opf_script_parse_frame(char *line, OpfScriptFrame *frame)
{
  Word address;

  if (!next_word(line, &address) || !is_made_of(address, HEX_DIGITS))
    return FALSE;
  *frame = (OpfScriptFrame){g_ascii_strtoull(address.start, NULL, 16)};

  char *symbol = address.end + strspn(address.end, SPACE);
  const char *module = cut_parenthesised(symbol);
  char *offset = strrchr(g_strchomp(symbol), '+');
  if (offset && g_str_has_prefix(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
    *offset = 0;
  frame->is_inlined = g_str_equal(module, "inlined");
  frame->module = frame->is_inlined ? "" : unless_unknown(module);
  frame->symbol = unless_unknown(symbol);
  return TRUE;
}

gboolean opf_script_parse_sampled_frame(char *rest, OpfScriptFrame *frame)
{
  Word word;

  for (char *at = rest; next_word(at, &word); at = word.end)
    if (is_made_of(word, HEX_DIGITS) &&
        (word.end - at >= ADDRESS_COLUMNS || (at == rest && g_str_has_suffix(rest, ")"))))
      return opf_script_parse_frame(word.start, frame);
  return FALSE;
}

gboolean opf_script_parse_source_line(char *line, OpfScriptFrame *frame)
{
  char *colon = strrchr(line, ':');
  char *end = colon ? skip_id(colon + 1) : NULL;

  if (!g_ascii_isspace(*line) || !end || (*end && !g_str_equal(end, " (inlined)")))
    return FALSE;
  *colon = 0;
  frame->is_inlined |= *end != 0;
  frame->file = line + strspn(line, SPACE);
  frame->line = (guint32)g_ascii_strtoull(colon + 1, NULL, 10);
  return TRUE;
}
