#include "config.h"

#include "present/sheets/account-sheets.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/units.h"
#include "present/messages/account-text.h"
#include "query/filter/groups.h"
#include "query/names.h"

typedef enum {
  WAIT_NAME,
  WAIT_TITLE,
  WAIT_KIND,
  WAIT_SELF,
  WAIT_EXPLAINED,
  WAIT_COUNT,
  WAIT_FUNCTION,
  WAIT_FILE,
  WAIT_LINE,
  WAIT_PLACE,
  WAIT_THREAD,
  WAIT_HOLDER,
  WAIT_HOLDER_THREAD,
  WAIT_HOLDER_FUNCTION,
} WaitField;

typedef struct {
  const char *title, *place, *holder;
} WaitWords;

typedef struct {
  OpfWaits *waits;
  WaitWords *words; /* by row */
} WaitSource;

static OpfSheetValue text(const char *value)
{
  return (OpfSheetValue){.text = value};
}

static OpfSheetValue number(double value)
{
  return (OpfSheetValue){.number = value};
}

static OpfSheetValue function_at(const OpfProfile *profile, OpfLocationId site)
{
  return text(site == OPF_NONE ? NULL : profile->functions[profile->locations[site].function].name);
}

static OpfSheetValue thread_name(const OpfProfile *profile, OpfThreadId thread)
{
  return text(thread == OPF_NONE ? NULL : profile->threads[thread].name);
}

static OpfSheetValue get_wait(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const WaitSource *source = data;
  const OpfProfile *profile = source->waits->account->filter->profile;
  const OpfWait *wait = &source->waits->rows[row];
  const OpfLocation *site = wait->site == OPF_NONE ? NULL : &profile->locations[wait->site];

  switch ((WaitField)column->field) {
  case WAIT_NAME:
    return text(*wait->name ? wait->name : opf_wait_kind_name(wait));
  case WAIT_TITLE:
    return text(source->words[row].title);
  case WAIT_KIND:
    return text(opf_wait_kind_name(wait));
  case WAIT_SELF:
    return number(wait->cost.weight);
  case WAIT_EXPLAINED:
    /* For people, what rounds to nothing is left out. */
    return number(column->title && wait->explained < column->whole / 2000 ? NAN : wait->explained);
  case WAIT_COUNT:
    return number(wait->cost.samples);
  case WAIT_FUNCTION:
    return function_at(profile, wait->site);
  case WAIT_FILE:
    return text(site && site->file != OPF_NONE ? profile->files[site->file].path : NULL);
  case WAIT_LINE:
    return number(site && site->line > 0 ? (double)site->line : NAN);
  case WAIT_PLACE:
    return text(source->words[row].place);
  case WAIT_THREAD:
    return thread_name(profile, wait->thread);
  case WAIT_HOLDER:
    return text(source->words[row].holder);
  case WAIT_HOLDER_THREAD:
    return thread_name(profile, wait->holder);
  default:
    return function_at(profile, wait->holder_site);
  }
}

static OpfSheetSubject get_wait_subject(gconstpointer data, guint32 row)
{
  const OpfWaits *waits = ((const WaitSource *)data)->waits;
  OpfLocationId site = waits->rows[row].site;

  return (OpfSheetSubject){
      site == OPF_NONE ? OPF_NONE : waits->account->filter->profile->locations[site].function,
      OPF_CATEGORY_WAITING, site};
}

static void free_wait_source(gpointer data)
{
  g_autofree WaitSource *source = data;

  opf_waits_unref(source->waits);
  g_free(source->words);
}

static char *describe_cause(const OpfWait *wait)
{
  const char *kind = opf_wait_kind_title(wait);
  g_autofree char *title = *wait->name ? g_strjoin(" ", kind, wait->name, NULL) : g_strdup(kind);

  /* Translators: %s is what a thread waited for while it had nothing to do, such as "Events". */
  return wait->part == OPF_ACCOUNT_IDLE ? g_strdup_printf(_("%s (idle)"), title)
                                        : g_steal_pointer(&title);
}

static char *describe_place(const OpfProfile *profile, const OpfWait *wait)
{
  if (wait->site != OPF_NONE || wait->thread == OPF_NONE)
    return opf_site_text(profile, wait->site);
  return g_strdup_printf(_("“%s”"), profile->threads[wait->thread].name);
}

static char *describe_holder(const OpfProfile *profile, const OpfWait *wait)
{
  if (wait->holder == OPF_NONE)
    return NULL;

  g_autofree char *thread = opf_holder_name(profile, wait);
  g_autofree char *site = opf_site_text(profile, wait->holder_site);
  /* Translators: a thread, and a function with its line. */
  return site ? g_strdup_printf(C_("thread in function", "%s in %s"), thread, site)
              : g_steal_pointer(&thread);
}

/* Takes `words`, which may be NULL. */
static const char *keep(OpfSheet *sheet, char *words)
{
  g_autofree char *taken = words;
  return taken ? g_string_chunk_insert_const(sheet->texts, taken) : NULL;
}

static void add_wait_columns(OpfSheet *sheet, const OpfRunAccount *account, gboolean has_holders)
{
  const double *parts = account->all_threads.parts;
  double waited =
      parts[OPF_ACCOUNT_WAITING] + parts[OPF_ACCOUNT_PREEMPTED] + parts[OPF_ACCOUNT_IDLE];
  const char *unit = OPF_UNIT_NANOSECONDS;
  const OpfSheetColumn columns[] = {
      {"cause", _("Cause"), OPF_SHEET_TEXT, OPF_FOR_PEOPLE, WAIT_TITLE},
      {"name", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, WAIT_NAME},
      {"kind", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, WAIT_KIND},
      /* Translators: the part of a run's length that is due to a wait. */
      {"delay", _("Delay to the Run"), OPF_SHEET_SHARE, account->is_wall_clock ? OPF_FOR_PEOPLE : 0,
       WAIT_EXPLAINED, unit, account->run.total},
      {"waited", _("Waited"), OPF_SHEET_WEIGHT, OPF_FOR_PEOPLE, WAIT_SELF, unit},
      {"self", NULL, OPF_SHEET_WEIGHT, OPF_FOR_PROGRAMS, WAIT_SELF, unit, waited},
      {"explained", NULL, OPF_SHEET_WEIGHT, OPF_FOR_PROGRAMS, WAIT_EXPLAINED, unit},
      {"count", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, WAIT_COUNT},
      {"place", _("Where"), OPF_SHEET_NOTE, OPF_FOR_PEOPLE, WAIT_PLACE},
      {"function", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, WAIT_FUNCTION},
      {"file", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, WAIT_FILE},
      {"line", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, WAIT_LINE},
      {"thread", NULL, OPF_SHEET_TEXT, OPF_FOR_PROGRAMS, WAIT_THREAD},
      /* Translators: the thread that held a lock, or that another waited for. */
      {"holder", _("Held Up By"), OPF_SHEET_TEXT, has_holders ? OPF_FOR_PEOPLE : 0, WAIT_HOLDER,
       .is_link = TRUE},
      {"holder_thread", NULL, OPF_SHEET_TEXT, OPF_FOR_CSV, WAIT_HOLDER_THREAD},
      {"holder_function", NULL, OPF_SHEET_TEXT, OPF_FOR_CSV, WAIT_HOLDER_FUNCTION},
  };

  for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
    if (columns[i].audience)
      opf_sheet_add_column(sheet, columns[i]);
}

OpfSheet *opf_wait_sheet_new(const OpfWaits *waits)
{
  static const OpfSheetClass class = {get_wait, get_wait_subject, free_wait_source};
  const OpfProfile *profile = waits->account->filter->profile;
  WaitSource *source = g_new(WaitSource, 1);
  OpfSheet *sheet = opf_sheet_new(&class, source, waits->n_rows);
  gboolean has_holders = FALSE;

  *source = (WaitSource){opf_waits_ref(waits), g_new(WaitWords, waits->n_rows)};
  for (guint32 row = 0; row < waits->n_rows; row++) {
    const OpfWait *wait = &waits->rows[row];
    source->words[row] =
        (WaitWords){keep(sheet, describe_cause(wait)), keep(sheet, describe_place(profile, wait)),
                    keep(sheet, describe_holder(profile, wait))};
    has_holders |= wait->holder != OPF_NONE;
  }
  add_wait_columns(sheet, waits->account, has_holders);
  return sheet;
}

const OpfWaits *opf_sheet_get_waits(const OpfSheet *sheet)
{
  return sheet->class->get == get_wait ? ((const WaitSource *)sheet->source)->waits : NULL;
}

typedef enum {
  THREAD_NAME,
  THREAD_TOTAL,
  THREAD_PART,
  THREAD_PID,
  THREAD_TID,
} ThreadField;

typedef struct {
  OpfRunAccount *account;
  GArray *threads; /* of OpfThreadId, by row */
} ThreadSource;

static OpfSheetValue get_thread(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const ThreadSource *source = data;
  const OpfProfile *profile = source->account->filter->profile;
  OpfThreadId id = g_array_index(source->threads, OpfThreadId, row);
  const OpfTimes *times = &source->account->threads[id + 1];

  switch ((ThreadField)column->field) {
  case THREAD_NAME:
    return text(profile->threads[id].name);
  case THREAD_TOTAL:
    return number(times->total);
  case THREAD_PART:
    return number(times->parts[column->argument]);
  case THREAD_PID:
    return number(profile->processes[profile->threads[id].process].pid);
  default:
    return number(profile->threads[id].tid);
  }
}

static OpfSheetSubject get_thread_subject(gconstpointer data, guint32 row)
{
  return (OpfSheetSubject){OPF_NONE, OPF_CATEGORY_OTHER, OPF_NONE};
}

static void free_thread_source(gpointer data)
{
  g_autofree ThreadSource *source = data;

  opf_run_account_unref(source->account);
  g_array_unref(source->threads);
}

static int compare_threads(gconstpointer a, gconstpointer b, gpointer data)
{
  const OpfTimes *explained = ((const OpfRunAccount *)data)->explained_by_thread + 1;
  const OpfTimes *first = &explained[*(const OpfThreadId *)a];
  const OpfTimes *second = &explained[*(const OpfThreadId *)b];
  double difference = (second->total - second->parts[OPF_ACCOUNT_IDLE]) -
                      (first->total - first->parts[OPF_ACCOUNT_IDLE]);

  return (difference > 0) - (difference < 0);
}

OpfSheet *opf_account_sheet_new(const OpfRunAccount *account)
{
  static const OpfSheetClass class = {get_thread, get_thread_subject, free_thread_source};
  ThreadSource *source = g_new(ThreadSource, 1);
  const char *unit = OPF_UNIT_NANOSECONDS;

  *source =
      (ThreadSource){opf_run_account_ref(account), g_array_new(FALSE, FALSE, sizeof(guint32))};
  for (OpfThreadId id = 0; id < account->filter->profile->n_threads; id++)
    if (account->threads[id + 1].total > 0)
      g_array_append_val(source->threads, id);
  g_array_sort_with_data(source->threads, compare_threads, source->account);

  OpfSheet *sheet = opf_sheet_new(&class, source, source->threads->len);
  opf_sheet_add_column(
      sheet, (OpfSheetColumn){"name", _("Thread"), OPF_SHEET_TEXT, OPF_FOR_ALL, THREAD_NAME});
  opf_sheet_add_column(sheet, (OpfSheetColumn){"total", _("Total"), OPF_SHEET_WEIGHT, OPF_FOR_ALL,
                                               THREAD_TOTAL, unit, account->all_threads.total});
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++)
    opf_sheet_add_column(
        sheet,
        (OpfSheetColumn){opf_account_part_names[part],
                         opf_account_part_title(account->filter->profile, part), OPF_SHEET_WEIGHT,
                         account->all_threads.parts[part] > 0 ? OPF_FOR_ALL : OPF_FOR_PROGRAMS,
                         THREAD_PART, unit, .argument = part});
  opf_sheet_add_column(
      sheet, (OpfSheetColumn){"pid", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, THREAD_PID});
  opf_sheet_add_column(
      sheet, (OpfSheetColumn){"tid", _("TID"), OPF_SHEET_INTEGER, OPF_FOR_ALL, THREAD_TID});
  return sheet;
}
