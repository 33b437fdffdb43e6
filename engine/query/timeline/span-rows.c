#include "query/timeline/span-rows.h"

#include "base/sort-tail.h"
#include "model/changes.h"
#include "query/live/sequel.h"
#include "query/marks/marks.h"

static const struct {
  OpfSpanKind kind;
  guint most_rows;
} stacked_kinds[] = {
    {OPF_SPAN_PAUSE, 1}, {OPF_SPAN_STALL, 4}, {OPF_SPAN_FRAME, 2},
    {OPF_SPAN_MARK, 16}, {OPF_SPAN_LOG, 1},
};

static const OpfRowSpan *span_at(const OpfSpanRow *row, guint index)
{
  return &g_array_index(row->spans, OpfRowSpan, index);
}

static guint64 reach_of(const OpfSpanRow *row)
{
  return row->spans->len > 0 ? span_at(row, row->spans->len - 1)->reach : 0;
}

static void clear_row(gpointer row)
{
  g_array_unref(((OpfSpanRow *)row)->spans);
}

static GArray *new_rows(void)
{
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(OpfSpanRow));

  g_array_set_clear_func(rows, clear_row);
  return rows;
}

static void add_row(GArray *rows, OpfSpanKind kind, guint32 owner)
{
  OpfSpanRow row = {kind, owner, g_array_new(FALSE, FALSE, sizeof(OpfRowSpan))};
  g_array_append_val(rows, row);
}

static void add_span(OpfSpanRow *row, OpfRowSpan span)
{
  span.reach = MAX(span.end, reach_of(row));
  g_array_append_val(row->spans, span);
}

/* Of two that start together, the longer one encloses the other. */
static int compare_spans(gconstpointer first, gconstpointer second)
{
  const OpfRowSpan *a = first, *b = second;

  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return (a->end < b->end) - (a->end > b->end);
}

static OpfRowSpan row_span_of(const OpfProfile *profile, const OpfSpan *span)
{
  return (OpfRowSpan){span->start, MAX(span->start, span->end), 0,
                      (guint32)(span - profile->spans)};
}

static GArray *sort_spans(const OpfProfile *profile, OpfSpanKind kind)
{
  GArray *spans = g_array_new(FALSE, FALSE, sizeof(OpfRowSpan));

  OPF_FOR_EACH_SPAN (span, profile, kind) {
    OpfRowSpan added = row_span_of(profile, span);
    g_array_append_val(spans, added);
  }
  g_array_sort(spans, compare_spans);
  return spans;
}

static gboolean passes(const OpfFilter *filter, const guint8 *processes, const OpfSpan *span)
{
  if (filter->thread_passes && span->thread != OPF_NONE)
    return filter->thread_passes[span->thread + 1];
  return span->process == OPF_NONE || processes[span->process + 1];
}

GArray *opf_span_rows_stacked(const OpfFilter *filter)
{
  g_autofree guint8 *processes = opf_marks_passing_processes(filter);
  GArray *rows = new_rows();

  for (gsize k = 0; k < G_N_ELEMENTS(stacked_kinds); k++) {
    g_autoptr(GArray) spans = sort_spans(filter->profile, stacked_kinds[k].kind);
    guint first_row = rows->len, last_row = first_row + stacked_kinds[k].most_rows - 1;

    for (guint i = 0; i < spans->len; i++) {
      OpfRowSpan span = g_array_index(spans, OpfRowSpan, i);
      guint row = first_row;

      if (!passes(filter, processes, &filter->profile->spans[span.span]))
        continue;
      while (row < MIN(rows->len, last_row) &&
             reach_of(&g_array_index(rows, OpfSpanRow, row)) > span.start)
        row++;
      if (row == rows->len)
        add_row(rows, stacked_kinds[k].kind, OPF_NONE);
      add_span(&g_array_index(rows, OpfSpanRow, row), span);
    }
  }
  return rows;
}

static int compare_owners(gconstpointer first, gconstpointer second)
{
  const OpfSpanRow *a = first, *b = second;
  return (a->owner > b->owner) - (a->owner < b->owner);
}

static void sort_row(const OpfSpanRow *row, guint n_sorted)
{
  OpfRowSpan *spans = (OpfRowSpan *)row->spans->data;

  for (guint i = opf_array_sort_tail(row->spans, n_sorted, compare_spans); i < row->spans->len; i++)
    spans[i].reach = MAX(spans[i].end, i > 0 ? spans[i - 1].reach : 0);
}

static gpointer deal_to_owners(const OpfProfile *profile, OpfEarlier earlier, gconstpointer data)
{
  OpfSpanKind kind = *(const OpfSpanKind *)data;
  g_auto(OpfIdMap) indexes = {0};
  GArray *rows = new_rows();

  if (earlier.profile && !opf_profile_keeps_spans(earlier.profile, profile, kind))
    earlier = (OpfEarlier){0};

  const GArray *known = earlier.result;
  for (guint i = 0; known && i < known->len; i++) {
    OpfSpanRow row = g_array_index(known, OpfSpanRow, i);

    row.spans = g_array_copy(row.spans);
    g_array_append_val(rows, row);
    opf_id_map_set(&indexes, row.owner, i);
  }
  for (guint32 i = known ? opf_profile_count_spans(earlier.profile, kind) : 0;
       i < opf_profile_count_spans(profile, kind); i++) {
    const OpfSpan *span = opf_profile_span(profile, kind, i);
    guint32 owner = kind == OPF_SPAN_STALL ? span->thread : span->process;

    if (opf_id_map_get(&indexes, owner) == OPF_NONE) {
      opf_id_map_set(&indexes, owner, rows->len);
      add_row(rows, kind, owner);
    }
    add_span(&g_array_index(rows, OpfSpanRow, opf_id_map_get(&indexes, owner)),
             row_span_of(profile, span));
  }
  for (guint i = 0; i < rows->len; i++)
    sort_row(&g_array_index(rows, OpfSpanRow, i),
             known && i < known->len ? g_array_index(known, OpfSpanRow, i).spans->len : 0);
  g_array_sort(rows, compare_owners);
  return rows;
}

GArray *opf_stall_rows(const OpfFilter *filter)
{
  static const OpfSequel dealing = {"stall rows", deal_to_owners, (GBoxedCopyFunc)g_array_ref,
                                    (GDestroyNotify)g_array_unref};
  return opf_sequel_make(&dealing, filter->memo, filter->profile, &(OpfSpanKind){OPF_SPAN_STALL});
}

GArray *opf_frame_rows(const OpfFilter *filter)
{
  static const OpfSequel dealing = {"frame rows", deal_to_owners, (GBoxedCopyFunc)g_array_ref,
                                    (GDestroyNotify)g_array_unref};
  return opf_sequel_make(&dealing, filter->memo, filter->profile, &(OpfSpanKind){OPF_SPAN_FRAME});
}

const OpfSpanRow *opf_span_rows_find(const GArray *rows, guint32 owner)
{
  guint index;

  return g_array_binary_search((GArray *)rows, &(OpfSpanRow){.owner = owner}, compare_owners,
                               &index)
             ? &g_array_index(rows, OpfSpanRow, index)
             : NULL;
}

/* The first span whose reach, or else whose start, is `time` or later. */
static guint find_from(const OpfSpanRow *row, guint64 time, gboolean by_reach)
{
  guint low = 0, high = row->spans->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if ((by_reach ? span_at(row, middle)->reach : span_at(row, middle)->start) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

GArray *opf_span_row_lay_out(const OpfSpanRow *row, OpfColumns columns)
{
  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(OpfSpanBox));
  guint64 step = opf_column_length(columns), longest = 0;
  OpfSpanBox *box = NULL;

  for (guint i = find_from(row, columns.from, TRUE);
       i < row->spans->len && span_at(row, i)->start < columns.to; i++) {
    const OpfRowSpan *span = span_at(row, i);
    guint64 length = span->end - span->start;

    if (span->end < columns.from)
      continue;
    if (!box || (span->start >= box->end && (length >= step || span->start - box->start >= step))) {
      g_array_append_vals(boxes, &(OpfSpanBox){span->start}, 1);
      box = &g_array_index(boxes, OpfSpanBox, boxes->len - 1);
    }
    if (box->count++ == 0 || length > longest) {
      box->span = span->span;
      longest = length;
    }
    box->end = MAX(box->end, span->end);
  }
  return boxes;
}

const OpfRowSpan *opf_span_row_at(const OpfSpanRow *row, guint64 time, guint64 slack)
{
  const OpfRowSpan *nearest = NULL;
  guint64 least = slack;

  for (guint i = find_from(row, time - MIN(time, slack), TRUE); i < row->spans->len; i++) {
    const OpfRowSpan *span = span_at(row, i);
    guint64 distance = span->start > time ? span->start - time : time - MIN(time, span->end);

    if (distance > least && span->start > time)
      break;
    if (distance <= least) {
      nearest = span;
      least = distance;
    }
  }
  return nearest;
}

const OpfRowSpan *opf_span_row_step(const OpfSpanRow *row, guint64 time, gboolean backward)
{
  guint index = backward ? find_from(row, time, FALSE) - 1
                         : find_from(row, MIN(time, G_MAXUINT64 - 1) + 1, FALSE);
  return index < row->spans->len ? span_at(row, index) : NULL;
}
