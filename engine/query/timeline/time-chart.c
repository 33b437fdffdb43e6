#include "query/timeline/time-chart.h"

#include "query/timeline/slicing.h"
#include "query/work.h"

#define LEAST_CHAPTER_SAMPLES 10

typedef struct {
  OpfTimeChart chart;
  GArray *lanes;
} StoredChart;

static OpfQuery *new_plain_query(const OpfQuery *query)
{
  OpfQuery *plain = opf_query_copy(query);

  plain->from = 0;
  plain->to = OPF_TIME_END;
  plain->inverted = FALSE;
  plain->separation = OPF_SEPARATE_NONE;
  return plain;
}

gboolean opf_time_chart_applies(const OpfFilter *filter)
{
  for (guint i = 0; i < filter->n_sources; i++)
    if (filter->sources[i].samples->has_times)
      return filter->profile->end > filter->profile->start;
  return FALSE;
}

gboolean opf_time_chart_is_same(const OpfQuery *a, const OpfQuery *b)
{
  g_autoptr(OpfQuery) first = new_plain_query(a), second = new_plain_query(b);
  return opf_query_equal(first, second);
}

static OpfFilter *ask(const OpfFilter *filter, const char *event, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr(OpfQuery) query = new_plain_query(filter->query);

  if (event)
    opf_query_set_event(query, event);
  /* Idle time takes its room in a chart anyway, and without it every call would be in shreds. */
  if (query->sets[OPF_SET_ACCOUNT_PARTS]->len == OPF_N_ACCOUNT_PARTS - 1 && event &&
      !opf_query_allows(query, OPF_SET_ACCOUNT_PARTS, OPF_ACCOUNT_IDLE))
    opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, NULL, 0);
  return opf_query_equal(query, filter->query)
             ? opf_filter_ref(filter)
             : opf_filter_new(filter->profile, query, cancellable, error);
}

OpfTree *opf_time_chart_plain_tree(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error)
{
  g_autoptr(OpfFilter) plain = ask(filter, NULL, cancellable, error);
  return plain ? opf_tree_new(plain, cancellable, error) : NULL;
}

/* CPU time and waits are always shown together. They also stand in for the heap's events, whose
 * samples are sums and have no length. Another event is shown alone. */
static OpfTree *new_tree(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  if (filter->n_sources > 0 && opf_has_wall_clock(filter->profile)) {
    g_autoptr(OpfFilter) both = ask(filter, OPF_EVENT_WALL_CLOCK, cancellable, error);
    if (!both)
      return NULL;
    if (filter->has_waits ||
        (filter->profile->events[filter->sources[0].event].flags & OPF_EVENT_OF_HEAP) ||
        both->sources[0].event == filter->sources[0].event)
      return opf_tree_new(both, cancellable, error);
  }
  return opf_time_chart_plain_tree(filter, cancellable, error);
}

static OpfChartNode *fold_nodes(const OpfTree *tree, const GArray *unfolded)
{
  g_autoptr(OpfFolds) folds = opf_folds_new();
  OpfChartNode *nodes = OPF_NEW_LARGE(OpfChartNode, tree->n_nodes);

  for (guint i = 0; unfolded && i < unfolded->len; i++)
    opf_id_map_set(&folds->opened, g_array_index(unfolded, OpfFunctionId, i), TRUE);
  g_autofree OpfFoldedNode *folded = opf_fold_tree(folds, tree);
  nodes[OPF_ROOT] = (OpfChartNode){OPF_ROOT, OPF_ROOT};
  for (guint32 node = 1; node < tree->n_nodes; node++) {
    OpfFoldedNode row = folded[node];
    nodes[node] = (OpfChartNode){row.first, folded[tree->nodes[row.first].parent].first, row.depth,
                                 row.n_folded, row.kind};
  }
  return nodes;
}

static void find_chapters(const OpfTree *tree, OpfChartNode *nodes)
{
  g_autofree guint8 *chapters = opf_function_chapters(tree->filter->profile);

  for (guint32 node = 1; node < tree->n_nodes; node++) {
    nodes[node].chapter = nodes[tree->nodes[node].parent].chapter;
    if (!nodes[node].chapter && tree->nodes[node].kind == OPF_NODE_FUNCTION)
      nodes[node].chapter = chapters[tree->nodes[node].id];
  }
}

/* Every program loads libraries and exits, which alone is no story. */
static void measure_lane(OpfChartLane *lane, const OpfChartNode *nodes)
{
  guint32 n_telling = 0;

  for (guint32 i = 0; i < lane->slices.length; i++) {
    const OpfSlice *slice = &lane->slices.items[i];
    OpfChapter chapter = opf_slice_chapter(nodes, slice);

    lane->depth = MAX(lane->depth, opf_slice_depth(nodes, slice));
    n_telling += slice->kind == OPF_SLICE_SAMPLE && chapter != OPF_CHAPTER_NONE &&
                 chapter != OPF_CHAPTER_LIBRARIES && chapter != OPF_CHAPTER_EXIT;
  }
  lane->has_chapters = n_telling >= LEAST_CHAPTER_SAMPLES;
}

static int compare_busy(gconstpointer first, gconstpointer second)
{
  const OpfChartLane *a = first, *b = second;
  return (a->running < b->running) - (a->running > b->running);
}

OpfTimeChart *opf_time_chart_new(const OpfFilter *filter, const GArray *unfolded,
                                 GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfTree) tree = new_tree(filter, cancellable, error);
  GArray *lanes = tree ? opf_slice_threads(tree, cancellable, error) : NULL;
  if (!lanes)
    return NULL;

  StoredChart *stored = g_atomic_rc_box_new0(StoredChart);
  OpfChartNode *nodes = fold_nodes(tree, unfolded);
  find_chapters(tree, nodes);
  for (guint i = 0; i < lanes->len; i++)
    measure_lane(&g_array_index(lanes, OpfChartLane, i), nodes);
  g_array_sort(lanes, compare_busy);
  *stored =
      (StoredChart){{opf_tree_ref(tree), nodes, (const OpfChartLane *)lanes->data, lanes->len,
                     opf_span_rows_stacked(filter), opf_span_notes_of(tree->filter), filter->since},
                    lanes};
  return &stored->chart;
}

static void clear_chart(gpointer data)
{
  StoredChart *stored = data;

  g_array_unref(stored->lanes);
  g_array_unref(stored->chart.span_rows);
  opf_span_notes_clear(&stored->chart.span_notes);
  g_free(stored->chart.nodes);
  opf_tree_unref(stored->chart.tree);
}

void opf_time_chart_unref(OpfTimeChart *chart)
{
  g_atomic_rc_box_release_full(chart, clear_chart);
}

void opf_time_chart_unfold(const OpfTimeChart *chart, guint32 head, GArray *unfolded)
{
  const OpfNode *nodes = chart->tree->nodes;

  for (guint32 node = head; node < nodes[head].end;) {
    if (chart->nodes[node].head == head)
      g_array_append_vals(unfolded, &nodes[node++].id, 1);
    else
      node = nodes[node].end;
  }
}
