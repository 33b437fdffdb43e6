#include "formats/callgrind/loader.h"

#include "base/redact.h"
#include "base/units.h"
#include "events/simulated.h"
#include "formats/callgrind/frames.h"
#include "formats/callgrind/graph.h"

/* With more of an event's weight under callers that are a guess, the event says so. */
#define NOTABLE_GUESS 0.01

typedef struct {
  double weight, guessed;
} Total;

struct OpfCallgrindLoader {
  OpfImport *import;
  OpfCallgrindSource source;
  OpfCallgrindFrames *frames;
  GHashTable *processes, *threads; /* by a text made of the task */
  GArray *totals;                  /* of Total, by event */
};

/* One dump on its way in. */
typedef struct {
  OpfCallgrindLoader *loader;
  const OpfCallgrindDump *dump;
  const OpfCallgrindGraph *graph;
} Load;

OpfCallgrindLoader *opf_callgrind_loader_new(OpfImport *import, OpfCallgrindSource source)
{
  OpfCallgrindLoader loader = {import,
                               source,
                               opf_callgrind_frames_new(import, source.local_start),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               g_array_new(FALSE, TRUE, sizeof(Total))};
  return g_memdup2(&loader, sizeof loader);
}

void opf_callgrind_loader_free(OpfCallgrindLoader *loader)
{
  opf_callgrind_frames_free(loader->frames);
  g_hash_table_unref(loader->processes);
  g_hash_table_unref(loader->threads);
  g_array_unref(loader->totals);
  g_free(loader);
}

/* Takes `key`. */
static guint32 add_once(OpfBuilder *builder, GHashTable *known, char *key, OpfTable table,
                        const void *row)
{
  gpointer index;

  if (!g_hash_table_lookup_extended(known, key, NULL, &index))
    index = GUINT_TO_POINTER(opf_builder_add(builder, table, row));
  g_hash_table_replace(known, key, index);
  return GPOINTER_TO_UINT(index);
}

static OpfThreadId find_thread(OpfCallgrindLoader *loader, const OpfCallgrindTask *task)
{
  OpfBuilder *builder = loader->import->builder;
  g_autofree char *program = g_strndup(task->command, strcspn(task->command, " "));
  g_autofree char *name = *program ? g_path_get_basename(program) : g_strdup("");
  /* Valgrind joins the arguments without quotes, so there is no telling which are harmless. */
  gboolean is_redacted = loader->source.hides_arguments && task->command[strlen(program)];
  g_autofree char *harmless = g_strconcat(program, " " OPF_REDACTED, NULL);
  OpfProcess process = {.name = name,
                        .command = is_redacted ? harmless : task->command,
                        .run = loader->source.run,
                        .parent = OPF_NONE,
                        .pid = task->pid,
                        .is_redacted = is_redacted};
  OpfThread thread = {.name = name, .tid = task->thread > 1 ? task->thread : task->pid};

  if (!*task->command && task->pid == 0)
    return OPF_NONE;
  thread.process =
      add_once(builder, loader->processes, g_strdup_printf("%u %s", task->pid, program),
               OPF_TABLE_PROCESSES, &process);
  return add_once(builder, loader->threads, g_strdup_printf("%u %u", thread.process, thread.tid),
                  OPF_TABLE_THREADS, &thread);
}

/* Adds the sum of some columns as an event. Nothing is added unless the dump has one of them. */
static void add_event(const Load *load, OpfEvent row, const char *const *columns)
{
  OpfBuilder *builder = load->loader->import->builder;
  g_autofree double *weights = g_new0(double, load->dump->entries->len + 1);
  gboolean is_present = FALSE;
  double weight = 0;

  for (; *columns; columns++) {
    const OpfCallgrindColumn *column = opf_callgrind_dump_find_column(load->dump, *columns);
    for (guint i = 0; column && i < column->costs->len; i++) {
      const OpfCallgrindCost *cost = &g_array_index(column->costs, OpfCallgrindCost, i);
      weights[cost->entry] += cost->weight;
    }
    weight += column ? column->total : 0;
    is_present |= column != NULL;
  }
  if (!is_present)
    return;

  OpfEventId event = opf_builder_event(builder, row.name, row.unit);
  GArray *totals = load->loader->totals;
  g_array_set_size(totals, MAX(totals->len, event + 1));
  Total *total = &g_array_index(totals, Total, event);
  total->weight += weight;
  total->guessed += opf_callgrind_graph_add_samples(load->graph, weights, builder, event);
  row.flags = g_str_has_prefix(row.name, OPF_SIMULATED) ? OPF_EVENT_SIMULATED : 0;
  if (!opf_callgrind_graph_has_calls(load->graph) && !load->loader->source.local_start)
    row.flags |= OPF_EVENT_WITHOUT_STACKS;
  else if (total->guessed > NOTABLE_GUESS * total->weight)
    row.flags |= OPF_EVENT_ESTIMATED;
  opf_builder_set(builder, OPF_TABLE_EVENTS, event, &row);
}

static void add_sum(const Load *load, const OpfSimulatedEvent *event)
{
  add_event(load, (OpfEvent){event->name, OPF_UNIT_EVENTS}, event->columns);
}

static gboolean is_simulated_column(const char *name)
{
  static const char *const of_code[] = {"I1mr", "ILmr", NULL};

  for (const OpfSimulatedEvent *event = opf_simulated_events; event->name; event++)
    if (g_strv_contains(event->columns, name))
      return TRUE;
  return g_strv_contains(of_code, name);
}

static void add_column(const Load *load, const OpfCallgrindColumn *column)
{
  const char *columns[] = {column->name, NULL};
  const char *unit = strrchr(column->long_name, '(');
  g_autofree char *name = NULL, *own_unit = NULL;

  /* write.c gives the event's real name and unit as "cpu-clock (nanoseconds)". */
  if (g_str_has_prefix(load->dump->creator, "opflame") && unit && unit > column->long_name + 1) {
    name = g_strndup(column->long_name, (gsize)(unit - column->long_name) - 1);
    own_unit = g_strndup(unit + 1, strcspn(unit + 1, ")"));
  } else if (is_simulated_column(column->name)) {
    name = g_strconcat(OPF_SIMULATED, column->name, NULL);
  }
  add_event(load, (OpfEvent){name ?: column->name, own_unit ?: OPF_UNIT_EVENTS}, columns);
}

static gboolean add_events(const Load *load, GError **error)
{
  const OpfCallgrindSource *source = &load->loader->source;
  const OpfSimulatedEvent *first = opf_simulated_event(source->first_event ?: "");
  const OpfImport *import = load->loader->import;

  if (first)
    add_sum(load, first);
  for (const OpfSimulatedEvent *event = opf_simulated_events; event->name; event++) {
    if (event != first)
      add_sum(load, event);
    if (!opf_import_check_room(import, error))
      return FALSE;
  }
  for (guint i = 0; !source->local_start && i < load->dump->columns->len; i++) {
    const OpfCallgrindColumn *column = load->dump->columns->pdata[i];
    /* The instructions are there already, as a sum of one. */
    if (!g_str_equal(column->name, opf_simulated_events[0].columns[0]))
      add_column(load, column);
    if (!opf_import_check_room(import, error) ||
        !opf_progress_step(import->progress, import->size, import->size, error))
      return FALSE;
  }
  return TRUE;
}

static void add_call_counts(OpfCallgrindLoader *loader, const OpfCallgrindDump *dump,
                            const OpfFrameId *frames)
{
  g_autofree OpfFrameId *callees = g_new(OpfFrameId, dump->contexts->len + 1);

  memset(callees, 0xff, (dump->contexts->len + 1) * sizeof *callees);
  for (guint32 i = dump->entries->len; i-- > 0;)
    callees[((const OpfCallgrindEntry *)dump->entries->pdata[i])->context] = frames[i];
  for (guint32 i = 0; i < dump->entries->len; i++) {
    const OpfCallgrindEntry *entry = dump->entries->pdata[i];
    if (entry->n_calls > 0 && callees[entry->callee] != OPF_NONE)
      opf_builder_add(loader->import->builder, OPF_TABLE_ARCS,
                      &(OpfArc){OPF_NONE, frames[i], callees[entry->callee], entry->n_calls});
  }
}

gboolean opf_callgrind_loader_add(OpfCallgrindLoader *loader, const OpfCallgrindDump *dump,
                                  GError **error)
{
  g_autofree OpfThreadId *threads = g_new(OpfThreadId, dump->tasks->len + 1);
  g_autofree OpfFrameId *frames = opf_callgrind_frames_find(loader->frames, dump, error);

  if (!frames)
    return FALSE;
  for (guint i = 0; i < dump->tasks->len; i++)
    threads[i] = find_thread(loader, dump->tasks->pdata[i]);
  g_autoptr(OpfCallgrindGraph) graph = opf_callgrind_graph_new(dump, frames, threads, error);
  if (!graph)
    return FALSE;
  /* In Opflame's own exports, the numbers of calls are numbers of samples. */
  if (!g_str_has_prefix(dump->creator, "opflame"))
    add_call_counts(loader, dump, frames);
  return add_events(&(Load){loader, dump, graph}, error);
}

void opf_callgrind_loader_finish(OpfCallgrindLoader *loader)
{
  OpfBuilder *builder = loader->import->builder;

  for (OpfEventId id = 0; id < loader->totals->len; id++) {
    const OpfEvent *event = opf_builder_row(builder, OPF_TABLE_EVENTS, id);
    double weight = g_array_index(loader->totals, Total, id).weight;
    OpfCounter counter = {.name = event->name,
                          .unit = event->unit,
                          .run = loader->source.run,
                          .thread = OPF_NONE,
                          .cpu = OPF_NO_CPU,
                          .value = weight < (double)G_MAXINT64 ? (guint64)weight : G_MAXINT64,
                          .time_enabled = 1,
                          .time_running = 1};
    if (event->flags & OPF_EVENT_SIMULATED)
      opf_builder_add(builder, OPF_TABLE_COUNTERS, &counter);
  }
}
