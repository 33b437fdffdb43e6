#include "query/marks/marks.h"

#include "query/marks/frames.h"

/* The top of a chart of frames, in budgets. */
#define LOWEST_TOP 1.5
#define HIGHEST_TOP 4

static gboolean is_from_program(const OpfSpan *span)
{
  return span->kind == OPF_SPAN_MARK || span->kind == OPF_SPAN_FRAME || span->kind == OPF_SPAN_LOG;
}

gboolean opf_profile_has_marks(const OpfProfile *profile)
{
  for (guint32 i = 0; i < profile->n_spans; i++)
    if (is_from_program(&profile->spans[i]))
      return TRUE;
  for (OpfSeriesId id = 0; id < profile->n_series; id++)
    if (profile->series[id].kind == OPF_SERIES_COUNTER)
      return TRUE;
  return FALSE;
}

guint8 *opf_marks_passing_processes(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  guint8 *passes = g_malloc((gsize)profile->n_processes + 1);

  memset(passes, !filter->thread_passes, (gsize)profile->n_processes + 1);
  for (OpfThreadId id = 0; filter->thread_passes && id < profile->n_threads; id++)
    passes[profile->threads[id].process + 1] |= filter->thread_passes[id + 1];
  return passes;
}

static int compare_numbers(guint64 a, guint64 b)
{
  return a < b ? -1 : a > b;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
  const OpfSpan *left = *(const OpfSpan *const *)a, *right = *(const OpfSpan *const *)b;
  return compare_numbers(left->start, right->start);
}

static int compare_durations(gconstpointer a, gconstpointer b)
{
  return compare_numbers(opf_mark_duration(*(const OpfSpan *const *)a),
                         opf_mark_duration(*(const OpfSpan *const *)b));
}

static int compare_totals(gconstpointer a, gconstpointer b)
{
  const OpfMarkSummary *left = a, *right = b;
  int order = compare_numbers(right->total, left->total);

  order = order ? order : compare_numbers(right->count, left->count);
  order = order ? order : strcmp(left->worst->group, right->worst->group);
  return order ? order : strcmp(left->worst->name, right->worst->name);
}

/* Sorts `spans`, of which there is at least one. */
static OpfMarkSummary summarise(GPtrArray *spans)
{
  OpfMarkSummary summary = {.count = spans->len};

  g_ptr_array_sort(spans, compare_durations);
  guint64 lower = opf_mark_duration(spans->pdata[(spans->len - 1) / 2]);
  summary.median = lower + (opf_mark_duration(spans->pdata[spans->len / 2]) - lower) / 2;
  summary.worst = spans->pdata[spans->len - 1];
  for (guint i = 0; i < spans->len; i++)
    summary.total += opf_mark_duration(spans->pdata[i]);
  return summary;
}

static guint hash_name(gconstpointer data)
{
  const OpfSpan *span = data;
  return g_str_hash(span->name) * 31 + g_str_hash(span->group);
}

static gboolean have_one_name(gconstpointer a, gconstpointer b)
{
  const OpfSpan *left = a, *right = b;
  return left->kind == right->kind && g_str_equal(left->name, right->name) &&
         g_str_equal(left->group, right->group);
}

static void summarise_marks(OpfMarks *marks)
{
  g_autoptr(GHashTable) by_name =
      g_hash_table_new_full(hash_name, have_one_name, NULL, (GDestroyNotify)g_ptr_array_unref);
  GHashTableIter iterator;
  gpointer spans;

  for (guint i = 0; i < marks->marks->len; i++) {
    gpointer mark = marks->marks->pdata[i];
    if (!(spans = g_hash_table_lookup(by_name, mark)))
      g_hash_table_insert(by_name, mark, spans = g_ptr_array_new());
    g_ptr_array_add(spans, mark);
  }
  g_hash_table_iter_init(&iterator, by_name);
  while (g_hash_table_iter_next(&iterator, NULL, &spans)) {
    OpfMarkSummary summary = summarise(spans);
    g_array_append_val(marks->summaries, summary);
  }
  g_array_sort(marks->summaries, compare_totals);
}

static void summarise_frames(OpfMarks *marks, guint64 budget)
{
  OpfFrameSummary *frames = &marks->frame_summary;

  frames->budget = budget > 0 ? budget : opf_frame_budget(marks->profile);
  if (marks->frames->len == 0)
    return;

  g_autoptr(GPtrArray) sorted = g_ptr_array_copy(marks->frames, NULL, NULL);
  OpfMarkSummary summary = summarise(sorted);
  frames->median = summary.median;
  frames->worst = opf_mark_duration(summary.worst);
  for (guint i = 0; i < sorted->len; i++)
    frames->n_late += opf_mark_duration(sorted->pdata[i]) > frames->budget;
}

static void note_value(OpfCounterRange *range, double value)
{
  range->least = range->count > 0 ? MIN(range->least, value) : value;
  range->most = range->count > 0 ? MAX(range->most, value) : value;
  range->count++;
}

static void keep_later(const OpfReading **kept, const OpfReading *reading)
{
  if (!*kept || (*kept)->time <= reading->time)
    *kept = reading;
}

static void summarise_counters(OpfMarks *marks, const OpfFilter *filter, const guint8 *passes)
{
  const OpfProfile *profile = marks->profile;
  struct Progress {
    OpfCounterRange range;
    const OpfReading *before, *last; /* the first still holds when the time range begins */
  };
  g_autofree struct Progress *all = g_new0(struct Progress, profile->n_series);

  for (guint32 i = 0; i < profile->n_readings; i++) {
    const OpfReading *reading = &profile->readings[i];
    struct Progress *counter = &all[reading->series];
    if (reading->time >= filter->to)
      continue;
    keep_later(&counter->last, reading);
    if (reading->time <= marks->from)
      keep_later(&counter->before, reading);
    else
      note_value(&counter->range, reading->value);
  }
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    const OpfSeries *series = &profile->series[id];
    if (series->kind != OPF_SERIES_COUNTER || !all[id].last ||
        !passes[(guint32)(series->process + 1)])
      continue;
    if (all[id].before)
      note_value(&all[id].range, all[id].before->value);
    all[id].range.series = series;
    all[id].range.last = all[id].last->value;
    g_array_append_val(marks->counters, all[id].range);
  }
}

OpfMarks *opf_marks_new(const OpfFilter *filter, guint64 budget)
{
  const OpfProfile *profile = filter->profile;
  g_autofree guint8 *passes = opf_marks_passing_processes(filter);
  OpfMarks *marks = g_atomic_rc_box_new(OpfMarks);

  *marks = (OpfMarks){opf_profile_ref(profile),
                      MAX(filter->from, profile->start),
                      MIN(filter->to, profile->end),
                      g_ptr_array_new(),
                      g_ptr_array_new(),
                      g_ptr_array_new(),
                      g_array_new(FALSE, FALSE, sizeof(OpfMarkSummary)),
                      g_array_new(FALSE, FALSE, sizeof(OpfCounterRange))};
  for (guint32 i = 0; i < profile->n_spans; i++) {
    const OpfSpan *span = &profile->spans[i];
    if (is_from_program(span) && passes[(guint32)(span->process + 1)] && span->start < filter->to &&
        (span->end > filter->from || span->start >= filter->from))
      g_ptr_array_add(span->kind == OPF_SPAN_LOG ? marks->log_lines : marks->marks, (gpointer)span);
  }
  g_ptr_array_sort(marks->marks, compare_starts);
  g_ptr_array_sort(marks->log_lines, compare_starts);
  for (guint i = 0; i < marks->marks->len; i++)
    if (((const OpfSpan *)marks->marks->pdata[i])->kind == OPF_SPAN_FRAME)
      g_ptr_array_add(marks->frames, marks->marks->pdata[i]);
  summarise_marks(marks);
  summarise_frames(marks, budget);
  summarise_counters(marks, filter, passes);
  return marks;
}

OpfMarks *opf_marks_ref(const OpfMarks *marks)
{
  return g_atomic_rc_box_acquire((OpfMarks *)marks);
}

static void clear_marks(gpointer data)
{
  OpfMarks *marks = data;

  g_ptr_array_unref(marks->marks);
  g_ptr_array_unref(marks->frames);
  g_ptr_array_unref(marks->log_lines);
  g_array_unref(marks->summaries);
  g_array_unref(marks->counters);
  opf_profile_unref(marks->profile);
}

void opf_marks_unref(OpfMarks *marks)
{
  g_atomic_rc_box_release_full(marks, clear_marks);
}

const OpfSpan **opf_marks_worst_frames(const OpfMarks *marks, guint n_slots)
{
  const OpfSpan **worst = g_new0(const OpfSpan *, n_slots);
  double length = marks->to > marks->from ? (double)(marks->to - marks->from) : 1;

  for (guint i = 0; i < marks->frames->len && n_slots > 0; i++) {
    const OpfSpan *frame = marks->frames->pdata[i];
    double position = ((double)frame->start - (double)marks->from) / length * n_slots;
    const OpfSpan **slot = &worst[(guint)CLAMP(position, 0, n_slots - 1)];
    if (!*slot || opf_mark_duration(frame) > opf_mark_duration(*slot))
      *slot = frame;
  }
  return worst;
}

double opf_frame_height(const OpfMarks *marks, guint64 duration)
{
  double budget = (double)marks->frame_summary.budget;
  double top = CLAMP((double)marks->frame_summary.worst, LOWEST_TOP * budget, HIGHEST_TOP * budget);

  return MIN((double)duration / top, 1);
}
