#include "config.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/findings.h"
#include "cli/input.h"
#include "cli/printout.h"
#include "cli/table.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/sheets/account-sheets.h"
#include "present/sheets/boot-sheets.h"
#include "present/sheets/cost-sheet.h"
#include "query/names.h"

/* The keys of OpfCostKey, then the separations that are not among those, then the account's. */
static const char *const keys[] = {"function",    "module", "line",    "process", "thread",
                                   "thread-name", "cpu",    "run",     "rank",    "host",
                                   "state",       "cause",  "account", "unit",    NULL};

typedef struct {
  int format, key;
  gboolean with_callers, with_events;
} Request;

typedef struct {
  const OpfFilter *filter;
  const OpfCosts *costs; /* NULL if the rows are causes or the account's threads */
  const OpfSheet *sheet;
  const GArray *rows;
  const GPtrArray *callers; /* by function, if they were asked for */
  const OpfFindings *findings;
  FILE *stream;
} Report;

static const OpfCallers *callers_of(const Report *report, guint32 row)
{
  OpfFunctionId function = report->callers ? opf_costs_function(report->costs, row) : OPF_NONE;
  return function != OPF_NONE ? report->callers->pdata[function] : NULL;
}

typedef struct {
  const char *key, *title;
  GArray *calls;
} Relation;

#define N_RELATIONS 3

static Relation relation_at(const OpfCallers *callers, guint i)
{
  const Relation relations[N_RELATIONS] = {
      {"callers", _("Called by"), callers->callers},
      {"own_lines", _("Reached from your code in"), callers->own_lines},
      {"callees", C_("the functions that it calls", "Calls"), callers->callees},
  };
  return relations[i];
}

static void write_call_text(const Report *report, const OpfCall *call)
{
  const OpfFilter *filter = report->filter;
  g_autofree char *cost =
      opf_sheet_format(&(OpfSheetColumn){.kind = OPF_SHEET_SHARE,
                                         .unit = opf_shown_unit(filter->event, filter->unit),
                                         .whole = filter->cost.weight},
                       (OpfSheetValue){.number = call->weight});
  g_autofree char *name = opf_fitted_name(filter->profile->functions[call->function].name);
  g_autofree char *site = opf_location_label(filter->profile, call->site);
  g_autofree char *plain_site = site ? opf_text_plain(site) : NULL;

  fprintf(report->stream, "%*s%s  %s", MAX(18 - (int)opf_text_width(cost), 0), "", cost, name);
  if (plain_site)
    fprintf(report->stream, "  (%s)", plain_site);
  if (call->calls > 0)
    fprintf(report->stream,
            ngettext("  %'.0f call", "  %'.0f calls", (gulong)MIN(call->calls, G_MAXINT)),
            call->calls);
  fputc('\n', report->stream);
}

static void write_callers_text(const Report *report, const OpfCallers *callers)
{
  const OpfFilter *filter = report->filter;
  g_autofree char *name = opf_fitted_name(filter->profile->functions[callers->function].name);
  g_autofree char *self = opf_format_cost(filter, callers->self);
  g_autofree char *total = opf_format_cost(filter, callers->total);
  gboolean is_own = opf_function_category(filter->profile, callers->function) == OPF_CATEGORY_OWN;

  fputc('\n', report->stream);
  fprintf(report->stream, _("%s: self %s, total %s\n"), name, self, total);
  for (guint r = 0; r < N_RELATIONS; r++) {
    Relation relation = relation_at(callers, r);
    if (relation.calls->len == 0 || (is_own && relation.calls == callers->own_lines))
      continue;
    fprintf(report->stream, "  %s\n", relation.title);
    for (guint i = 0; i < relation.calls->len; i++)
      write_call_text(report, &g_array_index(relation.calls, OpfCall, i));
  }
}

/* The findings may be about the whole run, and the rows are not. */
static void write_caption(const OpfFilter *filter, FILE *stream)
{
  g_autofree char *title = opf_text_plain(opf_event_title(filter->event));
  g_autofree char *total = opf_format_cost(filter, filter->cost.weight);

  /* Translators: an event such as "CPU time", and its total. */
  fprintf(stream, _("%s, %s in all threads:\n"), title, total);
}

static void write_text(const Report *report)
{
  opf_cli_write_findings(report->findings, report->stream);
  if (report->rows->len > 0)
    fputc('\n', report->stream);
  if (report->rows->len > 0 && report->costs &&
      (report->findings->is_whole_run || report->findings->boot))
    write_caption(report->filter, report->stream);
  opf_sheet_write_text(report->sheet, report->rows, report->stream);
  for (guint i = 0; i < report->rows->len; i++) {
    const OpfCallers *callers = callers_of(report, g_array_index(report->rows, guint32, i));
    if (callers)
      write_callers_text(report, callers);
  }
}

static void write_call_csv(const Report *report, const OpfCallers *callers, const char *relation,
                           const OpfCall *call)
{
  const OpfProfile *profile = report->filter->profile;
  g_autofree char *site = opf_location_label(profile, call->site);
  const char *texts[] = {profile->functions[callers->function].name, relation,
                         profile->functions[call->function].name, site ? site : ""};
  g_autoptr(GString) line = g_string_new(NULL);

  for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
    opf_text_append_csv(line, texts[i]);
    g_string_append_c(line, ',');
  }
  opf_text_append_number(line, call->weight);
  g_string_append_c(line, ',');
  if (call->calls > 0)
    opf_text_append_number(line, call->calls);
  fprintf(report->stream, "%s\n", line->str);
}

static void write_csv(const Report *report)
{
  if (!report->callers) {
    opf_sheet_write_csv(report->sheet, report->rows, report->stream);
    return;
  }
  fputs("function,relation,name,site,weight,calls\n", report->stream);
  for (guint row = 0; row < report->rows->len; row++) {
    const OpfCallers *callers = callers_of(report, g_array_index(report->rows, guint32, row));
    for (guint r = 0; callers && r < N_RELATIONS; r++) {
      Relation relation = relation_at(callers, r);
      for (guint i = 0; i < relation.calls->len; i++)
        write_call_csv(report, callers, relation.key, &g_array_index(relation.calls, OpfCall, i));
    }
  }
}

static void write_callers_json(const Report *report, const OpfCallers *callers, OpfJsonWriter *json)
{
  for (guint r = 0; r < N_RELATIONS; r++) {
    Relation relation = relation_at(callers, r);
    g_autoptr(OpfSheet) sheet = opf_call_sheet_new(report->filter, relation.calls, relation.title);
    g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);
    opf_sheet_write_json(sheet, rows, relation.key, json);
  }
}

static void write_row_json(const Report *report, guint32 row, OpfJsonWriter *json)
{
  const OpfCosts *costs = report->costs;
  const OpfWaits *waits = opf_sheet_get_waits(report->sheet);

  opf_json_begin_object(json, NULL);
  opf_sheet_write_json_row(report->sheet, row, json);
  if (waits)
    opf_cli_write_holder_json(report->filter->profile, &waits->rows[row], json);
  if (costs && costs->n_columns > 0) {
    opf_json_begin_array(json, "columns");
    for (guint32 i = 0; i < costs->n_columns; i++) {
      OpfCostEntry entry = opf_cost_column_get(&costs->columns[i], row);
      opf_json_begin_object(json, NULL);
      opf_json_number(json, "self", entry.self);
      opf_json_number(json, "total", entry.total);
      opf_json_end_object(json);
    }
    opf_json_end_array(json);
  }
  if (callers_of(report, row))
    write_callers_json(report, callers_of(report, row), json);
  opf_json_end_object(json);
}

static void write_json(const Report *report)
{
  OpfJsonWriter json = {.stream = report->stream};

  opf_json_begin_object(&json, NULL);
  opf_json_string(&json, "event", report->filter->event);
  opf_json_string(&json, "unit", report->filter->unit);
  opf_json_number(&json, "weight", report->filter->cost.weight);
  opf_json_number(&json, "samples", report->filter->cost.samples);
  opf_cli_write_findings_json(report->findings, &json);
  opf_json_begin_array(&json, "columns");
  for (guint32 i = 0; report->costs && i < report->costs->n_columns; i++) {
    const OpfCostColumn *column = &report->costs->columns[i];
    opf_json_begin_object(&json, NULL);
    opf_json_string(&json, "name", column->name);
    opf_json_string(&json, "unit", column->unit);
    opf_json_number(&json, "weight", column->weight);
    opf_json_end_object(&json);
  }
  opf_json_end_array(&json);
  opf_json_begin_array(&json, "rows");
  for (guint i = 0; i < report->rows->len; i++)
    write_row_json(report, g_array_index(report->rows, guint32, i), &json);
  opf_json_end_array(&json);
  opf_json_end_object(&json);
}

static OpfCosts *add_up(const OpfFilter *filter, const Request *request, GError **error)
{
  /* People get all events side by side unless they ask for one; scripts get what they ask for. */
  gboolean with_events =
      request->with_events || (request->format == OPF_CLI_TEXT && !filter->query->event);
  OpfCostColumns columns = (request->with_events ? OPF_COLUMNS_OFF_CPU : OPF_COLUMNS_GROUPS) |
                           (with_events ? OPF_COLUMNS_EVENTS : 0);

  if (request->key < OPF_BY_GROUP)
    return opf_costs_new(filter, request->key, columns, NULL, error);
  return opf_costs_new_by_group(
      filter, opf_cli_choice("--by", keys[request->key], opf_separation_names, NULL), columns, NULL,
      error);
}

static gboolean is_by(const Request *request, const char *key)
{
  return g_str_equal(keys[request->key], key);
}

static gboolean has_rows(const OpfFindings *findings, const Request *request, GError **error)
{
  const OpfFilter *filter = findings->account->filter;

  if ((is_by(request, "cause") || is_by(request, "account")) && !filter->has_waits)
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("The profile has no waits. Record it with --off-cpu."));
  return !is_by(request, "unit") || opf_profile_has_boot(filter->profile) ||
         opf_fail(error, OPF_ERROR_NOT_FOUND, _("Only a recorded boot has units"));
}

/* Sets the report's `costs`, if its rows are costs. */
static OpfSheet *make_sheet(Report *report, const Request *request, gboolean by_total,
                            GError **error)
{
  const OpfRunAccount *account = report->findings->account;

  if (is_by(request, "cause"))
    return opf_wait_sheet_new(report->findings->waits);
  if (is_by(request, "account"))
    return opf_account_sheet_new(account);
  if (is_by(request, "unit"))
    return opf_unit_sheet_new(report->filter->profile);

  OpfCosts *costs = add_up(report->filter, request, error);
  report->costs = costs;
  return costs ? opf_cost_sheet_new(costs, by_total) : NULL;
}

static gboolean report_on(const OpfFilter *filter, const Request *request, const OpfCliTable *table,
                          GError **error)
{
  static void (*const writers[])(const Report *report) = {
      [OPF_CLI_TEXT] = write_text, [OPF_CLI_CSV] = write_csv, [OPF_CLI_JSON] = write_json};
  g_autoptr(OpfOutput) output =
      opf_output_open(opf_cli_table_output(table), OPF_MODE_SHARED, error);
  g_autoptr(OpfFindings) findings = output ? opf_findings_new(filter, NULL, error) : NULL;
  gboolean by_total = opf_cli_table_is_by_total(table);
  Report report = {filter, .findings = findings};

  if (!findings || !has_rows(findings, request, error))
    return FALSE;
  opf_cli_write_for_programs(request->format != OPF_CLI_TEXT);
  g_autoptr(OpfSheet) sheet = make_sheet(&report, request, by_total, error);
  if (sheet) {
    const char *cost = is_by(request, "account") || (by_total && report.costs) ? "total" : "self";
    guint column = opf_sheet_find_column(sheet, is_by(request, "unit") ? "delay" : cost);
    g_autoptr(GArray) rows = report.costs ? opf_cli_table_rows(table, sheet, column)
                                          : opf_cli_table_rows_in_order(table, sheet, column);
    g_autoptr(GPtrArray) callers =
        request->with_callers ? opf_callers_new_for_all(filter, NULL, NULL) : NULL;

    report.sheet = sheet;
    report.rows = rows;
    report.callers = callers;
    report.stream = opf_output_stream(output);
    writers[request->format](&report);
  }
  opf_cli_write_for_programs(FALSE);
  return sheet && opf_output_commit(output, error);
}

static gboolean parse_choices(Request *request, const char *format, const char *key, GError **error)
{
  request->format = opf_cli_choice("--format", format, opf_cli_format_names, error);
  request->key = request->format < 0 ? -1 : opf_cli_choice("--by", key, keys, error);
  if (request->key < 0)
    return FALSE;
  return !request->with_callers || request->key == OPF_BY_FUNCTION ||
         opf_fail(error, OPF_ERROR_USAGE, _("--callers goes only with --by function"));
}

int opf_cli_report(int argc, char **argv)
{
  g_autofree char *format = NULL, *key = NULL;
  Request request = {0};
  gboolean is_default = FALSE;
  const GOptionEntry entries[] = {
      {"by", 0, 0, G_OPTION_ARG_STRING, &key,
       N_("A row for each function (default), module, line, process, thread, thread-name, cpu, "
          "run, rank, host, state, cause, account or unit"),
       N_("KEY")},
      {"callers", 0, 0, G_OPTION_ARG_NONE, &request.with_callers,
       N_("Also list each function's callers and callees")},
      {"all-events", 0, 0, G_OPTION_ARG_NONE, &request.with_events,
       N_("Add a column for each other event")},
      {"format", 0, 0, G_OPTION_ARG_STRING, &format, N_("text (default), csv or json"),
       N_("FORMAT")},
      {"callgraph", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &request.with_callers},
      {"symbols", 'l', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_default},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), entries);
  g_autoptr(OpfCliTable) table = opf_cli_table_new(context);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_parse(context, argc, argv, &error);

  if (!paths || !parse_choices(&request, format, key, &error) ||
      !opf_cli_table_check(table, &error))
    return opf_cli_fail(error);
  if (request.format == OPF_CLI_TEXT)
    opf_cli_input_name_threads(input);
  g_autoptr(OpfFilter) filter =
      opf_cli_input_load(input, (const char *const *)paths, opf_cli_table_output(table), &error);
  return filter && report_on(filter, &request, table, &error) ? 0 : opf_cli_fail(error);
}
