#include "config.h"

#include "cli/command.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

static const char *running_summary;
/* The options that take the next word, as they are typed. A context does not list its own. */
static GHashTable *value_options;

void opf_cli_set_summary(const char *summary)
{
  running_summary = summary;
}

static gboolean takes_value(const GOptionEntry *entry)
{
  return entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG);
}

void opf_cli_add_options(GOptionContext *context, const GOptionEntry *entries)
{
  g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
  for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
    if (takes_value(entry))
      g_hash_table_add(value_options, g_strconcat("--", entry->long_name, NULL));
    if (takes_value(entry) && entry->short_name)
      g_hash_table_add(value_options, g_strdup_printf("-%c", entry->short_name));
  }
}

GOptionContext *opf_cli_context_new(const char *operands, const GOptionEntry *entries)
{
  GOptionContext *context = g_option_context_new(operands);
  g_option_context_set_summary(context, running_summary);
  g_clear_pointer(&value_options, g_hash_table_unref);
  value_options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  if (entries)
    opf_cli_add_options(context, entries);
  return context;
}

/* GOption knows "-F 999" but not perf's "-F999". These letters always take a value. */
static gboolean has_attached_value(const char *word)
{
  return word[0] == '-' && word[1] && word[2] &&
         (strchr("eo", word[1]) || (strchr("CFcnprt", word[1]) && g_ascii_isdigit(word[2])));
}

/* Letters may be bundled, as in "-qo". */
static gboolean is_followed_by_value(const char *word)
{
  if (word[0] != '-' || word[1] == '-')
    return g_hash_table_contains(value_options, word);
  for (const char *letter = word + 1; *letter; letter++)
    if (g_hash_table_contains(value_options, (char[]){'-', *letter, 0}))
      return TRUE;
  return FALSE;
}

/* `origins` gets, for each word of the result, its index in `argv`. */
static GStrv split_attached_values(int n_words, char **argv, GArray *origins)
{
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  gboolean is_value = FALSE;

  for (int i = 0; i < n_words; i++) {
    const char *word = argv[i];

    if (!is_value && has_attached_value(word)) {
      g_strv_builder_add(words, (char[]){'-', word[1], 0});
      g_array_append_val(origins, i);
      word += 2;
    } else if (!is_value && g_str_equal(word, "--allocations")) {
      /* GOption would take the command for an optional value. */
      word = "--allocations=";
    } else {
      is_value = !is_value && is_followed_by_value(word);
    }
    g_strv_builder_add(words, word);
    g_array_append_val(origins, i);
  }
  return g_strv_builder_end(words);
}

GStrv opf_cli_parse(GOptionContext *context, int argc, char **argv, GError **error)
{
  g_autoptr(GError) cause = NULL;
  g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(int));
  int dashes = 1;

  while (dashes < argc && !g_str_equal(argv[dashes], "--"))
    dashes++;
  g_auto(GStrv) words = split_attached_values(dashes, argv, origins);
  if (!g_option_context_parse_strv(context, &words, &cause)) {
    opf_fail(error, OPF_ERROR_USAGE, "%s", cause->message);
    return NULL;
  }

  /* A command that began before any "--" is taken as it was typed, with that "--". */
  if (g_option_context_get_strict_posix(context) && words[1])
    return g_strdupv(argv + g_array_index(origins, int, origins->len - g_strv_length(words + 1)));

  g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
  g_strv_builder_addv(operands, (const char **)words + 1);
  g_strv_builder_addv(operands, (const char **)argv + MIN(dashes + 1, argc));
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

gboolean opf_cli_write_for_programs(gboolean is_for_programs)
{
  static locale_t plain;

  if (!plain)
    plain = newlocale(LC_ALL_MASK & ~LC_CTYPE_MASK, "C", duplocale(LC_GLOBAL_LOCALE));
  return uselocale(is_for_programs ? plain : LC_GLOBAL_LOCALE) == plain;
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
