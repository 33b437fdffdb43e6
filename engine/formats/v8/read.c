/* A .cpuprofile file is a tree of nodes, the node of each sample, and the microseconds from each
 * sample to the one before it. */
#include "formats/v8/v8.h"

#include <math.h>

#include "base/limits.h"
#include "base/units.h"
#include "formats/v8/tree.h"

#define LONGEST_MICROSECONDS ((double)OPF_MAX_RECORD_SECONDS * G_USEC_PER_SEC)

typedef struct {
  double time; /* microseconds from the start */
  guint32 node;
} Sample;

typedef struct {
  OpfImport *import;
  OpfV8Tree *tree;
  OpfJsonReader samples, deltas; /* zero if they are missing */
  double start, end;
} Reader;

gboolean opf_v8_recognise(const guint8 *start, gsize size)
{
  OpfJsonReader json = {start, start + size};

  /* Traces have such nodes deeper inside, and heap snapshots have nodes that are numbers. */
  if (!opf_json_find_member(&json, "nodes"))
    return FALSE;
  opf_json_enter(&json, '[');
  return opf_json_next_element(&json) && opf_json_find_member(&json, "callFrame");
}

static void note(Reader *reader, const OpfJsonReader *json, const char *cause)
{
  opf_import_damaged_at(reader->import, json->at, json->failed ? OPF_MESSAGE("v8-json") : cause);
}

static gboolean read_members(Reader *reader, GError **error)
{
  OpfImport *import = reader->import;
  OpfJsonReader json = {import->data, import->data + import->size};
  g_autoptr(GString) key = g_string_new(NULL);

  for (opf_json_enter(&json, '{'); opf_json_next_member(&json, key);) {
    if (g_str_equal(key->str, "nodes") && !reader->tree) {
      if (!(reader->tree = opf_v8_tree_new(import, &json, error)))
        return FALSE;
    } else if (g_str_equal(key->str, "startTime")) {
      reader->start = opf_json_read_number(&json);
    } else if (g_str_equal(key->str, "endTime")) {
      reader->end = opf_json_read_number(&json);
    } else {
      if (g_str_equal(key->str, "samples"))
        reader->samples = json;
      else if (g_str_equal(key->str, "timeDeltas"))
        reader->deltas = json;
      opf_json_skip(&json);
    }
  }
  while (json.at < json.end && g_ascii_isspace(*json.at))
    json.at++;
  if (json.failed || json.at < json.end)
    note(reader, &json, OPF_MESSAGE("v8-json"));
  return TRUE;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
  double left = ((const Sample *)a)->time, right = ((const Sample *)b)->time;
  return left < right ? -1 : left > right;
}

/* Returns the samples by time. V8 may list one before an earlier one. A sample whose node is
 * missing stays in the list, so that its time goes to no other. */
static GArray *list_samples(Reader *reader)
{
  GArray *list = g_array_new(FALSE, FALSE, sizeof(Sample));
  OpfJsonReader ids = reader->samples, deltas = reader->deltas;
  double time = 0;

  if (!ids.at || !deltas.at)
    return list;
  opf_json_enter(&deltas, '[');
  for (opf_json_enter(&ids, '['); opf_json_next_element(&ids);) {
    Sample sample = {.node = opf_v8_tree_find(reader->tree, opf_json_read_number(&ids))};
    if (!opf_json_next_element(&deltas)) {
      note(reader, &deltas, OPF_MESSAGE("v8-times"));
      break;
    }
    double delta = opf_json_read_number(&deltas);
    if (fabs(time + delta) < LONGEST_MICROSECONDS)
      time += delta;
    else
      note(reader, &deltas, OPF_MESSAGE("v8-times"));
    if (sample.node == OPF_NONE)
      note(reader, &ids, OPF_MESSAGE("v8-sample"));
    sample.time = MAX(time, 0);
    g_array_append_val(list, sample);
  }
  if (ids.failed || opf_json_next_element(&deltas))
    note(reader, ids.failed ? &ids : &deltas, OPF_MESSAGE("v8-times"));
  g_array_sort(list, compare_times);
  return list;
}

/* The profile's clock starts at 1, as a time of 0 means that there is none. */
static guint64 clock_time(double microseconds)
{
  return 1 + (guint64)llround(microseconds * OPF_NS_PER_US);
}

static OpfThreadId add_thread(Reader *reader, double length)
{
  OpfImport *import = reader->import;
  OpfRun run = {.start = clock_time(0), .end = clock_time(length)};

  return opf_import_add_thread(import, opf_builder_add(import->builder, OPF_TABLE_RUNS, &run),
                               "JavaScript", 1);
}

/* As in Chromium's own tools, a sample stands for the time up to the next one. */
static void add_timed_samples(Reader *reader, const GArray *list)
{
  OpfBuilder *builder = reader->import->builder;
  const Sample *samples = (const Sample *)list->data;
  double last = samples[list->len - 1].time, length = reader->end - reader->start;
  OpfEventId busy = opf_builder_event(builder, "time", OPF_UNIT_NANOSECONDS);

  /* In a damaged file, the rest of the time belongs to samples that are lost. */
  if (!(length >= last && length < LONGEST_MICROSECONDS) || reader->import->damage)
    length = last;
  OpfThreadId thread = add_thread(reader, length);
  for (guint i = 0; i < list->len; i++) {
    if (samples[i].node == OPF_NONE)
      continue;
    OpfSample sample = {.time = clock_time(i + 1 < list->len ? samples[i + 1].time : length),
                        .thread = thread,
                        .count = 1,
                        .cpu = OPF_NO_CPU};
    sample.weight = (double)(sample.time - clock_time(samples[i].time));
    sample.stack = opf_v8_tree_take_stack(reader->tree, samples[i].node, &sample.count);
    opf_builder_add_sample(builder,
                           opf_v8_tree_is_idle(reader->tree, samples[i].node)
                               ? opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS)
                               : busy,
                           &sample);
  }
}

/* For a file that lists no samples, or was cut before their times. */
static void add_hits(Reader *reader)
{
  OpfBuilder *builder = reader->import->builder;
  OpfEventId event = opf_builder_event(builder, "samples", "count");
  OpfThreadId thread = add_thread(reader, 0);

  for (guint32 node = 0; node < opf_v8_tree_length(reader->tree); node++) {
    guint32 left =
        opf_v8_tree_is_idle(reader->tree, node) ? 0 : opf_v8_tree_hits(reader->tree, node);
    while (left > 0) {
      OpfSample sample = {.thread = thread, .count = left, .cpu = OPF_NO_CPU};
      sample.stack = opf_v8_tree_take_stack(reader->tree, node, &sample.count);
      sample.weight = sample.count;
      left -= sample.count;
      opf_builder_add_sample(builder, event, &sample);
    }
  }
}

OpfProfile *opf_v8_read(OpfImport *import, GError **error)
{
  Reader reader = {import, .start = NAN, .end = NAN};
  gboolean is_read = read_members(&reader, error);
  G_GNUC_UNUSED g_autoptr(OpfV8Tree) tree = reader.tree;

  if (!is_read)
    return NULL;
  g_autoptr(GArray) samples = list_samples(&reader);
  if (samples->len > 0)
    add_timed_samples(&reader, samples);
  else
    add_hits(&reader);
  return opf_import_finish(import, error);
}
