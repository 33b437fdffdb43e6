#include "config.h"

#include "present/sheets/heap-sheet.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/units.h"
#include "model/own-code.h"
#include "query/names.h"

typedef enum {
  FUNCTION,
  PLACE,
  PATH,
  LINE,
  BEFORE,
  AFTER,
  CHANGE,
} Field;

typedef struct {
  OpfLocationId owner;
  double before, after;
  const char *place;
} Row;

typedef struct {
  OpfProfile *profile;
  GArray *rows;
} Source;

static OpfSheetValue get(gconstpointer data, guint32 index, const OpfSheetColumn *column)
{
  const Source *source = data;
  const OpfProfile *profile = source->profile;
  const Row *row = &g_array_index(source->rows, Row, index);
  const OpfLocation *location = row->owner == OPF_NONE ? NULL : &profile->locations[row->owner];
  gboolean has_line = location && opf_location_is_own_line(profile, location);

  switch ((Field)column->field) {
  case FUNCTION:
    return (OpfSheetValue){location ? profile->functions[location->function].name
                                    : OPF_NO_FRAME_NAME};
  case PLACE:
    return (OpfSheetValue){row->place};
  case PATH:
    return (OpfSheetValue){has_line ? profile->files[location->file].path : NULL};
  case LINE:
    return (OpfSheetValue){.number = has_line ? (double)location->line : NAN};
  case BEFORE:
    return (OpfSheetValue){.number = row->before};
  case AFTER:
    return (OpfSheetValue){.number = row->after};
  default:
    return (OpfSheetValue){.number = row->after - row->before};
  }
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 index)
{
  const Source *source = data;
  OpfLocationId owner = g_array_index(source->rows, Row, index).owner;
  const OpfLocation *location = owner == OPF_NONE ? NULL : &source->profile->locations[owner];
  OpfFunctionId function = location ? location->function : OPF_NONE;

  return (OpfSheetSubject){
      function, opf_function_category(source->profile, function),
      location && opf_location_is_own_line(source->profile, location) ? owner : OPF_NONE};
}

static void free_source(gpointer data)
{
  g_autofree Source *source = data;

  opf_profile_unref(source->profile);
  g_array_unref(source->rows);
}

static int compare_gains(gconstpointer a, gconstpointer b)
{
  const Row *first = a, *second = b;
  double difference = (second->after - second->before) - (first->after - first->before);

  return (difference > 0) - (difference < 0);
}

static const char *keep_place(OpfSheet *sheet, const OpfProfile *profile, OpfLocationId owner)
{
  const OpfLocation *location = &profile->locations[owner];
  g_autofree char *place =
      opf_location_is_own_line(profile, location)
          ? opf_location_label(profile, owner)
          : opf_library_stem(profile->modules[profile->functions[location->function].module].name);

  return g_string_chunk_insert_const(sheet->texts, place);
}

static void add_columns(OpfSheet *sheet, gboolean is_range, double whole)
{
  const char *unit = OPF_UNIT_BYTES;
  OpfSheetAudience of_range = is_range ? OPF_FOR_ALL : 0;
  const OpfSheetColumn columns[] = {
      /* Translators: the function that allocated some memory. */
      {"function", _("Owner"), OPF_SHEET_FUNCTION, OPF_FOR_ALL, FUNCTION},
      /* Translators: memory that is allocated and not yet freed. */
      {"live", C_("memory", "Live"), OPF_SHEET_SHARE, is_range ? 0 : OPF_FOR_ALL, AFTER, unit,
       whole},
      {"change", _("Growth"), OPF_SHEET_CHANGE, of_range, CHANGE, unit, whole},
      {"before", _("Before"), OPF_SHEET_WEIGHT, of_range, BEFORE, unit},
      {"after", _("After"), OPF_SHEET_WEIGHT, of_range, AFTER, unit},
      {"place", _("Where"), OPF_SHEET_NOTE, OPF_FOR_PEOPLE, PLACE},
      {"file", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, PATH},
      {"line", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, LINE},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
    if (columns[i].audience)
      opf_sheet_add_column(sheet, columns[i]);
}

OpfSheet *opf_heap_sheet_new(const OpfHeapHistory *history, guint64 from, guint64 to)
{
  static const OpfSheetClass class = {get, get_subject, free_source};
  const OpfProfile *profile = history->filter->profile;
  g_autofree double *before = from < to ? opf_heap_held_at(history, from) : NULL;
  g_autofree double *after = opf_heap_held_at(history, to);
  Source *source = g_new(Source, 1);
  double whole = 0;

  *source = (Source){opf_profile_ref(profile), g_array_new(FALSE, FALSE, sizeof(Row))};
  for (gsize i = 0; i <= profile->n_locations; i++) {
    Row row = {(OpfLocationId)(i - 1), before ? before[i] : 0, after[i]};
    if (row.after != row.before)
      g_array_append_val(source->rows, row);
    whole += fabs(row.after - row.before);
  }
  g_array_sort(source->rows, compare_gains);

  OpfSheet *sheet = opf_sheet_new(&class, source, source->rows->len);
  for (guint i = 0; i < source->rows->len; i++) {
    Row *row = &g_array_index(source->rows, Row, i);
    row->place = row->owner == OPF_NONE ? NULL : keep_place(sheet, profile, row->owner);
  }
  add_columns(sheet, from < to, whole);
  return sheet;
}
