#include "config.h"

#include "cli/printout.h"

#include <glib/gi18n.h>

#include "cli/command.h"

const char *const opf_cli_format_names[] = {"text", "csv", "json", NULL};

GStrv opf_cli_printout_parse(OpfCliPrintout *printout, GOptionContext *context, int argc,
                             char **argv, GError **error)
{
  static const char *const without_csv[] = {"text", "json", NULL};
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &printout->format_name,
       printout->lacks_csv ? N_("text (default) or json") : N_("text (default), csv or json"),
       N_("FORMAT")},
      {"output", 'o', 0, OPF_ARG_BYTES, &printout->path, N_("Write to this file"), N_("FILE")},
      {NULL},
  };

  opf_cli_add_options(context, entries);
  g_auto(GStrv) operands = opf_cli_parse(context, argc, argv, error);
  int choice = operands
                   ? opf_cli_choice("--format", printout->format_name,
                                    printout->lacks_csv ? without_csv : opf_cli_format_names, error)
                   : -1;
  if (choice < 0)
    return NULL;
  printout->format = printout->lacks_csv && choice > 0 ? OPF_CLI_JSON : (OpfCliFormat)choice;
  return g_steal_pointer(&operands);
}

FILE *opf_cli_printout_begin(OpfCliPrintout *printout, GError **error)
{
  if (!(printout->output = opf_output_open(printout->path, printout->mode, error)))
    return NULL;
  opf_cli_write_for_programs(printout->format != OPF_CLI_TEXT);
  return opf_output_stream(printout->output);
}

int opf_cli_printout_end(OpfCliPrintout *printout)
{
  g_autoptr(GError) error = NULL;

  opf_cli_write_for_programs(FALSE);
  return opf_output_commit(printout->output, &error) ? 0 : opf_cli_fail(error);
}

void opf_cli_printout_clear(OpfCliPrintout *printout)
{
  g_clear_pointer(&printout->output, opf_output_free);
  g_clear_pointer(&printout->path, g_free);
  g_clear_pointer(&printout->format_name, g_free);
}
