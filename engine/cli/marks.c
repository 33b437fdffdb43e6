#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/query-options.h"
#include "present/sheets/mark-sheets.h"

enum {
  TEXT,
  CSV,
  JSON
};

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

static void write_sheet(const OpfMarks *marks, MakeSheet make, int format, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = make(marks);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  (format == CSV ? opf_sheet_write_csv : opf_sheet_write_text)(sheet, rows, stream);
}

static void write_overview(const OpfMarks *marks, FILE *stream)
{
  guint n_lines = marks->log_lines->len;

  if (marks->frames->len > 0) {
    g_autofree char *headline = opf_frames_headline(marks);
    g_autofree char *detail = opf_frames_detail(marks);
    fprintf(stream, "%s\n%s\n\n", headline, detail);
  }
  write_sheet(marks, opf_mark_summary_sheet_new, TEXT, stream);
  if (marks->counters->len > 0 && marks->marks->len > 0)
    fputc('\n', stream);
  write_sheet(marks, opf_mark_counter_sheet_new, TEXT, stream);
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
  static const char *const formats[] = {[TEXT] = "text", [CSV] = "csv", [JSON] = "json", NULL};
  g_autofree char *format_name = NULL, *list_name = NULL, *budget_text = NULL, *path = NULL;
  const GOptionEntry entries[] = {
      {"list", 0, 0, G_OPTION_ARG_STRING, &list_name,
       N_("Only this table: summary, marks, frames, log or counters"), N_("TABLE")},
      {"budget", 0, 0, OPF_ARG_BYTES, &budget_text,
       N_("The time for one frame, such as 8.3ms (default: by the screen’s rate)"), N_("DURATION")},
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_("text (default), csv or json"),
       N_("FORMAT")},
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_("Write to this file"), N_("FILE")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), entries);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);
  int format = paths ? opf_cli_choice("--format", format_name, formats, &error) : -1;
  int list = format < 0 ? -1 : opf_cli_choice("--list", list_name, list_names, &error);
  guint64 budget = 0;
  g_autoptr(OpfFilter) filter =
      list < 0 || !parse_budget(budget_text, &budget, &error)
          ? NULL
          : opf_cli_input_load(input, (const char *const *)paths, path, &error);
  g_autoptr(OpfOutput) output = filter ? opf_output_open(path, OPF_MODE_PRIVATE, &error) : NULL;
  if (!output)
    return opf_cli_fail(error);

  g_autoptr(OpfMarks) marks = opf_marks_new(filter, budget);
  FILE *stream = opf_output_stream(output);
  opf_cli_write_for_programs(format != TEXT);
  if (format == JSON)
    write_json(marks, stream);
  else if (format == CSV || list_name)
    write_sheet(marks, lists[list], format, stream);
  else
    write_overview(marks, stream);
  opf_cli_write_for_programs(FALSE);
  return opf_output_commit(output, &error) ? 0 : opf_cli_fail(error);
}
