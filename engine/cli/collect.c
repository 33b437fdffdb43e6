#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "formats/hand-in/class-table.h"

static const char *const formats[] = {"text", "csv", "html", NULL};
static void (*const writers[])(const GPtrArray *reports, FILE *stream) = {
    opf_class_table_write_text, opf_class_table_write_csv, opf_class_table_write_html};

static int choose_format(const char *format, const char *output, GError **error)
{
  const char *dot = output ? strrchr(output, '.') : NULL;
  g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);

  if (!format && g_strv_contains(formats, extension))
    format = extension;
  return opf_cli_choice("--format", format, formats, error);
}

static gboolean check_output(const GPtrArray *reports, const char *output, GError **error)
{
  for (guint i = 0; output && i < reports->len; i++) {
    const OpfHandedIn *report = reports->pdata[i];
    if (opf_is_same_file(report->path, output))
      return opf_fail(error, OPF_ERROR_USAGE, _("The table would replace “%s”"), report->file);
  }
  return TRUE;
}

static gboolean write_table(const GPtrArray *reports, const char *format, const char *path,
                            GError **error)
{
  int choice = choose_format(format, path, error);
  g_autoptr(OpfOutput) output = choice >= 0 && check_output(reports, path, error)
                                    ? opf_output_open(path, OPF_MODE_SHARED, error)
                                    : NULL;

  if (output)
    writers[choice](reports, opf_output_stream(output));
  return output && opf_output_commit(output, error);
}

static gboolean collect(const char *const *paths, const char *format, const char *const *outputs,
                        GError **error)
{
  if (choose_format(format, NULL, error) < 0)
    return FALSE;
  if (!paths[0])
    return opf_fail(error, OPF_ERROR_USAGE, _("Name the folder that has the reports"));
  g_autoptr(GPtrArray) reports = opf_handed_in_collect(paths, error);
  if (!reports)
    return FALSE;
  if (reports->len == 0)
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("There are no HTML files there. If the reports came in an archive, unpack it "
                      "first."));
  for (guint i = 0; i < reports->len; i++) {
    const OpfHandedIn *report = reports->pdata[i];
    g_autofree char *warning =
        report->problem ? g_strdup_printf(_("%s: %s"), report->file, report->problem) : NULL;
    if (warning)
      opf_cli_warn(warning);
  }
  for (const char *const *output = outputs; output && *output; output++)
    if (!write_table(reports, format, *output, error))
      return FALSE;
  return outputs || write_table(reports, format, NULL, error);
}

int opf_cli_collect(int argc, char **argv)
{
  g_auto(GStrv) outputs = NULL;
  g_autofree char *format = NULL;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, OPF_ARG_LIST, &outputs,
       N_("Write here, in the format of the extension; may be given again"), N_("FILE")},
      {"format", 0, 0, G_OPTION_ARG_STRING, &format, N_("text (default), csv or html"),
       N_("FORMAT")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FOLDER…"), entries);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);

  if (!paths || !collect((const char *const *)paths, format, (const char *const *)outputs, &error))
    return opf_cli_fail(error);
  return 0;
}
