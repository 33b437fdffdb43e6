#include "config.h"

#include "present/sheets/compare-sheet.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/own-code.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"
#include "query/names.h"

/* A column's argument is the OpfComparedCost that it shows. */
typedef enum {
  FIELD_NAME,
  FIELD_MODULE,
  FIELD_BEFORE,
  FIELD_AFTER,
  FIELD_CHANGE,
  FIELD_NOISE,
  FIELD_STATUS,
  FIELD_REMARK,
  FIELD_GROUP, /* and one more for each further group */
} Field;

typedef struct {
  OpfComparison *comparison;
  GPtrArray *rows; /* of OpfFunctionChange */
} Source;

static void free_source(gpointer data)
{
  g_autofree Source *source = data;

  opf_comparison_unref(source->comparison);
  g_ptr_array_unref(source->rows);
}

static const char *get_name(const OpfComparison *comparison, guint32 id, Field field)
{
  if (id == OPF_NONE)
    return field == FIELD_NAME ? OPF_NO_FRAME_NAME : NULL;

  const OpfProfile *profile = opf_comparison_function(comparison, &id);
  const char *module = profile->modules[profile->functions[id].module].name;
  return field == FIELD_NAME ? profile->functions[id].name : *module ? module : NULL;
}

/* Time without a stack has weight, and no samples. */
static gboolean is_absent(OpfCost cost)
{
  return cost.samples == 0 && cost.weight == 0;
}

static const char *get_status(const OpfFunctionChange *row)
{
  return is_absent(row->total.before) ? "new" : is_absent(row->total.after) ? "gone" : "kept";
}

/* A function that was sampled once or twice may be missing from the other run by chance. */
static const char *get_remark(const OpfFunctionChange *row, OpfChange shown)
{
  if (row->total.is_real && is_absent(row->total.before))
    return _("new");
  if (row->total.is_real && is_absent(row->total.after))
    return _("gone");
  return !shown.is_real && opf_change_amount(shown) != 0 ? _("noise") : NULL;
}

static OpfSheetValue get_in_group(const OpfComparison *comparison, guint group, guint32 id,
                                  gboolean is_total)
{
  const OpfFunctionChange *part = opf_group_changes_find(comparison->by_group, group, id);

  if (!part)
    return (OpfSheetValue){.number = NAN};
  OpfChange change = is_total ? part->total : part->self;
  return (OpfSheetValue){NULL, opf_change_amount(change), !change.is_real};
}

static OpfSheetValue get(gconstpointer data, guint32 index, const OpfSheetColumn *column)
{
  const Source *source = data;
  const OpfFunctionChange *row = source->rows->pdata[index];
  gboolean is_total = column->argument == OPF_COMPARED_TOTAL;
  OpfChange change = is_total ? row->total : row->self;

  if (column->field >= FIELD_GROUP)
    return get_in_group(source->comparison, column->field - FIELD_GROUP, row->id, is_total);
  switch (column->field) {
  case FIELD_BEFORE:
    return (OpfSheetValue){.number = change.before.weight};
  case FIELD_AFTER:
    return (OpfSheetValue){.number = change.after.weight};
  case FIELD_CHANGE:
    return (OpfSheetValue){NULL, opf_change_amount(change), !change.is_real};
  case FIELD_NOISE:
    return (OpfSheetValue){.number = !change.is_real};
  case FIELD_STATUS:
    return (OpfSheetValue){get_status(row)};
  case FIELD_REMARK:
    return (OpfSheetValue){get_remark(row, change)};
  default:
    return (OpfSheetValue){get_name(source->comparison, row->id, column->field)};
  }
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 row)
{
  const Source *source = data;
  const OpfComparison *comparison = source->comparison;
  guint32 id = ((const OpfFunctionChange *)source->rows->pdata[row])->id, function = id;

  if (id == OPF_NONE)
    return (OpfSheetSubject){OPF_NONE, OPF_CATEGORY_OTHER, OPF_NONE};
  const OpfProfile *profile = opf_comparison_function(comparison, &function);
  return (OpfSheetSubject){id < comparison->after->profile->n_functions ? id : OPF_NONE,
                           opf_function_category(profile, function), OPF_NONE};
}

static char *group_title(const OpfComparedGroup *group, OpfSeparation separation)
{
  if (!group->name)
    return g_strdup(_("Others"));
  /* A process has another id in each run. */
  return separation == OPF_SEPARATE_PROCESS
             ? g_strdup(group->name)
             : opf_group_title(group->profile, separation, group->id);
}

/* They take their cost, unit and scale from `like`. */
static void add_group_columns(OpfSheet *sheet, const OpfGroupChanges *changes, OpfSheetColumn like)
{
  for (guint i = 0; i < changes->groups->len; i++) {
    g_autofree char *name =
        group_title(&g_array_index(changes->groups, OpfComparedGroup, i), changes->separation);
    /* Translators: a column's title. %s is a thread, a process, a CPU or the like. */
    g_autofree char *title = g_strdup_printf(_("Change: %s"), name);
    g_autofree char *key = g_strconcat("change: ", name, NULL);

    opf_sheet_add_column(sheet,
                         (OpfSheetColumn){key, title, OPF_SHEET_CHANGE, OPF_FOR_PEOPLE,
                                          FIELD_GROUP + i, like.unit, like.whole, like.argument});
  }
}

/* Waits and the kernel's time have rows too, as they are charged to no function. */
static gboolean is_own_row(const OpfComparison *comparison, const OpfFunctionChange *row)
{
  guint32 id = row->id;

  if (id == OPF_NONE || (is_absent(row->self.before) && is_absent(row->self.after)))
    return FALSE;
  const OpfProfile *profile = opf_comparison_function(comparison, &id);
  return opf_function_is_own(profile, id) || !opf_function_is_code(profile, id);
}

static OpfSheet *new_sheet(const OpfComparison *comparison, OpfComparedCost cost,
                           const OpfSheetColumn *columns, gsize n_columns)
{
  static const OpfSheetClass class = {get, get_subject, free_source};
  Source source = {opf_comparison_ref(comparison), g_ptr_array_new()};

  for (guint i = 0; i < comparison->functions->len; i++) {
    OpfFunctionChange *row = &g_array_index(comparison->functions, OpfFunctionChange, i);
    if (cost != OPF_COMPARED_OWN || is_own_row(comparison, row))
      g_ptr_array_add(source.rows, row);
  }
  OpfSheet *sheet = opf_sheet_new(&class, g_memdup2(&source, sizeof source), source.rows->len);
  for (gsize i = 0; i < n_columns; i++) {
    OpfSheetColumn column = columns[i];
    column.unit = opf_shown_unit(comparison->after->event, comparison->after->unit);
    column.whole = fmax(comparison->before->cost.weight, comparison->after->cost.weight);
    opf_sheet_add_column(sheet, column);
    if (column.field == FIELD_REMARK)
      add_group_columns(sheet, comparison->by_group, column);
  }
  return sheet;
}

static OpfSheet *new_own_sheet(const OpfComparison *comparison)
{
  const OpfComparedCost cost = OPF_COMPARED_OWN;
  const OpfSheetColumn columns[] = {
      {"name", _("Function"), OPF_SHEET_FUNCTION, OPF_FOR_ALL, FIELD_NAME},
      {"before", C_("run", "Before"), OPF_SHEET_WEIGHT, OPF_FOR_ALL, FIELD_BEFORE,
       .argument = cost},
      {"after", C_("run", "After"), OPF_SHEET_WEIGHT, OPF_FOR_ALL, FIELD_AFTER, .argument = cost},
      {"change", _("Change"), OPF_SHEET_CHANGE, OPF_FOR_ALL, FIELD_CHANGE, .argument = cost},
      {"noise", NULL, OPF_SHEET_BOOLEAN, OPF_FOR_PROGRAMS, FIELD_NOISE, .argument = cost},
      {"status", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_STATUS},
      {"remark", _("Remark"), OPF_SHEET_TEXT, OPF_FOR_PEOPLE, FIELD_REMARK, .argument = cost},
      {"module", _("Module"), OPF_SHEET_TEXT, OPF_FOR_ALL, FIELD_MODULE},
  };
  return new_sheet(comparison, cost, columns, G_N_ELEMENTS(columns));
}

OpfSheet *opf_comparison_sheet(const OpfComparison *comparison, OpfComparedCost cost)
{
  if (cost == OPF_COMPARED_OWN)
    return new_own_sheet(comparison);

  OpfSheetAudience self = cost == OPF_COMPARED_TOTAL ? OPF_FOR_PROGRAMS : OPF_FOR_ALL;
  OpfSheetAudience total = cost == OPF_COMPARED_TOTAL ? OPF_FOR_ALL : OPF_FOR_PROGRAMS;
  const OpfSheetColumn columns[] = {
      {"name", _("Function"), OPF_SHEET_FUNCTION, OPF_FOR_ALL, FIELD_NAME},
      {"self_before", _("Self Before"), OPF_SHEET_WEIGHT, self, FIELD_BEFORE},
      {"self_after", _("Self After"), OPF_SHEET_WEIGHT, self, FIELD_AFTER},
      {"total_before", _("Total Before"), OPF_SHEET_WEIGHT, total, FIELD_BEFORE,
       .argument = OPF_COMPARED_TOTAL},
      {"total_after", _("Total After"), OPF_SHEET_WEIGHT, total, FIELD_AFTER,
       .argument = OPF_COMPARED_TOTAL},
      {"self_change", _("Self Change"), OPF_SHEET_CHANGE, OPF_FOR_ALL, FIELD_CHANGE},
      {"total_change", _("Total Change"), OPF_SHEET_CHANGE, OPF_FOR_ALL, FIELD_CHANGE,
       .argument = OPF_COMPARED_TOTAL},
      {"self_noise", NULL, OPF_SHEET_BOOLEAN, OPF_FOR_PROGRAMS, FIELD_NOISE},
      {"total_noise", NULL, OPF_SHEET_BOOLEAN, OPF_FOR_PROGRAMS, FIELD_NOISE,
       .argument = OPF_COMPARED_TOTAL},
      {"status", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_STATUS},
      {"remark", _("Remark"), OPF_SHEET_TEXT, OPF_FOR_PEOPLE, FIELD_REMARK, .argument = cost},
      {"module", _("Module"), OPF_SHEET_TEXT, OPF_FOR_ALL, FIELD_MODULE},
  };
  return new_sheet(comparison, cost, columns, G_N_ELEMENTS(columns));
}
