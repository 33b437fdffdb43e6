/* A comparison's functions as a sheet. */
#include "config.h"

#include "query/compare/compare.h"

#include <glib/gi18n.h>
#include <math.h>

#include "query/names.h"

/* A column's argument tells whether it is about total costs. */
typedef enum {
  FIELD_NAME,
  FIELD_MODULE,
  FIELD_BEFORE,
  FIELD_AFTER,
  FIELD_CHANGE,
  FIELD_NOISE,
  FIELD_STATUS,
  FIELD_REMARK,
} Field;

static const OpfFunctionChange *row_at(const OpfComparison *comparison, guint32 row)
{
  return &g_array_index(comparison->functions, OpfFunctionChange, row);
}

static const char *get_name(const OpfComparison *comparison, guint32 id, Field field)
{
  if (id == OPF_NONE)
    return field == FIELD_NAME ? OPF_NO_FRAME_NAME : NULL;

  const OpfProfile *profile = opf_comparison_function(comparison, &id);
  const char *module = profile->modules[profile->functions[id].module].name;
  return field == FIELD_NAME ? profile->functions[id].name : *module ? module : NULL;
}

static const char *get_status(const OpfFunctionChange *row)
{
  return row->total.before.samples == 0 ? "new" : row->total.after.samples == 0 ? "gone" : "kept";
}

/* A function that was sampled once or twice may be missing from the other run by chance. */
static const char *get_remark(const OpfFunctionChange *row, OpfChange shown)
{
  if (!opf_change_is_noise(row->total) && row->total.before.samples == 0)
    return _("new");
  if (!opf_change_is_noise(row->total) && row->total.after.samples == 0)
    return _("gone");
  return opf_change_is_noise(shown) && opf_change_amount(shown) != 0 ? _("noise") : NULL;
}

static OpfSheetValue get(gconstpointer comparison, guint32 index, const OpfSheetColumn *column)
{
  const OpfFunctionChange *row = row_at(comparison, index);
  OpfChange change = column->argument ? row->total : row->self;

  switch (column->field) {
  case FIELD_BEFORE:
    return (OpfSheetValue){.number = change.before.weight};
  case FIELD_AFTER:
    return (OpfSheetValue){.number = change.after.weight};
  case FIELD_CHANGE:
    return (OpfSheetValue){NULL, opf_change_amount(change), opf_change_is_noise(change)};
  case FIELD_NOISE:
    return (OpfSheetValue){.number = opf_change_is_noise(change)};
  case FIELD_STATUS:
    return (OpfSheetValue){get_status(row)};
  case FIELD_REMARK:
    return (OpfSheetValue){get_remark(row, change)};
  default:
    return (OpfSheetValue){get_name(comparison, row->id, column->field)};
  }
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 row)
{
  const OpfComparison *comparison = data;
  guint32 id = row_at(comparison, row)->id, function = id;

  if (id == OPF_NONE)
    return (OpfSheetSubject){OPF_NONE, OPF_CATEGORY_OTHER, OPF_NONE};
  const OpfProfile *profile = opf_comparison_function(comparison, &function);
  return (OpfSheetSubject){id < comparison->after->profile->n_functions ? id : OPF_NONE,
                           opf_function_category(profile, function), OPF_NONE};
}

OpfSheet *opf_comparison_sheet(const OpfComparison *comparison, gboolean shows_totals)
{
  static const OpfSheetClass class = {get, get_subject, (GDestroyNotify)opf_comparison_unref};
  OpfSheet *sheet =
      opf_sheet_new(&class, opf_comparison_ref(comparison), comparison->functions->len);
  OpfSheetAudience self = shows_totals ? OPF_FOR_PROGRAMS : OPF_FOR_ALL;
  OpfSheetAudience total = shows_totals ? OPF_FOR_ALL : OPF_FOR_PROGRAMS;
  const OpfSheetColumn columns[] = {
      {"name", _("Function"), OPF_SHEET_FUNCTION, OPF_FOR_ALL, FIELD_NAME},
      {"self_before", _("Self Before"), OPF_SHEET_WEIGHT, self, FIELD_BEFORE},
      {"self_after", _("Self After"), OPF_SHEET_WEIGHT, self, FIELD_AFTER},
      {"total_before", _("Total Before"), OPF_SHEET_WEIGHT, total, FIELD_BEFORE, .argument = TRUE},
      {"total_after", _("Total After"), OPF_SHEET_WEIGHT, total, FIELD_AFTER, .argument = TRUE},
      {"self_change", _("Self Change"), OPF_SHEET_CHANGE, OPF_FOR_ALL, FIELD_CHANGE},
      {"total_change", _("Total Change"), OPF_SHEET_CHANGE, OPF_FOR_ALL, FIELD_CHANGE,
       .argument = TRUE},
      {"self_noise", NULL, OPF_SHEET_BOOLEAN, OPF_FOR_PROGRAMS, FIELD_NOISE},
      {"total_noise", NULL, OPF_SHEET_BOOLEAN, OPF_FOR_PROGRAMS, FIELD_NOISE, .argument = TRUE},
      {"status", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_STATUS},
      {"remark", _("Remark"), OPF_SHEET_TEXT, OPF_FOR_PEOPLE, FIELD_REMARK,
       .argument = shows_totals},
      {"module", _("Module"), OPF_SHEET_TEXT, OPF_FOR_ALL, FIELD_MODULE},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(columns); i++) {
    OpfSheetColumn column = columns[i];
    column.unit = comparison->after->unit;
    column.whole = fmax(comparison->before->cost.weight, comparison->after->cost.weight);
    opf_sheet_add_column(sheet, column);
  }
  return sheet;
}
