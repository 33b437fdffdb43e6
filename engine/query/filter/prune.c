#include "query/filter/prune.h"

#include "model/builder.h"

/* For each table and row: OPF_NONE if it goes; else 0, and later its index in the copy. */
typedef struct {
  const OpfProfile *profile;
  guint32 *rows[OPF_N_TABLES];
} Marks;

static void keep(Marks *marks, OpfTable table, guint32 index)
{
  if (index != OPF_NONE)
    marks->rows[table][index] = 0;
}

static gboolean is_kept(const Marks *marks, OpfTable table, guint32 index)
{
  return marks->rows[table][index] != OPF_NONE;
}

static guint32 *reference_in(const OpfField *field, void *row)
{
  gboolean refers =
      field->kind == OPF_FIELD_REFERENCE || field->kind == OPF_FIELD_OPTIONAL_REFERENCE;
  return refers ? G_STRUCT_MEMBER_P(row, field->offset) : NULL;
}

/* Rows refer only to earlier ones, so one pass from the end finds them all. */
static void keep_referenced(Marks *marks)
{
  for (OpfTable table = OPF_N_TABLES; table-- > 0;) {
    const OpfSchema *schema = opf_schema(table);
    for (guint32 i = opf_profile_table_length(marks->profile, table); i-- > 0;) {
      for (guint f = 0; f < schema->n_fields && is_kept(marks, table, i); f++) {
        const guint32 *reference =
            reference_in(&schema->fields[f], (void *)opf_profile_row(marks->profile, table, i));
        if (reference)
          keep(marks, schema->fields[f].target, *reference);
      }
    }
  }
}

static void keep_measurements(Marks *marks, const OpfFilter *filter)
{
  const OpfProfile *profile = marks->profile;

  for (OpfThreadId id = 0; id < profile->n_threads; id++)
    if (is_kept(marks, OPF_TABLE_THREADS, id))
      keep(marks, OPF_TABLE_PROCESSES, profile->threads[id].process);
  for (guint32 i = 0; i < profile->n_readings; i++) {
    OpfProcessId process = profile->series[profile->readings[i].series].process;
    if (profile->readings[i].time < filter->to &&
        (process == OPF_NONE || is_kept(marks, OPF_TABLE_PROCESSES, process)))
      keep(marks, OPF_TABLE_READINGS, i);
  }
  for (guint32 i = 0; i < profile->n_timings; i++)
    if (is_kept(marks, OPF_TABLE_THREADS, profile->timings[i].thread))
      keep(marks, OPF_TABLE_TIMINGS, i);
  /* Holdings would bring back the stacks that a filter or a transform has taken out. */
  for (guint32 i = 0; i < profile->n_holdings && opf_query_n_parts(filter->query) == 0; i++)
    keep(marks, OPF_TABLE_HOLDINGS, i);
}

/* Call it once the threads and their processes are chosen. */
static void keep_spans(Marks *marks, const OpfFilter *filter)
{
  for (guint32 i = 0; i < marks->profile->n_spans; i++) {
    const OpfSpan *span = &marks->profile->spans[i];
    gboolean has_owner =
        span->thread != OPF_NONE
            ? is_kept(marks, OPF_TABLE_THREADS, span->thread)
            : span->process == OPF_NONE || is_kept(marks, OPF_TABLE_PROCESSES, span->process);
    gboolean is_in_range =
        span->start < filter->to && (span->end > filter->from || span->start >= filter->from);
    if (has_owner && (span->kind == OPF_SPAN_PAUSE || is_in_range))
      keep(marks, OPF_TABLE_SPANS, i);
  }
}

static void keep_roots(Marks *marks, const OpfFilter *filter)
{
  static const OpfTable whole[] = {OPF_TABLE_RUNS,  OPF_TABLE_EVENTS,   OPF_TABLE_ARCS,
                                   OPF_TABLE_LOADS, OPF_TABLE_WARNINGS, OPF_TABLE_LABELS};
  const OpfProfile *profile = marks->profile;

  for (gsize t = 0; t < G_N_ELEMENTS(whole); t++)
    for (guint32 i = 0; i < opf_profile_table_length(profile, whole[t]); i++)
      keep(marks, whole[t], i);
  for (OpfProcessId id = 0; id < profile->n_processes && !filter->thread_passes; id++)
    keep(marks, OPF_TABLE_PROCESSES, id);
  for (OpfThreadId id = 0; id < profile->n_threads; id++)
    if (!filter->thread_passes || filter->thread_passes[id + 1])
      keep(marks, OPF_TABLE_THREADS, id);
  for (guint32 i = 0; i < profile->n_counters; i++)
    if (profile->counters[i].thread == OPF_NONE ||
        is_kept(marks, OPF_TABLE_THREADS, profile->counters[i].thread))
      keep(marks, OPF_TABLE_COUNTERS, i);
  keep_measurements(marks, filter);
  keep_spans(marks, filter);
  for (OpfEventId event = 0; event < profile->n_events; event++)
    for (gsize i = 0; i < profile->samples[event].length; i++)
      keep(marks, OPF_TABLE_STACKS, opf_samples_stack(&profile->samples[event], i));
}

/* What describes the rows that are kept. */
static void keep_descriptions(Marks *marks)
{
  const OpfProfile *profile = marks->profile;

  for (guint32 i = 0; i < profile->n_causes; i++)
    if (is_kept(marks, OPF_TABLE_FRAMES, profile->causes[i].frame))
      keep(marks, OPF_TABLE_CAUSES, i);
  for (guint32 i = 0; i < profile->n_code; i++)
    if (is_kept(marks, OPF_TABLE_FUNCTIONS, profile->code[i].function))
      keep(marks, OPF_TABLE_CODE, i);
  for (guint32 i = 0; i < profile->n_code_lines; i++)
    if (is_kept(marks, OPF_TABLE_MODULES, profile->code_lines[i].module))
      keep(marks, OPF_TABLE_CODE_LINES, i);
}

static guint32 new_index(const Marks *marks, OpfTable table, guint32 index)
{
  return index == OPF_NONE ? OPF_NONE : marks->rows[table][index];
}

static void copy_table(Marks *marks, OpfTable table, OpfBuilder *builder)
{
  const OpfSchema *schema = opf_schema(table);

  for (guint32 i = 0; i < opf_profile_table_length(marks->profile, table); i++) {
    OpfAnyRow row;
    if (!is_kept(marks, table, i))
      continue;
    memcpy(&row, opf_profile_row(marks->profile, table, i), schema->row_size);
    for (guint f = 0; f < schema->n_fields; f++) {
      guint32 *reference = reference_in(&schema->fields[f], &row);
      if (reference)
        *reference = new_index(marks, schema->fields[f].target, *reference);
    }
    marks->rows[table][i] = opf_builder_append(builder, table, &row);
  }
}

OpfProfile *opf_prune(const OpfProfile *profile, const OpfFilter *filter)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  Marks marks = {profile};

  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    gsize size = (opf_profile_table_length(profile, table) + (gsize)1) * sizeof(guint32);
    marks.rows[table] = memset(g_malloc(size), 0xff, size);
  }
  keep_roots(&marks, filter);
  keep_referenced(&marks);
  keep_descriptions(&marks);
  keep_referenced(&marks);

  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    copy_table(&marks, table, builder);
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&profile->samples[event], i);
      sample.stack = new_index(&marks, OPF_TABLE_STACKS, sample.stack);
      sample.thread = new_index(&marks, OPF_TABLE_THREADS, sample.thread);
      opf_builder_add_sample(builder, event, &sample);
    }
  }
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    g_free(marks.rows[table]);
  return opf_builder_snapshot(builder);
}
