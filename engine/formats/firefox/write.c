/* Deals the samples and markers out to threads, and writes what surrounds their tables. */
#include "config.h"

#include "formats/firefox/firefox.h"

#include "base/units.h"
#include "formats/firefox/thread.h"

#define PROCESSED_VERSION 54
#define GECKO_VERSION 24

typedef struct {
  GArray *samples, *markers; /* both NULL while it has neither */
} Track;

typedef struct {
  const OpfExport *request;
  const OpfFilter *filter;
  const OpfProfile *profile;
  OpfJsonWriter json;
  Track *tracks;             /* by thread id plus one */
  OpfThreadId *main_threads; /* by process id: the one that gets its marks, or OPF_NONE */
  double weight_scale;
  const char *weight_type;
  OpfIdMap pid_owners, tid_owners;
} Writer;

static double milliseconds_at(const Writer *writer, guint64 time)
{
  return (double)(MAX(time, writer->profile->start) - writer->profile->start) / OPF_NS_PER_MS;
}

static Track *track_of(const Writer *writer, OpfThreadId thread)
{
  Track *track = &writer->tracks[(guint32)(thread + 1)];

  if (!track->samples)
    *track = (Track){g_array_new(FALSE, FALSE, sizeof(OpfFirefoxSample)),
                     g_array_new(FALSE, FALSE, sizeof(OpfFirefoxMarker))};
  return track;
}

static gboolean thread_passes(const OpfFilter *filter, OpfThreadId thread)
{
  return !filter->thread_passes || filter->thread_passes[(guint32)(thread + 1)];
}

static void choose_main_threads(Writer *writer)
{
  const OpfProfile *profile = writer->profile;

  for (OpfProcessId id = 0; id < profile->n_processes; id++)
    writer->main_threads[id] = OPF_NONE;
  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    OpfProcessId process = profile->threads[id].process;
    if (thread_passes(writer->filter, id) &&
        (writer->main_threads[process] == OPF_NONE ||
         profile->threads[id].tid == profile->processes[process].pid))
      writer->main_threads[process] = id;
  }
}

static void collect_samples(Writer *writer, const OpfSource *source)
{
  const OpfFilter *filter = writer->filter;
  const OpfSamples *samples = source->samples;
  gboolean is_time = opf_unit_nanoseconds(filter->unit) > 0;

  for (gsize i = source->first; i < source->end; i++) {
    if (!opf_filter_passes(filter, source, i))
      continue;
    GArray *list = track_of(writer, opf_samples_thread(samples, i))->samples;
    const OpfFirefoxSample *last =
        list->len > 0 ? &g_array_index(list, OpfFirefoxSample, list->len - 1) : NULL;
    OpfFirefoxSample sample = {
        milliseconds_at(writer, MIN(opf_samples_time(samples, i), filter->to)),
        opf_filter_weight(filter, source, i) * writer->weight_scale,
        .expanded = opf_expanded_of_stack(filter->stacks, opf_samples_stack(samples, i))};
    sample.cpu_time = source->waits ? 0 : sample.weight;
    /* There a sample lasts from its time on, and here up to it. The format needs times. */
    if (!samples->has_times)
      sample.time = last ? last->time + (is_time ? last->weight : 1) : 0;
    else if (is_time)
      sample.time = MAX(sample.time - sample.weight, 0);
    g_array_append_val(list, sample);
  }
}

static void add_marker(Writer *writer, OpfProcessId process, OpfThreadId thread, guint64 start,
                       guint64 end, OpfFirefoxMarker marker)
{
  const OpfFilter *filter = writer->filter;

  if (thread == OPF_NONE && process != OPF_NONE)
    thread = writer->main_threads[process];
  if (!thread_passes(filter, thread) || start >= filter->to ||
      (end <= filter->from && start < filter->from))
    return;
  marker.start = milliseconds_at(writer, start);
  marker.end = milliseconds_at(writer, end);
  g_array_append_val(track_of(writer, thread)->markers, marker);
}

/* NULL for a span that is not exported. */
static const char *name_span(const OpfSpan *span)
{
  switch (span->kind) {
  case OPF_SPAN_MARK:
  case OPF_SPAN_FRAME:
  case OPF_SPAN_LOG:
    return span->name;
  case OPF_SPAN_STALL:
    return "Stall";
  case OPF_SPAN_PAUSE:
    return "Recording paused";
  default:
    return NULL;
  }
}

static void collect_markers(Writer *writer)
{
  const OpfProfile *profile = writer->profile;

  for (guint32 i = 0; i < profile->n_spans; i++) {
    const OpfSpan *span = &profile->spans[i];
    if (name_span(span))
      add_marker(writer, span->process, span->thread, span->start, span->end,
                 (OpfFirefoxMarker){.name = name_span(span), .span = span});
  }
  for (guint32 i = 0; i < profile->n_readings; i++) {
    const OpfReading *reading = &profile->readings[i];
    const OpfSeries *series = &profile->series[reading->series];
    if (series->kind == OPF_SERIES_COUNTER)
      add_marker(writer, series->process, OPF_NONE, reading->time, reading->time,
                 (OpfFirefoxMarker){.name = series->name, .reading = reading});
  }
}

static void write_category(OpfJsonWriter *json, const char *name, const char *colour)
{
  opf_json_begin_object(json, NULL);
  opf_json_string(json, "name", name);
  opf_json_string(json, "color", colour);
  opf_json_begin_array(json, "subcategories");
  opf_json_string(json, NULL, "Other");
  opf_json_end_array(json);
  opf_json_end_object(json);
}

static void write_categories(OpfJsonWriter *json)
{
  /* The profiler needs a grey one, and leaves the transparent ones out of its graph of activity. */
  static const struct {
    const char *name, *colour;
  } categories[OPF_N_CATEGORIES] = {
      [OPF_CATEGORY_OWN] = {"Own code", "orange"},
      [OPF_CATEGORY_LIBRARY] = {"Library", "blue"},
      [OPF_CATEGORY_KERNEL] = {"Kernel", "purple"},
      [OPF_CATEGORY_JIT] = {"Generated code", "green"},
      [OPF_CATEGORY_UNPLACED] = {"Code", "yellow"},
      [OPF_CATEGORY_WAITING] = {"Waiting", "transparent"},
      [OPF_CATEGORY_PREEMPTED] = {"No CPU", "transparent"},
      [OPF_CATEGORY_TRUNCATED] = {"Truncated", "darkgray"},
      [OPF_CATEGORY_OTHER] = {"Other", "grey"},
  };

  opf_json_begin_array(json, "categories");
  for (gsize i = 0; i < OPF_N_CATEGORIES; i++)
    write_category(json, categories[i].name ? categories[i].name : "Code",
                   categories[i].colour ? categories[i].colour : "yellow");
  write_category(json, "Marks", "lightblue");
  opf_json_end_array(json);
}

/* The milliseconds between two samples. */
static double find_interval(const OpfFilter *filter)
{
  const OpfEvent *event =
      filter->n_sources > 0 ? &filter->profile->events[filter->sources[0].event] : NULL;

  if (event && event->frequency > 0)
    return 1000.0 / (double)event->frequency;
  if (event && event->period > 0 && opf_unit_nanoseconds(event->unit) > 0)
    return (double)event->period * opf_unit_nanoseconds(event->unit) / OPF_NS_PER_MS;
  return 1;
}

static void write_meta(Writer *writer)
{
  const OpfProfile *profile = writer->profile;
  const char *title = opf_export_title(writer->request);
  OpfJsonWriter *json = &writer->json;

  opf_json_begin_object(json, "meta");
  opf_json_number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
  opf_json_number(json, "version", GECKO_VERSION);
  opf_json_string(json, "product", *title ? title : "Opflame");
  opf_json_string(json, "importedFrom", "Opflame " OPF_VERSION);
  opf_json_number(json, "interval", find_interval(writer->filter));
  opf_json_number(json, "startTime",
                  profile->n_runs > 0 ? (double)profile->runs[0].date / 1000 : 0);
  /* Without these, the profiler shows only from the first sample to the last. */
  if (profile->end > profile->start) {
    opf_json_number(json, "profilingStartTime", milliseconds_at(writer, writer->filter->from));
    opf_json_number(json, "profilingEndTime",
                    milliseconds_at(writer, MIN(writer->filter->to, profile->end)));
  }
  opf_json_number(json, "processType", 0);
  opf_json_number(json, "stackwalk", 1);
  opf_json_boolean(json, "symbolicated", TRUE);
  opf_json_boolean(json, "symbolicationNotSupported", TRUE);
  opf_json_boolean(json, "usesOnlyOneStackType", TRUE);
  opf_json_boolean(json, "sourceCodeIsNotOnSearchfox", TRUE);
  if (opf_firefox_has_cpu_time(writer->filter)) {
    opf_json_begin_object(json, "sampleUnits");
    opf_json_string(json, "time", "ms");
    opf_json_string(json, "eventDelay", "ms");
    opf_json_string(json, "threadCPUDelta", "µs");
    opf_json_end_object(json);
  }
  write_categories(json);
  opf_firefox_write_marker_schema(json);
  opf_json_end_object(json);
}

/* A server of symbols, such as samply's, knows a library by the start of its build id, which is
 * read as a GUID with three little-endian fields, and an age of 0. */
static char *make_breakpad_id(const char *build_id)
{
  static const guint8 order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
  GString *id = g_string_new(NULL);

  for (gsize i = 0; *build_id && i < G_N_ELEMENTS(order); i++) {
    gsize at = 2 * (gsize)order[i];
    g_string_append_len(id, at + 2 <= strlen(build_id) ? build_id + at : "00", 2);
  }
  g_string_append(id, *build_id ? "0" : "");
  return g_string_free(g_string_ascii_up(id), FALSE);
}

static void write_libraries(Writer *writer)
{
  OpfJsonWriter *json = &writer->json;

  opf_json_begin_array(json, "libs");
  for (OpfModuleId id = 0; id < writer->profile->n_modules; id++) {
    const OpfModule *module = &writer->profile->modules[id];
    g_autofree char *breakpad_id = make_breakpad_id(module->build_id);

    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", module->name);
    opf_json_string(json, "path", module->path);
    opf_json_string(json, "debugName", module->name);
    opf_json_string(json, "debugPath", module->path);
    opf_json_string(json, "breakpadId", breakpad_id);
    opf_json_string(json, "codeId", *module->build_id ? module->build_id : NULL);
    opf_json_string(json, "arch", "");
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

/* The profiler tells processes and threads apart by these alone, so a number that several rows have
 * had gets the row's index too, except in the first. */
static void write_id(Writer *writer, const char *key, OpfIdMap *owners, guint32 number, guint32 row)
{
  if (opf_id_map_get(owners, number) == OPF_NONE)
    opf_id_map_set(owners, number, row);

  g_autofree char *text = opf_id_map_get(owners, number) == row
                              ? g_strdup_printf("%u", number)
                              : g_strdup_printf("%u.%u", number, row);
  opf_json_string(&writer->json, key, text);
}

static void write_end(Writer *writer, const char *key, guint64 time)
{
  if (time > 0)
    opf_json_number(&writer->json, key, milliseconds_at(writer, time));
  else
    opf_json_string(&writer->json, key, NULL);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
  /* Samples and markers both start with their time. */
  double left = *(const double *)a, right = *(const double *)b;
  return left < right ? -1 : left > right;
}

static void write_thread(Writer *writer, OpfThreadId id, const Track *track)
{
  const OpfProfile *profile = writer->profile;
  OpfJsonWriter *json = &writer->json;
  OpfThread thread = id == OPF_NONE ? (OpfThread){"All"} : profile->threads[id];
  OpfProcess process = id == OPF_NONE ? (OpfProcess){"All"} : profile->processes[thread.process];

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "name", thread.name);
  opf_json_string(json, "processName", process.name);
  opf_json_string(json, "processType", "default");
  opf_json_boolean(json, "isMainThread",
                   id == OPF_NONE || writer->main_threads[thread.process] == id);
  write_id(writer, "pid", &writer->pid_owners, process.pid,
           id == OPF_NONE ? profile->n_processes : thread.process);
  write_id(writer, "tid", &writer->tid_owners, thread.tid,
           id == OPF_NONE ? profile->n_threads : id);
  opf_json_number(json, "processStartupTime", milliseconds_at(writer, process.start));
  write_end(writer, "processShutdownTime", process.end);
  opf_json_number(json, "registerTime", milliseconds_at(writer, thread.start));
  write_end(writer, "unregisterTime", thread.end);
  opf_json_begin_array(json, "pausedRanges");
  opf_json_end_array(json);
  g_array_sort(track->samples, compare_times);
  g_array_sort(track->markers, compare_times);
  opf_firefox_write_tables(json, writer->filter, track->samples, writer->weight_type,
                           track->markers);
  opf_json_end_object(json);
}

static void write_threads(Writer *writer)
{
  gboolean has_any = FALSE;

  opf_json_begin_array(&writer->json, "threads");
  for (gsize i = 0; i <= writer->profile->n_threads; i++) {
    /* What belongs to no thread comes last. The profiler refuses a file without threads. */
    OpfThreadId id = i < writer->profile->n_threads ? (OpfThreadId)i : OPF_NONE;
    const Track *track =
        id == OPF_NONE && !has_any ? track_of(writer, id) : &writer->tracks[(guint32)(id + 1)];
    if (!track->samples)
      continue;
    if (!g_cancellable_is_cancelled(writer->request->cancellable))
      write_thread(writer, id, track);
    has_any = TRUE;
    g_array_unref(track->samples);
    g_array_unref(track->markers);
  }
  opf_json_end_array(&writer->json);
}

gboolean opf_firefox_write(const OpfExport *request, FILE *stream, GError **error)
{
  const OpfFilter *filter = request->filter;
  const OpfProfile *profile = filter->profile;
  g_autofree Track *tracks = g_new0(Track, (gsize)profile->n_threads + 1);
  g_autofree OpfThreadId *main_threads = g_new(OpfThreadId, profile->n_processes);
  double nanoseconds = opf_unit_nanoseconds(filter->unit);
  Writer writer = {request,
                   filter,
                   profile,
                   {.stream = stream},
                   tracks,
                   main_threads,
                   nanoseconds > 0 ? nanoseconds / OPF_NS_PER_MS : 1,
                   nanoseconds > 0                             ? "tracing-ms"
                   : g_str_equal(filter->unit, OPF_UNIT_BYTES) ? "bytes"
                                                               : "samples"};

  choose_main_threads(&writer);
  for (guint i = 0; i < filter->n_sources; i++)
    collect_samples(&writer, &filter->sources[i]);
  collect_markers(&writer);
  opf_json_begin_object(&writer.json, NULL);
  write_meta(&writer);
  write_libraries(&writer);
  write_threads(&writer);
  opf_json_end_object(&writer.json);
  opf_id_map_clear(&writer.pid_owners);
  opf_id_map_clear(&writer.tid_owners);
  return TRUE;
}
