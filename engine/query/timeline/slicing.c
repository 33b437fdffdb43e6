#include "query/timeline/slicing.h"

#include "base/units.h"
#include "query/filter/expander.h"
#include "query/timeline/placer.h"
#include "query/work.h"

/* The recorder keeps the moment of each wait from this length on. */
#define EXACT_WAIT (2 * OPF_NS_PER_MS)
/* What a sample stands for if its weight is no time and its rate is unknown. */
#define USUAL_PERIOD ((double)OPF_NS_PER_MS)
/* In a longer gap between two samples, the thread did not run. */
#define GAP_PERIODS 2
/* Where waits are known too, a gap is only what their sums left over, unless it is a pause. */
#define LONGEST_GAP (50.0 * OPF_NS_PER_MS)

typedef struct {
  const OpfTree *tree;
  const OpfFilter *filter;
  guint32 *stack_nodes; /* by stack plus one; OPF_NONE if the tree lacks it */
  const guint8 *is_rootless;
  double unit; /* nanoseconds in a unit of a running sample's weight, or 0 */
  double period;
  OpfPlacer *placers; /* these two by thread plus one */
  OpfChartLane *lanes;
} Slicer;

/* The tree is what has samples of the merged stacks, in the same order. */
static guint32 *find_stack_nodes(const OpfTree *tree, const OpfExpandedStacks *merged)
{
  gsize n_stacks = (gsize)merged->profile->n_stacks + 1;
  guint32 *stack_nodes = OPF_NEW_LARGE(guint32, n_stacks);
  g_autofree guint32 *row_nodes = OPF_NEW_LARGE(guint32, merged->n_rows);
  guint32 node = 1;

  row_nodes[OPF_ROOT] = OPF_ROOT;
  for (guint32 row = 1; row < merged->n_rows; row++) {
    while (node < tree->n_nodes && tree->nodes[node].kind != OPF_NODE_FUNCTION)
      node++;
    gboolean is_next = node < tree->n_nodes &&
                       tree->nodes[node].parent == row_nodes[merged->rows[row].parent] &&
                       tree->nodes[node].id == opf_expanded_function(merged, row);
    row_nodes[row] = is_next ? node++ : OPF_NONE;
  }
  for (gsize i = 0; i < n_stacks; i++)
    stack_nodes[i] = merged->by_stack[i] == OPF_NONE ? OPF_NONE : row_nodes[merged->by_stack[i]];
  return stack_nodes;
}

/* A wait whose stack does not end in its cause has a node of its own, among the first children. */
static guint32 find_wait_node(const OpfTree *tree, guint32 node, OpfThreadState state)
{
  for (guint32 child = node + 1;
       child < tree->nodes[node].end && tree->nodes[child].kind == OPF_NODE_WAIT; child++)
    if (tree->nodes[child].id == state)
      return child;
  return node;
}

static void measure_period(Slicer *slicer)
{
  const OpfSource *source = &slicer->filter->sources[0];
  const OpfEvent *event = &slicer->filter->profile->events[source->event];
  double count = (double)source->samples->total_count;

  slicer->unit = source->scale * opf_unit_nanoseconds(slicer->filter->unit);
  slicer->period = event->frequency > 0 ? (double)OPF_NS_PER_SECOND / (double)event->frequency
                   : slicer->unit > 0 && count > 0 && !source->waits
                       ? source->samples->total_weight * slicer->unit / count
                       : USUAL_PERIOD;
}

static guint64 whole_nanoseconds(double length)
{
  return length > 0 ? (guint64)MIN(length, (double)G_MAXINT64) : 0;
}

static OpfClaim claim_of(const Slicer *slicer, const OpfSource *source, gsize i)
{
  const OpfSamples *samples = source->samples;
  OpfClaim claim = {{opf_samples_time(samples, i)}};

  if (source->waits) {
    claim.length = whole_nanoseconds(opf_samples_weight(samples, i));
    claim.slice.kind = opf_source_state(source, i) == OPF_THREAD_PREEMPTED ? OPF_SLICE_PREEMPTED
                                                                           : OPF_SLICE_SLEEPING;
    claim.slice.is_moved = opf_samples_count(samples, i) > 1 || claim.length < EXACT_WAIT;
  } else {
    claim.length = whole_nanoseconds(
        slicer->unit > 0 ? opf_samples_weight(samples, i) * slicer->unit : slicer->period);
    claim.slice.kind = opf_samples_count(samples, i) > 0 ? OPF_SLICE_SAMPLE : OPF_SLICE_UNSAMPLED;
    claim.slice.is_moved = opf_samples_count(samples, i) == 0;
  }
  return claim;
}

/* What the filter leaves out takes its time all the same, so that a filter moves nothing. */
static void add_sample(Slicer *slicer, const OpfSource *source, gsize i)
{
  const OpfFilter *filter = slicer->filter;
  guint32 slot = opf_samples_thread(source->samples, i) + 1;

  if (filter->thread_passes && !filter->thread_passes[slot])
    return;
  OpfClaim claim = claim_of(slicer, source, i);
  OpfChartLane *lane = &slicer->lanes[slot];
  guint32 node = i >= source->first && i < source->end && opf_filter_selects(filter, source, i)
                     ? slicer->stack_nodes[(guint32)(opf_samples_stack(source->samples, i) + 1)]
                     : OPF_NONE;

  if (node != OPF_NONE && source->waits) {
    node = find_wait_node(slicer->tree, node, opf_source_state(source, i));
    lane->waiting += opf_samples_weight(source->samples, i);
  } else if (node != OPF_NONE) {
    lane->running += opf_filter_weight(filter, source, i);
    lane->n_samples += opf_samples_count(source->samples, i);
  }
  claim.slice.node = node;
  opf_placer_add(&slicer->placers[slot], claim);
}

static gboolean add_samples(Slicer *slicer, GCancellable *cancellable, GError **error)
{
  const OpfSource *sources = slicer->filter->sources;
  gsize left[2] = {0};

  for (guint i = 0; i < slicer->filter->n_sources; i++)
    left[i] = sources[i].samples->has_times ? sources[i].samples->length : 0;
  for (gsize round = 0; left[0] > 0 || left[1] > 0; round++) {
    if (opf_should_stop(round, cancellable, error))
      return FALSE;
    guint latest =
        left[0] == 0 || (left[1] > 0 && opf_samples_time(sources[1].samples, left[1] - 1) >
                                            opf_samples_time(sources[0].samples, left[0] - 1));
    add_sample(slicer, &sources[latest], --left[latest]);
  }
  return TRUE;
}

static guint32 function_flags(const OpfTree *tree, guint32 node)
{
  if (tree->nodes[node].kind == OPF_NODE_WAIT)
    return OPF_FUNCTION_WAIT;
  return tree->filter->profile->functions[tree->nodes[node].id].flags;
}

/* By node: whether the callers of its stack's first frame are unknown. */
static guint8 *find_rootless(const OpfTree *tree)
{
  guint8 *is_rootless = g_new0(guint8, tree->n_nodes);

  is_rootless[OPF_ROOT] = TRUE;
  for (guint32 top = 1; top < tree->n_nodes; top = tree->nodes[top].end)
    if (tree->nodes[top].end <= 1U << OPF_SLICE_GRAFT_BITS &&
        (function_flags(tree, top) &
         (OPF_FUNCTION_UNSAMPLED | OPF_FUNCTION_WAIT | OPF_FUNCTION_TRUNCATED)))
      memset(is_rootless + top, TRUE, tree->nodes[top].end - top);
  return is_rootless;
}

/* Two waits of one cause are still two waits. */
static guint32 find_common_caller(const OpfTree *tree, guint32 node, guint32 other)
{
  while (node != OPF_ROOT && (other < node || other >= tree->nodes[node].end ||
                              (function_flags(tree, node) & OPF_FUNCTION_WAIT)))
    node = tree->nodes[node].parent;
  return node;
}

static void continue_calls(const Slicer *slicer, OpfSlices *slices)
{
  double longest_gap =
      MAX(GAP_PERIODS * slicer->period, slicer->filter->has_waits ? LONGEST_GAP : 0);
  guint32 previous = OPF_ROOT, first_rootless = 0;

  for (guint32 i = 0; i < slices->length; i++) {
    OpfSlice *slice = &slices->items[i];
    double length = (double)(slice->end - opf_slice_start(slices, i));

    if (slice->node == OPF_NONE || (slice->kind == OPF_SLICE_GAP && length > longest_gap)) {
      *slice = (OpfSlice){slice->end, OPF_ROOT, .kind = OPF_SLICE_BLANK};
    } else if (slicer->is_rootless[slice->node]) {
      slice->graft = slice->node;
      slice->node = OPF_ROOT;
      continue;
    }
    guint32 common =
        first_rootless < i ? find_common_caller(slicer->tree, previous, slice->node) : OPF_ROOT;
    while (first_rootless < i)
      slices->items[first_rootless++].node = common;
    previous = slice->node;
    first_rootless = i + 1;
  }
}

static void clear_lane(gpointer lane)
{
  opf_slices_clear(&((OpfChartLane *)lane)->slices);
}

GArray *opf_slice_threads(const OpfTree *tree, GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = tree->filter->profile;
  const OpfMergedStacks *merged =
      opf_expanded_stacks_merged(tree->filter->stacks, cancellable, error);
  if (!merged)
    return NULL;

  gsize n_slots = (gsize)profile->n_threads + 1;
  g_autoptr(GArray) result = g_array_new(FALSE, FALSE, sizeof(OpfChartLane));
  g_autofree guint32 *stack_nodes = find_stack_nodes(tree, &merged->stacks);
  g_autofree OpfPlacer *placers = g_new0(OpfPlacer, n_slots);
  g_autofree OpfChartLane *lanes = g_new0(OpfChartLane, n_slots);
  g_autofree guint8 *is_rootless = find_rootless(tree);
  Slicer slicer = {tree,        tree->filter,       stack_nodes,
                   is_rootless, .placers = placers, .lanes = lanes};

  g_array_set_clear_func(result, clear_lane);
  for (gsize slot = 0; slot < n_slots; slot++)
    placers[slot].floor = MAX(profile->start, slot > 0 ? profile->threads[slot - 1].start : 0);
  if (tree->filter->n_sources > 0)
    measure_period(&slicer);
  gboolean is_done = add_samples(&slicer, cancellable, error);
  for (gsize slot = 0; slot < n_slots; slot++) {
    OpfChartLane *lane = &lanes[slot];

    lane->thread = (OpfThreadId)(slot - 1);
    opf_placer_finish(&placers[slot], &lane->slices);
    if (!is_done || lane->slices.length == 0 || (lane->running == 0 && lane->waiting == 0)) {
      clear_lane(lane);
      continue;
    }
    continue_calls(&slicer, &lane->slices);
    opf_slices_index(&lane->slices);
    g_array_append_val(result, *lane);
  }
  return is_done ? g_steal_pointer(&result) : NULL;
}
