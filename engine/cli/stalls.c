#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/printout.h"
#include "cli/query-options.h"
#include "present/messages/stall-text.h"
#include "present/sheets/stall-sheets.h"

static void write_sheet(const OpfSheet *sheet, FILE *stream)
{
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  fputc('\n', stream);
  opf_sheet_write_text(sheet, rows, stream);
}

static void write_text(const OpfStalls *stalls, FILE *stream)
{
  g_autoptr(OpfSheet) groups = opf_stall_group_sheet_new(stalls);
  g_autoptr(OpfSheet) list = opf_stall_sheet_new(stalls);
  g_autofree char *summary = opf_stalls_text(stalls);
  g_autofree char *plain = opf_text_plain(summary);

  fprintf(stream, "%s\n", plain);
  if (stalls->n_groups < stalls->length)
    write_sheet(groups, stream);
  if (stalls->length > 0)
    write_sheet(list, stream);
}

static void write_csv(const OpfStalls *stalls, FILE *stream)
{
  g_autoptr(OpfSheet) list = opf_stall_sheet_new(stalls);
  g_autoptr(GArray) rows = opf_sheet_all_rows(list);

  opf_sheet_write_csv(list, rows, stream);
}

static void write_json(const OpfStalls *stalls, FILE *stream)
{
  g_autoptr(OpfSheet) groups = opf_stall_group_sheet_new(stalls);
  g_autoptr(OpfSheet) list = opf_stall_sheet_new(stalls);
  g_autoptr(GArray) group_rows = opf_sheet_all_rows(groups), rows = opf_sheet_all_rows(list);
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  opf_sheet_write_json(list, rows, "stalls", &json);
  opf_sheet_write_json(groups, group_rows, "causes", &json);
  opf_json_end_object(&json);
}

static gboolean parse_length(char *text, guint64 *length, GError **error)
{
  if (text && !(*g_strstrip(text) && opf_cli_parse_time(text, length)))
    return opf_fail(error, OPF_ERROR_USAGE,
                    _("--longer-than takes a duration such as 100ms or 0.5, and not “%s”"), text);
  if (*length < OPF_SLOW_TURN_TIME)
    opf_cli_say(_("Turns of %u ms or less are not recorded."),
                (guint)(OPF_SLOW_TURN_TIME / OPF_NS_PER_MS));
  return TRUE;
}

/* Why finding none would mean nothing, or NULL. */
static const char *find_doubt(const OpfProfile *profile)
{
  if (opf_profile_knows_stalls(profile))
    return NULL;
  if (!opf_profile_sought_stalls(profile))
    return _("Stalls were not looked for. Record the program with default settings.");
  return _("No event loop was recognised in the program’s main thread, so Opflame cannot tell "
           "whether it stalls.");
}

int opf_cli_stalls(int argc, char **argv)
{
  static void (*const writers[])(const OpfStalls *, FILE *) = {
      [OPF_CLI_TEXT] = write_text, [OPF_CLI_JSON] = write_json, [OPF_CLI_CSV] = write_csv};
  g_auto(OpfCliPrintout) printout = {OPF_MODE_SHARED};
  g_autofree char *length_text = NULL;
  const GOptionEntry entries[] = {
      {"longer-than", 0, 0, G_OPTION_ARG_STRING, &length_text,
       N_("List the turns that took longer than this (default 50ms)"), N_("DURATION")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), entries);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_printout_parse(&printout, context, argc, argv, &error);
  guint64 length = OPF_STALL_TIME;

  if (!paths || !parse_length(length_text, &length, &error))
    return opf_cli_fail(error);
  if (printout.format == OPF_CLI_TEXT)
    opf_cli_input_name_threads(input);
  g_autoptr(OpfFilter) filter =
      opf_cli_input_load(input, (const char *const *)paths, printout.path, &error);
  const char *doubt = filter ? find_doubt(filter->profile) : NULL;
  if (doubt)
    opf_cli_say("%s", doubt);
  g_autoptr(OpfStalls) stalls = filter ? opf_stalls_new(filter, length, NULL, &error) : NULL;
  FILE *stream = stalls ? opf_cli_printout_begin(&printout, &error) : NULL;
  if (!stream)
    return opf_cli_fail(error);

  if (!doubt || stalls->length > 0 || printout.format != OPF_CLI_TEXT)
    writers[printout.format](stalls, stream);
  return opf_cli_printout_end(&printout);
}
