#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/printout.h"
#include "present/messages/latency-text.h"
#include "present/sheets/latency-sheets.h"
#include "query/filter/groups.h"

#define TEXT_BARS 20
#define LONGEST_BAR 40
#define EDGE_WIDTH 12

/* Takes `text`, which may be NULL. */
static void write_line(char *text, FILE *stream)
{
  g_autofree char *taken = text;
  g_autofree char *plain = taken ? opf_text_plain(taken) : NULL;

  if (plain)
    fprintf(stream, "%s\n", plain);
}

static void write_distribution(const OpfDistribution *times, OpfTimingKind kind, FILE *stream)
{
  if (times->count == 0)
    return;

  g_auto(OpfBars) bars = opf_bars_of(times, TEXT_BARS);
  fputc('\n', stream);
  write_line(opf_distribution_text(times, kind), stream);
  for (guint i = 0; i < bars.n_bars; i++) {
    g_autofree char *edge = opf_bar_edge_text(&bars, i);
    g_autofree char *bar =
        g_strnfill((gsize)ceil(opf_bars_height(&bars, bars.counts[i]) * LONGEST_BAR), '#');

    if (bars.counts[i] > 0)
      fprintf(stream, "%*s%s %'10.0f %s\n", MAX(EDGE_WIDTH - (int)opf_text_width(edge), 0), "",
              edge, bars.counts[i], bar);
  }
}

static void write_text(const OpfLatency *latency, FILE *stream)
{
  const OpfProfile *profile = latency->filter->profile;
  gboolean has_wakeups = FALSE;

  if (latency->n_threads == 0)
    fprintf(stream, "%s\n", _("No thread wakes at regular times"));
  for (guint32 i = 0; i < latency->n_threads; i++) {
    const OpfPeriodicThread *thread = &latency->threads[i];
    g_autoptr(OpfSheet) outliers = opf_outlier_sheet_new(profile, thread);
    g_autoptr(GArray) rows = opf_sheet_all_rows(outliers);

    fputs(i > 0 ? "\n\n" : "", stream);
    write_line(opf_periodic_thread_title(profile, thread), stream);
    write_line(opf_wakers_text(thread), stream);
    write_distribution(&thread->period, OPF_TIMING_PERIOD, stream);
    write_distribution(&thread->wakeup, OPF_TIMING_WAKEUP, stream);
    fputs(rows->len > 0 ? "\n" : "", stream);
    opf_sheet_write_text(outliers, rows, stream);
    has_wakeups |= thread->wakeup.count > 0;
  }
  if (latency->n_threads > 0 && !has_wakeups)
    opf_cli_say("%s",
                _("Record with --latency to see the delays from waking to running too. It may "
                  "ask for a password."));
}

static void write_csv(const OpfLatency *latency, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = opf_latency_sheet_new(latency);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  opf_sheet_write_csv(sheet, rows, stream);
}

static void write_outlier_json(const OpfProfile *profile, const OpfOutlier *outlier,
                               OpfJsonWriter *json)
{
  const OpfSpan *span = outlier->span;
  gboolean is_explained = outlier->cause && !outlier->cause->is_doubtful;

  opf_json_begin_object(json, NULL);
  opf_json_number(json, "start", (double)span->start - (double)profile->start);
  opf_json_number(json, "duration", (double)(span->end - span->start));
  if (is_explained)
    opf_json_string(json, "state", opf_thread_state_names[outlier->cause->state]);
  if (is_explained && outlier->cause->site != OPF_NONE)
    opf_json_string(json, "function",
                    profile->functions[profile->locations[outlier->cause->site].function].name);
  if (*span->name)
    opf_json_string(json, "waker", span->name);
  if (*span->detail)
    opf_json_string(json, "instead", span->detail);
  opf_json_end_object(json);
}

static void write_distribution_json(const OpfProfile *profile, const OpfPeriodicThread *thread,
                                    gboolean of_periods, OpfJsonWriter *json)
{
  const OpfDistribution *times = of_periods ? &thread->period : &thread->wakeup;

  opf_json_begin_object(json, of_periods ? "period" : "wakeup");
  opf_json_number(json, "count", times->count);
  opf_json_number(json, "min", (double)times->min);
  opf_json_number(json, "median", (double)times->median);
  opf_json_number(json, "p99", (double)times->p99);
  opf_json_number(json, "max", (double)times->max);
  opf_json_begin_array(json, "outliers");
  for (guint i = 0; i < thread->outliers->len; i++) {
    const OpfOutlier *outlier = &g_array_index(thread->outliers, OpfOutlier, i);
    if ((outlier->cause != NULL) == of_periods)
      write_outlier_json(profile, outlier, json);
  }
  opf_json_end_array(json);
  opf_json_begin_array(json, "histogram");
  for (guint i = 0; i < times->bins->len; i++) {
    const OpfTiming *bin = times->bins->pdata[i];
    opf_json_begin_object(json, NULL);
    opf_json_number(json, "value", (double)bin->value);
    opf_json_number(json, "count", (double)bin->count);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
  opf_json_end_object(json);
}

static void write_thread_json(const OpfProfile *profile, const OpfPeriodicThread *thread,
                              OpfJsonWriter *json)
{
  const OpfThread *row = &profile->threads[thread->thread];

  opf_json_string(json, "name", row->name);
  opf_json_number(json, "tid", row->tid);
  opf_json_number(json, "pid", profile->processes[row->process].pid);
  write_distribution_json(profile, thread, TRUE, json);
  if (thread->wakeup.count == 0)
    return;
  write_distribution_json(profile, thread, FALSE, json);
  opf_json_begin_array(json, "wakers");
  for (guint i = 0; i < thread->wakers->len; i++) {
    const OpfTiming *waker = thread->wakers->pdata[i];
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", waker->name);
    opf_json_number(json, "count", (double)waker->count);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_json(const OpfLatency *latency, FILE *stream)
{
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  opf_json_begin_array(&json, "threads");
  for (guint32 i = 0; i < latency->n_threads; i++) {
    opf_json_begin_object(&json, NULL);
    write_thread_json(latency->filter->profile, &latency->threads[i], &json);
    opf_json_end_object(&json);
  }
  opf_json_end_array(&json);
  opf_json_end_object(&json);
}

int opf_cli_latency(int argc, char **argv)
{
  static void (*const writers[])(const OpfLatency *, FILE *) = {
      [OPF_CLI_TEXT] = write_text, [OPF_CLI_JSON] = write_json, [OPF_CLI_CSV] = write_csv};
  g_auto(OpfCliPrintout) printout = {OPF_MODE_SHARED};
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), NULL);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_printout_parse(&printout, context, argc, argv, &error);

  if (!paths)
    return opf_cli_fail(error);
  if (printout.format == OPF_CLI_TEXT)
    opf_cli_input_name_threads(input);
  g_autoptr(OpfFilter) filter =
      opf_cli_input_load(input, (const char *const *)paths, printout.path, &error);
  if (filter && opf_find_event(filter->profile, OPF_EVENT_OFF_CPU) == OPF_NONE)
    opf_cli_say("%s", _("Periods were not measured. Record the program with default settings."));
  g_autoptr(OpfLatency) latency = filter ? opf_latency_new(filter, NULL, &error) : NULL;
  FILE *stream = latency ? opf_cli_printout_begin(&printout, &error) : NULL;
  if (!stream)
    return opf_cli_fail(error);

  writers[printout.format](latency, stream);
  return opf_cli_printout_end(&printout);
}
