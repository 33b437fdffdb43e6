#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/table.h"
#include "cli/warnings.h"
#include "formats/export.h"
#include "present/svg/svg.h"
#include "query/compare/compare.h"

typedef enum {
  FORMAT_TEXT,
  FORMAT_CSV,
  FORMAT_JSON,
  FORMAT_SVG,
  FORMAT_HTML,
} Format;

static const OpfFigureChange *figure_at(const OpfComparison *comparison, guint i)
{
  return &g_array_index(comparison->figures, OpfFigureChange, i);
}

static void write_text(const OpfComparison *comparison, const OpfSheet *sheet, const GArray *rows,
                       FILE *stream)
{
  gsize width = 0;

  for (guint i = 0; i < comparison->figures->len; i++)
    width = MAX(width, opf_text_width(figure_at(comparison, i)->title));
  for (guint i = 0; i < comparison->figures->len; i++) {
    const OpfFigureChange *figure = figure_at(comparison, i);
    fprintf(stream, "%s%*s  %s\n", figure->title, (int)(width - opf_text_width(figure->title)), "",
            figure->verdict);
  }
  if (*comparison->main_change.sentence)
    fprintf(stream, "\n%s\n\n", comparison->main_change.sentence);
  opf_sheet_write_text(sheet, rows, stream);
}

static void put_function(OpfJsonWriter *json, const char *key, const OpfComparison *comparison,
                         guint32 id)
{
  if (id != OPF_NONE) {
    const OpfProfile *profile = opf_comparison_function(comparison, &id);
    opf_json_string(json, key, profile->functions[id].name);
  }
}

static void write_summary_json(OpfJsonWriter *json, const OpfComparison *comparison)
{
  const OpfMainChange *main_change = &comparison->main_change;

  opf_json_begin_array(json, "figures");
  for (guint i = 0; i < comparison->figures->len; i++) {
    const OpfFigureChange *figure = figure_at(comparison, i);
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", figure->name);
    opf_json_string(json, "unit", figure->unit);
    opf_json_number(json, "before", figure->before);
    opf_json_number(json, "after", figure->after);
    opf_json_boolean(json, "noise", figure->is_noise);
    opf_json_string(json, "message", figure->verdict);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
  opf_json_begin_object(json, "finding");
  opf_json_string(json, "message", main_change->sentence);
  put_function(json, "function", comparison, main_change->id);
  put_function(json, "caller", comparison, main_change->caller_id);
  if (main_change->id != OPF_NONE) {
    opf_json_number(json, "before", main_change->change.before.weight);
    opf_json_number(json, "after", main_change->change.after.weight);
  }
  opf_json_end_object(json);
}

static void write_json(const OpfComparison *comparison, const OpfSheet *sheet, const GArray *rows,
                       FILE *stream)
{
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  opf_json_string(&json, "event", comparison->after->event);
  opf_json_string(&json, "unit", comparison->after->unit);
  opf_json_number(&json, "weight_before", comparison->before->cost.weight);
  opf_json_number(&json, "weight_after", comparison->after->cost.weight);
  write_summary_json(&json, comparison);
  opf_sheet_write_json(sheet, rows, "rows", &json);
  opf_json_end_object(&json);
}

static void write_svg(const OpfComparison *comparison, FILE *stream)
{
  g_autoptr(OpfTree) before = opf_tree_new(comparison->before, NULL, NULL);
  g_autoptr(OpfTree) after = opf_tree_new(comparison->after, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_comparison_tree(comparison, before, after);

  opf_svg_write_tree(tree, comparison->figures->len > 0 ? figure_at(comparison, 0)->verdict : "",
                     FALSE, stream);
}

static void write_table(const OpfComparison *comparison, Format format, const OpfCliTable *table,
                        FILE *stream)
{
  gboolean by_total = opf_cli_table_is_by_total(table);

  opf_cli_write_for_programs(format != FORMAT_TEXT);
  g_autoptr(OpfSheet) sheet = opf_comparison_sheet(comparison, by_total);
  g_autoptr(GArray) rows = opf_cli_table_rows(
      table, sheet, opf_sheet_find_column(sheet, by_total ? "total_change" : "self_change"));

  if (format == FORMAT_CSV)
    opf_sheet_write_csv(sheet, rows, stream);
  else
    (format == FORMAT_JSON ? write_json : write_text)(comparison, sheet, rows, stream);
  opf_cli_write_for_programs(FALSE);
}

static OpfComparison *compare(OpfCliInput *input, GStrv paths, const char *output, Format format,
                              GError **error)
{
  if (g_strv_length(paths) != 2) {
    opf_fail(error, OPF_ERROR_USAGE, _("Name two profiles: the one before, and the one after"));
    return NULL;
  }

  g_autoptr(OpfProfile) before = opf_cli_input_open_one(input, paths[0], output, error);
  g_autoptr(OpfProfile) after =
      before ? opf_cli_input_open_one(input, paths[1], output, error) : NULL;
  g_autoptr(OpfQuery) query = after ? opf_cli_input_query(input, error) : NULL;
  opf_cli_write_for_programs(format == FORMAT_CSV || format == FORMAT_JSON);
  OpfComparison *comparison = query ? opf_comparison_new(before, after, query, NULL, error) : NULL;

  opf_cli_write_for_programs(FALSE);
  if (comparison)
    opf_cli_check_filter(comparison->after, comparison->before);
  return comparison;
}

int opf_cli_diff(int argc, char **argv)
{
  static const char *const formats[] = {"text", "csv", "json", "svg", "html", NULL};
  g_autofree char *format_name = NULL;
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name,
       N_("text (default), csv, json, svg or html"), N_("FORMAT")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("BEFORE AFTER"), entries);
  g_autoptr(OpfCliTable) table = opf_cli_table_new(context);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);
  int format = paths ? opf_cli_choice("--format", format_name, formats, &error) : -1;

  if (format < 0 || !opf_cli_table_check(table, &error))
    return opf_cli_fail(error);
  if (format == FORMAT_HTML)
    opf_cli_input_keep_source(input);
  const char *path = opf_cli_table_output(table);
  g_autoptr(OpfComparison) comparison = compare(input, paths, path, format, &error);
  g_autoptr(OpfOutput) output = comparison ? opf_output_open(path, OPF_MODE_SHARED, &error) : NULL;
  if (!output)
    return opf_cli_fail(error);

  OpfExport report = {comparison->after, .baseline = comparison->before->profile};
  if (format == FORMAT_SVG)
    write_svg(comparison, opf_output_stream(output));
  else if (format != FORMAT_HTML)
    write_table(comparison, format, table, opf_output_stream(output));
  else if (!opf_export_to_stream(&report, opf_export_format_named("html"),
                                 opf_output_stream(output), &error))
    return opf_cli_fail(error);
  return opf_output_commit(output, &error) ? 0 : opf_cli_fail(error);
}
