#include "config.h"

#include "formats/pprof/pprof.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/mapping.h"
#include "formats/profile.pb-c.h"
#include "symbols/names/demangle.h"

#define RUN 0

typedef struct {
  const char *name, *path;
  guint32 line;
} Function;

typedef struct {
  OpfImport *import;
  OpfBuilder *builder;
  OpfNaming naming;
  GStringChunk *text;
  GPtrArray *strings;
  GArray *events, *mappings, *functions;              /* OpfEvent, OpfPprofMapping, Function */
  OpfIdMap mapping_indexes, function_indexes, frames; /* each by the file's ids */
  OpfIdMap processes, threads;                        /* by name and id */
  guint64 scalars[OPF_PPROF_DEFAULT_SAMPLE_TYPE + 1]; /* by field number */
  OpfEventId event_ids[OPF_MAX_EVENTS];               /* by the index of a value */
  guint32 count_index;                                /* of the value that counts samples */
  gboolean is_too_deep;
} Reader;

/* Returns FALSE if the message is damaged. */
typedef gboolean (*Handler)(Reader *reader, const void *message);

static void clear_reader(Reader *reader)
{
  OpfIdMap *maps[] = {&reader->mapping_indexes, &reader->function_indexes, &reader->frames,
                      &reader->processes, &reader->threads};
  for (gsize i = 0; i < G_N_ELEMENTS(maps); i++)
    opf_id_map_clear(maps[i]);
  opf_naming_clear(&reader->naming);
  g_string_chunk_free(reader->text);
  g_ptr_array_unref(reader->strings);
  g_array_unref(reader->events);
  g_array_unref(reader->mappings);
  g_array_unref(reader->functions);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

static const char *string_at(const Reader *reader, guint64 index)
{
  return index < reader->strings->len ? reader->strings->pdata[index] : "";
}

static guint32 line_number(gint64 line)
{
  return line > 0 && line < G_MAXUINT32 ? (guint32)line : 0;
}

static gboolean refuse_size(GError **error)
{
  return opf_fail(error, OPF_ERROR_LIMIT,
                  _("It passes the limit of %u entries in a table, or of %zu bytes in an entry."),
                  OPF_MAX_PPROF_ROWS, OPF_MAX_PPROF_MESSAGE_BYTES);
}

/* Takes the strings and numbers, and holds the rest against the limits. */
static gboolean survey(Reader *reader, GError **error)
{
  OpfCursor data = opf_cursor(reader->import->data, reader->import->size);
  guint64 counts[OPF_PPROF_STRING + 1] = {0};
  OpfPprofField field;

  while (opf_pprof_next_field(&data, &field)) {
    gsize size = opf_cursor_left(&field.bytes);
    if (size > OPF_MAX_PPROF_MESSAGE_BYTES ||
        (field.number < G_N_ELEMENTS(counts) && ++counts[field.number] > OPF_MAX_PPROF_ROWS))
      return refuse_size(error);
    if (field.number == OPF_PPROF_STRING)
      g_ptr_array_add(reader->strings,
                      g_string_chunk_insert_len(reader->text, (const char *)field.bytes.at,
                                                (gssize)MIN(size, OPF_MAX_NAME_BYTES + 1)));
    else if (!field.has_bytes && field.number < G_N_ELEMENTS(reader->scalars))
      reader->scalars[field.number] = field.value;
  }
  if (opf_cursor_left(&data) > 0 || reader->strings->len == 0)
    opf_import_damaged_at(reader->import, data.at, OPF_MESSAGE("breaks-off"));
  return counts[OPF_PPROF_SAMPLE_TYPE] <= OPF_MAX_EVENTS || opf_import_refuse_events(error);
}

static gboolean read_all(Reader *reader, OpfPprofFieldNumber number,
                         const ProtobufCMessageDescriptor *type, Handler handle, GError **error)
{
  OpfImport *import = reader->import;
  OpfCursor data = opf_cursor(import->data, import->size);
  OpfPprofField field;

  for (const guint8 *start = data.at; opf_pprof_next_field(&data, &field); start = data.at) {
    if (field.number != number)
      continue;
    ProtobufCMessage *message =
        protobuf_c_message_unpack(type, NULL, opf_cursor_left(&field.bytes), field.bytes.at);
    if (!message || !handle(reader, message))
      opf_import_damaged_at(import, start, OPF_MESSAGE("pprof-entry"));
    protobuf_c_message_free_unpacked(message, NULL);
    if (reader->is_too_deep)
      return opf_import_refuse_depth(error);
    if (number == OPF_PPROF_SAMPLE ? !opf_import_advance(import, data.at, error)
                                   : !opf_import_check_room(import, error))
      return FALSE;
  }
  return opf_progress_step(import->progress, 0, 0, error);
}

static gboolean take_sample_type(Reader *reader, const void *message)
{
  const Opf__Pprof__ValueType *type = message;
  OpfEvent event = {string_at(reader, type->type), string_at(reader, type->unit)};

  if (!*event.name) {
    g_autofree char *name = g_strdup_printf("value-%u", reader->events->len + 1);
    event.name = g_string_chunk_insert(reader->text, name);
  }
  if (g_str_equal(event.name, "samples"))
    reader->count_index = reader->events->len;
  g_array_append_val(reader->events, event);
  return TRUE;
}

static gboolean take_period_type(Reader *reader, const void *message)
{
  const Opf__Pprof__ValueType *type = message;

  for (guint i = 0; i < reader->events->len && reader->count_index != OPF_NONE; i++) {
    OpfEvent *event = &g_array_index(reader->events, OpfEvent, i);
    if (g_str_equal(event->name, string_at(reader, type->type)))
      event->period = reader->scalars[OPF_PPROF_PERIOD];
  }
  return TRUE;
}

/* Opflame shows the first event at first, and pprof the named or else the last one. */
static void add_events(Reader *reader)
{
  const OpfEvent *events = (const OpfEvent *)reader->events->data;
  const char *wanted = string_at(reader, reader->scalars[OPF_PPROF_DEFAULT_SAMPLE_TYPE]);
  guint n_events = reader->events->len, first = 0;

  while (first + 1 < n_events && !g_str_equal(events[first].name, wanted))
    first++;
  if (n_events > 0)
    opf_builder_add(reader->builder, OPF_TABLE_EVENTS, &events[first]);
  for (guint i = 0; i < n_events; i++)
    reader->event_ids[i] = opf_builder_add(reader->builder, OPF_TABLE_EVENTS, &events[i]);
}

static gboolean take_mapping(Reader *reader, const void *message)
{
  const Opf__Pprof__Mapping *row = message;
  const char *build_id = string_at(reader, row->build_id);
  OpfPprofMapping mapping = {row->start, row->limit, row->offset, string_at(reader, row->path),
                             /* Go has build ids of another kind too. */
                             build_id[strspn(build_id, G_CSET_DIGITS "abcdef")] ? "" : build_id,
                             .is_program = reader->mappings->len == 0};

  opf_id_map_set(&reader->mapping_indexes, row->id, reader->mappings->len);
  g_array_append_val(reader->mappings, mapping);
  return TRUE;
}

static gboolean take_function(Reader *reader, const void *message)
{
  const Opf__Pprof__Function *row = message;
  const char *name = string_at(reader, row->name ? row->name : row->symbol);
  g_autofree char *readable = g_str_has_prefix(name, "_") ? opf_demangle(name)
                              : *name
                                  ? NULL
                                  : g_strdup_printf("[function %" G_GUINT64_FORMAT "]", row->id);
  Function function = {readable ? g_string_chunk_insert_const(reader->text, readable) : name,
                       string_at(reader, row->path), line_number(row->line)};

  opf_id_map_set(&reader->function_indexes, row->id, reader->functions->len);
  g_array_append_val(reader->functions, function);
  return TRUE;
}

static OpfModuleId named_module(Reader *reader, const OpfPprofMapping *mapping,
                                const Function *function)
{
  if (!mapping || !*mapping->path)
    return opf_import_script_module(reader->import, function->path);
  OpfModuleKind kind = g_str_has_prefix(mapping->path, "[kernel") ? OPF_MODULE_KERNEL
                       : g_str_equal(mapping->path, "[jit]")      ? OPF_MODULE_JIT
                                                                  : OPF_MODULE_BINARY;
  return opf_builder_module(reader->builder, mapping->path, mapping->build_id, kind);
}

/* OPF_NONE if a function is missing. */
static OpfFrameId named_frame(Reader *reader, const OpfPprofMapping *mapping,
                              const Opf__Pprof__Location *row)
{
  OpfFrame frame = {OPF_NO_ADDRESS, OPF_NONE, OPF_NONE};

  for (gsize i = MIN(row->n_lines, OPF_MAX_INLINE_DEPTH); i-- > 0;) {
    guint32 index = opf_id_map_get(&reader->function_indexes, row->lines[i]->function_id);
    if (index == OPF_NONE)
      return OPF_NONE;
    const Function *source = &g_array_index(reader->functions, Function, index);
    OpfModuleId module = named_module(reader, mapping, source);
    OpfFileId file =
        *source->path ? opf_builder_file(reader->builder, module, source->path) : OPF_NONE;
    OpfFunction function = {source->name, module, file, source->line,
                            g_str_equal(source->name, "[truncated]") ||
                                    g_str_equal(source->name, "[missing callers]")
                                ? OPF_FUNCTION_TRUNCATED
                            : g_str_equal(source->name, "[inferred]") ? OPF_FUNCTION_INFERRED
                                                                      : 0};
    OpfLocation location = {opf_builder_add(reader->builder, OPF_TABLE_FUNCTIONS, &function), file,
                            line_number(row->lines[i]->line), frame.location};
    frame.location = opf_builder_add(reader->builder, OPF_TABLE_LOCATIONS, &location);
    if (frame.module == OPF_NONE)
      frame.module = module;
  }
  return opf_builder_add(reader->builder, OPF_TABLE_FRAMES, &frame);
}

static gboolean take_location(Reader *reader, const void *message)
{
  const Opf__Pprof__Location *row = message;
  guint32 index = opf_id_map_get(&reader->mapping_indexes, row->mapping_id);
  OpfPprofMapping *mapping =
      index == OPF_NONE ? NULL : &g_array_index(reader->mappings, OpfPprofMapping, index);
  OpfFrameId frame = row->n_lines > 0
                         ? named_frame(reader, mapping, row)
                         : opf_pprof_unnamed_frame(&reader->naming, mapping, row->address);

  if (frame != OPF_NONE)
    opf_id_map_set(&reader->frames, row->id, frame);
  return frame != OPF_NONE;
}

static const Opf__Pprof__Label *find_label(const Reader *reader, const Opf__Pprof__Sample *sample,
                                           const char *key)
{
  static const Opf__Pprof__Label none = OPF__PPROF__LABEL__INIT;

  for (gsize i = 0; i < sample->n_labels; i++)
    if (g_str_equal(string_at(reader, sample->labels[i]->key), key))
      return sample->labels[i];
  return &none;
}

static OpfThreadId thread_of(Reader *reader, const Opf__Pprof__Sample *sample)
{
  guint32 tid = (guint32)find_label(reader, sample, "tid")->number;
  guint32 pid = (guint32)find_label(reader, sample, "pid")->number;
  gint64 thread_name = find_label(reader, sample, "thread")->text;
  gint64 process_name = find_label(reader, sample, "process")->text;
  if (!thread_name || !process_name)
    return OPF_NONE;

  guint64 key = opf_id_pair(pid, (guint32)process_name);
  if (opf_id_map_get(&reader->processes, key) == OPF_NONE) {
    OpfProcess row = {string_at(reader, process_name), NULL, RUN, OPF_NONE, pid};
    opf_id_map_set(&reader->processes, key,
                   opf_builder_add(reader->builder, OPF_TABLE_PROCESSES, &row));
  }
  OpfThread row = {string_at(reader, thread_name), opf_id_map_get(&reader->processes, key), tid};
  key = opf_id_pair(row.process, tid);
  if (opf_id_map_get(&reader->threads, key) == OPF_NONE)
    opf_id_map_set(&reader->threads, key,
                   opf_builder_add(reader->builder, OPF_TABLE_THREADS, &row));
  return opf_id_map_get(&reader->threads, key);
}

static gboolean take_sample(Reader *reader, const void *message)
{
  const Opf__Pprof__Sample *row = message;
  OpfSample sample = {.stack = OPF_NONE, .count = 1, .cpu = OPF_NO_CPU};
  gboolean is_whole = TRUE;

  reader->is_too_deep = row->n_location_ids > OPF_MAX_STACK_DEPTH;
  if (row->n_values != reader->events->len || reader->is_too_deep)
    return FALSE;
  for (gsize i = row->n_location_ids; i-- > 0;) {
    OpfFrameId frame = opf_id_map_get(&reader->frames, row->location_ids[i]);
    is_whole &= frame != OPF_NONE;
    if (frame == OPF_NONE)
      frame = opf_pprof_unnamed_frame(&reader->naming, NULL, OPF_NO_ADDRESS);
    sample.stack = opf_builder_stack(reader->builder, sample.stack, frame);
  }
  sample.thread = thread_of(reader, row);
  if (reader->count_index != OPF_NONE)
    sample.count = (guint32)CLAMP(row->values[reader->count_index], 0, G_MAXUINT32);
  for (gsize i = 0; i < row->n_values; i++) {
    sample.weight = (double)row->values[i];
    if (sample.weight > 0)
      opf_builder_add_sample(reader->builder, reader->event_ids[i], &sample);
    else if (sample.weight < 0)
      opf_builder_warn(reader->builder, NULL, "negative-weights");
  }
  return is_whole;
}

static void name_program(Reader *reader)
{
  const char *path =
      reader->mappings->len > 0 ? g_array_index(reader->mappings, OpfPprofMapping, 0).path : "";
  OpfRun run = {.command = path, .date = reader->scalars[OPF_PPROF_TIME] / OPF_NS_PER_US};

  opf_builder_add(reader->builder, OPF_TABLE_RUNS, &run);
  if (*path && *path != '[' && opf_builder_length(reader->builder, OPF_TABLE_PROCESSES) == 0)
    opf_import_add_program(reader->import, RUN, path);
}

OpfProfile *opf_pprof_read(OpfImport *import, GError **error)
{
  static const struct {
    OpfPprofFieldNumber number;
    const ProtobufCMessageDescriptor *type;
    Handler handle;
  } tables[] = {
      {OPF_PPROF_SAMPLE_TYPE, &opf__pprof__value_type__descriptor, take_sample_type},
      {OPF_PPROF_PERIOD_TYPE, &opf__pprof__value_type__descriptor, take_period_type},
      {OPF_PPROF_MAPPING, &opf__pprof__mapping__descriptor, take_mapping},
      {OPF_PPROF_FUNCTION, &opf__pprof__function__descriptor, take_function},
      {OPF_PPROF_LOCATION, &opf__pprof__location__descriptor, take_location},
  };
  g_auto(Reader) reader = {import,
                           import->builder,
                           opf_naming(import),
                           g_string_chunk_new(OPF_KIB),
                           g_ptr_array_new(),
                           g_array_new(FALSE, FALSE, sizeof(OpfEvent)),
                           g_array_new(FALSE, FALSE, sizeof(OpfPprofMapping)),
                           g_array_new(FALSE, FALSE, sizeof(Function)),
                           .count_index = OPF_NONE};

  if (!survey(&reader, error))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
    if (!read_all(&reader, tables[i].number, tables[i].type, tables[i].handle, error))
      return NULL;
  add_events(&reader);
  if (!read_all(&reader, OPF_PPROF_SAMPLE, &opf__pprof__sample__descriptor, take_sample, error) ||
      !opf_naming_run(import, reader.naming.namer, error))
    return NULL;
  name_program(&reader);
  return opf_import_finish(import, error);
}
