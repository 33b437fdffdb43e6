#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/printout.h"
#include "cli/query-options.h"
#include "present/sheets/mark-sheets.h"

typedef OpfSheet *(*MakeSheet)(const OpfMarks *marks);

/* What --list takes. */
static const char *const list_names[] = {"marks", "summary", "frames", "log", "counters", NULL};
static const MakeSheet lists[] = {opf_mark_list_sheet_new, opf_mark_summary_sheet_new,
                                  opf_frame_sheet_new, opf_log_sheet_new,
                                  opf_mark_counter_sheet_new};

static void write_json_sheet(const OpfMarks *marks, MakeSheet make, const char *key,
                             OpfJsonWriter *json)
{
  g_autoptr(OpfSheet) sheet = make(marks);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  opf_sheet_write_json(sheet, rows, key, json);
}

static void write_json(const OpfMarks *marks, FILE *stream)
{
  const OpfFrameSummary *frames = &marks->frame_summary;
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  if (marks->frames->len > 0) {
    opf_json_begin_object(&json, "frames");
    opf_json_number(&json, "count", marks->frames->len);
    opf_json_number(&json, "late", frames->n_late);
    opf_json_number(&json, "budget", (double)frames->budget);
    opf_json_number(&json, "median", (double)frames->median);
    opf_json_number(&json, "worst", (double)frames->worst);
    opf_json_end_object(&json);
  }
  write_json_sheet(marks, opf_mark_summary_sheet_new, "summary", &json);
  write_json_sheet(marks, opf_mark_counter_sheet_new, "counters", &json);
  write_json_sheet(marks, opf_log_sheet_new, "log", &json);
  write_json_sheet(marks, opf_mark_list_sheet_new, "marks", &json);
  opf_json_end_object(&json);
}

static void write_sheet(const OpfMarks *marks, MakeSheet make, OpfCliFormat format, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = make(marks);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  (format == OPF_CLI_CSV ? opf_sheet_write_csv : opf_sheet_write_text)(sheet, rows, stream);
}

static void write_overview(const OpfMarks *marks, FILE *stream)
{
  guint n_lines = marks->log_lines->len;

  if (marks->frames->len > 0) {
    g_autofree char *headline = opf_frames_headline(marks);
    g_autofree char *detail = opf_frames_detail(marks);
    fprintf(stream, "%s\n%s\n\n", headline, detail);
  }
  write_sheet(marks, opf_mark_summary_sheet_new, OPF_CLI_TEXT, stream);
  if (marks->counters->len > 0 && marks->marks->len > 0)
    fputc('\n', stream);
  write_sheet(marks, opf_mark_counter_sheet_new, OPF_CLI_TEXT, stream);
  if (n_lines > 0) {
    fputs(marks->counters->len + marks->marks->len > 0 ? "\n" : "", stream);
    fprintf(stream,
            ngettext("“--list log” shows %'u log line.\n", "“--list log” shows %'u log lines.\n",
                     n_lines),
            n_lines);
  } else if (marks->counters->len + marks->marks->len == 0) {
    fprintf(stream, "%s\n",
            opf_profile_has_marks(marks->profile)
                ? _("No mark passes the filter.")
                : _("The profile has no marks. They come from a launched program that uses "
                    "Sysprof’s library, as GTK 4 does."));
  }
}

static gboolean parse_budget(const char *text, guint64 *budget, GError **error)
{
  g_autofree char *copy = g_strdup(text);

  return !text || (opf_cli_parse_time(copy, budget) && *budget > 0) ||
         opf_fail(error, OPF_ERROR_USAGE,
                  _("--budget takes a duration such as 8.3ms, and not “%s”"), text);
}

int opf_cli_marks(int argc, char **argv)
{
  /* Like the capture, the messages may hold secrets. */
  g_auto(OpfCliPrintout) printout = {OPF_MODE_PRIVATE};
  g_autofree char *list_name = NULL, *budget_text = NULL;
  const GOptionEntry entries[] = {
      {"list", 0, 0, G_OPTION_ARG_STRING, &list_name,
       N_("Only this table: summary, marks, frames, log or counters"), N_("TABLE")},
      {"budget", 0, 0, OPF_ARG_BYTES, &budget_text,
       N_("The time for one frame, such as 8.3ms (default: by the screen’s rate)"), N_("DURATION")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), entries);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_printout_parse(&printout, context, argc, argv, &error);
  int list = paths ? opf_cli_choice("--list", list_name, list_names, &error) : -1;
  guint64 budget = 0;

  if (list < 0 || !parse_budget(budget_text, &budget, &error))
    return opf_cli_fail(error);
  g_autoptr(OpfFilter) filter =
      opf_cli_input_load(input, (const char *const *)paths, printout.path, &error);
  FILE *stream = filter ? opf_cli_printout_begin(&printout, &error) : NULL;
  if (!stream)
    return opf_cli_fail(error);

  g_autoptr(OpfMarks) marks = opf_marks_new(filter, budget);
  if (printout.format == OPF_CLI_JSON)
    write_json(marks, stream);
  else if (printout.format == OPF_CLI_CSV || list_name)
    write_sheet(marks, lists[list], printout.format, stream);
  else
    write_overview(marks, stream);
  return opf_cli_printout_end(&printout);
}
