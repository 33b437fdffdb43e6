#include "base/redact.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

/* A linker can have thousands, and the recorder must not keep its rings waiting. */
#define MOST_WORDS 256
#define LONGEST_KERNEL_NAME 15
#define LONGEST_OPTION 40
#define MOST_DIGITS_IN_OPTION 3

gboolean opf_file_exists_at(int fd, const char *path)
{
  struct stat status;
  return fstatat(fd, path, &status, AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW) == 0;
}

static char *quote(const char *word)
{
  return opf_text_join_command((const char *[]){word, NULL});
}

/* Adds the first `length` bytes of `word`, and a mark if there is more. */
static void append_start(GString *line, const char *word, gsize length)
{
  if (length == 0 && g_str_has_suffix(line->str, " " OPF_REDACTED))
    return;
  if (line->len > 0)
    g_string_append_c(line, ' ');
  g_string_append_len(line, word, (gssize)length);
  if (length == 0 || word[length])
    g_string_append(line, OPF_REDACTED);
}

static void append_whole(GString *line, const char *word)
{
  g_autofree char *quoted = quote(word);
  append_start(line, quoted, strlen(quoted));
}

static gboolean is_program(const char *word, const OpfCommandOrigin *origin)
{
  if (!*word)
    return FALSE;
  if (origin->names_file(word, origin->data))
    return TRUE;
  if (strpbrk(word, " \t\n=:@"))
    return FALSE;
  if (!origin->name || !*origin->name)
    return TRUE;

  /* The kernel cuts its name short, and a login shell has a dash before its own. */
  g_autofree char *base = g_path_get_basename(word + (*word == '-'));
  if (g_str_equal(base, origin->name) ||
      (strlen(origin->name) == LONGEST_KERNEL_NAME && g_str_has_prefix(base, origin->name)))
    return TRUE;
  g_autofree char *in_path = g_find_program_in_path(word);
  return in_path != NULL;
}

/* Returns FALSE if the program has put a title there, as in "postgres: alice shop SELECT". */
static gboolean append_program(GString *line, const char *word, const OpfCommandOrigin *origin)
{
  if (is_program(word, origin)) {
    append_whole(line, word);
    return TRUE;
  }
  g_autofree char *first = g_strndup(word, strcspn(word, " \t\n"));
  if (g_str_has_suffix(first, ":"))
    first[strlen(first) - 1] = '\0';
  if (is_program(first, origin))
    append_whole(line, first);
  else if (origin->name && *origin->name)
    append_whole(line, origin->name);
  append_start(line, "", 0);
  return FALSE;
}

/* A value may start with dashes too. Options are words in small letters, and tokens seldom are. */
static gsize long_option_length(const char *word)
{
  gsize length = strspn(word, G_CSET_a_2_z G_CSET_DIGITS "-_."), n_digits = 0;

  for (gsize i = 0; i < length; i++)
    n_digits += g_ascii_isdigit(word[i]) ? 1 : 0;
  if (!g_ascii_islower(word[2]) || length > LONGEST_OPTION || n_digits > MOST_DIGITS_IN_OPTION)
    return 0;
  return word[length] == '=' ? length + 1 : word[length] ? 0 : length;
}

/* How much of a word is the name of an option. "-psecret" looks just like "-quiet", so after one
 * dash only one letter is safe. */
static gsize option_length(const char *word)
{
  if (word[0] != '-')
    return 0;
  if (!word[1] || g_str_equal(word, "--"))
    return strlen(word);
  return word[1] == '-' ? long_option_length(word) : g_ascii_isalpha(word[1]) ? 2 : 0;
}

/* Whether the next word is a secret even if it looks like an option. */
static gboolean announces_secret(const char *word)
{
  static const char *const hints[] = {"pass", "pwd", "secret", "token", "key", "auth", "cred"};
  g_autofree char *name = g_ascii_strdown(word, -1);

  if (*word != '-' || strchr(word, '='))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS(hints); i++)
    if (strstr(name, hints[i]))
      return TRUE;
  return g_str_equal(name, "-p");
}

char *opf_redact_command(const char *const *argv, const OpfCommandOrigin *origin)
{
  GString *line = g_string_new(NULL);
  gboolean options_have_ended = FALSE;

  if (!argv[0] || !append_program(line, argv[0], origin))
    return g_string_free(line, FALSE);
  for (gsize i = 1; argv[i]; i++) {
    const char *word = argv[i];
    gboolean may_be_option = !options_have_ended && !announces_secret(argv[i - 1]);
    if (i >= MOST_WORDS) {
      append_start(line, "", 0);
      break;
    }
    if (*word && *word != '-' && origin->names_file(word, origin->data))
      append_whole(line, word);
    else
      append_start(line, word, may_be_option ? option_length(word) : 0);
    options_have_ended |= g_str_equal(word, "--");
  }
  return g_string_free(line, FALSE);
}

char *opf_redact_command_line(const char *line, const OpfCommandOrigin *origin)
{
  g_auto(GStrv) words = NULL;

  /* Some formats have only the program's path, without quotes. A line that is cut may not split. */
  if (*line &&
      (origin->names_file(line, origin->data) || !g_shell_parse_argv(line, NULL, &words, NULL)))
    return opf_redact_command((const char *[]){line, NULL}, origin);
  return words ? opf_redact_command((const char *const *)words, origin) : g_strdup("");
}
