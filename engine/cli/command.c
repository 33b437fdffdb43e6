#include "config.h"

#include "cli/command.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

static const char *running_summary;

void opf_cli_set_summary(const char *summary)
{
  running_summary = summary;
}

GOptionContext *opf_cli_context_new(const char *operands, const GOptionEntry *entries)
{
  GOptionContext *context = g_option_context_new(operands);
  g_option_context_set_summary(context, running_summary);
  if (entries)
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
  return context;
}

/* GOption knows "-F 999" but not perf's "-F999". No subcommand has a flag that is named by a digit,
 * so a digit after the letter starts a value. */
static GStrv split_attached_numbers(int argc, char **argv, gboolean stop_at_operand)
{
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  gboolean in_options = TRUE;

  for (int i = 0; i < argc; i++) {
    const char *word = argv[i];
    gboolean follows_option = i > 0 && argv[i - 1][0] == '-';
    if (g_str_equal(word, "--") || (stop_at_operand && i > 0 && word[0] != '-' && !follows_option))
      in_options = FALSE;
    if (in_options && word[0] == '-' && word[1] && strchr("CFcpr", word[1]) &&
        g_ascii_isdigit(word[2]))
      g_strv_builder_add_many(words, (char[]){'-', word[1], 0}, word + 2, NULL);
    else
      g_strv_builder_add(words, word);
  }
  return g_strv_builder_end(words);
}

GStrv opf_cli_parse(GOptionContext *context, int argc, char **argv, GError **error)
{
  gboolean takes_command = g_option_context_get_strict_posix(context);
  g_auto(GStrv) words = split_attached_numbers(argc, argv, takes_command);
  g_autoptr(GError) cause = NULL;
  guint n_words = g_strv_length(words);

  if (!g_option_context_parse_strv(context, &words, &cause)) {
    opf_fail(error, OPF_ERROR_USAGE, "%s", cause->message);
    return NULL;
  }
  /* GOption drops a "--" among a command's own arguments, so take those as they were typed. */
  guint n_left = g_strv_length(words) - 1;
  if (takes_command && n_left > 0) {
    const char *first = g_str_equal(words[1], "--") && words[2] ? words[2] : words[1];
    int start = MAX(1, argc - (int)MIN(n_left, n_words));
    while (start > 1 && !g_str_equal(argv[start], first) && !g_str_equal(argv[start], "--"))
      start--;
    return g_strdupv(argv + start + g_str_equal(argv[start], "--"));
  }
  g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
  for (guint i = 1; words[i]; i++)
    if (!g_str_equal(words[i], "--"))
      g_strv_builder_add(operands, words[i]);
  return g_strv_builder_end(operands);
}

int opf_cli_choice(const char *option, const char *value, const char *const *choices,
                   GError **error)
{
  for (int i = 0; choices[i]; i++)
    if (!value || g_str_equal(value, choices[i]))
      return i;
  g_autofree char *list = g_strjoinv(", ", (char **)choices);
  opf_fail(error, OPF_ERROR_USAGE, _("%s cannot be “%s”. Choose from: %s"), option, value, list);
  return -1;
}

void opf_cli_say(const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  g_autofree char *plain = opf_text_plain(message);
  fprintf(stderr, "opflame-cli: %s\n", plain);
}

void opf_cli_warn(const char *message)
{
  opf_cli_say(_("warning: %s"), message);
}

int opf_cli_fail(const GError *error)
{
  opf_cli_say("%s", error->message);
  if (!g_error_matches(error, OPF_ERROR, OPF_ERROR_USAGE))
    return OPF_EXIT_FAILURE;
  fprintf(stderr, _("Try “%s --help”.\n"), g_get_prgname());
  return OPF_EXIT_USAGE;
}
