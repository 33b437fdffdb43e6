#include "config.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/warnings.h"
#include "formats/export.h"

typedef struct {
  char *format, *output, *title, *baseline, *author, *notes;
  gboolean without_source, with_arguments, inverted, icicle;
} Options;

static void clear_options(Options *options)
{
  g_free(options->format);
  g_free(options->output);
  g_free(options->title);
  g_free(options->baseline);
  g_free(options->author);
  g_free(options->notes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static char *list_formats(void)
{
  GString *list = g_string_new(NULL);

  for (const OpfExportFormat *format = opf_export_formats; format->name; format++)
    g_string_append_printf(list, list->len > 0 ? "|%s" : "%s", format->name);
  return g_string_free(list, FALSE);
}

static const OpfExportFormat *choose_format(const Options *options, const char *names,
                                            GError **error)
{
  const OpfExportFormat *format = options->format   ? opf_export_format_named(options->format)
                                  : options->output ? opf_export_format_for_path(options->output)
                                                    : NULL;
  gboolean goes_to_terminal =
      (!options->output || g_str_equal(options->output, "-")) && isatty(STDOUT_FILENO);

  if (!format)
    opf_fail(error, OPF_ERROR_USAGE, _("Choose a format with --format %s"), names);
  else if (format->is_binary && goes_to_terminal)
    opf_fail(error, OPF_ERROR_USAGE, _("The format “%s” is not text. Name a file with -o."),
             format->name);
  else if (!g_str_equal(format->name, "html") &&
           (options->baseline || options->author || options->notes))
    opf_fail(error, OPF_ERROR_USAGE,
             _("--baseline, --author and --notes are only for --format html"));
  else
    return format;
  return NULL;
}

static gboolean export(const Options *options, const OpfExportFormat *format, OpfCliInput *input,
                       const char *const *paths, GError **error)
{
  g_autoptr(OpfProfile) baseline = NULL;
  const char *output = g_str_equal(format->name, "opflame") ? NULL : options->output;

  if (g_strv_contains((const char *const[]){"opflame", "html", NULL}, format->name) &&
      !options->without_source)
    opf_cli_input_keep_source(input);
  if (g_strv_contains((const char *const[]){"svg", "time-chart", "html", NULL}, format->name))
    opf_cli_input_name_threads(input);
  if (options->baseline &&
      !(baseline = opf_cli_input_open_one(input, options->baseline, output, error)))
    return FALSE;
  g_autoptr(OpfProfile) profile = opf_cli_input_open(input, paths, output, error);
  g_autoptr(OpfQuery) query = profile ? opf_cli_input_query(input, error) : NULL;
  if (!query)
    return FALSE;

  opf_cli_print_warnings(profile, NULL, NULL);
  query->inverted = options->inverted;
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, error);
  if (!filter)
    return FALSE;

  opf_cli_check_filter(filter, NULL);
  OpfExport request = {.filter = filter,
                       .title = options->title,
                       .without_source = options->without_source,
                       .one_event = query->event != NULL,
                       .icicle = options->icicle,
                       .executable = opf_cli_input_read_options(input)->executable,
                       .baseline = baseline,
                       .author = options->author,
                       .notes = options->notes,
                       .with_arguments = options->with_arguments};
  return opf_export(&request, format, options->output, error);
}

int opf_cli_export(int argc, char **argv)
{
  g_auto(Options) options = {0};
  g_autofree char *names = list_formats();
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &options.format,
       N_("The format to write (default: by the output’s extension)"), names},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
       N_("Write to this file and not to standard output"), N_("FILE")},
      {"no-source", 0, 0, G_OPTION_ARG_NONE, &options.without_source,
       N_("Leave source files and machine code out of a capture or a report")},
      {"with-arguments", 0, 0, G_OPTION_ARG_NONE, &options.with_arguments,
       N_("Keep whole command lines and log messages, which may hold secrets")},
      {"title", 0, 0, G_OPTION_ARG_FILENAME, &options.title,
       N_("The title of a flame graph or a report"), N_("TEXT")},
      {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &options.baseline,
       N_("An earlier profile that the report compares with"), N_("FILE")},
      {"author", 0, 0, G_OPTION_ARG_FILENAME, &options.author, N_("The name on a report"),
       N_("TEXT")},
      {"notes", 0, 0, G_OPTION_ARG_FILENAME, &options.notes,
       N_("What a report says in place of the run’s notes"), N_("TEXT")},
      {"inverted", 0, 0, G_OPTION_ARG_NONE, &options.inverted,
       N_("Draw a flame graph from callees to callers")},
      {"icicle", 0, 0, G_OPTION_ARG_NONE, &options.icicle,
       N_("Draw a flame graph with its root at the top")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), entries);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);
  const OpfExportFormat *format = paths ? choose_format(&options, names, &error) : NULL;

  if (!format || !export(&options, format, input, (const char *const *)paths, &error))
    return opf_cli_fail(error);
  return 0;
}
