#include "query/marks/marks.h"

#include "base/sort-tail.h"
#include "model/changes.h"
#include "query/live/sequel.h"
#include "query/marks/counters.h"
#include "query/marks/frames.h"

/* The top of a chart of frames, in budgets. */
#define LOWEST_TOP 1.5
#define HIGHEST_TOP 4

static const OpfSpanKind program_kinds[] = {OPF_SPAN_MARK, OPF_SPAN_FRAME, OPF_SPAN_LOG};

typedef struct {
  const OpfFilter *filter;
  guint64 budget;
} Request;

typedef struct {
  OpfMarks marks;
  guint64 from, to;        /* the filter's */
  guint8 *passes;          /* by process plus one */
  GArray *frame_durations; /* of guint64, the shortest first */
} StoredMarks;

gboolean opf_profile_has_marks(const OpfProfile *profile)
{
  for (gsize i = 0; i < G_N_ELEMENTS(program_kinds); i++)
    if (opf_profile_count_spans(profile, program_kinds[i]) > 0)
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
  return compare_numbers(*(const guint64 *)a, *(const guint64 *)b);
}

static int compare_totals(gconstpointer a, gconstpointer b)
{
  const OpfMarkSummary *left = a, *right = b;
  int order = compare_numbers(right->total, left->total);

  order = order ? order : compare_numbers(right->count, left->count);
  order = order ? order : strcmp(left->worst->group, right->worst->group);
  order = order ? order : strcmp(left->worst->name, right->worst->name);
  return order ? order : compare_numbers(left->worst->kind, right->worst->kind);
}

static guint64 duration_at(const GArray *durations, guint index)
{
  return g_array_index(durations, guint64, index);
}

static guint64 median_of(const GArray *durations)
{
  guint64 lower = duration_at(durations, (durations->len - 1) / 2);
  return lower + (duration_at(durations, durations->len / 2) - lower) / 2;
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

static void count_mark(OpfMarkSummary *summary, const OpfSpan *mark)
{
  guint64 duration = opf_mark_duration(mark), worst = opf_mark_duration(summary->worst);

  if (duration > worst || (duration == worst && mark->start >= summary->worst->start))
    summary->worst = mark;
  summary->total += duration;
  g_array_append_val(summary->durations, duration);
}

/* Adds the marks from `first` on. */
static void summarise_marks(OpfMarks *marks, guint first)
{
  g_autoptr(GHashTable) indexes = g_hash_table_new(hash_name, have_one_name);
  GArray *summaries = marks->summaries;

  for (guint i = 0; i < summaries->len; i++)
    g_hash_table_insert(indexes, (gpointer)g_array_index(summaries, OpfMarkSummary, i).worst,
                        GUINT_TO_POINTER(i));
  for (guint i = first; i < marks->marks->len; i++) {
    gpointer mark = g_array_index(marks->marks, gpointer, i), index;

    if (!g_hash_table_lookup_extended(indexes, mark, NULL, &index)) {
      OpfMarkSummary summary = {mark, .durations = g_array_new(FALSE, FALSE, sizeof(guint64))};
      g_hash_table_insert(indexes, mark, index = GUINT_TO_POINTER(summaries->len));
      g_array_append_val(summaries, summary);
    }
    count_mark(&g_array_index(summaries, OpfMarkSummary, GPOINTER_TO_UINT(index)), mark);
  }
  for (guint i = 0; i < summaries->len; i++) {
    OpfMarkSummary *summary = &g_array_index(summaries, OpfMarkSummary, i);

    opf_array_sort_tail(summary->durations, summary->count, compare_durations);
    summary->count = summary->durations->len;
    summary->median = median_of(summary->durations);
  }
  g_array_sort(summaries, compare_totals);
}

static void summarise_frames(StoredMarks *stored, guint64 budget)
{
  OpfMarks *marks = &stored->marks;
  OpfFrameSummary *frames = &marks->frame_summary;
  GArray *durations = stored->frame_durations;
  guint n_known = durations->len;

  frames->budget = budget;
  for (guint i = n_known; i < marks->frames->len; i++)
    g_array_append_vals(durations, &(guint64){opf_mark_duration(opf_mark_at(marks->frames, i))}, 1);
  if (durations->len == 0)
    return;
  opf_array_sort_tail(durations, n_known, compare_durations);
  frames->median = median_of(durations);
  frames->worst = duration_at(durations, durations->len - 1);
  for (guint i = durations->len; i > 0 && duration_at(durations, i - 1) > frames->budget; i--)
    frames->n_late++;
}

static gboolean can_go_on(const StoredMarks *earlier, const StoredMarks *stored)
{
  const OpfProfile *old = earlier->marks.profile;

  for (gsize i = 0; i < G_N_ELEMENTS(program_kinds); i++)
    if (!opf_profile_keeps_spans(old, stored->marks.profile, program_kinds[i]))
      return FALSE;
  return earlier->from == stored->from && earlier->to == stored->to &&
         memcmp(earlier->passes, stored->passes, (gsize)old->n_processes + 1) == 0;
}

/* The table of spans may have moved since. */
static void copy_list(GArray *list, const OpfProfile *profile, const GArray *known,
                      const OpfProfile *earlier)
{
  g_array_append_vals(list, known->data, known->len);
  for (guint i = 0; profile->spans != earlier->spans && i < list->len; i++)
    g_array_index(list, const OpfSpan *, i) =
        &profile->spans[opf_mark_at(known, i) - earlier->spans];
}

static void copy_known(StoredMarks *stored, const StoredMarks *earlier)
{
  const OpfMarks *known = &earlier->marks;
  OpfMarks *marks = &stored->marks;

  copy_list(marks->marks, marks->profile, known->marks, known->profile);
  copy_list(marks->frames, marks->profile, known->frames, known->profile);
  copy_list(marks->log_lines, marks->profile, known->log_lines, known->profile);
  g_array_append_vals(stored->frame_durations, earlier->frame_durations->data,
                      earlier->frame_durations->len);
  for (guint i = 0; i < known->summaries->len; i++) {
    OpfMarkSummary summary = g_array_index(known->summaries, OpfMarkSummary, i);

    summary.worst = &marks->profile->spans[summary.worst - known->profile->spans];
    summary.durations = g_array_copy(summary.durations);
    g_array_append_val(marks->summaries, summary);
  }
}

static void add_spans(StoredMarks *stored, guint32 first, guint64 budget)
{
  OpfMarks *marks = &stored->marks;
  guint n_marks = marks->marks->len, n_frames = marks->frames->len, n_lines = marks->log_lines->len;

  for (guint32 i = first; i < marks->profile->n_spans; i++) {
    const OpfSpan *span = &marks->profile->spans[i];

    if (!stored->passes[(guint32)(span->process + 1)] || span->start >= stored->to ||
        (span->end <= stored->from && span->start < stored->from))
      continue;
    if (span->kind == OPF_SPAN_MARK || span->kind == OPF_SPAN_FRAME)
      g_array_append_val(marks->marks, span);
    if (span->kind == OPF_SPAN_FRAME || span->kind == OPF_SPAN_LOG)
      g_array_append_vals(span->kind == OPF_SPAN_FRAME ? marks->frames : marks->log_lines, &span,
                          1);
  }
  summarise_marks(marks, n_marks);
  summarise_frames(stored, budget);
  opf_array_sort_tail(marks->marks, n_marks, compare_starts);
  opf_array_sort_tail(marks->frames, n_frames, compare_starts);
  opf_array_sort_tail(marks->log_lines, n_lines, compare_starts);
}

static GArray *new_list(void)
{
  return g_array_new(FALSE, FALSE, sizeof(const OpfSpan *));
}

static void clear_summary(gpointer summary)
{
  g_array_unref(((OpfMarkSummary *)summary)->durations);
}

static gpointer find_marks(const OpfProfile *profile, OpfEarlier earlier, gconstpointer data)
{
  const Request *request = data;
  const OpfFilter *filter = request->filter;
  StoredMarks *stored = g_atomic_rc_box_new(StoredMarks);

  *stored = (StoredMarks){{opf_profile_ref(profile), MAX(filter->from, profile->start),
                           MIN(filter->to, profile->end), new_list(), new_list(), new_list(),
                           g_array_new(FALSE, FALSE, sizeof(OpfMarkSummary)),
                           g_array_new(FALSE, FALSE, sizeof(OpfCounterRange))},
                          filter->from,
                          filter->to,
                          opf_marks_passing_processes(filter),
                          g_array_new(FALSE, FALSE, sizeof(guint64))};
  g_array_set_clear_func(stored->marks.summaries, clear_summary);

  gboolean goes_on = earlier.result && can_go_on(earlier.result, stored);
  if (goes_on)
    copy_known(stored, earlier.result);
  add_spans(stored, goes_on ? earlier.profile->n_spans : 0, request->budget);
  opf_marks_add_counters(&stored->marks, filter, stored->passes);
  return stored;
}

OpfMarks *opf_marks_new(const OpfFilter *filter, guint64 budget)
{
  static const OpfSequel finding = {"marks", find_marks, (GBoxedCopyFunc)opf_marks_ref,
                                    (GDestroyNotify)opf_marks_unref};
  Request request = {filter, budget > 0 ? budget : opf_frame_budget(filter->profile, filter->memo)};

  return opf_sequel_make(&finding, filter->memo, filter->profile, &request);
}

OpfMarks *opf_marks_ref(const OpfMarks *marks)
{
  return g_atomic_rc_box_acquire((OpfMarks *)marks);
}

static void clear_marks(gpointer data)
{
  StoredMarks *stored = data;
  OpfMarks *marks = &stored->marks;

  g_free(stored->passes);
  g_array_unref(stored->frame_durations);
  g_array_unref(marks->marks);
  g_array_unref(marks->frames);
  g_array_unref(marks->log_lines);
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
    const OpfSpan *frame = opf_mark_at(marks->frames, i);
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
