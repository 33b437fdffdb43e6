#include "cli/counter-report.h"

#include "base/json-writer.h"
#include "present/messages/wordings.h"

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
  opf_json_string(json, "status", opf_counter_state_names[figure->state]);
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
    if (*profile->warnings[i].subject)
      opf_json_string(&json, "subject", profile->warnings[i].subject);
    opf_json_end_object(&json);
  }
  opf_json_end_array(&json);
  opf_json_end_object(&json);
}
