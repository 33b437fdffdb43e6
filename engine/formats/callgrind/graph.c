#include "formats/callgrind/graph.h"

#include <math.h>
#include <stdlib.h>

#include "base/limits.h"
#include "formats/import.h"

/* The ways to reach a function multiply with each level. So a way that has less than this share of
 * the whole cost joins the heaviest one, and in a large graph the share is larger. */
#define LEAST_SHARE 1e-4
#define PATHS_IN_ALL 2e6

/* Entries, listed by context. */
typedef struct {
  guint32 *first; /* for each context */
  guint32 *next;  /* for each entry */
} Lists;

struct OpfCallgrindGraph {
  const OpfCallgrindDump *dump;
  const OpfFrameId *frames;
  const OpfThreadId *threads;
  Lists own, calls_out;
  Lists calls_in; /* without the calls that close a cycle */
  GArray *order;  /* of contexts, callers first */
  gboolean has_calls;
};

/* A stack that a context is called from, and the share of its costs that falls to it. */
typedef struct {
  OpfStackId stack;
  double share;
} Path;

typedef struct {
  guint first, end;
} Range;

typedef struct {
  const OpfCallgrindGraph *graph;
  const double *weights;
  OpfBuilder *builder;
  OpfEventId event;
  double total, grain;
  GArray *paths;
  Range *paths_of; /* by context; the heaviest path is the first */
  double guessed;
} Pass;

#define FOR_EACH_ENTRY(entry, lists, context)                                                      \
  for (guint32 entry = (lists).first[context]; (entry) != OPF_NONE; (entry) = (lists).next[entry])

static const OpfCallgrindEntry *entry_at(const OpfCallgrindGraph *graph, guint32 index)
{
  return graph->dump->entries->pdata[index];
}

static Lists new_lists(const OpfCallgrindDump *dump)
{
  Lists lists = {g_new(guint32, dump->contexts->len + 1), g_new(guint32, dump->entries->len + 1)};

  memset(lists.first, 0xff, (dump->contexts->len + 1) * sizeof *lists.first);
  return lists;
}

static void prepend(Lists *lists, guint32 context, guint32 entry)
{
  lists->next[entry] = lists->first[context];
  lists->first[context] = entry;
}

typedef struct {
  guint32 context, call;
} Step;

/* Appends what `start` leads to, each context after its callees. */
static void walk_from(OpfCallgrindGraph *graph, guint32 start, guint8 *is_seen)
{
  g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));

  is_seen[start] = TRUE;
  g_array_append_vals(steps, &(Step){start, graph->calls_out.first[start]}, 1);
  while (steps->len > 0) {
    Step *step = &g_array_index(steps, Step, steps->len - 1);
    if (step->call == OPF_NONE) {
      g_array_append_val(graph->order, step->context);
      g_array_set_size(steps, steps->len - 1);
      continue;
    }
    guint32 callee = entry_at(graph, step->call)->callee;
    step->call = graph->calls_out.next[step->call];
    if (!is_seen[callee])
      g_array_append_vals(steps, &(Step){callee, graph->calls_out.first[callee]}, 1);
    is_seen[callee] = TRUE;
  }
}

static void order_contexts(OpfCallgrindGraph *graph, const guint8 *is_called)
{
  guint n_contexts = graph->dump->contexts->len;
  g_autofree guint8 *is_seen = g_new0(guint8, n_contexts + 1);

  for (int takes_cycles = FALSE; takes_cycles <= TRUE; takes_cycles++)
    for (guint32 context = 0; context < n_contexts; context++)
      if (!is_seen[context] && (takes_cycles || !is_called[context]))
        walk_from(graph, context, is_seen);

  guint32 *order = (guint32 *)graph->order->data;
  for (guint i = 0; i < n_contexts / 2; i++) {
    guint32 other = order[n_contexts - 1 - i];
    order[n_contexts - 1 - i] = order[i];
    order[i] = other;
  }
}

/* Returns the depth of the deepest stack. */
static guint32 list_calls_in(OpfCallgrindGraph *graph)
{
  g_autofree guint32 *depths = g_new0(guint32, graph->order->len + 1);
  g_autofree guint8 *is_done = g_new0(guint8, graph->order->len + 1);
  guint32 deepest = 0;

  for (guint i = 0; i < graph->order->len; i++) {
    guint32 context = g_array_index(graph->order, guint32, i);
    is_done[context] = TRUE;
    deepest = MAX(deepest, depths[context] + 1);
    FOR_EACH_ENTRY(call, graph->calls_out, context)
    {
      guint32 callee = entry_at(graph, call)->callee;
      if (is_done[callee])
        continue;
      prepend(&graph->calls_in, callee, call);
      depths[callee] = MAX(depths[callee], depths[context] + 1);
    }
  }
  return deepest;
}

OpfCallgrindGraph *opf_callgrind_graph_new(const OpfCallgrindDump *dump, const OpfFrameId *frames,
                                           const OpfThreadId *threads, GError **error)
{
  g_autoptr(OpfCallgrindGraph) graph = g_new(OpfCallgrindGraph, 1);
  g_autofree guint8 *is_called = g_new0(guint8, dump->contexts->len + 1);

  *graph = (OpfCallgrindGraph){dump,
                               frames,
                               threads,
                               new_lists(dump),
                               new_lists(dump),
                               new_lists(dump),
                               g_array_new(FALSE, FALSE, sizeof(guint32))};
  for (guint32 i = dump->entries->len; i-- > 0;) {
    const OpfCallgrindEntry *entry = entry_at(graph, i);
    gboolean is_call = entry->callee != OPF_NONE;
    prepend(is_call ? &graph->calls_out : &graph->own, entry->context, i);
    graph->has_calls |= is_call;
    if (is_call && entry->callee != entry->context)
      is_called[entry->callee] = TRUE;
  }
  order_contexts(graph, is_called);
  if (list_calls_in(graph) <= OPF_MAX_STACK_DEPTH)
    return g_steal_pointer(&graph);
  opf_import_refuse_depth(error);
  return NULL;
}

void opf_callgrind_graph_free(OpfCallgrindGraph *graph)
{
  const Lists lists[] = {graph->own, graph->calls_out, graph->calls_in};

  for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
    g_free(lists[i].first);
    g_free(lists[i].next);
  }
  g_array_unref(graph->order);
  g_free(graph);
}

gboolean opf_callgrind_graph_has_calls(const OpfCallgrindGraph *graph)
{
  return graph->has_calls;
}

static Path *path_at(const Pass *pass, guint index)
{
  return &g_array_index(pass->paths, Path, index);
}

/* Continues the caller's paths through a call that brings `share` of the callee's costs. */
static void follow_call(Pass *pass, guint32 call, double share)
{
  Range outer = pass->paths_of[entry_at(pass->graph, call)->context];
  double weight = fmin(pass->weights[call], pass->total), left = share;
  guint heaviest = pass->paths->len;

  for (guint i = outer.first; i < outer.end; i++) {
    Path path = *path_at(pass, i);
    if (i > outer.first && path.share * weight < pass->grain)
      break;
    path.stack = opf_builder_stack(pass->builder, path.stack, pass->graph->frames[call]);
    path.share *= share;
    left -= path.share;
    g_array_append_val(pass->paths, path);
  }
  path_at(pass, heaviest)->share += left;
}

static int compare_paths(const void *a, const void *b)
{
  const Path *first = a, *second = b;

  if (first->share != second->share)
    return first->share > second->share ? -1 : 1;
  return (first->stack > second->stack) - (first->stack < second->stack);
}

static void find_paths(Pass *pass, guint32 context)
{
  const OpfCallgrindGraph *graph = pass->graph;
  guint32 heaviest = graph->calls_in.first[context];
  guint first = pass->paths->len;
  double total = 0;

  FOR_EACH_ENTRY(call, graph->calls_in, context)
  {
    total += pass->weights[call];
    heaviest = pass->weights[call] > pass->weights[heaviest] ? call : heaviest;
  }
  if (heaviest == OPF_NONE)
    g_array_append_vals(pass->paths, &(Path){OPF_NONE, 1}, 1);
  else if (total == 0)
    follow_call(pass, heaviest, 1);
  FOR_EACH_ENTRY(call, graph->calls_in, context)
  {
    if (pass->weights[call] > 0)
      follow_call(pass, call, pass->weights[call] / total);
    if (entry_at(graph, call)->context != entry_at(graph, heaviest)->context)
      pass->guessed += pass->weights[call];
  }
  pass->paths_of[context] = (Range){first, pass->paths->len};
  qsort(path_at(pass, first), pass->paths->len - first, sizeof(Path), compare_paths);
}

static void add_sample(const Pass *pass, guint32 entry, const Path *path, double weight)
{
  const OpfCallgrindGraph *graph = pass->graph;
  const OpfCallgrindContext *context =
      graph->dump->contexts->pdata[entry_at(graph, entry)->context];
  OpfSample sample = {.weight = weight,
                      .stack = opf_builder_stack(pass->builder, path->stack, graph->frames[entry]),
                      .thread = graph->threads[context->task],
                      .count = (guint32)fmin(weight, G_MAXUINT32),
                      .cpu = OPF_NO_CPU};

  opf_builder_add_sample(pass->builder, pass->event, &sample);
}

/* Large costs are split among the paths. What is too small for that fills one path after another,
 * so that each still gets its share of the whole. `left` starts as a copy of the weights. */
static void share_out(const Pass *pass, guint32 context, double *left)
{
  const Lists own = pass->graph->own;
  const Path *paths = path_at(pass, pass->paths_of[context].first);
  guint n_paths = pass->paths_of[context].end - pass->paths_of[context].first, at = 0;
  g_autofree double *rooms = g_new(double, n_paths);
  double total = 0, share = 0, given = 0;

  FOR_EACH_ENTRY(entry, own, context)
  {
    total += left[entry];
  }
  for (guint i = 0; i < n_paths; i++) {
    share += paths[i].share;
    rooms[i] = round(share * total) - given;
    given += rooms[i];
  }
  FOR_EACH_ENTRY(entry, own, context)
  {
    for (guint i = 0; n_paths > 1 && i < n_paths; i++) {
      double part = fmin(floor(pass->weights[entry] * paths[i].share), left[entry]);
      if (part < pass->grain)
        break;
      add_sample(pass, entry, &paths[i], part);
      left[entry] -= part;
      rooms[i] -= part;
    }
  }
  FOR_EACH_ENTRY(entry, own, context)
  {
    while (left[entry] > 0) {
      while (at + 1 < n_paths && rooms[at] < 1)
        at++;
      double part = at + 1 < n_paths ? fmin(left[entry], rooms[at]) : left[entry];
      add_sample(pass, entry, &paths[at], part);
      left[entry] -= part;
      rooms[at] -= part;
    }
  }
}

double opf_callgrind_graph_add_samples(const OpfCallgrindGraph *graph, const double *weights,
                                       OpfBuilder *builder, OpfEventId event)
{
  guint n_contexts = graph->order->len, n_entries = graph->dump->entries->len;
  g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
  g_autofree Range *paths_of = g_new0(Range, n_contexts + 1);
  g_autofree double *left = g_memdup2(weights, n_entries * sizeof *weights);
  Pass pass = {graph, weights, builder, event, .paths = paths, .paths_of = paths_of};

  for (guint32 i = 0; i < n_entries; i++)
    pass.total += entry_at(graph, i)->callee == OPF_NONE ? weights[i] : 0;
  pass.grain = fmax(1, pass.total * fmax(LEAST_SHARE, n_contexts / PATHS_IN_ALL));
  for (guint i = 0; i < n_contexts && pass.total > 0; i++) {
    find_paths(&pass, g_array_index(graph->order, guint32, i));
    share_out(&pass, g_array_index(graph->order, guint32, i), left);
  }
  return pass.guessed;
}
