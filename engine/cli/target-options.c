#include "config.h"

#include "cli/target-options.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "cli/command.h"
#include "recorder/option-table.h"

static gboolean read_whole(const char *option, const char *text, guint64 least, guint64 most,
                           guint64 *value, GError **error)
{
  return g_ascii_string_to_unsigned(text, 10, least, most, value, NULL) ||
         opf_fail(error, OPF_ERROR_USAGE, _("%s takes a whole number from %lu to %lu, not “%s”"),
                  option, (gulong)least, (gulong)most, text);
}

static gboolean read_size(const char *option, const char *text, guint32 *value, GError **error)
{
  guint64 wide;
  if (!read_whole(option, text, 1, G_MAXINT32, &wide, error))
    return FALSE;
  *value = (guint32)wide;
  return TRUE;
}

static gboolean read_seconds(const char *option, const char *text, gboolean may_be_zero,
                             double *value, GError **error)
{
  char *end;
  double seconds = g_ascii_strtod(text, &end);

  if (end == text || (*end && !g_str_equal(end, "s")) || !isfinite(seconds) || seconds < 0 ||
      (seconds == 0 && !may_be_zero))
    return opf_fail(error, OPF_ERROR_USAGE, _("%s takes a number of seconds such as 2.5, not “%s”"),
                    option, text);
  *value = seconds;
  return TRUE;
}

static gboolean read_pids(const char *option, const char *text, GArray **pids, GError **error)
{
  /* pidof separates with spaces, and pgrep with line ends. */
  g_auto(GStrv) words = g_strsplit_set(text, ", \n", -1);
  guint32 pid;

  if (!*pids)
    *pids = g_array_new(FALSE, FALSE, sizeof pid);
  for (gsize i = 0; words[i]; i++) {
    if (!*words[i])
      continue;
    if (!read_size(option, words[i], &pid, error))
      return FALSE;
    g_array_append_val(*pids, pid);
  }
  return TRUE;
}

static gboolean read_call_graph(const char *option, const char *text, OpfRecordOptions *options,
                                GError **error)
{
  if (g_str_has_prefix(text, "dwarf,")) {
    options->call_graph = OPF_CALL_GRAPH_DWARF;
    return read_size(option, strchr(text, ',') + 1, &options->stack_bytes, error);
  }
  int choice = opf_cli_choice(option, text, (const char *[]){"dwarf", "fp", "none", NULL}, error);
  options->call_graph = (OpfCallGraph)MAX(choice, 0);
  return choice >= 0;
}

static gboolean read_allocations(const char *option, const char *text, guint64 *mean,
                                 GError **error)
{
  if (!*text || g_str_equal(text, "all")) {
    *mean = *text ? OPF_ALLOCATIONS_ALL : OPF_ALLOCATIONS_AUTOMATIC;
    return TRUE;
  }
  return g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT32, mean, NULL) ||
         opf_fail(error, OPF_ERROR_USAGE,
                  _("%s takes “all” or a number of bytes from 1 to %u, not “%s”"), option,
                  G_MAXUINT32, text);
}

/* `typed` is "-F" or "--freq", and GOption has matched it already. */
static const OpfOption *find_option(const char *typed)
{
  const OpfOption *option = opf_options;

  while (typed[1] == '-' ? g_strcmp0(option->words.name, typed + 2) != 0
                         : option->words.letter != typed[1])
    option++;
  return option;
}

static gboolean on_option(const char *typed, const char *text, gpointer options, GError **error)
{
  const OpfOption *option = find_option(typed);
  void *member = G_STRUCT_MEMBER_P(options, option->offset);

  switch (option->kind) {
  case OPF_OPTION_NUMBER:
    return read_size(typed, text, member, error);
  case OPF_OPTION_LARGE_NUMBER:
    return read_whole(typed, text, 1, G_MAXINT64, member, error);
  case OPF_OPTION_SECONDS:
  case OPF_OPTION_LONG_SECONDS:
    return read_seconds(typed, text, option->kind == OPF_OPTION_SECONDS, member, error);
  case OPF_OPTION_PIDS:
    return read_pids(typed, text, member, error);
  case OPF_OPTION_ALLOCATIONS:
    return read_allocations(typed, text, member, error);
  case OPF_OPTION_CALL_GRAPH:
    return read_call_graph(typed, text, options, error);
  default:
    *(guint32 *)member = option->words.choice;
    return TRUE;
  }
}

static GOptionEntry entry_of(const OpfOption *option, OpfRecordOptions *options)
{
  const OpfOptionWords *words = &option->words;
  GOptionArg arg = option->kind == OPF_OPTION_FLAG    ? G_OPTION_ARG_NONE
                   : option->kind == OPF_OPTION_TEXT  ? OPF_ARG_BYTES
                   : option->kind == OPF_OPTION_WORDS ? OPF_ARG_LIST
                                                      : G_OPTION_ARG_CALLBACK;

  return (GOptionEntry){
      .long_name = words->name,
      .short_name = words->letter,
      .flags = option->kind == OPF_OPTION_CHOICE ? G_OPTION_FLAG_NO_ARG : 0,
      .arg = arg,
      .arg_data = arg == G_OPTION_ARG_CALLBACK ? (gpointer)on_option
                                               : G_STRUCT_MEMBER_P(options, option->offset),
      .description = words->help,
      .arg_description = words->value,
  };
}

static void add_entries(GOptionContext *context, OpfRecordOptions *options, OpfOptionUses use)
{
  for (gsize i = 0; i < opf_n_options; i++)
    if (opf_options[i].uses & use)
      opf_cli_add_options(context, (GOptionEntry[]){entry_of(&opf_options[i], options), {NULL}});
}

OpfRecordOptions *opf_cli_parse_target(OpfCliMeasuring measuring, const GOptionEntry *own_entries,
                                       int argc, char **argv, GError **error)
{
  g_autoptr(OpfRecordOptions) options = opf_record_options_new();
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("[[--] COMMAND…]"), NULL);
  GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);

  g_option_context_set_main_group(context, group);
  add_entries(context, options, OPF_OPTION_MEASURING);
  if (measuring == OPF_CLI_SAMPLING)
    add_entries(context, options, OPF_OPTION_SAMPLING);
  if (own_entries)
    opf_cli_add_options(context, own_entries);
  g_option_context_set_strict_posix(context, TRUE);
  if (!(options->command = opf_cli_parse(context, argc, argv, error)))
    return NULL;
  gboolean whole_system = options->target == OPF_TARGET_SYSTEM;
  if (whole_system && options->pids) {
    opf_fail(error, OPF_ERROR_USAGE, _("Choose processes or the whole system, not both"));
    return NULL;
  }
  options->count_only = measuring == OPF_CLI_COUNTING;
  if (options->pids)
    options->target = OPF_TARGET_PROCESSES;
  else if (whole_system || (options->cpus && !options->command[0]))
    options->target = OPF_TARGET_SYSTEM;
  else if (options->command[0])
    options->target = OPF_TARGET_COMMAND;
  return g_steal_pointer(&options);
}
