#include "formats/firefox/thread.h"

#include <math.h>

enum {
  PHASE_INSTANT,
  PHASE_INTERVAL
};

#define RESOURCE_LIBRARY 1

/* Numbers the rows of one of the profile's tables in the order in which the thread uses them. */
typedef struct {
  OpfIdMap index_of_key;
  GArray *keys; /* of guint64 */
} Table;

typedef struct {
  OpfJsonWriter *json;
  const OpfExpandedStacks *expanded;
  const OpfProfile *profile;
  Table stacks;    /* by the parent's index and the frame's */
  Table frames;    /* by location */
  Table functions; /* by id */
  Table resources; /* by module */
  OpfIdMap stack_of_expanded;
  GArray *path;
  GPtrArray *strings;
  GHashTable *index_of_string; /* plus one */
} Writer;

static Table new_table(void)
{
  return (Table){.keys = g_array_new(FALSE, FALSE, sizeof(guint64))};
}

static void clear_table(Table *table)
{
  opf_id_map_clear(&table->index_of_key);
  g_array_unref(table->keys);
}

static guint32 index_in(Table *table, guint64 key)
{
  guint32 index = opf_id_map_get(&table->index_of_key, key);

  if (index != OPF_NONE)
    return index;
  opf_id_map_set(&table->index_of_key, key, table->keys->len);
  g_array_append_val(table->keys, key);
  return table->keys->len - 1;
}

static guint64 key_at(const Table *table, guint index)
{
  return g_array_index(table->keys, guint64, index);
}

/* `text` must outlive the writer. */
static guint index_of_string(Writer *writer, const char *text)
{
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->index_of_string, text));

  if (number == 0) {
    g_ptr_array_add(writer->strings, (char *)text);
    number = writer->strings->len;
    g_hash_table_insert(writer->index_of_string, (char *)text, GUINT_TO_POINTER(number));
  }
  return number - 1;
}

/* OPF_NONE for the empty stack. A parent must have a lower index than its children. */
static guint32 index_of_stack(Writer *writer, guint32 expanded)
{
  const OpfExpandedStack *rows = writer->expanded->rows;
  guint32 index = OPF_NONE;

  g_array_set_size(writer->path, 0);
  for (; expanded != OPF_ROOT &&
         (index = opf_id_map_get(&writer->stack_of_expanded, expanded)) == OPF_NONE;
       expanded = rows[expanded].parent)
    g_array_append_val(writer->path, expanded);
  for (guint i = writer->path->len; i-- > 0;) {
    guint32 row = g_array_index(writer->path, guint32, i);
    index = index_in(&writer->stacks,
                     opf_id_pair(index, index_in(&writer->frames, rows[row].location)));
    opf_id_map_set(&writer->stack_of_expanded, row, index);
  }
  return index;
}

static void write_optional(OpfJsonWriter *json, gboolean is_known, double number)
{
  if (is_known)
    opf_json_number(json, NULL, number);
  else
    opf_json_string(json, NULL, NULL);
}

/* A table is an object of columns. In `statement`, `i` is the row. */
#define WRITE_COLUMN(json, key, length, statement)                                                 \
  G_STMT_START                                                                                     \
  {                                                                                                \
    opf_json_begin_array(json, key);                                                               \
    for (guint i = 0; i < (length); i++)                                                           \
      (statement);                                                                                 \
    opf_json_end_array(json);                                                                      \
  }                                                                                                \
  G_STMT_END

/* NAN writes nulls. */
static void write_constant(OpfJsonWriter *json, const char *key, guint length, double value)
{
  WRITE_COLUMN(json, key, length, write_optional(json, !isnan(value), value));
}

static void write_falsehoods(OpfJsonWriter *json, const char *key, guint length)
{
  WRITE_COLUMN(json, key, length, opf_json_boolean(json, NULL, FALSE));
}

static void write_index(OpfJsonWriter *json, guint32 index)
{
  write_optional(json, index != OPF_NONE, index);
}

static void write_line(OpfJsonWriter *json, guint32 line)
{
  write_optional(json, line > 0, line);
}

static void begin_table(OpfJsonWriter *json, const char *key, guint length)
{
  opf_json_begin_object(json, key);
  opf_json_number(json, "length", length);
}

gboolean opf_firefox_has_cpu_time(const OpfFilter *filter)
{
  for (guint i = 0; i < filter->n_sources; i++)
    if (!filter->sources[i].waits &&
        (filter->profile->events[filter->sources[i].event].flags & OPF_EVENT_ACCOUNTED))
      return TRUE;
  return FALSE;
}

static void write_samples(Writer *writer, const GArray *list, const char *weight_type,
                          gboolean has_cpu_time)
{
  const OpfFirefoxSample *samples = (const OpfFirefoxSample *)list->data;
  OpfJsonWriter *json = writer->json;

  begin_table(json, "samples", list->len);
  opf_json_string(json, "weightType", weight_type);
  WRITE_COLUMN(json, "time", list->len, opf_json_number(json, NULL, samples[i].time));
  WRITE_COLUMN(json, "weight", list->len, opf_json_number(json, NULL, samples[i].weight));
  /* In microseconds since the sample before. */
  if (has_cpu_time)
    WRITE_COLUMN(json, "threadCPUDelta", list->len,
                 opf_json_number(json, NULL, i > 0 ? round(samples[i - 1].cpu_time * 1000) : 0));
  WRITE_COLUMN(json, "stack", list->len,
               write_index(json, index_of_stack(writer, samples[i].expanded)));
  opf_json_end_object(json);
}

static void write_stacks(Writer *writer)
{
  const Table *stacks = &writer->stacks;
  OpfJsonWriter *json = writer->json;

  begin_table(json, "stackTable", stacks->keys->len);
  WRITE_COLUMN(json, "prefix", stacks->keys->len, write_index(json, key_at(stacks, i) >> 32));
  WRITE_COLUMN(json, "frame", stacks->keys->len, write_index(json, (guint32)key_at(stacks, i)));
  opf_json_end_object(json);
}

static const OpfLocation *location_at(const Writer *writer, guint index)
{
  return &writer->profile->locations[key_at(&writer->frames, index)];
}

/* The profiler takes a frame's line to be in its function's file. */
static guint32 line_in_own_file(const OpfProfile *profile, const OpfLocation *location)
{
  return location->file == profile->functions[location->function].file ? location->line : 0;
}

static void write_frames(Writer *writer)
{
  OpfJsonWriter *json = writer->json;
  guint length = writer->frames.keys->len;

  begin_table(json, "frameTable", length);
  WRITE_COLUMN(json, "func", length,
               write_index(json, index_in(&writer->functions, location_at(writer, i)->function)));
  WRITE_COLUMN(json, "line", length,
               write_line(json, line_in_own_file(writer->profile, location_at(writer, i))));
  WRITE_COLUMN(
      json, "category", length,
      write_index(json, opf_function_category(writer->profile, location_at(writer, i)->function)));
  write_constant(json, "subcategory", length, 0);
  write_constant(json, "address", length, -1);
  write_constant(json, "inlineDepth", length, 0);
  write_constant(json, "nativeSymbol", length, NAN);
  write_constant(json, "innerWindowID", length, NAN);
  write_constant(json, "column", length, NAN);
  opf_json_end_object(json);
}

static const OpfFunction *function_at(const Writer *writer, guint index)
{
  return &writer->profile->functions[key_at(&writer->functions, index)];
}

static void write_file(Writer *writer, OpfFileId file)
{
  write_index(writer->json, file == OPF_NONE
                                ? OPF_NONE
                                : index_of_string(writer, writer->profile->files[file].path));
}

static void write_resource(Writer *writer, OpfModuleId module)
{
  opf_json_number(
      writer->json, NULL,
      *writer->profile->modules[module].path ? (double)index_in(&writer->resources, module) : -1);
}

static void write_functions(Writer *writer)
{
  OpfJsonWriter *json = writer->json;
  guint length = writer->functions.keys->len;

  begin_table(json, "funcTable", length);
  WRITE_COLUMN(json, "name", length,
               write_index(json, index_of_string(writer, function_at(writer, i)->name)));
  WRITE_COLUMN(json, "resource", length, write_resource(writer, function_at(writer, i)->module));
  WRITE_COLUMN(json, "fileName", length, write_file(writer, function_at(writer, i)->file));
  WRITE_COLUMN(json, "lineNumber", length, write_line(json, function_at(writer, i)->line));
  write_constant(json, "columnNumber", length, NAN);
  write_falsehoods(json, "isJS", length);
  write_falsehoods(json, "relevantForJS", length);
  opf_json_end_object(json);
}

/* The file's libraries are the profile's modules. */
static void write_resources(Writer *writer)
{
  const Table *resources = &writer->resources;
  const OpfModule *modules = writer->profile->modules;
  OpfJsonWriter *json = writer->json;
  guint length = resources->keys->len;

  begin_table(json, "resourceTable", length);
  WRITE_COLUMN(json, "lib", length, write_index(json, (guint32)key_at(resources, i)));
  WRITE_COLUMN(json, "name", length,
               write_index(json, index_of_string(writer, modules[key_at(resources, i)].name)));
  write_constant(json, "host", length, NAN);
  write_constant(json, "type", length, RESOURCE_LIBRARY);
  opf_json_end_object(json);

  begin_table(json, "nativeSymbols", 0);
  for (const char *const *key =
           (const char *[]){"libIndex", "address", "name", "functionSize", NULL};
       *key; key++)
    write_constant(json, *key, 0, 0);
  opf_json_end_object(json);
}

static void write_payload(const Writer *writer, const OpfFirefoxMarker *marker)
{
  OpfJsonWriter *json = writer->json;

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "type", marker->span ? "Mark" : "Counter");
  if (marker->span) {
    opf_json_string(json, "group", marker->span->group);
    opf_json_string(json, "message", marker->span->detail);
  } else {
    opf_json_string(json, "group", writer->profile->series[marker->reading->series].group);
    opf_json_number(json, "value", marker->reading->value);
  }
  opf_json_end_object(json);
}

static void write_markers(Writer *writer, const GArray *list)
{
  const OpfFirefoxMarker *markers = (const OpfFirefoxMarker *)list->data;
  OpfJsonWriter *json = writer->json;

  begin_table(json, "markers", list->len);
  WRITE_COLUMN(json, "name", list->len,
               write_index(json, index_of_string(writer, markers[i].name)));
  WRITE_COLUMN(json, "startTime", list->len, opf_json_number(json, NULL, markers[i].start));
  WRITE_COLUMN(json, "endTime", list->len,
               write_optional(json, markers[i].end > markers[i].start, markers[i].end));
  WRITE_COLUMN(
      json, "phase", list->len,
      write_index(json, markers[i].end > markers[i].start ? PHASE_INTERVAL : PHASE_INSTANT));
  WRITE_COLUMN(json, "data", list->len, write_payload(writer, &markers[i]));
  write_constant(json, "category", list->len, OPF_FIREFOX_MARKER_CATEGORY);
  opf_json_end_object(json);
}

void opf_firefox_write_tables(OpfJsonWriter *json, const OpfFilter *filter, const GArray *samples,
                              const char *weight_type, const GArray *markers)
{
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint32));
  g_autoptr(GPtrArray) strings = g_ptr_array_new();
  g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
  Writer writer = {json,        filter->stacks, filter->profile, new_table(), new_table(),
                   new_table(), new_table(),    .path = path,    strings,     indexes};

  /* Each table adds the rows that it refers to, so the order matters. */
  write_samples(&writer, samples, weight_type, opf_firefox_has_cpu_time(filter));
  write_stacks(&writer);
  write_frames(&writer);
  write_functions(&writer);
  write_resources(&writer);
  write_markers(&writer, markers);
  WRITE_COLUMN(json, "stringArray", strings->len, opf_json_string(json, NULL, strings->pdata[i]));

  clear_table(&writer.stacks);
  clear_table(&writer.frames);
  clear_table(&writer.functions);
  clear_table(&writer.resources);
  opf_id_map_clear(&writer.stack_of_expanded);
}

static void write_field(OpfJsonWriter *json, const char *key, const char *label, const char *format)
{
  opf_json_begin_object(json, NULL);
  opf_json_string(json, "key", key);
  opf_json_string(json, "label", label);
  opf_json_string(json, "format", format);
  opf_json_boolean(json, "searchable", TRUE);
  opf_json_end_object(json);
}

static void write_kind_of_marker(OpfJsonWriter *json, gboolean is_counter)
{
  const char *label = is_counter ? "{marker.data.value}" : "{marker.data.message}";

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "name", is_counter ? "Counter" : "Mark");
  opf_json_string(json, "chartLabel", label);
  opf_json_string(json, "tableLabel", label);
  opf_json_begin_array(json, "display");
  opf_json_string(json, NULL, "marker-chart");
  opf_json_string(json, NULL, "marker-table");
  opf_json_end_array(json);
  opf_json_begin_array(json, "data");
  write_field(json, "group", "Group", "string");
  if (is_counter)
    write_field(json, "value", "Value", "decimal");
  else
    write_field(json, "message", "Message", "string");
  opf_json_end_array(json);
  /* This gives each counter a track. The format's own counters are for memory and power. */
  if (is_counter) {
    opf_json_begin_array(json, "graphs");
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "key", "value");
    opf_json_string(json, "type", "line");
    opf_json_end_object(json);
    opf_json_end_array(json);
  }
  opf_json_end_object(json);
}

void opf_firefox_write_marker_schema(OpfJsonWriter *json)
{
  opf_json_begin_array(json, "markerSchema");
  write_kind_of_marker(json, FALSE);
  write_kind_of_marker(json, TRUE);
  opf_json_end_array(json);
}
