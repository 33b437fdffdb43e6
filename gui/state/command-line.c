#include "config.h"

#include "state/command-line.h"

#include <glib/gi18n.h>
#include <wordexp.h>

#include "base/error.h"

#define SHELL "/bin/sh"

static gboolean needs_shell(const char *line)
{
  char quote = '\0';

  for (const char *at = line; *at; at++) {
    if (*at == '\\' && quote != '\'' && at[1])
      at++;
    else if (*at == quote)
      quote = '\0';
    else if (!quote && (*at == '\'' || *at == '"'))
      quote = *at;
    else if (quote != '\'' && strchr(quote ? "$`" : "$`|&;<>(){}*?[#\n", *at))
      return TRUE;
  }
  return FALSE;
}

static GStrv split(const char *line, GError **error)
{
  wordexp_t words = {0};

  if (wordexp(line, &words, WRDE_NOCMD) != 0) {
    opf_fail(error, OPF_ERROR_USAGE, _("A quotation mark is not closed, or one is needed, in: %s"),
             line);
    return NULL;
  }
  GStrv copy = words.we_wordc ? g_strdupv(words.we_wordv) : g_new0(char *, 1);
  wordfree(&words);
  return copy;
}

static guint count_assignments(char **words)
{
  guint count = 0;
  while (words[count] &&
         g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", words[count], G_REGEX_RAW, 0))
    count++;
  return count;
}

/* Returns the words that follow the assignments. */
static char **assign(char **words, OpfRecordOptions *options)
{
  guint count = count_assignments(words);

  for (guint i = 0; i < count; i++) {
    g_auto(GStrv) pair = g_strsplit(words[i], "=", 2);
    if (!options->environment && !options->host)
      options->environment = g_get_environ();
    options->environment = g_environ_setenv(options->environment, pair[0], pair[1], TRUE);
  }
  return words + count;
}

static gboolean is_program(const char *path, const char *directory)
{
  g_autofree char *absolute = g_canonicalize_filename(path, directory);
  return g_file_test(absolute, G_FILE_TEST_IS_REGULAR) &&
         g_file_test(absolute, G_FILE_TEST_IS_EXECUTABLE);
}

/* People leave out the "./" before a program of their own. */
static void find_in_directory(OpfRecordOptions *options)
{
  g_autofree char *in_path = g_find_program_in_path(options->command[0]);

  if (!in_path && !strchr(options->command[0], '/') &&
      is_program(options->command[0], options->directory)) {
    g_autofree char *name = options->command[0];
    options->command[0] = g_strconcat("./", name, NULL);
  }
}

char *opf_command_line_trim(const char *line)
{
  char *text = g_strchug(g_strdup(line)), *end = text;

  for (char *at = text; *at; at++) {
    if (*at == '\\' && at[1])
      end = ++at + 1;
    else if (!g_ascii_isspace(*at))
      end = at + 1;
  }
  *end = '\0';
  return text;
}

gboolean opf_command_line_apply(const char *line, OpfRecordOptions *options, GError **error)
{
  g_autofree char *text = opf_command_line_trim(line);

  g_clear_pointer(&options->command, g_strfreev);
  if (!*text)
    return TRUE;
  /* A pasted path needs no quotes, whatever it holds. */
  if (!options->host && strchr(text, '/') && is_program(text, options->directory)) {
    options->command = g_strdupv((char *[]){text, NULL});
    return TRUE;
  }
  /* Only the other machine knows its homes. */
  if (needs_shell(text) || (options->host && (*text == '~' || strstr(text, " ~")))) {
    options->command = g_strdupv((GStrv)(const char *[]){SHELL, "-c", text, NULL});
    return TRUE;
  }

  g_auto(GStrv) words = split(text, error);
  if (!words)
    return FALSE;
  char **command = assign(words, options);
  if (!*command)
    return opf_fail(error, OPF_ERROR_USAGE, _("A program must follow the variables"));
  options->command = g_strdupv(command);
  if (!options->host)
    find_in_directory(options);
  return TRUE;
}

gboolean opf_command_line_apply_variables(const char *line, OpfRecordOptions *options,
                                          GError **error)
{
  g_auto(GStrv) words = split(line, error);
  if (!words)
    return FALSE;

  char **rest = assign(words, options);
  return !*rest || opf_fail(error, OPF_ERROR_USAGE,
                            _("“%s” in the environment is not of the form NAME=value"), *rest);
}

char *opf_command_line_of_run(const char *command)
{
  g_auto(GStrv) words = NULL;
  int count = 0;

  if (g_shell_parse_argv(command, &count, &words, NULL) && count == 3 &&
      g_str_equal(words[0], SHELL) && g_str_equal(words[1], "-c") && needs_shell(words[2]))
    return g_strdup(words[2]);
  return g_strdup(command);
}

char *opf_command_line_program(const char *command)
{
  g_autofree char *line = opf_command_line_of_run(command);
  g_auto(GStrv) words = NULL;

  if (!g_shell_parse_argv(line, NULL, &words, NULL) || !words[count_assignments(words)])
    return g_steal_pointer(&line);
  return g_path_get_basename(words[count_assignments(words)]);
}
