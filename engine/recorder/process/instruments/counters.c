/* Reads a run's counters into the profile. */
#include "base/message.h"
#include "recorder/process/instruments/instrument.h"

typedef struct {
  guint32 key; /* a thread's row, or a CPU */
  guint64 value;
} Part;

/* One meter's count, split by thread or by CPU. */
typedef struct {
  GArray *parts;
  OpfIdMap indexes;
} Split;

typedef struct {
  const OpfRunState *run;
  const OpfMeters *meters;
  OpfPerfSession *session;
  Split *splits;      /* one for each meter */
  GHashTable *exited; /* by open event: what its inheritors have reported */
} Counters;

static gpointer start(OpfRunState *run)
{
  const OpfMeters *meters = run->meters;
  Counters *counters = g_new(Counters, 1);

  *counters = (Counters){run, meters, run->session, g_new0(Split, meters->plan->meters->len),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  for (guint i = 0; i < meters->plan->meters->len; i++)
    counters->splits[i].parts = g_array_new(FALSE, FALSE, sizeof(Part));
  return counters;
}

static void free_counters(gpointer self)
{
  Counters *counters = self;

  for (guint i = 0; i < counters->meters->plan->meters->len; i++) {
    g_array_unref(counters->splits[i].parts);
    opf_id_map_clear(&counters->splits[i].indexes);
  }
  g_free(counters->splits);
  g_hash_table_unref(counters->exited);
  g_free(counters);
}

static void add_part(Split *split, guint32 key, guint64 value)
{
  guint32 index = opf_id_map_get(&split->indexes, key);

  if (index == OPF_NONE) {
    opf_id_map_set(&split->indexes, key, index = split->parts->len);
    g_array_append_vals(split->parts, &(Part){key}, 1);
  }
  g_array_index(split->parts, Part, index).value += value;
}

static guint64 *exited_total(Counters *counters, guint event)
{
  guint64 *total = g_hash_table_lookup(counters->exited, GUINT_TO_POINTER(event));
  if (!total)
    g_hash_table_insert(counters->exited, GUINT_TO_POINTER(event), total = g_new0(guint64, 1));
  return total;
}

/* An exiting thread leaves its own count in a READ record. */
static void take(gpointer self, const OpfPerfRecord *record)
{
  Counters *counters = self;

  if (record->type != PERF_RECORD_READ)
    return;
  guint32 event = opf_id_map_get(&counters->meters->events_by_id, record->id);
  OpfCursor reading = record->counters;
  guint64 value = opf_cursor_u64(&reading);

  if (event == OPF_NONE)
    return;
  *exited_total(counters, event) += value;
  add_part(&counters->splits[opf_meters_event(counters->meters, event)->meter],
           opf_perf_session_thread(counters->session, record->pid, record->tid), value);
}

static void split_reading(guint index, guint64 value, gpointer data)
{
  Counters *counters = data;
  const OpfOpenEvent *event = opf_meters_event(counters->meters, index);
  Split *split = &counters->splits[event->meter];
  OpfCountSplit kind = counters->meters->plan->options->count_split;

  if (kind == OPF_COUNT_PER_CPU)
    add_part(split, event->cpu, value);
  else if (kind == OPF_COUNT_PER_THREAD && event->tid != OPF_NONE)
    add_part(split, opf_perf_session_thread(counters->session, event->pid, event->tid),
             value - MIN(value, *exited_total(counters, index)));
}

static OpfMeterReading read_meter(Counters *counters, guint meter)
{
  OpfMeterReading total = opf_meters_read(counters->meters, meter, split_reading, counters);
  gboolean takes_turns = opf_meters_take_turns(counters->meters, meter);

  total.enabled = takes_turns ? MAX(total.enabled, total.running) : total.running;
  return total;
}

/* `row` is the total of a counter that was opened, though perhaps not on every CPU. */
static void add_missing_cpus(const OpfPlan *plan, const Split *split, OpfCounter row,
                             OpfBuilder *builder)
{
  row.problem = OPF_MESSAGE("not-on-this-cpu");
  row.value = row.time_enabled = row.time_running = 0;
  for (guint i = 0; i < plan->cpus->len; i++) {
    row.cpu = g_array_index(plan->cpus, guint32, i);
    if (opf_id_map_get(&split->indexes, row.cpu) == OPF_NONE)
      opf_builder_add(builder, OPF_TABLE_COUNTERS, &row);
  }
}

static void stop(gpointer self)
{
  Counters *counters = self;
  OpfBuilder *builder = counters->run->builder;
  OpfRunId run = counters->run->row;
  const OpfCommand *command = counters->run->command;
  const struct rusage *usage = command && command->pid == 0 ? &command->usage : NULL;
  const OpfPlan *plan = counters->meters->plan;
  gboolean by_cpu = plan->options->count_split == OPF_COUNT_PER_CPU;

  for (guint i = 0; i < plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    if (meter->role != OPF_METER_COUNTS)
      continue;
    OpfMeterReading total =
        meter->from_usage && usage
            ? (OpfMeterReading){(guint64)(usage->ru_nvcsw + usage->ru_nivcsw), 1, 1}
            : read_meter(counters, i);
    OpfCounter row = {meter->event->name, meter->event->unit, meter->problem, run,
                      OPF_NONE,           OPF_NO_CPU,         total.value,    total.enabled,
                      total.running};
    if (meter->from_usage && !usage)
      row.problem = OPF_MESSAGE("known-at-end");
    opf_builder_add(builder, OPF_TABLE_COUNTERS, &row);
    if (by_cpu && counters->splits[i].parts->len > 0)
      add_missing_cpus(plan, &counters->splits[i], row, builder);

    for (guint j = 0; j < counters->splits[i].parts->len; j++) {
      const Part *part = &g_array_index(counters->splits[i].parts, Part, j);
      *(by_cpu ? &row.cpu : &row.thread) = part->key;
      row.value = part->value;
      opf_builder_add(builder, OPF_TABLE_COUNTERS, &row);
    }
  }
}

const OpfInstrument opf_counters_instrument = {
    .start = start, .take = take, .stop = stop, .free = free_counters};
