#include "state/completion.h"

#include <stdlib.h>

/* The word that a line ends in. */
typedef struct {
  GString *text; /* without its quoting; after the "=" of an option or a variable */
  char quote;    /* that is still open, or '\0' */
  gboolean is_program, follows_equals, starts_at_home;
} Word;

static void begin_word(Word *word, gboolean is_program)
{
  *word = (Word){g_string_truncate(word->text, 0), .is_program = is_program};
}

static void read_bare_character(Word *word, char character)
{
  gboolean is_empty = word->text->len == 0;

  if (g_ascii_isspace(character)) {
    begin_word(word, word->is_program && (is_empty || word->follows_equals));
  } else if (strchr("|&;(<>", character)) {
    begin_word(word, !strchr("<>", character));
  } else if (character == '=' && !word->follows_equals && !strchr(word->text->str, '/')) {
    begin_word(word, word->is_program);
    word->follows_equals = TRUE;
  } else {
    word->starts_at_home |= is_empty && character == '~';
    g_string_append_c(word->text, character);
  }
}

static void read_line(Word *word, const char *line)
{
  begin_word(word, TRUE);
  for (const char *at = line; *at; at++) {
    if (*at == '\\' && at[1] && (!word->quote || (word->quote == '"' && strchr("\"\\$`", at[1]))))
      g_string_append_c(word->text, *++at);
    else if (*at == word->quote)
      word->quote = '\0';
    else if (word->quote)
      g_string_append_c(word->text, *at);
    else if (*at == '\'' || *at == '"')
      word->quote = *at;
    else
      read_bare_character(word, *at);
  }
}

typedef enum {
  WANTS_ANYTHING,
  WANTS_PROGRAMS_AND_FOLDERS,
  WANTS_PROGRAMS,
} Wants;

/* An entry holds one line of UTF-8. */
static gboolean can_be_typed(const char *name)
{
  for (const char *at = name; *at; at++)
    if (g_ascii_iscntrl(*at))
      return FALSE;
  return g_utf8_validate(name, -1, NULL);
}

static void add_names(GHashTable *names, const char *folder, const char *start, Wants wants)
{
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  const char *name;

  while (listing && (name = g_dir_read_name(listing))) {
    if (!g_str_has_prefix(name, start) || (*name == '.' && !*start) || !can_be_typed(name))
      continue;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    gboolean is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_folder ? wants != WANTS_PROGRAMS
                  : wants == WANTS_ANYTHING || g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
      g_hash_table_add(names, g_strconcat(name, is_folder ? "/" : "", NULL));
  }
}

static int compare_names(const void *a, const void *b)
{
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* `start` is what follows the word's last slash. */
static GStrv find_candidates(const Word *word, const char *start, const char *directory)
{
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *typed = g_strndup(word->text->str, (gsize)(start - word->text->str));
  g_autofree char *folder = word->starts_at_home && g_str_has_prefix(typed, "~/")
                                ? g_build_filename(g_get_home_dir(), typed + 1, NULL)
                            : g_path_is_absolute(typed)
                                ? g_strdup(typed)
                                : g_build_filename(directory ? directory : ".", typed, NULL);
  gboolean is_program = word->is_program && !word->follows_equals;
  g_auto(GStrv) path = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
  guint count;

  if (word->text->len > 0) {
    add_names(names, folder, start, is_program ? WANTS_PROGRAMS_AND_FOLDERS : WANTS_ANYTHING);
    for (char **each = path; *each && is_program && !*typed; each++)
      add_names(names, *each, start, WANTS_PROGRAMS);
  }
  g_autofree char **sorted = (char **)g_hash_table_get_keys_as_array(names, &count);
  qsort(sorted, count, sizeof *sorted, compare_names);
  return g_strdupv(sorted);
}

/* In whole characters. Of sorted names, the first and the last have the least in common. */
static char *common_start(GStrv names)
{
  const char *first = names[0], *last = names[g_strv_length(names) - 1], *end = first;

  while (*end && g_utf8_get_char(end) == g_utf8_get_char(last + (end - first)))
    end = g_utf8_next_char(end);
  return g_strndup(first, (gsize)(end - first));
}

static void append_quoted(GString *addition, const char *text, char quote)
{
  const char *special = quote == '\'' ? "" : quote ? "\"\\$`" : " '\"\\$`|&;<>(){}*?[]#~=";

  for (const char *at = text; *at; at++) {
    if (strchr(special, *at))
      g_string_append_c(addition, '\\');
    else if (*at == quote)
      g_string_append(addition, "'\\'");
    g_string_append_c(addition, *at);
  }
}

OpfCompletion *opf_completion_new(const char *line, const char *directory)
{
  g_autoptr(GString) text = g_string_new(NULL);
  GString *addition = g_string_new(NULL);
  Word word = {text};

  read_line(&word, line);
  const char *slash = strrchr(text->str, '/'), *start = slash ? slash + 1 : text->str;
  GStrv candidates = find_candidates(&word, start, directory);
  if (candidates[0]) {
    g_autofree char *common = common_start(candidates);
    append_quoted(addition, common + strlen(start), word.quote);
    if (!candidates[1] && !g_str_has_suffix(common, "/"))
      g_string_append_printf(addition, "%s ", (char[]){word.quote, '\0'});
  }
  OpfCompletion completion = {g_string_free(addition, FALSE), candidates};
  return g_memdup2(&completion, sizeof completion);
}

void opf_completion_free(OpfCompletion *completion)
{
  g_free(completion->addition);
  g_strfreev(completion->candidates);
  g_free(completion);
}
