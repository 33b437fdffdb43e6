#include "config.h"

#include "formats/speedscope/speedscope.h"

#include "base/json-writer.h"
#include "base/units.h"
#include "formats/writing.h"

/* Samples of one thread that follow each other and have the same stack. */
typedef struct {
  OpfThreadId thread;
  guint32 expanded;
  guint64 time;
  double weight;
} Stretch;

typedef struct {
  const OpfExport *request;
  OpfJsonWriter json;
  OpfIdMap frame_indexes; /* by function */
  GArray *functions;      /* by index */
  GArray *path;
} Writer;

static int compare_stretches(const void *a, const void *b)
{
  const Stretch *left = a, *right = b;

  if (left->thread != right->thread)
    return left->thread < right->thread ? -1 : 1;
  return left->time < right->time ? -1 : left->time > right->time;
}

static GArray *collect_stretches(const OpfFilter *filter)
{
  GArray *all = g_array_new(FALSE, FALSE, sizeof(Stretch));

  for (const OpfSource *source = filter->sources; source < filter->sources + filter->n_sources;
       source++) {
    const OpfSamples *samples = source->samples;
    for (gsize i = source->first; i < source->end; i++) {
      Stretch stretch = {opf_samples_thread(samples, i),
                         opf_expanded_of_stack(filter->stacks, opf_samples_stack(samples, i)),
                         opf_samples_time(samples, i), opf_filter_weight(filter, source, i)};
      if (opf_filter_passes(filter, source, i))
        g_array_append_val(all, stretch);
    }
  }
  g_array_sort(all, compare_stretches);

  Stretch *items = (Stretch *)all->data;
  guint length = 0;
  for (guint i = 0; i < all->len; i++) {
    Stretch *last = length > 0 ? &items[length - 1] : NULL;
    if (last && last->thread == items[i].thread && last->expanded == items[i].expanded)
      last->weight += items[i].weight;
    else
      items[length++] = items[i];
  }
  return g_array_set_size(all, length);
}

static void write_stack(Writer *writer, guint32 expanded)
{
  const OpfExpandedStacks *stacks = writer->request->filter->stacks;

  g_array_set_size(writer->path, 0);
  for (; expanded != OPF_ROOT; expanded = stacks->rows[expanded].parent) {
    OpfFunctionId function = opf_expanded_function(stacks, expanded);
    guint32 index = opf_id_map_get(&writer->frame_indexes, function);
    if (index == OPF_NONE) {
      index = writer->functions->len;
      opf_id_map_set(&writer->frame_indexes, function, index);
      g_array_append_val(writer->functions, function);
    }
    g_array_append_val(writer->path, index);
  }
  opf_json_begin_array(&writer->json, NULL);
  for (guint i = writer->path->len; i-- > 0;)
    fprintf(writer->json.stream, i > 0 ? "%u," : "%u", g_array_index(writer->path, guint32, i));
  opf_json_end_array(&writer->json);
}

static char *name_thread(const OpfFilter *filter, OpfThreadId id)
{
  if (id == OPF_NONE)
    return g_strdup(filter->event);
  const OpfThread *thread = &filter->profile->threads[id];
  return filter->profile->n_threads > 1 ? g_strdup_printf("%s (%u)", thread->name, thread->tid)
                                        : g_strdup(thread->name);
}

static void write_profile(Writer *writer, const Stretch *first, const Stretch *end)
{
  const OpfFilter *filter = writer->request->filter;
  OpfJsonWriter *json = &writer->json;
  g_autofree char *name = name_thread(filter, first->thread);
  gboolean is_known_unit =
      opf_unit_nanoseconds(filter->unit) > 0 || g_str_equal(filter->unit, "bytes");
  double total = 0;

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "type", "sampled");
  opf_json_string(json, "name", name);
  opf_json_string(json, "unit", is_known_unit ? filter->unit : "none");
  opf_json_begin_array(json, "weights");
  for (const Stretch *stretch = first; stretch < end; stretch++) {
    opf_json_number(json, NULL, stretch->weight);
    total += stretch->weight;
  }
  opf_json_end_array(json);
  opf_json_number(json, "startValue", 0);
  opf_json_number(json, "endValue", total);
  opf_json_begin_array(json, "samples");
  for (const Stretch *stretch = first;
       stretch < end && !g_cancellable_is_cancelled(writer->request->cancellable); stretch++)
    write_stack(writer, stretch->expanded);
  opf_json_end_array(json);
  opf_json_end_object(json);
}

static void write_frames(Writer *writer)
{
  const OpfProfile *profile = writer->request->filter->profile;
  OpfJsonWriter *json = &writer->json;

  opf_json_begin_object(json, "shared");
  opf_json_begin_array(json, "frames");
  for (guint i = 0; i < writer->functions->len; i++) {
    const OpfFunction *function =
        &profile->functions[g_array_index(writer->functions, OpfFunctionId, i)];
    opf_json_begin_object(json, NULL);
    opf_json_string(json, "name", function->name);
    if (function->file != OPF_NONE)
      opf_json_string(json, "file", profile->files[function->file].path);
    if (function->line > 0)
      opf_json_number(json, "line", function->line);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
  opf_json_end_object(json);
}

gboolean opf_speedscope_write(const OpfExport *request, FILE *stream, GError **error)
{
  g_autoptr(GArray) stretches = collect_stretches(request->filter);
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(OpfFunctionId));
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint32));
  Writer writer = {request, {.stream = stream}, .functions = functions, .path = path};
  OpfJsonWriter *json = &writer.json;
  const Stretch *items = (const Stretch *)stretches->data;

  opf_json_begin_object(json, NULL);
  opf_json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
  opf_json_string(json, "exporter", "opflame@" OPF_VERSION);
  opf_json_string(json, "name", opf_export_title(request));
  opf_json_begin_array(json, "profiles");
  for (guint first = 0, end = 0; first < stretches->len; first = end) {
    while (end < stretches->len && items[end].thread == items[first].thread)
      end++;
    write_profile(&writer, items + first, items + end);
  }
  opf_json_end_array(json);
  write_frames(&writer);
  opf_json_end_object(json);
  opf_id_map_clear(&writer.frame_indexes);
  return TRUE;
}
