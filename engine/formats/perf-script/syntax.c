#include "formats/perf-script/syntax.h"

#include <string.h>

#include "base/limits.h"
#include "base/units.h"
#include "model/rows.h"

#define SPACE " \t"
#define HEX_DIGITS G_CSET_DIGITS "abcdefABCDEF"
/* A name of 15 bytes has at most 8 words, and 8 more can come before the event. */
#define MAX_WORDS 16
/* perf pads these fields on the left. One space follows each, and another precedes the sampled
 * address, but not the other numbers that have its width. */
#define COMM_COLUMNS 16
#define SHORTEST_ID_COLUMNS 5
#define LONGEST_ID_DIGITS 7
#define PERIOD_COLUMNS 10
#define ADDRESS_COLUMNS 16
#define TAB_COLUMNS 8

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

static gssize length_of(Word word)
{
  return word.end - word.start;
}

/* From the end of the word before, or from the start of the line. */
static gssize width_of(const char *line, Word word)
{
  const char *from = word.start;

  while (from > line && from[-1] == ' ')
    from--;
  return word.end - from;
}

static Word last_word(char *line)
{
  Word word = {line + strlen(line), line + strlen(line)};

  while (word.start > line && word.start[-1] != ' ')
    word.start--;
  return word;
}

/* Whether it is a number in the columns of an address. "PID/TID" is padded on the right, which
 * can make the period after it look as wide. */
static gboolean is_wide_number(const char *line, Word word)
{
  gssize width = width_of(line, word);
  Word before = {word.end - width, word.end - width};

  if (width < ADDRESS_COLUMNS || length_of(word) > ADDRESS_COLUMNS || !is_made_of(word, HEX_DIGITS))
    return FALSE;
  while (before.start > line && before.start[-1] != ' ')
    before.start--;
  const char *slash = is_task(before) ? memchr(before.start, '/', length_of(before)) : NULL;
  return !slash || width + (before.end - slash - 1) > LONGEST_ID_DIGITS + 1 + PERIOD_COLUMNS;
}

static gboolean is_page_size(Word word)
{
  return g_str_equal(word.start, "N/A") ||
         (length_of(word) > 1 && strchr("KMG", word.end[-1]) &&
          word.start + strspn(word.start, G_CSET_DIGITS) == word.end - 1);
}

/* "FROM/TO/PREDICTED/IN_TRANSACTION/ABORTED/CYCLES" */
static char *find_branches(char *line)
{
  for (char *at = line; (at = strchr(at, '/')); at++) {
    if (at[1] && strchr("MP-", at[1]) &&
        (g_str_has_prefix(at + 2, "/-/") || g_str_has_prefix(at + 2, "/X/"))) {
      while (at > line && *at != ' ')
        at--;
      return at;
    }
  }
  return NULL;
}

void opf_script_cut_trailer(char *line)
{
  static const char *const starts[] = {" ABI:", " ilen: ", " insn: ", " \t IPC: ", "\t\t"};
  char *start = find_branches(line);

  if (start)
    *start = '\0';
  for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
    if ((start = strstr(line, starts[i])))
      *start = '\0';

  Word word = last_word(g_strchomp(line));
  for (; word.start > line && is_page_size(word); word = last_word(g_strchomp(line)))
    *word.start = '\0';
  if (width_of(line, word) == ADDRESS_COLUMNS && is_wide_number(line, word))
    *word.start = '\0';
  g_strchomp(line);
}

/* The words before a header's time or event, or before its first address. */
typedef struct {
  char *line;
  Word words[MAX_WORDS];
  guint n_words;
} Head;

static Word last_of(const Head *head)
{
  return head->words[head->n_words - 1];
}

static void take_period(Word word, OpfScriptHeader *header)
{
  header->fields |= OPF_SCRIPT_PERIOD;
  header->period = g_ascii_strtoull(word.start, NULL, 10);
}

/* -F +tod has "2024-01-31 12:00:00.000001". */
static gboolean ends_in_date(const Head *head)
{
  return head->n_words >= 2 && length_of(head->words[head->n_words - 2]) == strlen("2024-01-31") &&
         is_made_of(head->words[head->n_words - 2], G_CSET_DIGITS "-") &&
         is_made_of(last_of(head), G_CSET_DIGITS ":.") && !is_task(last_of(head));
}

/* -F +misc has letters for the processor's mode. */
static gboolean ends_in_mode(const Head *head)
{
  if (head->n_words == 0 || !is_made_of(last_of(head), "KUHGgMESp"))
    return FALSE;
  if (length_of(last_of(head)) == 1 && strchr("KU", *last_of(head).start))
    return TRUE;
  return head->n_words >= 2 && (is_cpu(head->words[head->n_words - 2]) ||
                                (head->n_words > 2 && is_task(head->words[head->n_words - 2])));
}

static gboolean ends_padded_comm(const Head *head)
{
  return *head->line == ' ' && last_of(head).end == head->line + COMM_COLUMNS;
}

static gboolean ends_in_task(const Head *head, gboolean lacks_ids)
{
  if (head->n_words == 0 || !is_task(last_of(head)))
    return FALSE;
  gboolean may_be_in_name = head->n_words > 1 && is_made_of(last_of(head), G_CSET_DIGITS) &&
                            width_of(head->line, last_of(head)) <= SHORTEST_ID_COLUMNS;
  return !may_be_in_name || !(lacks_ids || ends_padded_comm(head));
}

/* Without a time before it, only its width tells a period from an id. */
static gboolean ends_in_period(const Head *head)
{
  if (head->n_words == 0 || !is_made_of(last_of(head), G_CSET_DIGITS))
    return FALSE;
  const Word *before = head->n_words > 1 ? &head->words[head->n_words - 2] : NULL;
  return width_of(head->line, last_of(head)) >= PERIOD_COLUMNS ||
         length_of(last_of(head)) > LONGEST_ID_DIGITS ||
         (before && (is_cpu(*before) || (is_task(*before) && !is_made_of(*before, G_CSET_DIGITS))));
}

/* Takes the fields from the right, as the name may hold spaces and digits. */
static void take_head(Head *head, gboolean lacks_ids, OpfScriptHeader *header)
{
  if (!(header->fields & OPF_SCRIPT_TIME) && ends_in_period(head))
    take_period(head->words[--head->n_words], header);
  head->n_words -= ends_in_date(head) ? 2 : 0;
  head->n_words -= ends_in_mode(head) ? 1 : 0;
  if (head->n_words > 0 && is_cpu(last_of(head))) {
    guint64 cpu = g_ascii_strtoull(head->words[--head->n_words].start + 1, NULL, 10);
    header->fields |= OPF_SCRIPT_CPU;
    header->cpu = cpu < OPF_MAX_CPUS ? (guint16)cpu : OPF_NO_CPU;
  }
  if (ends_in_task(head, lacks_ids)) {
    char *at;
    header->fields |= OPF_SCRIPT_TASK;
    header->tid = (guint32)g_ascii_strtoll(head->words[--head->n_words].start, &at, 10);
    if (*at == '/') {
      header->pid = header->tid;
      header->tid = (guint32)g_ascii_strtoll(at + 1, NULL, 10);
    }
  }
  if (head->n_words > 0) {
    header->fields |= OPF_SCRIPT_COMM;
    header->comm_is_padded = ends_padded_comm(head);
    header->comm = head->words[0].start;
    /* The name may end where the rest starts. */
    header->rest += last_of(head).end == header->rest && *header->rest;
    *last_of(head).end = '\0';
  }
}

/* A name such as "dd" is padded like an address, and is made of the same letters. */
static gboolean ends_head(const Head *head, Word word)
{
  gboolean may_be_name = word.end == head->line + COMM_COLUMNS && !g_ascii_isdigit(*word.start) &&
                         length_of(word) < ADDRESS_COLUMNS / 2;
  return is_wide_number(head->line, word) && !may_be_name;
}

/* A name may hold a colon too, as "tmux: server" does, but then more of it follows closely. */
static gboolean is_untimed_event(const Head *head, Word word)
{
  if (!is_event(word))
    return FALSE;
  return (head->n_words > 0 && (is_task(last_of(head)) || is_cpu(last_of(head)))) || !*word.end ||
         word.end[1] == ' ' || memchr(word.start, ':', length_of(word) - 1);
}

/* The sampled address is the last wide number. The first may be -F +addr, one column narrower. */
static char *find_sampled_frame(char *line, char *rest)
{
  gssize narrow_width = ADDRESS_COLUMNS + (rest > line);
  char *frame = NULL;
  Word word;

  for (char *at = rest; next_word(at, &word); at = word.end) {
    gssize width = word.end - at;
    gboolean is_padded = length_of(word) < ADDRESS_COLUMNS || rest == line;
    if (!is_made_of(word, HEX_DIGITS) || length_of(word) > ADDRESS_COLUMNS)
      continue;
    if (at == rest && width < ADDRESS_COLUMNS ? g_str_has_suffix(rest, ")") && rest > line
        : at == rest && is_padded             ? width > narrow_width
                                              : width > ADDRESS_COLUMNS)
      frame = word.start;
  }
  return frame;
}

/* Returns the event's word, which is empty if there is none. */
static Word split_head(Head *head, OpfScriptHeader *header)
{
  Word word, event = {0};
  guint n_before_event = 0;

  for (; head->n_words < MAX_WORDS && next_word(header->rest, &word) && !ends_head(head, word);
       header->rest = word.end) {
    if (is_time(word)) {
      header->fields |= OPF_SCRIPT_TIME;
      header->time = parse_time(word.start);
      header->rest = word.end;
      if (next_word(header->rest, &word) && is_made_of(word, G_CSET_DIGITS) &&
          word.end - header->rest < ADDRESS_COLUMNS) {
        take_period(word, header);
        header->rest = word.end;
      }
      return next_word(header->rest, &word) && is_event(word) ? word : (Word){0};
    }
    if (!event.start && is_untimed_event(head, word)) {
      event = word;
      n_before_event = head->n_words;
    }
    head->words[head->n_words++] = word;
  }
  if (event.start)
    head->n_words = n_before_event;
  return event;
}

void opf_script_parse_header(char *line, gboolean lacks_ids, OpfScriptHeader *header)
{
  Head head = {line};

  *header = (OpfScriptHeader){"", OPF_NONE, OPF_NONE, OPF_NO_CPU, .rest = line};
  Word event = split_head(&head, header);
  if (event.start) {
    header->fields |= OPF_SCRIPT_EVENT;
    header->event = event.start;
    header->rest = event.end;
    event.end[-1] = '\0';
  }
  header->frame = find_sampled_frame(line, header->rest);
  header->fields |= header->frame ? OPF_SCRIPT_ADDRESS : 0;
  take_head(&head, lacks_ids, header);
}

gboolean opf_script_has_padded_address(char *line)
{
  gssize indentation = *line == '\t' ? 1 : TAB_COLUMNS;
  Word word;

  return next_word(line, &word) && word.end - line == indentation + ADDRESS_COLUMNS &&
         word.start - line >= indentation && is_made_of(word, HEX_DIGITS);
}

gboolean opf_script_is_in_chain(char *line)
{
  return *line == '\t' || opf_script_has_padded_address(line);
}

/* Cuts off the last part of `text` if it is in parentheses, and returns what is in them, or NULL.
 */
static char *cut_parenthesised(char *text)
{
  char *end = text + strlen(text);
  guint depth = 0;

  if (end == text || end[-1] != ')')
    return NULL;
  for (char *at = end; at-- > text;) {
    depth += (*at == ')') - (*at == '(');
    if (depth > 0)
      continue;
    if (at > text && at[-1] != ' ')
      return NULL;
    *at = end[-1] = 0;
    return at + 1;
  }
  return NULL;
}

static const char *unless_unknown(const char *name)
{
  return g_str_equal(name, "[unknown]") || g_str_equal(name, "unknown") ? "" : name;
}

static void cut_offset(char *name)
{
  char *offset = strrchr(name, '+');

  if (offset && g_str_has_prefix(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
    *offset = '\0';
}

gboolean opf_script_parse_frame(char *line, OpfScriptFrame *frame)
{
  Word address;

  /* Disassembly has a tab after the address, or two before an instruction such as "add". */
  if (!next_word(line, &address) || !is_made_of(address, HEX_DIGITS) || *address.end == '\t' ||
      g_str_has_prefix(line, "\t\t"))
    return FALSE;
  *frame = (OpfScriptFrame){g_ascii_strtoull(address.start, NULL, 16)};

  char *symbol = address.end + strspn(address.end, SPACE);
  char *module = cut_parenthesised(symbol);
  cut_offset(g_strchomp(symbol));
  if (module)
    cut_offset(module);
  frame->has_module = module != NULL;
  frame->is_inlined = module && g_str_equal(module, "inlined");
  frame->module = module && !frame->is_inlined ? unless_unknown(module) : "";
  frame->symbol = unless_unknown(symbol);
  return TRUE;
}

gboolean opf_script_parse_source_line(char *line, OpfScriptFrame *frame)
{
  gboolean is_inlined = g_str_has_suffix(line, " (inlined)");
  char *end = line + strlen(line) - (is_inlined ? strlen(" (inlined)") : 0);
  char *colon = strrchr(line, ':');
  gboolean has_line = colon && skip_id(colon + 1) == end;
  Word word;

  /* A sample's own line can end in a name such as "script.py:3" too. */
  for (char *at = line; next_word(at, &word); at = word.end)
    if (is_wide_number(line, word))
      return FALSE;
  if (!g_ascii_isspace(*line) || !(has_line || (end > line && end[-1] == ']' && line[2] != ' ')))
    return FALSE;
  frame->is_inlined = is_inlined;
  if (has_line) {
    *colon = '\0';
    frame->file = line + strspn(line, SPACE);
    frame->line = (guint32)g_ascii_strtoull(colon + 1, NULL, 10);
  }
  return TRUE;
}
