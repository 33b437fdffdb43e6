#include "cli/counter-report.h"

#include "base/json-writer.h"
#include "base/text.h"
#include "base/units.h"
#include "present/messages/wordings.h"

static const char *const state_names[] = {
    [OPF_COUNTER_COUNTED] = "counted",
    [OPF_COUNTER_NOT_SUPPORTED] = "not supported",
    [OPF_COUNTER_NOT_COUNTED] = "not counted",
};

/* A CSV row. `stddev` and `counted` are left empty where they are negative. */
static void write_row(FILE *stream, const OpfCounterScope *scope, const OpfCounterFigure *figure)
{
  g_autoptr(GString) line = g_string_new(NULL);
  gboolean counted = figure->state == OPF_COUNTER_COUNTED;
  opf_text_append_csv(line, figure->name);
  g_string_append_c(line, ',');
  if (counted)
    opf_text_append_number(line, figure->value.mean);
  else
    g_string_append(line, state_names[figure->state]);
  g_string_append_c(line, ',');
  if (counted && figure->value.stddev >= 0)
    opf_text_append_number(line, figure->value.stddev);
  opf_text_append_csv(g_string_append_c(line, ','), figure->unit);
  g_string_append_c(line, ',');
  if (counted && figure->counted >= 0)
    opf_text_append_number(line, figure->counted);

  opf_text_append_csv(g_string_append_c(line, ','), scope->thread ? scope->thread->name : "");
  g_string_append_c(line, ',');
  if (scope->thread)
    opf_text_append_number(line, scope->thread->tid);
  g_string_append_c(line, ',');
  if (scope->cpu != OPF_NO_CPU)
    opf_text_append_number(line, scope->cpu);
  g_autofree char *reason = opf_message_text(figure->problem);
  opf_text_append_csv(g_string_append_c(line, ','), reason);
  fprintf(stream, "%s\n", line->str);
}

static void write_derived_row(FILE *stream, const OpfCounterScope *scope, const char *name,
                              const char *unit, OpfSpread value)
{
  write_row(stream, scope, &(OpfCounterFigure){name, unit, OPF_COUNTER_COUNTED, "", value, -1});
}

/* `caveats` stands as the reason of the counters that have a value. */
static void write_rows(FILE *stream, const OpfCounterScope *scope, const char *caveats)
{
  for (guint i = 0; i < scope->figures->len; i++) {
    OpfCounterFigure figure = g_array_index(scope->figures, OpfCounterFigure, i);
    if (figure.state == OPF_COUNTER_COUNTED)
      figure.problem = caveats;
    write_row(stream, scope, &figure);
  }
  for (guint i = 0; i < scope->metrics->len; i++) {
    const OpfMetric *metric = &g_array_index(scope->metrics, OpfMetric, i);
    write_derived_row(stream, scope, metric->key, "ratio", (OpfSpread){metric->value, -1});
  }
}

void opf_cli_counters_write_csv(const OpfCounterSummary *summary, FILE *stream)
{
  g_autoptr(GString) caveats = g_string_new(NULL);
  for (guint32 i = 0; i < summary->profile->n_warnings; i++) {
    g_autofree char *caveat = opf_message_text(summary->profile->warnings[i].message);
    g_string_append_printf(caveats, "%s%s", i > 0 ? " " : "", caveat);
  }

  fputs("name,value,stddev,unit,counted,thread,tid,cpu,reason\n", stream);
  write_rows(stream, &summary->total, caveats->str);
  write_derived_row(stream, &summary->total, "elapsed", OPF_UNIT_NANOSECONDS, summary->elapsed);
  if (summary->has_cpu_times) {
    write_derived_row(stream, &summary->total, "user", OPF_UNIT_NANOSECONDS, summary->user);
    write_derived_row(stream, &summary->total, "system", OPF_UNIT_NANOSECONDS, summary->system);
  }
  for (guint i = 0; i < summary->threads->len; i++)
    write_rows(stream, &g_array_index(summary->threads, OpfCounterScope, i), "");
  for (guint i = 0; i < summary->cpus->len; i++)
    write_rows(stream, &g_array_index(summary->cpus, OpfCounterScope, i), "");
}

static void write_spread(OpfJsonWriter *json, OpfSpread spread)
{
  opf_json_number(json, "value", spread.mean);
  opf_json_number(json, "stddev", spread.stddev);
}

static void write_figure(OpfJsonWriter *json, const OpfCounterFigure *figure)
{
  opf_json_begin_object(json, NULL);
  opf_json_string(json, "name", figure->name);
  if (figure->state == OPF_COUNTER_COUNTED) {
    write_spread(json, figure->value);
  } else {
    opf_json_string(json, "value", NULL);
    opf_json_string(json, "stddev", NULL);
  }
  opf_json_string(json, "unit", figure->unit);
  opf_json_number(json, "counted", figure->counted);
  opf_json_string(json, "status", state_names[figure->state]);
  g_autofree char *reason = opf_message_text(figure->problem);
  opf_json_string(json, "reason", reason);
  opf_json_end_object(json);
}

static void write_scope(OpfJsonWriter *json, const OpfCounterScope *scope)
{
  opf_json_begin_array(json, "counters");
  for (guint i = 0; i < scope->figures->len; i++)
    write_figure(json, &g_array_index(scope->figures, OpfCounterFigure, i));
  opf_json_end_array(json);

  opf_json_begin_object(json, "metrics");
  for (guint i = 0; i < scope->metrics->len; i++) {
    const OpfMetric *metric = &g_array_index(scope->metrics, OpfMetric, i);
    opf_json_number(json, metric->key, metric->value);
  }
  opf_json_end_object(json);
}

static void write_parts(OpfJsonWriter *json, const char *key, const GArray *scopes,
                        const OpfProfile *profile)
{
  if (scopes->len == 0)
    return;
  opf_json_begin_array(json, key);
  for (guint i = 0; i < scopes->len; i++) {
    const OpfCounterScope *scope = &g_array_index(scopes, OpfCounterScope, i);
    opf_json_begin_object(json, NULL);
    if (scope->thread) {
      opf_json_string(json, "name", scope->thread->name);
      opf_json_number(json, "pid", profile->processes[scope->thread->process].pid);
      opf_json_number(json, "tid", scope->thread->tid);
    } else {
      opf_json_number(json, "cpu", scope->cpu);
    }
    write_scope(json, scope);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

static void write_time(OpfJsonWriter *json, const char *key, OpfSpread time)
{
  opf_json_begin_object(json, key);
  write_spread(json, time);
  opf_json_end_object(json);
}

void opf_cli_counters_write_json(const OpfCounterSummary *summary, FILE *stream)
{
  const OpfProfile *profile = summary->profile;
  OpfJsonWriter json = {.stream = stream};
  opf_json_begin_object(&json, NULL);
  opf_json_number(&json, "runs", summary->n_runs);
  write_scope(&json, &summary->total);
  write_time(&json, "elapsed", summary->elapsed);
  if (summary->has_cpu_times) {
    write_time(&json, "user", summary->user);
    write_time(&json, "system", summary->system);
  }
  write_parts(&json, "threads", summary->threads, profile);
  write_parts(&json, "cpus", summary->cpus, profile);

  opf_json_begin_array(&json, "warnings");
  for (guint32 i = 0; i < profile->n_warnings; i++) {
    opf_json_begin_object(&json, NULL);
    opf_json_string(&json, "code", profile->warnings[i].code);
    g_autofree char *message = opf_message_text(profile->warnings[i].message);
    opf_json_string(&json, "message", message);
    opf_json_end_object(&json);
  }
  opf_json_end_array(&json);
  opf_json_end_object(&json);
}
