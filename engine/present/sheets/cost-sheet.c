#include "config.h"

#include "present/sheets/cost-sheet.h"

#include <glib/gi18n.h>
#include <math.h>

#include "events/simulated.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "present/sheets/miss-rates.h"
#include "query/names.h"

typedef enum {
  FIELD_NAME,
  FIELD_SELF,
  FIELD_TOTAL,
  FIELD_SAMPLES,
  FIELD_CALLS,
  FIELD_COLUMN_SELF,
  FIELD_COLUMN_TOTAL,
  FIELD_MISS_RATE,
  FIELD_MODULE,
  FIELD_FUNCTION,
  FIELD_FILE,
  FIELD_LINE,
  FIELD_PID,
  FIELD_TID,
} Field;

typedef struct {
  OpfCosts *costs;
  GPtrArray *names; /* by row; NULL where the profile has them ready */
  OpfMissRates *rates;
  guint8 *categories; /* by row; the window's main loop looks through all subjects */
} CostSource;

static OpfSheetValue text(const char *value)
{
  return (OpfSheetValue){.text = value};
}

static OpfSheetValue number(double value)
{
  return (OpfSheetValue){.number = value};
}

static OpfSheetValue number_unless_zero(double value)
{
  return number(value != 0 ? value : NAN);
}

static OpfSheetValue get_place(const OpfProfile *profile, OpfFileId file, guint32 line, Field field)
{
  if (field == FIELD_LINE)
    return number_unless_zero(line);
  return text(file == OPF_NONE ? NULL : profile->files[file].path);
}

static OpfSheetValue get_task_id(const OpfCosts *costs, guint32 id, Field field)
{
  const OpfProfile *profile = costs->filter->profile;

  if (field == FIELD_TID)
    return number(profile->threads[id].tid);
  if (costs->grouping == OPF_SEPARATE_THREAD)
    id = profile->threads[id].process;
  return number(profile->processes[id].pid);
}

static OpfSheetValue get_detail(const OpfCosts *costs, guint32 row, Field field)
{
  const OpfProfile *profile = costs->filter->profile;
  guint32 id = costs->rows[row].id;

  if (id == OPF_NONE)
    return number(NAN);
  if (costs->key == OPF_BY_GROUP)
    return get_task_id(costs, id, field);
  if (costs->key == OPF_BY_MODULE)
    return text(profile->modules[id].path);

  const OpfFunction *function = &profile->functions[opf_costs_function(costs, row)];
  const char *module = profile->modules[function->module].name;
  if (field == FIELD_MODULE)
    return text(*module ? module : NULL);
  if (field == FIELD_FUNCTION)
    return text(function->name);
  if (costs->key == OPF_BY_LINE)
    return get_place(profile, profile->locations[id].file, profile->locations[id].line, field);
  return get_place(profile, function->file, function->line, field);
}

static OpfSheetValue get_cost(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const CostSource *source = data;
  const OpfCosts *costs = source->costs;
  const OpfCostRow *cost = &costs->rows[row];

  switch (column->field) {
  case FIELD_NAME:
    return text(source->names->pdata[row] ? source->names->pdata[row]
                                          : costs->filter->profile->functions[cost->id].name);
  case FIELD_SELF:
    return number(cost->self.weight);
  case FIELD_TOTAL:
    return number(cost->total.weight);
  case FIELD_SAMPLES:
    return number(cost->self.samples);
  case FIELD_CALLS:
    return number_unless_zero(cost->calls);
  case FIELD_COLUMN_SELF:
    return number_unless_zero(opf_cost_column_get(&costs->columns[column->argument], row).self);
  case FIELD_COLUMN_TOTAL:
    return number_unless_zero(opf_cost_column_get(&costs->columns[column->argument], row).total);
  case FIELD_MISS_RATE:
    return opf_miss_rates_get(source->rates, column->argument, row);
  default:
    return get_detail(costs, row, column->field);
  }
}

static OpfSheetSubject get_cost_subject(gconstpointer data, guint32 row)
{
  const CostSource *source = data;
  const OpfCosts *costs = source->costs;

  return (OpfSheetSubject){opf_costs_function(costs, row), source->categories[row],
                           costs->key == OPF_BY_LINE ? costs->rows[row].id : OPF_NONE};
}

static void free_cost_source(gpointer data)
{
  CostSource *source = data;

  opf_costs_free(source->costs);
  g_ptr_array_unref(source->names);
  opf_miss_rates_free(source->rates);
  g_free(source->categories);
  g_free(source);
}

static void add(OpfSheet *sheet, const char *key, const char *title, OpfSheetKind kind, Field field)
{
  opf_sheet_add_column(
      sheet, (OpfSheetColumn){key, title, kind, title ? OPF_FOR_ALL : OPF_FOR_PROGRAMS, field});
}

static void add_share(OpfSheet *sheet, const char *key, const char *title, Field field,
                      const OpfFilter *filter)
{
  opf_sheet_add_column(sheet, (OpfSheetColumn){key, title, OPF_SHEET_SHARE,
                                               title ? OPF_FOR_ALL : OPF_FOR_PROGRAMS, field,
                                               opf_shown_unit(filter->event, filter->unit),
                                               filter->cost.weight});
}

/* Adds a column if the costs have what it takes for a rate of this event. */
static void add_miss_rate(OpfSheet *sheet, const char *name, gboolean shows_totals)
{
  const CostSource *source = sheet->source;
  guint rate = opf_miss_rates_add(source->rates, name, shows_totals);

  if (rate != OPF_NONE)
    opf_sheet_add_column(sheet, (OpfSheetColumn){opf_simulated_event(name)->rate_key,
                                                 _("Miss rate"), OPF_SHEET_FIGURE, OPF_FOR_ALL,
                                                 FIELD_MISS_RATE, .argument = rate});
}

/* Beside one simulated event people see the main others, each with its rate and not its share. */
static void add_simulated_columns(OpfSheet *sheet, const OpfCosts *costs, gboolean shows_totals)
{
  add_miss_rate(sheet, costs->filter->event, shows_totals);
  for (guint32 i = 0; i < costs->n_columns; i++) {
    const OpfCostColumn *side = &costs->columns[i];
    const OpfSimulatedEvent *event = opf_simulated_event(side->name);
    gboolean is_shown = event && !event->is_base;
    for (int is_total = FALSE; is_total <= TRUE; is_total++) {
      g_autofree char *key = g_strconcat(is_total ? "total: " : "self: ", side->name, NULL);
      opf_sheet_add_column(
          sheet, (OpfSheetColumn){
                     key, is_shown ? _(event->heading) : side->name, OPF_SHEET_WEIGHT,
                     OPF_FOR_CSV | (is_shown && is_total == !!shows_totals ? OPF_FOR_PEOPLE : 0),
                     is_total ? FIELD_COLUMN_TOTAL : FIELD_COLUMN_SELF, "", side->weight, i});
    }
    add_miss_rate(sheet, side->name, shows_totals);
  }
}

static void add_side_columns(OpfSheet *sheet, const OpfCosts *costs, gboolean shows_totals)
{
  gboolean are_events = costs->separation == OPF_SEPARATE_NONE;

  for (guint32 i = 0; i < costs->n_columns; i++) {
    const OpfCostColumn *side = &costs->columns[i];
    g_autofree char *title = opf_cost_column_title(costs, side);
    const char *unit = opf_shown_unit(are_events ? side->name : costs->filter->event, side->unit);
    for (int is_total = FALSE; is_total <= TRUE; is_total++) {
      g_autofree char *key = g_strconcat(is_total ? "total: " : "self: ", side->name, NULL);
      opf_sheet_add_column(
          sheet, (OpfSheetColumn){key, title, are_events ? OPF_SHEET_SHARE : OPF_SHEET_WEIGHT,
                                  OPF_FOR_CSV | (is_total == !!shows_totals ? OPF_FOR_PEOPLE : 0),
                                  is_total ? FIELD_COLUMN_TOTAL : FIELD_COLUMN_SELF, unit,
                                  are_events ? side->weight : costs->filter->cost.weight, i});
    }
  }
}

static void add_detail_columns(OpfSheet *sheet, const OpfCosts *costs)
{
  if (costs->key == OPF_BY_LINE)
    add(sheet, "function", _("Function"), OPF_SHEET_FUNCTION, FIELD_FUNCTION);
  if (costs->key == OPF_BY_FUNCTION || costs->key == OPF_BY_LINE) {
    add(sheet, "module", _("Module"), OPF_SHEET_TEXT, FIELD_MODULE);
    add(sheet, "file", NULL, OPF_SHEET_TEXT, FIELD_FILE);
    add(sheet, "line", NULL, OPF_SHEET_INTEGER, FIELD_LINE);
  }
  if (costs->key == OPF_BY_MODULE)
    add(sheet, "path", NULL, OPF_SHEET_TEXT, FIELD_FILE);
  if (costs->grouping == OPF_SEPARATE_PROCESS || costs->grouping == OPF_SEPARATE_THREAD)
    add(sheet, "pid", _("PID"), OPF_SHEET_INTEGER, FIELD_PID);
  if (costs->grouping == OPF_SEPARATE_THREAD)
    add(sheet, "tid", _("TID"), OPF_SHEET_INTEGER, FIELD_TID);
}

OpfSheet *opf_cost_sheet_new(OpfCosts *costs, gboolean shows_totals)
{
  static const OpfSheetClass class = {get_cost, get_cost_subject, free_cost_source};
  const char *const titles[] = {_("Function"), _("Module"), _("Line"),
                                opf_separation_title(costs->grouping)};
  CostSource *source = g_new(CostSource, 1);
  OpfSheet *sheet = opf_sheet_new(&class, source, costs->n_rows);
  gboolean has_stacks = costs->key != OPF_BY_GROUP;

  *source = (CostSource){costs, g_ptr_array_new_full(costs->n_rows, g_free),
                         opf_miss_rates_new(costs), g_new(guint8, costs->n_rows)};
  for (guint32 row = 0; row < costs->n_rows; row++) {
    gboolean is_ready = costs->key == OPF_BY_FUNCTION && costs->rows[row].id != OPF_NONE;
    g_ptr_array_add(source->names, is_ready ? NULL : opf_costs_name(costs, row));
    source->categories[row] =
        opf_function_category(costs->filter->profile, opf_costs_function(costs, row));
  }
  add(sheet, "name", titles[costs->key],
      costs->key == OPF_BY_FUNCTION || costs->key == OPF_BY_LINE ? OPF_SHEET_FUNCTION
                                                                 : OPF_SHEET_TEXT,
      FIELD_NAME);
  add_share(sheet, "self", has_stacks ? _("Self") : NULL, FIELD_SELF, costs->filter);
  add_share(sheet, "total", _("Total"), FIELD_TOTAL, costs->filter);
  add(sheet, "samples", NULL, OPF_SHEET_INTEGER, FIELD_SAMPLES);
  if (costs->has_calls)
    add(sheet, "calls", _("Calls"), OPF_SHEET_INTEGER, FIELD_CALLS);
  if (costs->separation == OPF_SEPARATE_NONE &&
      g_str_has_prefix(costs->filter->event, OPF_SIMULATED))
    add_simulated_columns(sheet, costs, shows_totals);
  else
    add_side_columns(sheet, costs, shows_totals);
  add_detail_columns(sheet, costs);
  return sheet;
}

typedef struct {
  OpfProfile *profile;
  GArray *calls;
  GPtrArray *sites; /* of their labels */
} CallSource;

static OpfSheetValue get_call(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const CallSource *source = data;
  const OpfCall *call = &g_array_index(source->calls, OpfCall, row);

  switch (column->field) {
  case FIELD_NAME:
    return text(source->profile->functions[call->function].name);
  case FIELD_TOTAL:
    return number(call->weight);
  case FIELD_CALLS:
    return number_unless_zero(call->calls);
  default:
    return text(source->sites->pdata[row]);
  }
}

static OpfSheetSubject get_call_subject(gconstpointer data, guint32 row)
{
  const CallSource *source = data;
  const OpfCall *call = &g_array_index(source->calls, OpfCall, row);

  return (OpfSheetSubject){call->function, opf_function_category(source->profile, call->function),
                           call->site};
}

static void free_call_source(gpointer data)
{
  CallSource *source = data;

  opf_profile_unref(source->profile);
  g_array_unref(source->calls);
  g_ptr_array_unref(source->sites);
  g_free(source);
}

OpfSheet *opf_call_sheet_new(const OpfFilter *filter, GArray *calls, const char *title)
{
  static const OpfSheetClass class = {get_call, get_call_subject, free_call_source};
  CallSource *source = g_new(CallSource, 1);
  OpfSheet *sheet = opf_sheet_new(&class, source, calls->len);
  gboolean has_calls = FALSE;

  *source = (CallSource){opf_profile_ref(filter->profile), g_array_ref(calls),
                         g_ptr_array_new_full(calls->len, g_free)};
  for (guint i = 0; i < calls->len; i++) {
    const OpfCall *call = &g_array_index(calls, OpfCall, i);
    g_ptr_array_add(source->sites, opf_location_label(filter->profile, call->site));
    has_calls |= call->calls > 0;
  }
  add(sheet, "name", title, OPF_SHEET_FUNCTION, FIELD_NAME);
  add_share(sheet, "weight", _("Cost"), FIELD_TOTAL, filter);
  if (has_calls)
    add(sheet, "calls", _("Calls"), OPF_SHEET_INTEGER, FIELD_CALLS);
  opf_sheet_add_column(
      sheet, (OpfSheetColumn){"site", _("Line"), OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_LINE});
  return sheet;
}
