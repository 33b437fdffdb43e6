#include "model/schema.h"

/* clang-format off */
#define FIELD(type, member, kind) {offsetof(type, member), OPF_FIELD_##kind}
#define REFERENCE(type, member, table) {offsetof(type, member), OPF_FIELD_REFERENCE, OPF_TABLE_##table}
#define OPTIONAL(type, member, table) {offsetof(type, member), OPF_FIELD_OPTIONAL_REFERENCE, OPF_TABLE_##table}
#define TABLE(type, name, n_keys) \
  {sizeof(type), offsetof(OpfProfile, name), offsetof(OpfProfile, n_##name), (name), G_N_ELEMENTS(name), (n_keys)}
/* clang-format on */

static const OpfField runs[] = {
    FIELD(OpfRun, command, TEXT),    FIELD(OpfRun, directory, PATH),
    FIELD(OpfRun, host, TEXT),       FIELD(OpfRun, rank, TEXT),
    FIELD(OpfRun, kernel, TEXT),     FIELD(OpfRun, processor, TEXT),
    FIELD(OpfRun, n_cpus, U32),      FIELD(OpfRun, target, U32),
    FIELD(OpfRun, outcome, U32),     FIELD(OpfRun, status, U32),
    FIELD(OpfRun, date, U64),        FIELD(OpfRun, start, U64),
    FIELD(OpfRun, end, U64),         FIELD(OpfRun, user_time, U64),
    FIELD(OpfRun, system_time, U64), FIELD(OpfRun, lost_samples, U64),
    FIELD(OpfRun, throttles, U64),   FIELD(OpfRun, clock_origin, U64),
    FIELD(OpfRun, is_redacted, U32), FIELD(OpfRun, simulated_caches, TEXT),
    FIELD(OpfRun, remote, TEXT),     FIELD(OpfRun, n_loops, U32),
};
static const OpfField events[] = {
    FIELD(OpfEvent, name, TEXT),     FIELD(OpfEvent, unit, TEXT), FIELD(OpfEvent, period, U64),
    FIELD(OpfEvent, frequency, U64), FIELD(OpfEvent, flags, U32),
};
static const OpfField modules[] = {
    FIELD(OpfModule, path, PATH),       FIELD(OpfModule, build_id, TEXT),
    FIELD(OpfModule, name, TEXT),       FIELD(OpfModule, symbols_path, PATH),
    FIELD(OpfModule, lines_path, PATH), FIELD(OpfModule, problem, TEXT),
    FIELD(OpfModule, kind, U32),        FIELD(OpfModule, flags, U32),
    FIELD(OpfModule, machine, U32),     FIELD(OpfModule, modified, U64),
};
static const OpfField files[] = {
    FIELD(OpfFile, path, PATH),
    REFERENCE(OpfFile, module, MODULES),
    FIELD(OpfFile, flags, U32),
    FIELD(OpfFile, text, BYTES),
};
static const OpfField functions[] = {
    FIELD(OpfFunction, name, TEXT),     REFERENCE(OpfFunction, module, MODULES),
    OPTIONAL(OpfFunction, file, FILES), FIELD(OpfFunction, line, U32),
    FIELD(OpfFunction, flags, U32),
};
static const OpfField locations[] = {
    REFERENCE(OpfLocation, function, FUNCTIONS),
    OPTIONAL(OpfLocation, file, FILES),
    FIELD(OpfLocation, line, U32),
    OPTIONAL(OpfLocation, inlined_into, LOCATIONS),
};
static const OpfField frames[] = {
    FIELD(OpfFrame, address, U64),
    REFERENCE(OpfFrame, module, MODULES),
    REFERENCE(OpfFrame, location, LOCATIONS),
};
static const OpfField stacks[] = {
    OPTIONAL(OpfStack, parent, STACKS),
    REFERENCE(OpfStack, frame, FRAMES),
};
static const OpfField processes[] = {
    FIELD(OpfProcess, name, TEXT),   FIELD(OpfProcess, command, TEXT),
    OPTIONAL(OpfProcess, run, RUNS), OPTIONAL(OpfProcess, parent, PROCESSES),
    FIELD(OpfProcess, pid, U32),     FIELD(OpfProcess, start, TIME),
    FIELD(OpfProcess, end, TIME),    FIELD(OpfProcess, is_redacted, U32),
    FIELD(OpfProcess, unit, TEXT),
};
static const OpfField threads[] = {
    FIELD(OpfThread, name, TEXT), REFERENCE(OpfThread, process, PROCESSES),
    FIELD(OpfThread, tid, U32),   FIELD(OpfThread, start, TIME),
    FIELD(OpfThread, end, TIME),
};
static const OpfField code[] = {
    REFERENCE(OpfCode, function, FUNCTIONS),
    FIELD(OpfCode, address, U64),
    FIELD(OpfCode, bytes, BYTES),
};
static const OpfField code_lines[] = {
    FIELD(OpfCodeLine, address, U64),
    REFERENCE(OpfCodeLine, module, MODULES),
    REFERENCE(OpfCodeLine, location, LOCATIONS),
};
static const OpfField arcs[] = {
    OPTIONAL(OpfArc, event, EVENTS),
    OPTIONAL(OpfArc, caller, FRAMES),
    REFERENCE(OpfArc, callee, FRAMES),
    FIELD(OpfArc, weight, DOUBLE),
};
static const OpfField counters[] = {
    FIELD(OpfCounter, name, TEXT),         FIELD(OpfCounter, unit, TEXT),
    FIELD(OpfCounter, problem, TEXT),      REFERENCE(OpfCounter, run, RUNS),
    OPTIONAL(OpfCounter, thread, THREADS), FIELD(OpfCounter, cpu, U32),
    FIELD(OpfCounter, value, U64),         FIELD(OpfCounter, time_enabled, U64),
    FIELD(OpfCounter, time_running, U64),
};
static const OpfField loads[] = {
    REFERENCE(OpfLoad, run, RUNS),    FIELD(OpfLoad, time, TIME),
    FIELD(OpfLoad, cpu_busy, DOUBLE), FIELD(OpfLoad, io_wait, DOUBLE),
    FIELD(OpfLoad, read_rate, U64),   FIELD(OpfLoad, write_rate, U64),
    FIELD(OpfLoad, memory_used, U64), FIELD(OpfLoad, memory_size, U64),
};
static const OpfField warnings[] = {
    FIELD(OpfWarning, code, TEXT),
    FIELD(OpfWarning, message, TEXT),
    FIELD(OpfWarning, subject, PATH),
};
static const OpfField labels[] = {
    FIELD(OpfLabel, title, TEXT),
    FIELD(OpfLabel, notes, TEXT),
};
static const OpfField spans[] = {
    FIELD(OpfSpan, start, TIME),        FIELD(OpfSpan, end, TIME),
    REFERENCE(OpfSpan, run, RUNS),      OPTIONAL(OpfSpan, process, PROCESSES),
    OPTIONAL(OpfSpan, thread, THREADS), FIELD(OpfSpan, kind, U32),
    FIELD(OpfSpan, name, TEXT),         FIELD(OpfSpan, detail, TEXT),
    FIELD(OpfSpan, group, TEXT),        FIELD(OpfSpan, value, U64),
};
static const OpfField causes[] = {
    REFERENCE(OpfCause, frame, FRAMES),  FIELD(OpfCause, kind, U32),    FIELD(OpfCause, name, TEXT),
    OPTIONAL(OpfCause, thread, THREADS), FIELD(OpfCause, address, U64),
};
static const OpfField series[] = {
    REFERENCE(OpfSeries, run, RUNS), OPTIONAL(OpfSeries, process, PROCESSES),
    FIELD(OpfSeries, kind, U32),     FIELD(OpfSeries, unit, TEXT),
    FIELD(OpfSeries, name, TEXT),    FIELD(OpfSeries, detail, TEXT),
    FIELD(OpfSeries, group, TEXT),
};
static const OpfField readings[] = {
    REFERENCE(OpfReading, series, SERIES),
    FIELD(OpfReading, time, TIME),
    FIELD(OpfReading, value, SIGNED_DOUBLE),
};
static const OpfField holdings[] = {
    FIELD(OpfHolding, time, TIME),
    REFERENCE(OpfHolding, thread, THREADS),
    OPTIONAL(OpfHolding, stack, STACKS),
    FIELD(OpfHolding, bytes, DOUBLE),
};
static const OpfField timings[] = {
    REFERENCE(OpfTiming, thread, THREADS), FIELD(OpfTiming, kind, U32),
    FIELD(OpfTiming, name, TEXT),          FIELD(OpfTiming, value, U64),
    FIELD(OpfTiming, count, U64),
};

static const OpfSchema schemas[OPF_N_TABLES] = {
    [OPF_TABLE_RUNS] = TABLE(OpfRun, runs, 0),
    [OPF_TABLE_EVENTS] = TABLE(OpfEvent, events, 2),
    [OPF_TABLE_MODULES] = TABLE(OpfModule, modules, 2),
    [OPF_TABLE_FILES] = TABLE(OpfFile, files, 2),
    [OPF_TABLE_FUNCTIONS] = TABLE(OpfFunction, functions, 3),
    [OPF_TABLE_LOCATIONS] = TABLE(OpfLocation, locations, 4),
    [OPF_TABLE_FRAMES] = TABLE(OpfFrame, frames, 3),
    [OPF_TABLE_STACKS] = TABLE(OpfStack, stacks, 0),
    [OPF_TABLE_PROCESSES] = TABLE(OpfProcess, processes, 0),
    [OPF_TABLE_THREADS] = TABLE(OpfThread, threads, 0),
    [OPF_TABLE_CODE] = TABLE(OpfCode, code, 2),
    [OPF_TABLE_CODE_LINES] = TABLE(OpfCodeLine, code_lines, 2),
    [OPF_TABLE_ARCS] = TABLE(OpfArc, arcs, 0),
    [OPF_TABLE_COUNTERS] = TABLE(OpfCounter, counters, 0),
    [OPF_TABLE_LOADS] = TABLE(OpfLoad, loads, 0),
    [OPF_TABLE_WARNINGS] = TABLE(OpfWarning, warnings, 3),
    [OPF_TABLE_LABELS] = TABLE(OpfLabel, labels, 0),
    [OPF_TABLE_SPANS] = TABLE(OpfSpan, spans, 0),
    [OPF_TABLE_CAUSES] = TABLE(OpfCause, causes, 0),
    [OPF_TABLE_SERIES] = TABLE(OpfSeries, series, 0),
    [OPF_TABLE_READINGS] = TABLE(OpfReading, readings, 0),
    [OPF_TABLE_HOLDINGS] = TABLE(OpfHolding, holdings, 0),
    [OPF_TABLE_TIMINGS] = TABLE(OpfTiming, timings, 0),
};

const OpfSchema *opf_schema(OpfTable table)
{
  return &schemas[table];
}

gboolean opf_schema_rows_equal(const OpfSchema *schema, guint n_fields, const void *a,
                               const void *b)
{
  for (guint i = 0; i < n_fields; i++)
    if (opf_field_bits(&schema->fields[i], a) != opf_field_bits(&schema->fields[i], b))
      return FALSE;
  return TRUE;
}

guint32 opf_profile_table_length(const OpfProfile *profile, OpfTable table)
{
  return G_STRUCT_MEMBER(guint32, profile, schemas[table].length_offset);
}

const void *opf_profile_row(const OpfProfile *profile, OpfTable table, guint32 index)
{
  const char *rows = G_STRUCT_MEMBER(const char *, profile, schemas[table].rows_offset);
  return rows + index * schemas[table].row_size;
}
