#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/table.h"
#include "cli/warnings.h"
#include "formats/export.h"
#include "present/messages/comparison-text.h"
#include "present/sheets/compare-sheet.h"
#include "present/svg/svg.h"

#define EXIT_SLOWER 3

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

static void write_figures(const OpfComparison *comparison, FILE *stream)
{
  g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
  gsize width = 0;

  for (guint i = 0; i < comparison->figures->len; i++) {
    g_ptr_array_add(titles, opf_figure_title(figure_at(comparison, i)));
    width = MAX(width, opf_text_width(titles->pdata[i]));
  }
  for (guint i = 0; i < titles->len; i++) {
    const char *title = titles->pdata[i];
    g_autofree char *verdict = opf_figure_verdict(comparison, figure_at(comparison, i));
    fprintf(stream, "%s%*s  %s\n", title, (int)(width - opf_text_width(title)), "", verdict);
  }
}

static void write_text(const OpfComparison *comparison, const OpfSheet *sheet, const GArray *rows,
                       FILE *stream)
{
  g_autofree char *sentence = opf_comparison_sentence(comparison);
  g_auto(GStrv) notes = opf_comparison_notes(comparison);

  write_figures(comparison, stream);
  if (*sentence || *notes)
    fputc('\n', stream);
  if (*sentence)
    fprintf(stream, "%s\n", sentence);
  for (char **note = notes; *note; note++)
    fprintf(stream, "%s\n", *note);
  if (opf_comparison_is_unsure(comparison) && !opf_comparison_knows_spread(comparison))
    fprintf(stream, "%s\n", _("To tell a small change, record each side with “record -r 5”."));
  if (comparison->functions->len > 0)
    fputc('\n', stream);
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

static void write_figures_json(OpfJsonWriter *json, const OpfComparison *comparison)
{
  opf_json_begin_array(json, "figures");
  for (guint i = 0; i < comparison->figures->len; i++) {
    const OpfFigureChange *figure = figure_at(comparison, i);
    g_autofree char *verdict = opf_figure_verdict(comparison, figure);
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", figure->name);
    opf_json_string(json, "unit", figure->unit);
    opf_json_number(json, "before", figure->before);
    opf_json_number(json, "after", figure->after);
    opf_json_boolean(json, "noise", figure->verdict != OPF_VERDICT_REAL);
    opf_json_string(json, "message", verdict);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_finding_json(OpfJsonWriter *json, const OpfComparison *comparison)
{
  const OpfMainChange *found = &comparison->main_change;
  g_autofree char *sentence = opf_comparison_sentence(comparison);

  opf_json_begin_object(json, "finding");
  opf_json_string(json, "message", sentence);
  put_function(json, "function", comparison, found->id);
  put_function(json, "caller", comparison, found->caller_id);
  if (found->id != OPF_NONE) {
    opf_json_string(json, "cost", found->is_wait ? "waiting" : found->is_total ? "total" : "self");
    opf_json_number(json, "before", found->change.before.weight);
    opf_json_number(json, "after", found->change.after.weight);
  }
  opf_json_end_object(json);
}

static void write_notes_json(OpfJsonWriter *json, const OpfComparison *comparison)
{
  g_auto(GStrv) notes = opf_comparison_notes(comparison);

  opf_json_number(json, "runs_before", comparison->sides.repeats[OPF_BEFORE]->length);
  opf_json_number(json, "runs_after", comparison->sides.repeats[OPF_AFTER]->length);
  opf_json_boolean(json, "comparable", comparison->unfairness == OPF_FAIR);
  opf_json_begin_array(json, "notes");
  for (char **note = notes; *note; note++)
    opf_json_string(json, NULL, *note);
  opf_json_end_array(json);
}

static void write_stalls_json(OpfJsonWriter *json, const OpfComparison *comparison)
{
  static const char *const keys[OPF_N_SIDES] = {[OPF_BEFORE] = "before", [OPF_AFTER] = "after"};

  if (!comparison->stalls[OPF_BEFORE])
    return;
  opf_json_begin_object(json, "stalls");
  for (guint side = 0; side < OPF_N_SIDES; side++) {
    const OpfStalls *stalls = comparison->stalls[side];
    double n_runs = MAX(stalls->filter->profile->n_runs, 1);

    opf_json_begin_object(json, keys[side]);
    opf_json_number(json, "count", stalls->length / n_runs);
    opf_json_number(json, "total", (double)stalls->total / n_runs);
    opf_json_number(json, "max", (double)stalls->longest);
    opf_json_end_object(json);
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
  write_notes_json(&json, comparison);
  write_figures_json(&json, comparison);
  write_finding_json(&json, comparison);
  write_stalls_json(&json, comparison);
  opf_sheet_write_json(sheet, rows, "rows", &json);
  opf_json_end_object(&json);
}

static void write_svg(const OpfComparison *comparison, OpfSeparation separation, FILE *stream)
{
  g_autoptr(OpfTree) before =
      opf_comparison_side_tree(comparison, OPF_BEFORE, separation, NULL, NULL);
  g_autoptr(OpfTree) after =
      opf_comparison_side_tree(comparison, OPF_AFTER, separation, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_comparison_tree(comparison, before, after);
  g_autofree char *headline = opf_comparison_headline(comparison);

  opf_svg_write_tree(tree, headline, FALSE, stream);
}

static void write_table(const OpfComparison *comparison, Format format, const OpfCliTable *table,
                        FILE *stream)
{
  gboolean by_total = opf_cli_table_is_by_total(table);

  opf_cli_write_for_programs(format != FORMAT_TEXT);
  g_autoptr(OpfSheet) sheet =
      opf_comparison_sheet(comparison, by_total ? OPF_COMPARED_TOTAL : OPF_COMPARED_SELF);
  g_autoptr(GArray) rows = opf_cli_table_rows(
      table, sheet, opf_sheet_find_column(sheet, by_total ? "total_change" : "self_change"));

  if (format == FORMAT_CSV)
    opf_sheet_write_csv(sheet, rows, stream);
  else
    (format == FORMAT_JSON ? write_json : write_text)(comparison, sheet, rows, stream);
  opf_cli_write_for_programs(FALSE);
}

typedef struct {
  OpfProfile *before, *after;
  OpfQuery *query;
} Request;

static void clear_request(Request *request)
{
  g_clear_pointer(&request->before, opf_profile_unref);
  g_clear_pointer(&request->after, opf_profile_unref);
  g_clear_pointer(&request->query, opf_query_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static OpfComparison *compare(Request *request, OpfCliInput *input, GStrv paths, const char *output,
                              GError **error)
{
  if (g_strv_length(paths) != 2) {
    opf_fail(error, OPF_ERROR_USAGE, _("Name two profiles: the one before, and the one after"));
    return NULL;
  }

  request->before = opf_cli_input_open_one(input, paths[0], output, error);
  request->after = request->before ? opf_cli_input_open_one(input, paths[1], output, error) : NULL;
  request->query = request->after ? opf_cli_input_query(input, error) : NULL;
  if (!request->query)
    return NULL;
  OpfComparison *comparison =
      opf_comparison_new(request->before, request->after, request->query, NULL, error);
  if (comparison)
    opf_cli_check_filter(comparison->after, comparison->before);
  return comparison;
}

/* A report makes a comparison of its own, so it gets the profiles as they were read. */
static gboolean write_html(const Request *request, FILE *stream, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(request->after, request->query, NULL, error);
  return filter && opf_export_to_stream(&(OpfExport){filter, .baseline = request->before},
                                        opf_export_format_named("html"), stream, error);
}

static gboolean parse_allowance(const char *text, double *share, GError **error)
{
  g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
  char *end;
  double percent = g_ascii_strtod(plain, &end);

  *share = percent / 100;
  return (end > plain && (!*end || g_str_equal(end, "%")) && isfinite(percent) && percent >= 0) ||
         opf_fail(error, OPF_ERROR_USAGE,
                  _("--fail-above takes a percentage of 0 or more, and not “%s”"), text);
}

/* The exit status for --fail-above. Runs that cannot tell must not pass for good ones. */
static int judge(const OpfComparison *comparison, double allowance)
{
  const OpfFigureChange *lead = opf_comparison_lead(comparison);

  if (!lead || lead->verdict == OPF_VERDICT_UNFAIR) {
    g_autofree char *cause = lead ? opf_comparison_sentence(comparison)
                                  : g_strdup(_("The runs have nothing to compare"));
    opf_cli_say(_("Cannot tell whether the program became slower. %s."), cause);
    return OPF_EXIT_FAILURE;
  }
  if (lead->verdict != OPF_VERDICT_REAL || lead->after <= lead->before * (1 + allowance))
    return 0;

  g_autofree char *headline = opf_comparison_headline(comparison);
  opf_cli_say(_("%s. That is more than --fail-above allows."), headline);
  return EXIT_SLOWER;
}

int opf_cli_diff(int argc, char **argv)
{
  static const char *const formats[] = {"text", "csv", "json", "svg", "html", NULL};
  g_autofree char *format_name = NULL;
  g_autofree char *fail_above = NULL;
  const GOptionEntry entries[] = {
      {"format", 0, 0, G_OPTION_ARG_STRING, &format_name,
       N_("text (default), csv, json, svg or html"), N_("FORMAT")},
      {"fail-above", 0, 0, OPF_ARG_BYTES, &fail_above,
       N_("Exit with 3 if it is slower by more than this, beyond noise"), N_("PERCENT")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("BEFORE AFTER"), entries);
  g_autoptr(OpfCliTable) table = opf_cli_table_new(context);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);
  int format = paths ? opf_cli_choice("--format", format_name, formats, &error) : -1;
  g_auto(Request) request = {0};
  double allowance = 0;

  if (format < 0 || !opf_cli_table_check(table, &error) ||
      (fail_above && !parse_allowance(fail_above, &allowance, &error)))
    return opf_cli_fail(error);
  if (format == FORMAT_HTML)
    opf_cli_input_keep_source(input);
  if (format != FORMAT_CSV && format != FORMAT_JSON)
    opf_cli_input_name_threads(input);
  const char *path = opf_cli_table_output(table);
  g_autoptr(OpfComparison) comparison = compare(&request, input, paths, path, &error);
  g_autoptr(OpfOutput) output = comparison ? opf_output_open(path, OPF_MODE_SHARED, &error) : NULL;
  if (!output)
    return opf_cli_fail(error);

  if (format == FORMAT_SVG)
    write_svg(comparison, request.query->separation, opf_output_stream(output));
  else if (format != FORMAT_HTML)
    write_table(comparison, format, table, opf_output_stream(output));
  else if (!write_html(&request, opf_output_stream(output), &error))
    return opf_cli_fail(error);
  if (!opf_output_commit(output, &error))
    return opf_cli_fail(error);
  return fail_above ? judge(comparison, allowance) : 0;
}
