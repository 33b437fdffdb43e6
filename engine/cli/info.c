#include "config.h"

#include <glib/gi18n.h>

#include "base/json-writer.h"
#include "cli/command-list.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/printout.h"
#include "events/simulated.h"
#include "present/messages/amounts.h"
#include "present/messages/warnings.h"
#include "present/sheets/fact-sheet.h"
#include "query/live/live-filter.h"
#include "query/timeline/curves.h"

/* What the filter leaves of an event. */
typedef struct {
  const char *name, *unit;
  OpfCost cost;
  guint n_threads;
} EventSummary;

/* Counts ids and not lifetimes, as perf does, so a thread that execs is one thread. Ids are
 * distinct only within a run. */
static guint count_threads(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  g_autofree guint8 *is_sampled = g_new0(guint8, (gsize)profile->n_threads + 1);
  g_auto(OpfIdMap) tids = {0};

  for (const OpfSource *source = filter->sources; source < filter->sources + filter->n_sources;
       source++)
    for (gsize i = source->first; i < source->end; i++)
      if (opf_filter_passes(filter, source, i))
        is_sampled[(guint32)(opf_samples_thread(source->samples, i) + 1)] = TRUE;
  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    const OpfThread *thread = &profile->threads[id];
    if (is_sampled[id + 1])
      opf_id_map_set(&tids, opf_id_pair(profile->processes[thread->process].run, thread->tid), id);
  }
  return (guint)tids.length;
}

static EventSummary summarise(const OpfFilter *filter)
{
  return (EventSummary){filter->event, filter->unit, filter->cost, count_threads(filter)};
}

/* Of the event that was asked for, or else of each. */
static GArray *summarise_events(const OpfFilter *filter, GError **error)
{
  g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(EventSummary));
  guint32 n_events = filter->query->event ? 1 : filter->profile->n_events;

  for (OpfEventId id = 0; id < n_events; id++) {
    g_autoptr(OpfFilter) own =
        filter->query->event || filter->sources[0].event == id
            ? opf_filter_ref(filter)
            : opf_filter_new_for_event(filter, filter->profile->events[id].name, NULL, error);
    if (!own)
      return NULL;
    EventSummary summary = summarise(own);
    g_array_append_val(events, summary);
  }
  return g_steal_pointer(&events);
}

static void put_text(OpfJsonWriter *json, const char *key, const char *value)
{
  if (*value)
    opf_json_string(json, key, value);
}

static void write_run_json(OpfJsonWriter *json, const OpfProfile *profile, OpfRunId id)
{
  const OpfRun *run = &profile->runs[id];
  guint64 paused = opf_profile_paused_time(profile, id);

  opf_json_begin_object(json, NULL);
  put_text(json, "command", run->command);
  put_text(json, "directory", run->directory);
  put_text(json, "host", run->host);
  put_text(json, "remote", run->remote);
  put_text(json, "rank", run->rank);
  put_text(json, "simulated_caches", run->simulated_caches);
  put_text(json, "kernel", run->kernel);
  put_text(json, "processor", run->processor);
  if (run->n_cpus > 0)
    opf_json_number(json, "cpus", run->n_cpus);
  if (run->date > 0)
    opf_json_number(json, "date", (double)run->date / G_USEC_PER_SEC);
  if (run->end > run->start)
    opf_json_number(json, "elapsed", (double)(run->end - run->start));
  if (paused > 0)
    opf_json_number(json, "paused", (double)paused);
  if (run->clock_origin > 0)
    opf_json_number(json, "clock_origin", (double)run->clock_origin);
  if (run->outcome == OPF_OUTCOME_EXITED || run->outcome == OPF_OUTCOME_KILLED)
    opf_json_number(json, run->outcome == OPF_OUTCOME_EXITED ? "exit_status" : "signal",
                    run->status);
  opf_json_end_object(json);
}

/* Times count from the start of the span's run, so that its clock_origin can be added to them. */
static void write_span_json(OpfJsonWriter *json, const OpfProfile *profile, const OpfSpan *span)
{
  static const char *const kinds[] = {[OPF_SPAN_PAUSE] = "pause",
                                      [OPF_SPAN_STALL] = "stall",
                                      [OPF_SPAN_MARK] = "mark",
                                      [OPF_SPAN_FRAME] = "frame",
                                      [OPF_SPAN_LOG] = "log",
                                      [OPF_SPAN_SLOW_TURN] = "slow-turn",
                                      [OPF_SPAN_LONG_PERIOD] = "long-period",
                                      [OPF_SPAN_LATE_WAKEUP] = "late-wakeup",
                                      [OPF_SPAN_BOOT_STAGE] = "boot-stage",
                                      [OPF_SPAN_UNIT] = "unit"};
  G_STATIC_ASSERT(G_N_ELEMENTS(kinds) == OPF_N_SPAN_KINDS);
  guint64 origin = profile->runs[span->run].start;
  OpfProcessId process =
      span->thread != OPF_NONE ? profile->threads[span->thread].process : span->process;

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "kind", kinds[span->kind]);
  opf_json_number(json, "run", span->run);
  opf_json_number(json, "start", (double)(MAX(span->start, origin) - origin));
  opf_json_number(json, "end", (double)(MAX(span->end, origin) - origin));
  if (process != OPF_NONE)
    opf_json_number(json, "pid", profile->processes[process].pid);
  if (span->thread != OPF_NONE)
    opf_json_number(json, "tid", profile->threads[span->thread].tid);
  put_text(json, "name", span->name);
  put_text(json, "detail", span->detail);
  opf_json_end_object(json);
}

static void write_warnings_json(OpfJsonWriter *json, const OpfProfile *profile)
{
  g_autoptr(OpfWarnings) warnings = opf_warnings_new(profile);

  opf_json_number(json, "lost_samples", (double)warnings->lost_samples);
  opf_json_number(json, "truncated_stacks", (double)warnings->truncated_stacks);
  opf_json_begin_array(json, "warnings");
  for (guint i = 0; i < warnings->list->len; i++) {
    const OpfShownWarning *warning = &g_array_index(warnings->list, OpfShownWarning, i);
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "code", warning->code);
    opf_json_string(json, "message", warning->message);
    put_text(json, "remedy", warning->remedy);
    put_text(json, "subject", warning->subject);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_resident_json(OpfJsonWriter *json, const OpfProfile *profile)
{
  g_autoptr(GArray) curves = opf_curves_new(profile, NULL);

  opf_json_begin_array(json, "resident");
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    const OpfSeries *series = &profile->series[id];
    if (series->kind != OPF_SERIES_RESIDENT || series->process == OPF_NONE)
      continue;
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", profile->processes[series->process].name);
    opf_json_number(json, "pid", profile->processes[series->process].pid);
    opf_json_number(json, "most", g_array_index(curves, OpfCurve, id).greatest);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_json(const OpfFilter *filter, const GArray *events, FILE *stream)
{
  const OpfProfile *profile = filter->profile;
  OpfJsonWriter json = {.stream = stream};

  opf_json_begin_object(&json, NULL);
  put_text(&json, "title", opf_profile_label(profile).title);
  put_text(&json, "notes", opf_profile_label(profile).notes);
  opf_json_begin_array(&json, "runs");
  for (OpfRunId run = 0; run < profile->n_runs; run++)
    write_run_json(&json, profile, run);
  opf_json_end_array(&json);
  opf_json_begin_array(&json, "spans");
  for (guint32 i = 0; i < profile->n_spans; i++)
    write_span_json(&json, profile, &profile->spans[i]);
  opf_json_end_array(&json);
  opf_json_begin_array(&json, "events");
  for (guint i = 0; i < events->len; i++) {
    const EventSummary *event = &g_array_index(events, EventSummary, i);
    opf_json_begin_object(&json, NULL);
    opf_json_string(&json, "name", event->name);
    opf_json_string(&json, "unit", event->unit);
    opf_json_number(&json, "samples", event->cost.samples);
    opf_json_number(&json, "weight", event->cost.weight);
    opf_json_number(&json, "threads", event->n_threads);
    opf_json_end_object(&json);
  }
  opf_json_end_array(&json);
  write_resident_json(&json, profile);
  write_warnings_json(&json, profile);
  opf_cli_write_commands_json(profile, &json);
  opf_json_end_object(&json);
}

static void add_event(OpfSheet *facts, const EventSummary *event)
{
  g_autofree char *weight = opf_format_weight(event->cost.weight, event->unit);
  g_autoptr(GString) line = g_string_new(NULL);

  if (g_str_has_prefix(event->name, OPF_SIMULATED))
    g_string_printf(line, _("%s: %s"), event->name, weight);
  else
    g_string_printf(line,
                    /* Translators: an event, its amount such as "1.94 s", and a count. */
                    ngettext("%s: %s in %'.0f sample", "%s: %s in %'.0f samples",
                             (gulong)MIN(event->cost.samples, G_MAXINT)),
                    event->name, weight, event->cost.samples);
  if (event->n_threads > 0)
    /* Translators: follows "cpu-clock: 1.94 s in 1,940 samples". */
    g_string_append_printf(line, ngettext(", %u thread", ", %u threads", event->n_threads),
                           event->n_threads);
  opf_fact_sheet_add(facts, _("Event"), line->str);
}

static void write_text(const OpfFilter *filter, const GArray *events, FILE *stream)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfSheet) facts = opf_fact_sheet_new();

  opf_fact_sheet_add(facts, _("Title"), opf_profile_label(profile).title);
  opf_fact_sheet_add(facts, _("Notes"), opf_profile_label(profile).notes);
  for (OpfRunId run = 0; run < profile->n_runs; run++) {
    opf_fact_sheet_add_run(facts, filter, run, OPF_IN_TERMINAL);
    if (profile->n_runs == 1)
      break;
    /* Several runs get a paragraph each. */
    opf_sheet_write_list(facts, stream);
    fputc('\n', stream);
    opf_sheet_unref(facts);
    facts = opf_fact_sheet_new();
  }
  for (guint i = 0; i < events->len; i++)
    add_event(facts, &g_array_index(events, EventSummary, i));
  opf_sheet_write_list(facts, stream);
}

int opf_cli_info(int argc, char **argv)
{
  /* Like the capture, it has whole command lines and the messages of marks. */
  g_auto(OpfCliPrintout) printout = {OPF_MODE_PRIVATE, .lacks_csv = TRUE};
  gboolean lists_commands = FALSE;
  const GOptionEntry entries[] = {
      {"commands", 0, 0, G_OPTION_ARG_NONE, &lists_commands,
       N_("List every command line that the file holds")},
      {NULL},
  };
  g_autoptr(GOptionContext) context = opf_cli_context_new(_("FILE…"), entries);
  g_autoptr(OpfCliInput) input = opf_cli_input_new(context);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) paths = opf_cli_printout_parse(&printout, context, argc, argv, &error);
  g_autoptr(OpfFilter) filter =
      paths ? opf_cli_input_load(input, (const char *const *)paths, printout.path, &error) : NULL;
  g_autoptr(GArray) events = filter ? summarise_events(filter, &error) : NULL;
  FILE *stream = events ? opf_cli_printout_begin(&printout, &error) : NULL;

  if (!stream)
    return opf_cli_fail(error);
  (printout.format == OPF_CLI_JSON ? write_json : write_text)(filter, events, stream);
  if (lists_commands && printout.format == OPF_CLI_TEXT)
    opf_cli_write_commands_text(filter->profile, stream);
  return opf_cli_printout_end(&printout);
}
