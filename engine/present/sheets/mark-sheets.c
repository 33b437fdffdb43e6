#include "config.h"

#include "present/sheets/mark-sheets.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/amounts.h"

typedef enum {
  NAME,
  GROUP,
  MESSAGE,
  START,
  DURATION,
  PID,
  IS_FRAME,
  EXCESS,
  COUNT,
  MEDIAN,
  TOTAL,
  LEAST,
  MOST,
  LAST,
} Field;

/* A run may have a great many marks, so cells are looked up and not stored. */
typedef struct {
  OpfMarks *marks;
  const GArray *spans; /* NULL in the summary and for counters */
  GPtrArray *figures;  /* the texts of each counter's least, most and last; else NULL */
} Source;

static OpfSheetValue text(const char *value)
{
  return (OpfSheetValue){*value ? value : NULL, NAN};
}

static OpfSheetValue number(double value)
{
  return (OpfSheetValue){NULL, value};
}

static OpfSheetValue pid_of(const OpfMarks *marks, OpfProcessId process)
{
  return number(process == OPF_NONE ? NAN : (double)marks->profile->processes[process].pid);
}

static OpfSheetValue get_of_span(const OpfMarks *marks, const OpfSpan *span, Field field)
{
  guint64 duration = opf_mark_duration(span), budget = marks->frame_summary.budget;

  switch (field) {
  case NAME:
    return (OpfSheetValue){span->name, NAN};
  case GROUP:
    return (OpfSheetValue){span->group, NAN};
  case MESSAGE:
    return text(span->detail);
  case START:
    return number(opf_mark_start(marks, span));
  case PID:
    return pid_of(marks, span->process);
  case IS_FRAME:
    return number(span->kind == OPF_SPAN_FRAME);
  case EXCESS:
    return number(duration > budget ? (double)(duration - budget) : NAN);
  default:
    return number((double)duration);
  }
}

static OpfSheetValue get_of_summary(const OpfMarks *marks, guint32 row, Field field)
{
  const OpfMarkSummary *summary = &g_array_index(marks->summaries, OpfMarkSummary, row);

  if (field == COUNT)
    return number(summary->count);
  if (field == NAME || field == GROUP)
    return get_of_span(marks, summary->worst, field);
  /* Marks of a moment have no length to speak of. */
  if (summary->total == 0)
    return number(NAN);
  return number((double)(field == MEDIAN  ? summary->median
                         : field == TOTAL ? summary->total
                                          : opf_mark_duration(summary->worst)));
}

static OpfSheetValue get_of_counter(const Source *source, guint32 row, Field field)
{
  const OpfCounterRange *range = &g_array_index(source->marks->counters, OpfCounterRange, row);
  const double values[] = {range->least, range->most, range->last};

  switch (field) {
  case NAME:
    return text(range->series->name);
  case GROUP:
    return text(range->series->group);
  case MESSAGE:
    return text(range->series->detail);
  case PID:
    return pid_of(source->marks, range->series->process);
  default:
    return (OpfSheetValue){source->figures->pdata[row * G_N_ELEMENTS(values) + field - LEAST],
                           values[field - LEAST]};
  }
}

static OpfSheetValue get_cell(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const Source *source = data;

  if (source->spans)
    return get_of_span(source->marks, opf_mark_at(source->spans, row), column->field);
  return source->figures ? get_of_counter(source, row, column->field)
                         : get_of_summary(source->marks, row, column->field);
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 row)
{
  return (OpfSheetSubject){OPF_NONE, OPF_CATEGORY_OTHER, OPF_NONE};
}

static void free_source(gpointer data)
{
  g_autofree Source *source = data;

  opf_marks_unref(source->marks);
  g_clear_pointer(&source->figures, g_ptr_array_unref);
}

static OpfSheet *new_sheet(const OpfMarks *marks, const GArray *spans, guint32 n_rows)
{
  static const OpfSheetClass class = {get_cell, get_subject, free_source};
  Source source = {opf_marks_ref(marks), spans};
  OpfSheet *sheet = opf_sheet_new(&class, g_memdup2(&source, sizeof source), n_rows);

  sheet->may_hold_secrets = TRUE;
  return sheet;
}

/* Without a title the column is for programs alone. */
static void add(OpfSheet *sheet, const char *key, const char *title, OpfSheetKind kind, Field field)
{
  opf_sheet_add_column(
      sheet, (OpfSheetColumn){key, title, kind, title ? OPF_FOR_ALL : OPF_FOR_PROGRAMS, field,
                              kind == OPF_SHEET_WEIGHT ? OPF_UNIT_NANOSECONDS : ""});
}

OpfSheet *opf_mark_summary_sheet_new(const OpfMarks *marks)
{
  OpfSheet *sheet = new_sheet(marks, NULL, marks->summaries->len);

  add(sheet, "name", _("Mark"), OPF_SHEET_TEXT, NAME);
  add(sheet, "count", C_("number of marks", "Count"), OPF_SHEET_INTEGER, COUNT);
  add(sheet, "median", _("Median"), OPF_SHEET_WEIGHT, MEDIAN);
  add(sheet, "worst", _("Worst"), OPF_SHEET_WEIGHT, DURATION);
  add(sheet, "total", _("Total"), OPF_SHEET_WEIGHT, TOTAL);
  add(sheet, "group", _("Group"), OPF_SHEET_TEXT, GROUP);
  return sheet;
}

OpfSheet *opf_mark_list_sheet_new(const OpfMarks *marks)
{
  OpfSheet *sheet = new_sheet(marks, marks->marks, marks->marks->len);

  add(sheet, "name", _("Mark"), OPF_SHEET_TEXT, NAME);
  add(sheet, "start", C_("time", "Start"), OPF_SHEET_WEIGHT, START);
  add(sheet, "duration", _("Duration"), OPF_SHEET_WEIGHT, DURATION);
  add(sheet, "group", _("Group"), OPF_SHEET_TEXT, GROUP);
  add(sheet, "message", _("Message"), OPF_SHEET_NOTE, MESSAGE);
  add(sheet, "pid", NULL, OPF_SHEET_INTEGER, PID);
  add(sheet, "frame", NULL, OPF_SHEET_BOOLEAN, IS_FRAME);
  return sheet;
}

OpfSheet *opf_frame_sheet_new(const OpfMarks *marks)
{
  OpfSheet *sheet = new_sheet(marks, marks->frames, marks->frames->len);

  add(sheet, "name", C_("on the screen", "Frame"), OPF_SHEET_TEXT, NAME);
  add(sheet, "start", C_("time", "Start"), OPF_SHEET_WEIGHT, START);
  add(sheet, "duration", _("Duration"), OPF_SHEET_WEIGHT, DURATION);
  add(sheet, "late_by", _("Late By"), OPF_SHEET_WEIGHT, EXCESS);
  add(sheet, "pid", NULL, OPF_SHEET_INTEGER, PID);
  return sheet;
}

OpfSheet *opf_log_sheet_new(const OpfMarks *marks)
{
  OpfSheet *sheet = new_sheet(marks, marks->log_lines, marks->log_lines->len);

  add(sheet, "message", _("Log Line"), OPF_SHEET_TEXT, MESSAGE);
  add(sheet, "time", C_("moment", "Time"), OPF_SHEET_WEIGHT, START);
  add(sheet, "level", C_("of a log line", "Level"), OPF_SHEET_TEXT, NAME);
  add(sheet, "group", _("Group"), OPF_SHEET_TEXT, GROUP);
  add(sheet, "pid", NULL, OPF_SHEET_INTEGER, PID);
  return sheet;
}

static char *format_value(double value)
{
  return g_strdup_printf(value == floor(value) && fabs(value) < 1e15 ? "%'.0f" : "%'.4g", value);
}

OpfSheet *opf_mark_counter_sheet_new(const OpfMarks *marks)
{
  OpfSheet *sheet = new_sheet(marks, NULL, marks->counters->len);
  GPtrArray *figures = ((Source *)sheet->source)->figures = g_ptr_array_new_with_free_func(g_free);

  for (guint i = 0; i < marks->counters->len; i++) {
    const OpfCounterRange *range = &g_array_index(marks->counters, OpfCounterRange, i);
    g_ptr_array_add(figures, format_value(range->least));
    g_ptr_array_add(figures, format_value(range->most));
    g_ptr_array_add(figures, format_value(range->last));
  }
  add(sheet, "name", _("Counter"), OPF_SHEET_TEXT, NAME);
  add(sheet, "min", _("Lowest"), OPF_SHEET_FIGURE, LEAST);
  add(sheet, "max", _("Highest"), OPF_SHEET_FIGURE, MOST);
  add(sheet, "last", C_("value", "Last"), OPF_SHEET_FIGURE, LAST);
  add(sheet, "group", _("Group"), OPF_SHEET_TEXT, GROUP);
  add(sheet, "description", _("Description"), OPF_SHEET_NOTE, MESSAGE);
  add(sheet, "pid", NULL, OPF_SHEET_INTEGER, PID);
  return sheet;
}

const OpfSpan *opf_sheet_get_mark(const OpfSheet *sheet, guint32 row)
{
  const Source *source = sheet->source;

  if (source->spans)
    return opf_mark_at(source->spans, row);
  return source->figures ? NULL
                         : g_array_index(source->marks->summaries, OpfMarkSummary, row).worst;
}

char *opf_frames_headline(const OpfMarks *marks)
{
  const OpfFrameSummary *frames = &marks->frame_summary;
  g_autofree char *budget = opf_format_duration((double)frames->budget);
  guint count = marks->frames->len;

  if (frames->n_late == 0)
    /* Translators: frames on the screen. %s is a duration. */
    return g_strdup_printf(ngettext("%'u frame, within its budget of %s",
                                    "%'u frames, all within their budget of %s", count),
                           count, budget);
  /* Translators: frames on the screen. %s is a duration. */
  return g_strdup_printf(ngettext("%'u of %'u frame took longer than the budget of %s",
                                  "%'u of %'u frames took longer than the budget of %s", count),
                         frames->n_late, count, budget);
}

char *opf_frames_detail(const OpfMarks *marks)
{
  g_autofree char *median = opf_format_duration((double)marks->frame_summary.median);
  g_autofree char *worst = opf_format_duration((double)marks->frame_summary.worst);

  return g_strdup_printf(_("The median frame took %s, and the worst %s."), median, worst);
}
