#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/input.h"
#include "formats/export.h"

static gboolean merge(OpfCliInput *input, const char *const *paths, const char *output,
                      gboolean with_arguments, GError **error)
{
  if (!output || !paths[0])
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("Name the profiles, and the capture to write with -o"));

  opf_cli_input_keep_source(input);
  g_autoptr(OpfFilter) filter = opf_cli_input_load(input, paths, NULL, error);
  return filter && opf_export(&(OpfExport){filter, .one_event = filter->query->event != NULL,
                                           .with_arguments = with_arguments},
                              opf_export_format_named("opflame"), output, error);
}

int opf_cli_merge(int argc, char **argv)
{
  g_autofree char *output = NULL;
  gboolean with_arguments = FALSE;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("The capture to write"), N_("FILE")},
      {"with-arguments", 0, 0, G_OPTION_ARG_NONE, &with_arguments,
       N_("Keep whole command lines and log messages, which may hold secrets")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("-o FILE FILE…"), entries);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);

  if (!paths || !merge(input, (const char *const *)paths, output, with_arguments, &error))
    return opf_cli_fail(error);
  return 0;
}
