#include "formats/estimate.h"

#include "query/names.h"

#include <math.h>
#include <stdlib.h>

/* The ways to reach a function multiply with each level, so each keeps only the likeliest. */
#define CONTEXTS_IN_ALL 500000U
#define MOST_CONTEXTS 1024U

/* A stack that a function is called from, and the share of its cost that falls to it. */
typedef struct {
  OpfStackId stack;
  double share;
} Context;

typedef struct {
  OpfFunctionId caller; /* or OPF_NONE */
  OpfFunctionId callee;
  OpfFrameId site;
  double weight;
} Call;

typedef struct {
  guint first, end;
} Range;

typedef struct {
  Range calls_in, calls_out;
  Range contexts; /* the heaviest first; empty until it is the function's turn */
  gboolean is_seen;
} Function;

typedef struct {
  OpfBuilder *builder;
  const OpfProfile *profile;
  Function *functions;
  GArray *calls, *contexts;
  guint budget; /* of contexts for one function */
} Graph;

static int compare_callers(const void *a, const void *b)
{
  const Call *left = a, *right = b;
  return left->caller < right->caller ? -1 : left->caller > right->caller;
}

static int compare_callees(const void *a, const void *b)
{
  const Call *left = a, *right = b;

  if (left->callee != right->callee)
    return left->callee < right->callee ? -1 : 1;
  return left->site < right->site ? -1 : left->site > right->site;
}

/* One call for each site and callee, sorted by callee. */
static GArray *collect_calls(const OpfProfile *profile, OpfEventId event)
{
  GArray *calls = g_array_new(FALSE, FALSE, sizeof(Call));
  guint length = 0;

  for (const OpfArc *arc = profile->arcs; arc < profile->arcs + profile->n_arcs; arc++) {
    Call call = {opf_frame_function(profile, arc->caller), opf_frame_function(profile, arc->callee),
                 arc->caller, arc->weight};
    if (arc->event == event && arc->weight > 0 && call.caller != call.callee)
      g_array_append_val(calls, call);
  }
  g_array_sort(calls, compare_callees);
  Call *items = (Call *)calls->data;
  for (guint i = 0; i < calls->len; i++) {
    if (length > 0 && compare_callees(&items[length - 1], &items[i]) == 0)
      items[length - 1].weight += items[i].weight;
    else
      items[length++] = items[i];
  }
  return g_array_set_size(calls, length);
}

/* Appends what `start` leads to, each function after its callees. */
static void walk_from(Graph *graph, const Call *by_caller, OpfFunctionId start, GArray *order)
{
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(OpfFunctionId));

  graph->functions[start].is_seen = TRUE;
  g_array_append_val(path, start);
  while (path->len > 0) {
    OpfFunctionId id = g_array_index(path, OpfFunctionId, path->len - 1);
    Range *left = &graph->functions[id].calls_out;
    if (left->first == left->end) {
      g_array_append_val(order, id);
      g_array_set_size(path, path->len - 1);
      continue;
    }
    OpfFunctionId callee = by_caller[left->first++].callee;
    if (!graph->functions[callee].is_seen)
      g_array_append_val(path, callee);
    graph->functions[callee].is_seen = TRUE;
  }
}

static void extend(Range *range, guint index)
{
  if (range->first == range->end)
    range->first = index;
  range->end = index + 1;
}

static gboolean is_entry(const Graph *graph, OpfFunctionId id)
{
  Range calls = graph->functions[id].calls_in;
  return calls.first == calls.end ||
         g_array_index(graph->calls, Call, calls.end - 1).caller == OPF_NONE;
}

/* From its end, callers come before callees, but for the calls that close a cycle. */
static GArray *order_functions(Graph *graph)
{
  g_autoptr(GArray) sorted = g_array_copy(graph->calls);
  GArray *order = g_array_new(FALSE, FALSE, sizeof(OpfFunctionId));

  g_array_sort(sorted, compare_callers);
  const Call *by_caller = (const Call *)sorted->data;
  for (guint i = 0; i < sorted->len; i++) {
    extend(&graph->functions[g_array_index(graph->calls, Call, i).callee].calls_in, i);
    if (by_caller[i].caller != OPF_NONE)
      extend(&graph->functions[by_caller[i].caller].calls_out, i);
  }
  for (int pass = 0; pass < 2; pass++)
    for (OpfFunctionId id = 0; id < graph->profile->n_functions; id++)
      if (!graph->functions[id].is_seen && (pass > 0 || is_entry(graph, id)))
        walk_from(graph, by_caller, id, order);
  return order;
}

static void add_context(Graph *graph, OpfStackId stack, double share)
{
  g_array_append_vals(graph->contexts, &(Context){stack, share}, 1);
}

static gboolean is_usable(const Graph *graph, const Call *call)
{
  return call->caller == OPF_NONE || graph->functions[call->caller].contexts.end > 0;
}

static void inherit_contexts(Graph *graph, const Call *call, double share)
{
  Range range = graph->functions[call->caller].contexts;
  double kept = 0;

  range.end = MIN(range.end, range.first + 1 + (guint)(share * graph->budget));
  for (guint i = range.first; i < range.end; i++)
    kept += g_array_index(graph->contexts, Context, i).share;
  for (guint i = range.first; i < range.end; i++) {
    Context outer = g_array_index(graph->contexts, Context, i);
    add_context(graph, opf_builder_stack(graph->builder, outer.stack, call->site),
                share * outer.share / kept);
  }
}

static int compare_contexts(const void *a, const void *b)
{
  const Context *left = a, *right = b;

  if (left->share != right->share)
    return left->share > right->share ? -1 : 1;
  return left->stack < right->stack ? -1 : left->stack > right->stack;
}

static void find_contexts(Graph *graph, Function *function)
{
  const Call *calls = (const Call *)graph->calls->data;
  guint first = graph->contexts->len;
  double total = 0;

  for (guint i = function->calls_in.first; i < function->calls_in.end; i++)
    total += is_usable(graph, &calls[i]) ? calls[i].weight : 0;
  for (guint i = function->calls_in.first; i < function->calls_in.end; i++) {
    if (calls[i].caller == OPF_NONE)
      add_context(graph, OPF_NONE, calls[i].weight / total);
    else if (is_usable(graph, &calls[i]))
      inherit_contexts(graph, &calls[i], calls[i].weight / total);
  }
  if (total == 0)
    add_context(graph, OPF_NONE, 1);
  function->contexts = (Range){first, graph->contexts->len};
  qsort(&g_array_index(graph->contexts, Context, first), graph->contexts->len - first,
        sizeof(Context), compare_contexts);
}

static int compare_hits(const void *a, const void *b, void *profile)
{
  const OpfHit *left = a, *right = b;
  OpfFunctionId first = opf_frame_function(profile, left->frame);
  OpfFunctionId second = opf_frame_function(profile, right->frame);

  if (first != second)
    return first < second ? -1 : 1;
  if (left->sample.thread != right->sample.thread)
    return left->sample.thread < right->sample.thread ? -1 : 1;
  return left->sample.cpu - right->sample.cpu;
}

/* Deals a hit out to contexts, in proportion to the room that each has left of `total_room`. */
static void deal(Graph *graph, OpfEventId event, OpfHit hit, Range contexts, double *rooms,
                 double total_room)
{
  for (guint i = contexts.first; i < contexts.end && hit.sample.weight > 0; i++, rooms++) {
    OpfSample part = hit.sample;
    if (i + 1 < contexts.end && *rooms < total_room) {
      part.weight = MIN(round(part.weight * *rooms / total_room), part.weight);
      part.count = (guint32)round(part.count * MAX(part.weight, 0) / hit.sample.weight);
    }
    total_room -= *rooms;
    if (part.weight <= 0)
      continue;
    *rooms -= part.weight;
    hit.sample.weight -= part.weight;
    hit.sample.count -= part.count;
    part.stack = opf_builder_stack(graph->builder, g_array_index(graph->contexts, Context, i).stack,
                                   hit.frame);
    opf_builder_add_sample(graph->builder, event, &part);
  }
}

/* Rounding each of a function's hits alone would add up to a bias, so each context's whole part is
 * fixed first. */
static void share_out(Graph *graph, OpfEventId event, const OpfHit *first, const OpfHit *end)
{
  Range contexts = graph->functions[opf_frame_function(graph->profile, first->frame)].contexts;
  g_autofree double *rooms = g_new(double, contexts.end - contexts.first);
  double total = 0, share = 0, given = 0;

  for (const OpfHit *hit = first; hit < end; hit++)
    total += hit->sample.weight;
  for (guint i = contexts.first; i < contexts.end; i++) {
    share += g_array_index(graph->contexts, Context, i).share;
    rooms[i - contexts.first] = round(share * total) - given;
    given += rooms[i - contexts.first];
  }
  for (const OpfHit *hit = first; hit < end; total -= hit->sample.weight, hit++)
    deal(graph, event, *hit, contexts, rooms, total);
}

void opf_estimate_stacks(OpfBuilder *builder, OpfEventId event, OpfEventId arc_event, GArray *hits)
{
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_autofree Function *functions = g_new0(Function, profile->n_functions);
  g_autoptr(GArray) calls = collect_calls(profile, arc_event);
  g_autoptr(GArray) contexts = g_array_new(FALSE, FALSE, sizeof(Context));
  Graph graph = {builder,   profile,
                 functions, calls,
                 contexts,  MIN(CONTEXTS_IN_ALL / (profile->n_functions + 1), MOST_CONTEXTS)};
  g_autoptr(GArray) order = order_functions(&graph);

  for (guint i = order->len; i-- > 0;)
    find_contexts(&graph, &functions[g_array_index(order, OpfFunctionId, i)]);

  g_array_sort_with_data(hits, compare_hits, profile);
  OpfHit *items = (OpfHit *)hits->data;
  for (guint first = 0, end = 0; first < hits->len; first = end) {
    while (end < hits->len && compare_hits(&items[first], &items[end], profile) == 0)
      end++;
    share_out(&graph, event, items + first, items + end);
  }

  OpfEvent row = profile->events[event];
  row.flags |= calls->len > 0 ? OPF_EVENT_ESTIMATED : OPF_EVENT_WITHOUT_STACKS;
  opf_builder_set(builder, OPF_TABLE_EVENTS, event, &row);
}
