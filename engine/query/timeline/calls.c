#include "query/timeline/calls.h"

/* A chapter goes on through an interruption of up to so many columns. */
#define CHAPTER_GAP 5
#define FETCHED_CALLERS 24

/* A box that reaches up to the latest slice. */
typedef struct {
  OpfCallee callee;
  guint32 call; /* an index, in the rows that are wanted */
} OpenBox;

typedef struct {
  const OpfTimeChart *chart;
  GArray *calls;
  guint32 first_row, end_row;
  OpenBox *open; /* by row */
  guint32 n_open;
} Stacker;

static void show_slice(GArray *shown, const OpfSlices *slices, guint32 index, guint64 column_start)
{
  OpfShownSlice next = {opf_slice_start(slices, index), slices->items[index].end, index};

  if (shown->len > 0) {
    OpfShownSlice *previous = &g_array_index(shown, OpfShownSlice, shown->len - 1);
    previous->end = next.start = CLAMP(column_start, previous->end, next.start);
  }
  g_array_append_val(shown, next);
}

/* Columns begin at multiples of their length, so the choice stays the same as the picture moves.
 * Each is looked at in another place, or work that is in step with them would seem to be all. */
static GArray *choose_slices(const OpfSlices *slices, OpfColumns columns)
{
  GArray *shown = g_array_new(FALSE, FALSE, sizeof(OpfShownSlice));
  guint64 step = opf_column_length(columns), end = slices->items[slices->length - 1].end;
  guint64 from = MAX(columns.from, slices->start), to = MIN(columns.to, end);
  guint32 next = 0;

  for (guint64 column = from / step; from < to && column <= (to - 1) / step; column++) {
    guint64 start = column * step;
    guint64 time = start + MIN(opf_hash_mix(column) % step, end - 1 - start);

    if (next > 0 && time < slices->items[next - 1].end)
      continue;
    next = opf_slices_find(slices, next, time) + 1;
    show_slice(shown, slices, next - 1, start);
  }
  return shown;
}

static void close_boxes(Stacker *stacker, guint32 n_kept, const OpfShownSlice *last)
{
  for (guint32 row = MAX(n_kept, stacker->first_row); row < MIN(stacker->n_open, stacker->end_row);
       row++) {
    OpfCall *call = &g_array_index(stacker->calls, OpfCall, stacker->open[row].call);
    call->end = last->end;
    call->last = last->slice;
  }
}

static void open_boxes(Stacker *stacker, guint32 n_kept, const OpfShownSlice *first)
{
  for (guint32 row = MAX(n_kept, stacker->first_row); row < MIN(stacker->n_open, stacker->end_row);
       row++) {
    OpfCall call = {.start = first->start,
                    .callee = stacker->open[row].callee,
                    .row = row,
                    .parent = row > stacker->first_row ? stacker->open[row - 1].call : OPF_NONE,
                    .first = first->slice};
    stacker->open[row].call = stacker->calls->len;
    g_array_append_val(stacker->calls, call);
  }
}

static gboolean is_open(const Stacker *stacker, guint32 row, OpfCallee callee)
{
  return row < stacker->n_open && stacker->open[row].callee.node == callee.node &&
         stacker->open[row].callee.graft == callee.graft;
}

/* Writes the slice's callees over the open ones, and returns how many rows stay as they were. */
static guint32 write_path(Stacker *stacker, const OpfSlice *slice)
{
  const OpfChartNode *nodes = stacker->chart->nodes;
  guint32 head = nodes[slice->node].head, row = nodes[head].level;

  for (guint32 graft = nodes[slice->graft].head; graft != OPF_ROOT; graft = nodes[graft].caller) {
    guint32 end = row + nodes[graft].level;
    if (is_open(stacker, end - 1, (OpfCallee){slice->node, graft}))
      return end;
    stacker->open[end - 1].callee = (OpfCallee){slice->node, graft};
  }
  for (; row > 0 && !is_open(stacker, row - 1, (OpfCallee){head}); head = nodes[head].caller)
    stacker->open[--row].callee = (OpfCallee){head};
  return row;
}

/* The way from a node to its root is a chain of cache misses. Taking one step for all slices at a
 * time lets them overlap, and leaves the nodes in the cache for write_path(). */
static void fetch_paths(const OpfChartNode *nodes, const OpfSlices *slices, const GArray *shown)
{
  g_autofree guint32 *steps = g_new(guint32, shown->len);

  for (guint i = 0; i < shown->len; i++)
    steps[i] = slices->items[g_array_index(shown, OpfShownSlice, i).slice].node;
  for (guint round = 0; round < FETCHED_CALLERS; round++) {
    for (guint i = 0; i < shown->len; i++) {
      steps[i] = nodes[steps[i]].caller;
      __builtin_prefetch(&nodes[steps[i]]);
    }
  }
}

OpfLaneLayout opf_lane_lay_out(const OpfTimeChart *chart, const OpfChartLane *lane,
                               OpfColumns columns, guint32 first_row, guint32 end_row)
{
  OpfLaneLayout layout = {g_array_new(FALSE, FALSE, sizeof(OpfCall)),
                          choose_slices(&lane->slices, columns)};
  g_autofree OpenBox *open = g_new0(OpenBox, lane->depth + 1);
  Stacker stacker = {chart, layout.calls, first_row, end_row, open};
  const OpfShownSlice *shown = NULL;

  fetch_paths(chart->nodes, &lane->slices, layout.slices);
  for (guint i = 0; i < layout.slices->len; i++) {
    const OpfShownSlice *next = &g_array_index(layout.slices, OpfShownSlice, i);
    const OpfSlice *slice = &lane->slices.items[next->slice];
    guint32 n_kept = write_path(&stacker, slice);

    if (shown)
      close_boxes(&stacker, n_kept, shown);
    stacker.n_open = opf_slice_depth(chart->nodes, slice);
    open_boxes(&stacker, n_kept, next);
    shown = next;
  }
  if (shown)
    close_boxes(&stacker, 0, shown);
  return layout;
}

void opf_lane_layout_clear(OpfLaneLayout *layout)
{
  g_clear_pointer(&layout->calls, g_array_unref);
  g_clear_pointer(&layout->slices, g_array_unref);
}

/* Of the boxes that end near `start`, the one of this chapter; or NULL. */
static OpfChapterBox *find_recent(GArray *boxes, OpfChapter chapter, guint64 start, guint64 gap)
{
  for (guint i = boxes->len; i-- > 0;) {
    OpfChapterBox *box = &g_array_index(boxes, OpfChapterBox, i);
    if (start - box->end > gap)
      break;
    if (box->chapter == chapter && start - box->end <= box->end - box->resumed)
      return box;
  }
  return NULL;
}

GArray *opf_lane_chapters(const OpfTimeChart *chart, const OpfChartLane *lane,
                          const OpfLaneLayout *layout, OpfColumns columns)
{
  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(OpfChapterBox));
  guint64 gap = CHAPTER_GAP * opf_column_length(columns);

  for (guint i = 0; lane->has_chapters && i < layout->slices->len; i++) {
    const OpfShownSlice *shown = &g_array_index(layout->slices, OpfShownSlice, i);
    OpfChapterBox next = {shown->start, shown->end,
                          opf_slice_chapter(chart->nodes, &lane->slices.items[shown->slice]),
                          shown->start};
    OpfChapterBox *recent = find_recent(boxes, next.chapter, next.start, gap);

    if (recent) {
      recent->resumed = recent->end < next.start ? next.start : recent->resumed;
      recent->end = next.end;
      g_array_set_size(boxes, (guint)(recent - (OpfChapterBox *)boxes->data) + 1);
    } else if (next.chapter != OPF_CHAPTER_NONE) {
      g_array_append_val(boxes, next);
    }
  }
  return boxes;
}

/* The chart's first slices may lack callers, as it has no sample before them. */
static gboolean may_begin_earlier(const OpfTimeChart *chart, const OpfChartLane *lane,
                                  guint32 first)
{
  const OpfSlice *slices = lane->slices.items;

  if (chart->since == 0 ||
      (lane->thread != OPF_NONE &&
       chart->tree->filter->profile->threads[lane->thread].start >= chart->since))
    return FALSE;
  while (first > 0 && slices[first - 1].node == OPF_ROOT &&
         slices[first - 1].kind != OPF_SLICE_BLANK)
    first--;
  return first == 0;
}

OpfCallFacts opf_call_facts(const OpfTimeChart *chart, const OpfChartLane *lane,
                            const OpfCall *call)
{
  const OpfSlices *slices = &lane->slices;
  OpfStretch stretch = opf_slices_stretch(slices, chart->tree, call->callee, call->first);

  if (stretch.last < call->last)
    return (OpfCallFacts){call->start, call->end, TRUE};
  return (OpfCallFacts){opf_slice_start(slices, stretch.first),
                        slices->items[stretch.last].end,
                        FALSE,
                        stretch.n_samples,
                        stretch.has_moved,
                        may_begin_earlier(chart, lane, stretch.first)};
}
