/* Holds what a live filter makes of spans, readings and holdings against what an ordinary one does,
 * on seeded profiles that grow. */
#include "base/sort-tail.h"
#include "base/units.h"
#include "query/live/live-filter.h"
#include "query/marks/marks.h"
#include "query/memory/heap-history.h"
#include "query/memory/owners.h"
#include "query/names.h"
#include "query/timeline/curves.h"
#include "query/timeline/span-rows.h"
#include "query/timing/latency.h"
#include "support/growing-program.h"

#define N_SEEDS 24
#define N_UPDATES 40

/* It writes what it finds, and the same for both filters. */
typedef void (*Describe)(GString *text, const OpfFilter *filter);

static void change_query(Program *program, OpfQuery *query, const OpfProfile *profile)
{
  const guint32 threads[] = {program_pick(program, 3), profile->n_threads};

  opf_query_remove_all_parts(query);
  opf_query_set_ids(query, OPF_SET_THREADS, threads, 2 * program_pick(program, 2));
  if (program_pick(program, 2))
    opf_query_add_function_transform(query, program_pick(program, OPF_TRANSFORM_FOLD_MODULE + 1),
                                     profile,
                                     opf_frame_function(profile, program_pick(program, 4)));
  query->from = program_pick(program, 2) * (profile->end - profile->start) / 2;
}

static void test_view(gconstpointer data)
{
  Describe describe = *(const Describe *)data;
  gsize n_written = 0;

  for (guint32 seed = 1; seed <= (g_test_thorough() ? 20 : 1) * N_SEEDS; seed++) {
    g_auto(Program) program = program_new(seed, seed % 4 == 0);
    g_autoptr(OpfMemo) memo = opf_memo_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    g_autoptr(OpfProfile) previous = NULL;

    program.has_heap = TRUE;
    for (guint update = 0; update < N_UPDATES; update++) {
      g_autoptr(OpfProfile) profile = program_grow(&program, 30);
      const OpfProfile *asked = previous && program_is_upset(&program) ? previous : profile;
      g_autoptr(GString) found = g_string_new(NULL), expected = g_string_new(NULL);

      if (program_pick(&program, 15) == 0)
        change_query(&program, query, asked);
      g_autoptr(OpfFilter) live = opf_filter_new_live(memo, asked, query, NULL, NULL);
      g_autoptr(OpfFilter) plain = opf_filter_new(asked, query, NULL, NULL);
      /* A page that is hidden misses updates. */
      if (program_pick(&program, 5) > 0) {
        describe(found, live);
        describe(expected, plain);
      }
      g_assert_cmpstr(found->str, ==, expected->str);
      n_written += found->len;
      g_clear_pointer(&previous, opf_profile_unref);
      previous = g_steal_pointer(&profile);
    }
  }
  g_assert_cmpuint(n_written, >, 100 * N_SEEDS * N_UPDATES);
}

static void describe_list(GString *text, const OpfMarks *marks, const GArray *list)
{
  for (guint i = 0; i < list->len; i++)
    g_string_append_printf(text, "%td ", opf_mark_at(list, i) - marks->profile->spans);
  g_string_append_c(text, '\n');
}

static void describe_marks(GString *text, const OpfFilter *filter)
{
  g_autoptr(OpfMarks) marks = opf_marks_new(filter, 0);
  const OpfFrameSummary *frames = &marks->frame_summary;

  describe_list(text, marks, marks->marks);
  describe_list(text, marks, marks->frames);
  describe_list(text, marks, marks->log_lines);
  g_string_append_printf(text, "%u late, median %.0f, worst %.0f\n", frames->n_late,
                         (double)frames->median, (double)frames->worst);
  for (guint i = 0; i < marks->summaries->len; i++) {
    const OpfMarkSummary *summary = &g_array_index(marks->summaries, OpfMarkSummary, i);
    g_string_append_printf(text, "%u like %td, median %.0f, total %.0f\n", summary->count,
                           summary->worst - marks->profile->spans, (double)summary->median,
                           (double)summary->total);
  }
}

static void describe_rows(GString *text, const GArray *rows)
{
  for (guint i = 0; i < rows->len; i++) {
    const OpfSpanRow *row = &g_array_index(rows, OpfSpanRow, i);

    g_string_append_printf(text, "\nrow of %u:", row->owner);
    for (guint k = 0; k < row->spans->len; k++) {
      const OpfRowSpan *span = &g_array_index(row->spans, OpfRowSpan, k);
      g_string_append_printf(text, " %u until %.0f, reaches %.0f;", span->span, (double)span->end,
                             (double)span->reach);
    }
  }
}

static void describe_timeline(GString *text, const OpfFilter *filter)
{
  g_autoptr(GArray) stalls = opf_stall_rows(filter), frames = opf_frame_rows(filter);
  g_autoptr(GArray) curves = opf_curves_new(filter->profile, filter->memo);

  describe_rows(text, stalls);
  describe_rows(text, frames);
  for (guint i = 0; i < curves->len; i++) {
    const OpfCurve *curve = &g_array_index(curves, OpfCurve, i);

    g_string_append_printf(text, "\n%.0f to %.0f until %.0f:", curve->least, curve->greatest,
                           (double)curve->end);
    for (guint k = 0; k < curve->points->len; k++)
      g_string_append_printf(text, " %.0f", g_array_index(curve->points, OpfPoint, k).value);
  }
}

static void describe_latency(GString *text, const OpfFilter *filter)
{
  g_autoptr(OpfFilter) all = opf_filter_new_for_spans(filter);
  g_autoptr(OpfLatency) latency = opf_latency_new(all, NULL, NULL);

  for (guint32 i = 0; i < latency->long_periods->length; i++) {
    const OpfStall *period = &latency->long_periods->list[i];
    g_string_append_printf(text, "state %d at %u; ran %.0f, slept %.0f\n", period->cause.state,
                           period->cause.site, period->times[OPF_THREAD_RUNNING],
                           period->times[OPF_THREAD_SLEEPING]);
  }
}

static int compare_texts(gconstpointer a, gconstpointer b)
{
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* An owner has several locations, and either filter may name it by any. */
static guint64 key_of(const OpfProfile *profile, OpfLocationId owner)
{
  g_autofree OpfLocationId *lines = opf_line_keys(profile);
  return owner == OPF_NONE ? 0 : opf_memory_owner_key(profile, lines, owner);
}

static void describe_moment(GString *text, const OpfHeapHistory *history, guint64 time)
{
  const OpfProfile *profile = history->filter->profile;
  OpfHeapPicture picture = opf_heap_picture_of_range(history, time, time + OPF_NS_PER_SECOND);
  g_autofree double *held = opf_heap_held_at(history, time);
  g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(g_free);

  g_string_append_printf(text, "\n%.0f at %.0f", picture.bytes, (double)picture.time);
  for (guint layer = 0; layer < history->n_layers; layer++)
    g_string_append_printf(text, ", %.0f", picture.layers[layer]);
  for (guint32 i = 0; i <= profile->n_locations; i++)
    if (held[i] != 0)
      g_ptr_array_add(owners, g_strdup_printf("; %" G_GUINT64_FORMAT " has %.0f",
                                              key_of(profile, i - 1), held[i]));
  g_ptr_array_sort(owners, compare_texts);
  for (guint i = 0; i < owners->len; i++)
    g_string_append(text, owners->pdata[i]);
}

static void describe_heap(GString *text, const OpfFilter *filter)
{
  g_autoptr(OpfHeapHistory) history = opf_heap_history_new(filter, NULL, NULL);

  g_string_append_printf(text, "%.0f, whole: %d", history->peak.bytes, history->ledger.is_whole);
  for (guint layer = 0; layer < history->n_layers; layer++)
    g_string_append_printf(text, ", %" G_GUINT64_FORMAT,
                           key_of(filter->profile, history->layers[layer]->owner));
  describe_moment(text, history, history->peak.time);
  describe_moment(text, history, filter->profile->end / 2);
  describe_moment(text, history, filter->profile->end);
  for (guint i = 0; i < history->resident->len; i++) {
    const OpfResidentSize *size = &g_array_index(history->resident, OpfResidentSize, i);
    g_string_append_printf(text, " %.0f+%.0f at %.0f (%d)", size->bytes, size->anonymous,
                           (double)size->time, size->is_reading);
  }
}

/* By the lowest byte alone, so that the others tell whether equal ones have kept their order. */
static int compare_low_bytes(gconstpointer a, gconstpointer b)
{
  return (guint8) * (const guint32 *)a - (guint8) * (const guint32 *)b;
}

static void test_sorting_a_tail(void)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(guint32));

  for (guint round = 0; round < 200; round++) {
    guint n_sorted = array->len;

    for (guint n = g_rand_int(random) % 6; n > 0; n--)
      g_array_append_vals(array, &(guint32){array->len << 8 | (round + g_rand_int(random) % 20)},
                          1);
    g_autoptr(GArray) before = g_array_copy(array), sorted = g_array_copy(array);
    guint n_kept = opf_array_sort_tail(array, n_sorted, compare_low_bytes);

    g_array_sort(sorted, compare_low_bytes);
    g_assert_cmpmem(array->data, 4 * array->len, sorted->data, 4 * sorted->len);
    g_assert_cmpmem(array->data, 4 * n_kept, before->data, 4 * n_kept);
    g_assert_true(n_kept == n_sorted ||
                  g_array_index(array, guint32, n_kept) != g_array_index(before, guint32, n_kept));
  }
}

int main(int argc, char **argv)
{
  static const Describe views[] = {describe_marks, describe_timeline, describe_latency,
                                   describe_heap};

  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/live/continued-marks-equal-fresh-ones", &views[0], test_view);
  g_test_add_data_func("/live/continued-rows-and-curves-equal-fresh-ones", &views[1], test_view);
  g_test_add_data_func("/live/continued-latencies-equal-fresh-ones", &views[2], test_view);
  g_test_add_data_func("/live/a-continued-heap-equals-a-fresh-one", &views[3], test_view);
  g_test_add_func("/live/a-sorted-tail-is-a-stable-sort", test_sorting_a_tail);
  return g_test_run();
}
