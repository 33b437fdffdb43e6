#include "config.h"

#include "present/sheets/stall-sheets.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/stall-text.h"
#include "query/filter/groups.h"

typedef enum {
  FIELD_PLACE,
  FIELD_CAUSE_TITLE,
  FIELD_START,
  FIELD_LENGTH,
  FIELD_TIME_IN_STATE,
  FIELD_STATE,
  FIELD_CAUSE,
  FIELD_NAME,
  FIELD_FUNCTION,
  FIELD_FILE,
  FIELD_LINE,
  FIELD_THREAD,
  FIELD_TID,
  FIELD_PID,
  FIELD_COUNT,
  FIELD_TOTAL,
} Field;

typedef struct {
  const OpfStall *stall;
  char *place, *cause, *start, *length;
} Row;

typedef struct {
  OpfStalls *stalls;
  Row *rows;
  guint32 n_rows;
} Source;

static OpfSheetValue text(const char *value)
{
  return (OpfSheetValue){.text = value};
}

static OpfSheetValue number(double value)
{
  return (OpfSheetValue){.number = value};
}

static OpfSheetValue get(gconstpointer data, guint32 index, const OpfSheetColumn *column)
{
  const Source *source = data;
  const OpfProfile *profile = source->stalls->filter->profile;
  const Row *row = &source->rows[index];
  const OpfStallCause *cause = &row->stall->cause;
  const OpfThread *thread = &profile->threads[row->stall->span->thread];
  const OpfLocation *site = cause->site == OPF_NONE ? NULL : &profile->locations[cause->site];
  const OpfWait wait = {.cause_kind = cause->wait, .part = OPF_ACCOUNT_WAITING};

  switch ((Field)column->field) {
  case FIELD_PLACE:
    return text(row->place);
  case FIELD_CAUSE_TITLE:
    return text(row->cause);
  case FIELD_START:
    return (OpfSheetValue){row->start, (double)row->stall->span->start - (double)profile->start};
  case FIELD_LENGTH:
    return (OpfSheetValue){row->length, (double)opf_stall_length(row->stall)};
  case FIELD_TIME_IN_STATE:
    return number(round(row->stall->times[column->argument]));
  case FIELD_STATE:
    return text(opf_thread_state_names[cause->state]);
  case FIELD_CAUSE:
    return text(cause->state == OPF_THREAD_SLEEPING ? opf_wait_kind_name(&wait) : NULL);
  case FIELD_NAME:
    return text(*cause->name ? cause->name : NULL);
  case FIELD_FUNCTION:
    return text(site ? profile->functions[site->function].name : NULL);
  case FIELD_FILE:
    return text(site && site->file != OPF_NONE ? profile->files[site->file].path : NULL);
  case FIELD_LINE:
    return number(site && site->line > 0 ? (double)site->line : NAN);
  case FIELD_THREAD:
    return text(thread->name);
  case FIELD_TID:
    return number(thread->tid);
  case FIELD_PID:
    return number(profile->processes[thread->process].pid);
  case FIELD_COUNT:
    return number(source->stalls->groups[index].count);
  default:
    return number((double)source->stalls->groups[index].total);
  }
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 row)
{
  const Source *source = data;
  const OpfProfile *profile = source->stalls->filter->profile;
  OpfLocationId site = source->rows[row].stall->cause.site;

  if (site == OPF_NONE)
    return (OpfSheetSubject){OPF_NONE, OPF_CATEGORY_OTHER, OPF_NONE};
  OpfFunctionId function = profile->locations[site].function;
  return (OpfSheetSubject){function, opf_function_category(profile, function), site};
}

static void free_source(gpointer data)
{
  g_autofree Source *source = data;

  for (guint32 i = 0; i < source->n_rows; i++) {
    g_free(source->rows[i].place);
    g_free(source->rows[i].cause);
    g_free(source->rows[i].start);
    g_free(source->rows[i].length);
  }
  g_free(source->rows);
  opf_stalls_unref(source->stalls);
}

static OpfSheet *new_sheet(const OpfStalls *stalls, gboolean of_groups,
                           const OpfSheetColumn *columns, gsize n_columns)
{
  static const OpfSheetClass class = {get, get_subject, free_source};
  static const OpfSheetColumn for_programs[] = {
      {"state", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_STATE},
      {"cause", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_CAUSE},
      {"name", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_NAME},
      {"function", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_FUNCTION},
      {"file", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, FIELD_FILE},
      {"line", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, FIELD_LINE},
  };
  const OpfProfile *profile = stalls->filter->profile;
  guint32 n_rows = of_groups ? stalls->n_groups : stalls->length;
  Source *source = g_new(Source, 1);
  OpfSheet *sheet = opf_sheet_new(&class, source, n_rows);

  *source = (Source){opf_stalls_ref(stalls), g_new(Row, n_rows), n_rows};
  for (guint32 i = 0; i < n_rows; i++) {
    const OpfStall *stall = of_groups ? stalls->groups[i].worst : &stalls->list[i];
    char *place = opf_site_text(profile, stall->cause.site);
    double start = ((double)stall->span->start - (double)profile->start) / OPF_NS_PER_SECOND;

    source->rows[i] = (Row){
        stall, place ? place : g_strdup(_("Unknown")), opf_stall_cause_text(profile, &stall->cause),
        /* Translators: a moment, in seconds from the start. */
        g_strdup_printf(_("%.3f s"), start), opf_format_duration((double)opf_stall_length(stall))};
  }
  for (gsize i = 0; i < n_columns; i++)
    if (columns[i].audience)
      opf_sheet_add_column(sheet, columns[i]);
  for (gsize i = 0; i < G_N_ELEMENTS(for_programs); i++)
    opf_sheet_add_column(sheet, for_programs[i]);
  return sheet;
}

static gboolean has_several_threads(const OpfStalls *stalls)
{
  for (guint32 i = 1; i < stalls->length; i++)
    if (stalls->list[i].span->thread != stalls->list[0].span->thread)
      return TRUE;
  return FALSE;
}

OpfSheet *opf_stall_sheet_new(const OpfStalls *stalls)
{
  const char *unit = OPF_UNIT_NANOSECONDS;
  const OpfSheetColumn columns[] = {
      {"place", _("Where"), OPF_SHEET_TEXT, OPF_FOR_PEOPLE, FIELD_PLACE},
      {"start", C_("time", "Start"), OPF_SHEET_FIGURE, OPF_FOR_ALL, FIELD_START},
      {"duration", _("Length"), OPF_SHEET_FIGURE, OPF_FOR_ALL, FIELD_LENGTH, unit,
       (double)stalls->longest},
      {"why", _("Cause"), OPF_SHEET_NOTE, OPF_FOR_PEOPLE, FIELD_CAUSE_TITLE},
      {"thread", _("Thread"), OPF_SHEET_TEXT,
       has_several_threads(stalls) ? OPF_FOR_ALL : OPF_FOR_PROGRAMS, FIELD_THREAD},
      {"tid", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, FIELD_TID},
      {"pid", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, FIELD_PID},
  };
  OpfSheet *sheet = new_sheet(stalls, FALSE, columns, G_N_ELEMENTS(columns));

  for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++)
    opf_sheet_add_column(sheet, (OpfSheetColumn){opf_thread_state_names[state], NULL,
                                                 OPF_SHEET_WEIGHT, OPF_FOR_PROGRAMS,
                                                 FIELD_TIME_IN_STATE, unit, .argument = state});
  return sheet;
}

OpfSheet *opf_stall_group_sheet_new(const OpfStalls *stalls)
{
  const char *unit = OPF_UNIT_NANOSECONDS;
  const OpfSheetColumn columns[] = {
      {"place", _("Where"), OPF_SHEET_TEXT, OPF_FOR_PEOPLE, FIELD_PLACE},
      {"count", _("Stalls"), OPF_SHEET_INTEGER, OPF_FOR_ALL, FIELD_COUNT},
      {"total", _("Total"), OPF_SHEET_SHARE, OPF_FOR_ALL, FIELD_TOTAL, unit, (double)stalls->total},
      {"max", _("Worst"), OPF_SHEET_WEIGHT, OPF_FOR_ALL, FIELD_LENGTH, unit},
      {"why", _("Cause"), OPF_SHEET_NOTE, OPF_FOR_PEOPLE, FIELD_CAUSE_TITLE},
  };
  return new_sheet(stalls, TRUE, columns, G_N_ELEMENTS(columns));
}

const OpfStall *opf_stall_sheet_get(const OpfSheet *sheet, guint32 row)
{
  return ((const Source *)sheet->source)->rows[row].stall;
}
