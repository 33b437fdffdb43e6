#include "config.h"

#include "formats/perf-data/perf-data.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/units.h"
#include "formats/naming.h"
#include "formats/perf-data/cores.h"
#include "formats/perf-data/deferred.h"
#include "formats/perf-data/machine.h"
#include "formats/perf-data/queue.h"
#include "perf/lookahead.h"

#define RUN 0
#define CHECK_BYTES (8 * OPF_MIB)
/* Frames are named more cheaply in large lots. */
#define CHECKS_FOR_A_NAMING 4

typedef struct {
  OpfImport *import;
  OpfPerfDataHeader *header;
  OpfPerfMachine *machine;
  OpfPerfDecoder *decoder;
  OpfPerfSession *session;
  OpfRecordWalk *walk;
  OpfDeferredChains *deferred;
  GError **error;
  OpfLookahead *lookahead;
  gboolean has_failed; /* at a record that the lookahead gave back */

  guint n_sources;
  gboolean all_have_times; /* else the file's order is the only one */
  guint64 first_time, last_time;
  gsize unchecked_bytes;
  guint n_checks;
  gsize refetched_from, refetched_to; /* what was read again after its memory was given back */
} Reader;

/* A pipe starts with what a file has in its header. Returns where that part ends. */
static const guint8 *read_pipe_header(OpfPerfDataHeader *header)
{
  OpfCursor data = header->data;
  OpfRawRecord record;

  while (header->is_pipe && opf_record_take(&data, &record) && record.type != PERF_RECORD_SAMPLE &&
         record.type != OPF_PERF_COMPRESSED && record.type != OPF_PERF_COMPRESSED2)
    opf_perf_data_header_take(header, record.bytes);
  return data.at;
}

static OpfEventId add_event(OpfBuilder *builder, const char *name,
                            const struct perf_event_attr *attr)
{
  gboolean is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
  gboolean has_stacks = (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != 0;
  OpfEventId next = opf_builder_length(builder, OPF_TABLE_EVENTS);
  OpfEvent event = {name, is_clock ? OPF_UNIT_NANOSECONDS : OPF_UNIT_EVENTS,
                    attr->freq ? 0 : attr->sample_period, attr->freq ? attr->sample_freq : 0,
                    (attr->exclude_kernel ? OPF_EVENT_WITHOUT_KERNEL : 0) |
                        (has_stacks ? 0 : OPF_EVENT_WITHOUT_STACKS)};

  if (opf_builder_add(builder, OPF_TABLE_EVENTS, &event) == next)
    return next;
  /* The same event twice, perhaps in two groups, must not count double. */
  g_autofree char *numbered = g_strdup_printf("%s #%u", name, next + 1);
  event.name = numbered;
  return opf_builder_add(builder, OPF_TABLE_EVENTS, &event);
}

/* `row` is where the samples go, or OPF_NONE for a row of their own. Returns the row. */
static OpfEventId add_source(Reader *reader, guint index, const char *name, OpfEventId row)
{
  const OpfPerfDataEvent *event = &g_array_index(reader->header->events, OpfPerfDataEvent, index);
  OpfPerfSource source = {event->attr, row};
  gboolean is_software = source.attr.type == PERF_TYPE_SOFTWARE;

  if (row == OPF_NONE && (!is_software || source.attr.config != PERF_COUNT_SW_DUMMY))
    source.event = add_event(reader->import->builder, name, &source.attr);
  source.marks_waits = g_str_has_prefix(name, "sched:sched_switch") ||
                       (is_software && source.attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES);
  opf_perf_decoder_add_source(reader->decoder, &source);
  for (OpfCursor ids = event->ids; opf_cursor_left(&ids) >= sizeof(guint64);)
    opf_perf_decoder_add_id(reader->decoder, index, opf_cursor_u64(&ids));
  if (reader->import->contents.pager && (source.attr.sample_type & PERF_SAMPLE_STACK_USER))
    opf_pager_keep_more(reader->import->contents.pager,
                        opf_lookahead_depth(reader->lookahead) *
                            MIN(source.attr.sample_stack_user, (gsize)OPF_MAX_STACK_COPY_BYTES));
  if (index == 0)
    reader->all_have_times = source.attr.sample_id_all;
  return source.event;
}

static gboolean add_new_sources(Reader *reader)
{
  if (reader->header->events->len >= OPF_MAX_EVENTS)
    return opf_import_refuse_events(reader->error);
  if (reader->n_sources == reader->header->events->len)
    return TRUE;

  g_autoptr(GArray) names = opf_perf_data_merge_cores(reader->header, reader->n_sources);
  g_autofree OpfEventId *rows = g_new(OpfEventId, names->len);
  for (guint i = 0; i < names->len; i++) {
    const OpfPerfDataName *name = &g_array_index(names, OpfPerfDataName, i);
    rows[i] = add_source(reader, reader->n_sources++, name->name,
                         name->first < i ? rows[name->first] : OPF_NONE);
  }
  return TRUE;
}

/* Without rounds, or with long ones, records wait until the walk has left their pages behind. */
static void note_refetched(Reader *reader, const OpfCursor *bytes)
{
  const OpfPager *pager = reader->import->contents.pager;
  gsize offset = (guintptr)bytes->at - (guintptr)reader->import->data;

  if (pager && offset < opf_pager_released(pager)) {
    reader->refetched_from = reader->refetched_to ? MIN(reader->refetched_from, offset) : offset;
    reader->refetched_to = MAX(reader->refetched_to, offset + opf_cursor_left(bytes));
  }
}

static gboolean keep_memory_low(Reader *reader, const OpfRawRecord *raw)
{
  const OpfImport *import = reader->import;
  const OpfPager *pager = import->contents.pager;

  note_refetched(reader, &raw->bytes);
  reader->unchecked_bytes += opf_cursor_left(&raw->bytes);
  if (reader->unchecked_bytes < CHECK_BYTES)
    return TRUE;
  if (pager)
    opf_pager_release(pager, reader->refetched_from, reader->refetched_to);
  reader->unchecked_bytes = reader->refetched_from = reader->refetched_to = 0;
  if (reader->n_checks++ % CHECKS_FOR_A_NAMING == 0)
    opf_namer_advance(opf_perf_session_namer(reader->session));
  return opf_import_check_room(import, reader->error) &&
         opf_progress_step(import->progress, 0, 0, reader->error);
}

static void add_to_session(const OpfPerfRecord *record, gpointer data)
{
  Reader *reader = data;

  if (reader->has_failed)
    return;
  if (record->type == PERF_RECORD_MMAP2)
    opf_perf_machine_see(reader->machine, &record->mapping);
  opf_perf_session_add(reader->session, record);
  if (record->type == PERF_RECORD_SAMPLE)
    note_refetched(reader, &record->sample.stack);
  /* One small record of a mapping can copy all the mappings of a forked process. */
  if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
    reader->has_failed = !opf_import_check_room(reader->import, reader->error);
}

static gboolean catch_up(const Reader *reader)
{
  opf_lookahead_flush(reader->lookahead);
  return !reader->has_failed;
}

static gboolean deliver(const OpfRawRecord *raw, gpointer data)
{
  Reader *reader = data;
  OpfPerfRecord record;

  if (!opf_perf_decode(reader->decoder, raw->bytes.at, opf_cursor_left(&raw->bytes), &record)) {
    opf_import_damaged_at(reader->import, raw->block ? reader->walk->last_in_file : raw->bytes.at,
                          OPF_MESSAGE("perf-record-unfit"));
    return TRUE;
  }
  /* Older versions do not mark the forks that they make up for what was running already. */
  if (record.type == PERF_RECORD_FORK && record.time == 0 && reader->all_have_times)
    record.misc |= PERF_RECORD_MISC_FORK_EXEC;
  if (record.type == PERF_RECORD_SAMPLE &&
      !opf_deferred_chains_join(reader->deferred, &record, reader->error))
    return FALSE;
  if (record.type == PERF_RECORD_SAMPLE && reader->first_time == 0)
    reader->first_time = record.time;
  reader->last_time = MAX(reader->last_time, record.time);
  opf_lookahead_add(reader->lookahead, &record);
  return !reader->has_failed && keep_memory_low(reader, raw);
}

static gboolean take_own_record(Reader *reader, const OpfRawRecord *record, gboolean is_new)
{
  if (!catch_up(reader))
    return FALSE;
  if (record->type == OPF_PERF_AUXTRACE)
    opf_builder_warn(reader->import->builder, NULL, "trace-ignored");
  if (is_new && !record->block)
    opf_perf_data_header_take(reader->header, record->bytes);
  return add_new_sources(reader);
}

static gboolean read_records(Reader *reader, const guint8 *header_end)
{
  g_autoptr(OpfRecordQueue) queue = opf_record_queue_new(deliver, reader);
  gboolean goes_on = add_new_sources(reader);
  OpfRawRecord record;

  while (goes_on && opf_record_walk_next(reader->walk, &record)) {
    if (record.type == OPF_PERF_FINISHED_ROUND) {
      goes_on = opf_record_queue_end_round(queue);
    } else if (record.type >= OPF_PERF_FIRST_OWN_RECORD) {
      goes_on = take_own_record(reader, &record, reader->walk->last_in_file >= header_end);
    } else {
      guint64 time = reader->all_have_times ? opf_perf_decode_time(reader->decoder, record.bytes.at,
                                                                   opf_cursor_left(&record.bytes))
                                            : 0;
      goes_on = time ? opf_record_queue_add(queue, &record, time) : deliver(&record, reader);
    }
    goes_on = goes_on && opf_import_advance(reader->import, reader->walk->data.at, reader->error);
  }
  if (reader->walk->is_past_limit)
    return opf_fail(
        reader->error, OPF_ERROR_LIMIT,
        _("It unpacks to more than the limit of %u records or %u bytes for each of its own bytes."),
        OPF_MAX_RECORDS_PER_BYTE, OPF_MAX_PERF_UNPACK_RATIO);
  return goes_on && opf_record_queue_finish(queue) && catch_up(reader);
}

/* The scouts and their tables are gone before naming, which needs the most memory. */
static gboolean read_with_scouts(Reader *reader, const guint8 *header_end)
{
  OpfCursor file = opf_cursor(reader->import->data, reader->import->size);

  reader->lookahead = opf_lookahead_new(reader->session, file, add_to_session, reader);
  opf_lookahead_set_threads(reader->lookahead, opf_memory_is_capped() ? 1 : opf_task_threads());
  gboolean is_read = read_records(reader, header_end);
  g_clear_pointer(&reader->lookahead, opf_lookahead_free);
  return is_read;
}

/* As after `perf record -k mono`. perf's default clock is the scheduler's own. */
static gboolean has_monotonic_clock(const OpfPerfDataHeader *header)
{
  const OpfPerfDataEvent *first = (const OpfPerfDataEvent *)header->events->data;
  return header->events->len > 0 && first->attr.use_clockid &&
         first->attr.clockid == CLOCK_MONOTONIC;
}

static void describe_run(const Reader *reader)
{
  const OpfPerfDataHeader *header = reader->header;
  OpfPerfTotals totals = opf_perf_session_totals(reader->session);
  OpfRun run = {.command = header->command,
                .host = header->host,
                .kernel = header->kernel,
                .processor = header->processor,
                .n_cpus = MIN(header->n_cpus, OPF_MAX_CPUS),
                .lost_samples = totals.lost_samples,
                .throttles = totals.throttles};

  if (reader->first_time > 0) {
    run.start = reader->first_time;
    run.end = reader->last_time;
    run.clock_origin = has_monotonic_clock(header) ? run.start : 0;
  }
  guint64 written = reader->import->contents.modified;
  run.date = written - MIN(written, (run.end - run.start) / OPF_NS_PER_US);
  opf_builder_set(reader->import->builder, OPF_TABLE_RUNS, RUN, &run);
}

static void note_early_end(const Reader *reader)
{
  const OpfPerfDataHeader *header = reader->header;
  OpfImport *import = reader->import;

  if (header->is_unfinished)
    opf_builder_warn(import->builder, NULL, "ended-early/perf %zu",
                     (gsize)(reader->walk->data.at - import->data));
  else if (reader->walk->is_cut || header->is_cut || header->events->len == 0)
    opf_import_damaged_at(import, reader->walk->data.at, OPF_MESSAGE("breaks-off"));
}

OpfProfile *opf_perf_data_read(OpfImport *import, GError **error)
{
  g_auto(OpfPerfDataHeader) header = {0};
  if (!opf_perf_data_header_read(&header, import))
    return opf_import_finish(import, error);

  const guint8 *header_end = read_pipe_header(&header);
  g_auto(OpfPerfMachine) machine = opf_perf_machine(import, &header);
  OpfPerfHost host = opf_perf_machine_host(&machine);
  g_autoptr(OpfPerfDecoder) decoder = opf_perf_decoder_new(header.swapped);
  g_autoptr(OpfPerfSession) session = opf_perf_session_new(import->builder, decoder, &host, RUN);
  g_auto(OpfRecordWalk) walk = {import, header.data};
  g_auto(OpfDeferredChains) deferred = {import, header.data};
  Reader reader = {import, &header, &machine, decoder, session, &walk, &deferred, error};

  opf_builder_add(import->builder, OPF_TABLE_RUNS, &(OpfRun){0});
  if (!read_with_scouts(&reader, header_end))
    return NULL;
  if (import->contents.pager)
    opf_pager_release(import->contents.pager, 0, import->size);
  opf_perf_session_end_waits(session, reader.last_time);
  opf_perf_session_refresh(session, 0);
  describe_run(&reader);
  note_early_end(&reader);
  return opf_naming_run(import, opf_perf_session_namer(session), error)
             ? opf_import_finish(import, error)
             : NULL;
}
