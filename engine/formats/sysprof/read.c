/* A .syscap file is a header and records in no certain order, with the symbols last. So it is read
 * twice: for its times, processes and names, and then for its samples and marks. */
#include "formats/sysprof/sysprof.h"

#include "base/limits.h"
#include "base/units.h"
#include "formats/sysprof/marks.h"
#include "formats/sysprof/names.h"

#define MAGIC 0xfdca975eU
#define HEADER_BYTES 256
#define DATE_BYTES 64
#define METADATA_KEY_BYTES 40

typedef struct {
  gint64 time;
  const char *command;
} Title;

typedef struct {
  OpfImport *import;
  OpfCursor records;
  OpfRun run;
  guint64 first, last; /* CLOCK_MONOTONIC */
  gboolean header_has_times, has_allocations;
  OpfSysprofNames *names;
  GArray *titles;
  OpfIdMap title_of_pid, process_of_pid, thread_of_ids;
} Reader;

static void clear_reader(Reader *reader)
{
  opf_sysprof_names_free(reader->names);
  g_array_unref(reader->titles);
  opf_id_map_clear(&reader->title_of_pid);
  opf_id_map_clear(&reader->process_of_pid);
  opf_id_map_clear(&reader->thread_of_ids);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

gboolean opf_sysprof_recognise(const guint8 *start, gsize size)
{
  OpfCursor file = opf_cursor(start, size);
  guint32 magic = opf_cursor_u32(&file);

  return magic == MAGIC || magic == GUINT32_SWAP_LE_BE(MAGIC);
}

static void read_header(Reader *reader)
{
  OpfCursor file = opf_cursor(reader->import->data, reader->import->size);
  OpfCursor header = opf_cursor_slice(&file, HEADER_BYTES);
  char text[DATE_BYTES + 1];

  opf_cursor_u32(&header);
  opf_cursor_u8(&header);
  /* The magic is little-endian everywhere, and a bit after the version tells the order. */
  gboolean is_little_endian = opf_cursor_u8(&header) & 1;
  header.swapped = file.swapped = is_little_endian != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
  opf_cursor_u16(&header);
  opf_sysprof_take_text(&header, DATE_BYTES, text);
  gint64 first = (gint64)opf_cursor_u64(&header), last = (gint64)opf_cursor_u64(&header);
  g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, NULL);

  reader->records = file;
  reader->run.date = date ? (guint64)MAX(g_date_time_to_unix(date), 0) * G_USEC_PER_SEC : 0;
  /* A Sysprof that was killed has written no end. */
  reader->header_has_times = first > 0 && last > first;
  reader->first = first > 0 ? (guint64)first : G_MAXINT64;
  reader->last = reader->header_has_times ? (guint64)last : 0;
}

static void widen_times(Reader *reader, const OpfSysprofRecord *record)
{
  OpfCursor body = record->body;
  gint64 duration = record->type == OPF_SYSPROF_MARK ? (gint64)opf_cursor_u64(&body) : 0;

  /* The program chooses a mark's time, so a wrong one must not stretch the run. */
  if (record->time <= 0 || (record->type != OPF_SYSPROF_SAMPLE &&
                            (reader->header_has_times || !opf_sysprof_is_for_marks(record))))
    return;
  reader->first = MIN(reader->first, (guint64)record->time);
  reader->last =
      MAX(reader->last, (guint64)(record->time + CLAMP(duration, 0, G_MAXINT64 - record->time)));
}

static gboolean learn_title(Reader *reader, const OpfSysprofRecord *record)
{
  OpfCursor body = record->body;
  Title title = {record->time, opf_cursor_string(&body)};
  guint32 known = opf_id_map_get(&reader->title_of_pid, record->pid);

  if (*title.command &&
      (known == OPF_NONE || g_array_index(reader->titles, Title, known).time <= title.time)) {
    opf_id_map_set(&reader->title_of_pid, record->pid, reader->titles->len);
    g_array_append_val(reader->titles, title);
  }
  return !body.failed;
}

/* The others, which include the whole environment, are of no use here. */
static void learn_metadata(Reader *reader, OpfCursor body)
{
  char key[METADATA_KEY_BYTES + 1];

  opf_sysprof_take_text(&body, METADATA_KEY_BYTES, key);
  const char *value = opf_cursor_string(&body);
  guint64 number;

  if (g_str_equal(key, "hostname"))
    reader->run.host = value;
  else if (g_str_equal(key, "uname.release"))
    reader->run.kernel = value;
  else if (g_str_equal(key, "spawnable.cwd"))
    reader->run.directory = value;
  else if (g_str_equal(key, "spawnable.argv"))
    reader->run.command = value;
  else if (g_str_equal(key, "n-cpu") &&
           g_ascii_string_to_unsigned(value, 10, 1, OPF_MAX_CPUS, &number, NULL))
    reader->run.n_cpus = (guint32)number;
}

static gboolean survey(Reader *reader, GError **error)
{
  OpfImport *import = reader->import;
  OpfCursor records = reader->records;
  OpfSysprofRecord record;

  for (const guint8 *at = records.at; opf_sysprof_next_record(&records, &record); at = records.at) {
    widen_times(reader, &record);
    if (record.type == OPF_SYSPROF_METADATA)
      learn_metadata(reader, record.body);
    else if (record.type == OPF_SYSPROF_ALLOCATION)
      reader->has_allocations = TRUE;
    else if (!(record.type == OPF_SYSPROF_PROCESS
                   ? learn_title(reader, &record)
                   : opf_sysprof_names_learn(reader->names, &record)))
      opf_import_damaged_at(import, at, OPF_MESSAGE("sysprof-record"));
  }
  if (records.failed)
    opf_import_damaged_at(import, records.at, OPF_MESSAGE("sysprof-length"));
  reader->first = MIN(reader->first, MAX(reader->last, 1));
  return opf_sysprof_names_seal(reader->names, records.swapped, error);
}

static OpfProcessId get_process(Reader *reader, guint32 pid)
{
  OpfProcessId id = opf_id_map_get(&reader->process_of_pid, pid);
  if (id != OPF_NONE || pid == G_MAXUINT32)
    return id;

  guint32 title = opf_id_map_get(&reader->title_of_pid, pid);
  const char *command =
      title == OPF_NONE ? "" : g_array_index(reader->titles, Title, title).command;
  g_autofree char *program = g_strndup(command, strcspn(command, " "));
  g_autofree char *name = *program ? g_path_get_basename(program) : g_strdup_printf(":%u", pid);
  id = opf_builder_add(reader->import->builder, OPF_TABLE_PROCESSES,
                       &(OpfProcess){name, command, 0, OPF_NONE, pid});
  opf_id_map_set(&reader->process_of_pid, pid, id);
  return id;
}

static OpfThreadId get_thread(Reader *reader, guint32 pid, guint32 tid)
{
  OpfBuilder *builder = reader->import->builder;
  OpfThread thread = {.process = get_process(reader, pid), .tid = (gint32)tid > 0 ? tid : pid};
  OpfThreadId id = opf_id_map_get(&reader->thread_of_ids, opf_id_pair(pid, thread.tid));

  if (id != OPF_NONE || thread.process == OPF_NONE)
    return id;
  thread.name =
      ((const OpfProcess *)opf_builder_row(builder, OPF_TABLE_PROCESSES, thread.process))->name;
  id = opf_builder_add(builder, OPF_TABLE_THREADS, &thread);
  opf_id_map_set(&reader->thread_of_ids, opf_id_pair(pid, thread.tid), id);
  return id;
}

/* The profile's clock starts at 1, as a time of 0 means that there is none. */
static guint64 origin_of(const Reader *reader)
{
  return reader->first - 1;
}

static gboolean add_sample(Reader *reader, OpfEventId event, const OpfSysprofRecord *record)
{
  OpfCursor body = record->body;
  gsize depth = opf_cursor_u16(&body);
  opf_cursor_u16(&body);
  guint32 tid = opf_cursor_u32(&body);
  OpfCursor addresses = opf_cursor_slice(&body, depth * sizeof(guint64));

  if (body.failed || record->time <= 0)
    return FALSE;
  OpfSample sample = {.time = (guint64)record->time - origin_of(reader),
                      .weight = 1,
                      .stack = opf_sysprof_names_stack(reader->names, record->pid, addresses),
                      .thread = get_thread(reader, record->pid, tid),
                      .count = 1,
                      .cpu = record->cpu >= 0 && record->cpu < (int)OPF_MAX_CPUS
                                 ? (guint16)record->cpu
                                 : OPF_NO_CPU};
  opf_builder_add_sample(reader->import->builder, event, &sample);
  return TRUE;
}

static gboolean add_marks(Reader *reader, OpfSysprofMarks *marks, const OpfSysprofRecord *record)
{
  /* A filter finds a process by its threads, so one that was never sampled gets one too. */
  get_thread(reader, record->pid, record->pid);
  return opf_sysprof_marks_add(
      marks, record, &(OpfSysprofSender){get_process(reader, record->pid), .now = reader->last});
}

static gboolean add_rows(Reader *reader, GError **error)
{
  OpfImport *import = reader->import;
  /* The file does not say whether they are of cycles or of time, nor how many of either. */
  OpfEventId event = opf_builder_event(import->builder, "samples", "count");
  OpfCursor records = reader->records;
  OpfSysprofRecord record;

  reader->run.start = 1;
  reader->run.end = MAX(reader->last, reader->first) - origin_of(reader);
  reader->run.clock_origin = reader->first;
  OpfRunId run = opf_builder_add(import->builder, OPF_TABLE_RUNS, &reader->run);
  g_autoptr(OpfSysprofMarks) marks =
      opf_sysprof_marks_new(import->builder, run, origin_of(reader), FALSE);

  for (const guint8 *at = records.at; opf_sysprof_next_record(&records, &record); at = records.at) {
    if ((record.type == OPF_SYSPROF_SAMPLE && !add_sample(reader, event, &record)) ||
        (opf_sysprof_is_for_marks(&record) && !add_marks(reader, marks, &record)))
      opf_import_damaged_at(import, at, OPF_MESSAGE("sysprof-record"));
    if (!opf_import_advance(import, records.at, error))
      return FALSE;
  }
  if (opf_sysprof_marks_losses(marks).out_of_time > 0)
    opf_builder_warn(import->builder, NULL, "lost-marks/times");
  if (opf_sysprof_marks_losses(marks).counters > 0)
    opf_builder_warn(import->builder, NULL, "lost-marks/counters %u", OPF_MAX_MARK_COUNTERS);
  if (reader->has_allocations)
    opf_builder_warn(import->builder, NULL, "allocations-ignored");
  return TRUE;
}

OpfProfile *opf_sysprof_read(OpfImport *import, GError **error)
{
  g_auto(Reader) reader = {import, .titles = g_array_new(FALSE, FALSE, sizeof(Title))};

  read_header(&reader);
  reader.names = opf_sysprof_names_new(import, reader.run.date);
  return survey(&reader, error) && add_rows(&reader, error) &&
                 opf_sysprof_names_finish(reader.names, error)
             ? opf_import_finish(import, error)
             : NULL;
}
