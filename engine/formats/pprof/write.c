#include "config.h"

#include "formats/pprof/pprof.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <zlib.h>

#include "base/error.h"
#include "base/units.h"
#include "formats/profile.pb-c.h"
#include "formats/writing.h"
#include "query/filter/groups.h"

/* Messages that follow one another merge, so each row is written as a profile that has it alone. */
typedef struct {
  ProtobufCBuffer buffer;
  gzFile output;
  const OpfFilter *filter;
  const OpfProfile *profile;
  GHashTable *strings;
  OpfIdMap mappings;  /* by module */
  OpfIdMap functions; /* by function and file */
  OpfIdMap chains;    /* by a frame, or by an outer chain and a location */
  OpfIdMap locations; /* by chain */
  GArray *stack;
  OpfRounder rounder;
  gboolean has_counts;
} Writer;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
  gzfwrite(data, 1, size, ((Writer *)buffer)->output);
}

#define PUT_ROW(writer, table, row)                                                                \
  G_STMT_START                                                                                     \
  {                                                                                                \
    Opf__Pprof__Profile part = OPF__PPROF__PROFILE__INIT;                                          \
    __typeof__(*part.table) only = (row);                                                          \
    part.table = &only;                                                                            \
    part.n_##table = 1;                                                                            \
    opf__pprof__profile__pack_to_buffer(&part, &(writer)->buffer);                                 \
  }                                                                                                \
  G_STMT_END

static gint64 string_index(Writer *writer, const char *text)
{
  gpointer index;

  if (!g_hash_table_lookup_extended(writer->strings, text, NULL, &index)) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    index = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
    g_hash_table_insert(writer->strings, (gpointer)text, index);
    PUT_ROW(writer, strings, valid);
  }
  return GPOINTER_TO_UINT(index);
}

/* Numbers keys from 1, as pprof has no id 0. Returns whether the key is new. */
static gboolean number_key(OpfIdMap *ids, guint64 key, guint64 *id)
{
  gboolean is_new = opf_id_map_get(ids, key) == OPF_NONE;

  if (is_new)
    opf_id_map_set(ids, key, (guint32)ids->length + 1);
  *id = opf_id_map_get(ids, key);
  return is_new;
}

static guint64 mapping_id(Writer *writer, OpfModuleId id)
{
  const OpfModule *module = &writer->profile->modules[id];
  Opf__Pprof__Mapping row = OPF__PPROF__MAPPING__INIT;

  if (*module->path && number_key(&writer->mappings, id, &row.id)) {
    /* Frames have the file's own addresses. */
    row.limit = G_MAXUINT64;
    row.path = string_index(writer, module->path);
    row.build_id = string_index(writer, module->build_id);
    row.has_functions = row.has_files = row.has_lines = row.has_inlines = TRUE;
    PUT_ROW(writer, mappings, &row);
  }
  return row.id;
}

/* pprof keeps the file in the function, so lines from an included file need a second one. */
static guint64 function_id(Writer *writer, const OpfLocation *location)
{
  const OpfFunction *function = &writer->profile->functions[location->function];
  OpfFileId file = location->file != OPF_NONE ? location->file : function->file;
  Opf__Pprof__Function row = OPF__PPROF__FUNCTION__INIT;

  if (number_key(&writer->functions, opf_id_pair(location->function, file), &row.id)) {
    row.name = string_index(writer, function->name);
    row.path = file == OPF_NONE ? 0 : string_index(writer, writer->profile->files[file].path);
    row.line = file == function->file ? function->line : 0;
    PUT_ROW(writer, functions, &row);
  }
  return row.id;
}

static void put_location(Writer *writer, guint64 id, const OpfExpandedStack *expanded,
                         gsize n_lines)
{
  const OpfFrame *frame = &writer->profile->frames[expanded->frame];
  g_autofree Opf__Pprof__Line *lines = g_new(Opf__Pprof__Line, n_lines);
  g_autofree Opf__Pprof__Line **pointers = g_new(Opf__Pprof__Line *, n_lines);
  Opf__Pprof__Location row = OPF__PPROF__LOCATION__INIT;

  for (gsize i = 0; i < n_lines; i++, expanded = &writer->filter->stacks->rows[expanded->parent]) {
    const OpfLocation *location = &writer->profile->locations[expanded->location];
    pointers[i] = &lines[i];
    opf__pprof__line__init(&lines[i]);
    lines[i].function_id = function_id(writer, location);
    lines[i].line = location->line;
  }
  row.id = id;
  row.mapping_id = mapping_id(writer, frame->module);
  row.address = frame->address == OPF_NO_ADDRESS ? 0 : frame->address;
  row.n_lines = n_lines;
  row.lines = pointers;
  PUT_ROW(writer, locations, &row);
}

/* pprof's location for the last machine frame of the expanded stack `*next`, with all that is
 * inlined in it. Sets `*next` to the stack of that frame's caller. */
static guint64 take_location(Writer *writer, guint32 *next)
{
  const OpfExpandedStacks *stacks = writer->filter->stacks;
  const OpfExpandedStack *innermost = &stacks->rows[*next], *expanded;
  guint64 chain, id;
  gsize n_lines = 0;

  number_key(&writer->chains, innermost->frame, &chain);
  do {
    expanded = &stacks->rows[*next];
    number_key(&writer->chains, opf_id_pair((guint32)chain, expanded->location), &chain);
    *next = expanded->parent;
    n_lines++;
  } while (opf_expanded_is_inlined(stacks, expanded));
  if (number_key(&writer->locations, chain, &id))
    put_location(writer, id, innermost, n_lines);
  return id;
}

static Opf__Pprof__Label make_label(Writer *writer, const char *key, const char *text,
                                    guint32 number)
{
  Opf__Pprof__Label label = OPF__PPROF__LABEL__INIT;

  label.key = string_index(writer, key);
  label.text = string_index(writer, text);
  label.number = number;
  return label;
}

static void put_thread(Writer *writer, const OpfGroup *group)
{
  Opf__Pprof__Label labels[4], *pointers[] = {labels, labels + 1, labels + 2, labels + 3};
  Opf__Pprof__Sample row = OPF__PPROF__SAMPLE__INIT;

  if (group->id != OPF_NONE) {
    const OpfThread *thread = &writer->profile->threads[group->id];
    const OpfProcess *process = &writer->profile->processes[thread->process];
    labels[0] = make_label(writer, "process", process->name, 0);
    labels[1] = make_label(writer, "pid", "", process->pid);
    labels[2] = make_label(writer, "thread", thread->name, 0);
    labels[3] = make_label(writer, "tid", "", thread->tid);
    row.labels = pointers;
    row.n_labels = G_N_ELEMENTS(pointers);
  }
  for (const OpfCell *cell = group->cells; cell < group->cells + group->n_cells; cell++) {
    gint64 values[] = {(gint64)cell->cost.samples,
                       opf_rounder_next(&writer->rounder, cell->cost.weight)};
    g_array_set_size(writer->stack, 0);
    for (guint32 expanded = opf_expanded_of_stack(writer->filter->stacks, cell->stack);
         expanded != OPF_ROOT;)
      g_array_append_vals(writer->stack, &(guint64){take_location(writer, &expanded)}, 1);
    row.location_ids = (guint64 *)writer->stack->data;
    row.n_location_ids = writer->stack->len;
    row.values = values + !writer->has_counts;
    row.n_values = 1 + writer->has_counts;
    PUT_ROW(writer, samples, &row);
  }
}

static Opf__Pprof__ValueType put_sample_type(Writer *writer, const char *name, const char *unit)
{
  Opf__Pprof__ValueType type = OPF__PPROF__VALUE_TYPE__INIT;

  type.type = string_index(writer, name);
  type.unit = string_index(writer, unit);
  PUT_ROW(writer, sample_types, &type);
  return type;
}

static void put_header(Writer *writer)
{
  const OpfFilter *filter = writer->filter;
  const OpfProfile *profile = writer->profile;
  /* Parca and Pyroscope know CPU time by this name. */
  gboolean is_cpu_time = g_str_equal(writer->rounder.unit, OPF_UNIT_NANOSECONDS) &&
                         (g_str_has_prefix(filter->event, "cpu-clock") ||
                          g_str_has_prefix(filter->event, "task-clock"));
  Opf__Pprof__Profile header = OPF__PPROF__PROFILE__INIT;

  string_index(writer, "");
  if (writer->has_counts)
    put_sample_type(writer, "samples", "count");
  Opf__Pprof__ValueType type =
      put_sample_type(writer, is_cpu_time ? "cpu" : filter->event,
                      g_str_equal(filter->unit, OPF_UNIT_EVENTS) ? "count" : writer->rounder.unit);
  header.period_type = &type;
  header.default_sample_type = type.type;
  if (filter->cost.samples > 0)
    header.period = opf_rounder_next(&(OpfRounder){.scale = writer->rounder.scale},
                                     filter->cost.weight / filter->cost.samples);
  header.time_nanos = profile->n_runs > 0 ? (gint64)(profile->runs[0].date * OPF_NS_PER_US) : 0;
  if (MIN(filter->to, profile->end) > MAX(filter->from, profile->start))
    header.duration_nanos =
        (gint64)(MIN(filter->to, profile->end) - MAX(filter->from, profile->start));
  opf__pprof__profile__pack_to_buffer(&header, &writer->buffer);

  /* pprof takes the first mapping for the program's. */
  OpfModuleId program = opf_export_program(filter);
  if (program != OPF_NONE)
    mapping_id(writer, program);
}

gboolean opf_pprof_write(const OpfExport *request, FILE *stream, GError **error)
{
  const OpfFilter *filter = request->filter;
  g_autoptr(OpfGroups) groups =
      opf_groups_new(filter, OPF_SEPARATE_THREAD, request->cancellable, error);
  if (!groups)
    return FALSE;

  g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(guint64));
  Writer writer = {{append},
                   gzdopen(fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0), "wb"),
                   filter,
                   filter->profile,
                   strings,
                   .stack = stack,
                   .rounder = opf_rounder(filter->unit),
                   .has_counts = !g_str_equal(filter->event, "samples")};
  put_header(&writer);
  for (guint32 i = 0; i < groups->n_groups && !g_cancellable_is_cancelled(request->cancellable);
       i++)
    put_thread(&writer, &groups->groups[i]);

  OpfIdMap *maps[] = {&writer.mappings, &writer.functions, &writer.chains, &writer.locations};
  for (gsize i = 0; i < G_N_ELEMENTS(maps); i++)
    opf_id_map_clear(maps[i]);
  gboolean is_written = gzflush(writer.output, Z_FINISH) == Z_OK;
  return (gzclose(writer.output) == Z_OK && is_written) ||
         opf_fail_errno(error, errno, _("Cannot write the profile"));
}
