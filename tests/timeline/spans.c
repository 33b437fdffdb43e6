/* Rows of spans and curves of readings, against plain references. */
#include <math.h>

#include "query/timeline/curves.h"
#include "query/timeline/span-rows.h"
#include "support/random-profile.h"

#define N_SEEDS 60
#define N_SPANS 80
#define N_SERIES 3
#define END 400

static guint32 pick(GRand *random, guint32 n)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)n);
}

/* Spans and readings come in no order, and spans nest and overlap. */
static OpfProfile *random_profile(GRand *random)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  opf_test_fill_random(builder, random, 10);
  for (guint i = 0; i < N_SPANS; i++) {
    OpfSpan span = {pick(random, END), .process = pick(random, 3) - 1, .thread = OPF_NONE,
                    .kind = pick(random, OPF_N_SPAN_KINDS)};
    span.end = span.start + pick(random, pick(random, 4) ? 5 : 90);
    if (span.kind == OPF_SPAN_STALL)
      span.thread = pick(random, 5);
    opf_builder_add(builder, OPF_TABLE_SPANS, &span);
  }
  for (guint i = 0; i < N_SERIES; i++)
    opf_builder_add(builder, OPF_TABLE_SERIES, &(OpfSeries){.process = OPF_NONE});
  for (guint i = 0; i < N_SPANS; i++)
    opf_builder_add(builder, OPF_TABLE_READINGS,
                    &(OpfReading){pick(random, N_SERIES - 1), (i * 37 + 11) % END,
                                  g_rand_double_range(random, -5, 20)});
  return opf_builder_snapshot(builder);
}

static gboolean is_drawn(const OpfSpan *span)
{
  return span->kind == OPF_SPAN_PAUSE || span->kind == OPF_SPAN_STALL ||
         span->kind == OPF_SPAN_FRAME || span->kind == OPF_SPAN_MARK || span->kind == OPF_SPAN_LOG;
}

static void check_layout(const OpfProfile *profile, const OpfSpanRow *row, OpfColumns columns)
{
  g_autoptr(GArray) boxes = opf_span_row_lay_out(row, columns);
  guint n_in_boxes = 0, n_in_view = 0;

  for (guint i = 0; i < boxes->len; i++) {
    const OpfSpanBox *box = &g_array_index(boxes, OpfSpanBox, i);
    g_assert_true(i == 0 || box[-1].end <= box->start);
    n_in_boxes += box->count;
  }
  for (guint i = 0; i < row->spans->len; i++) {
    const OpfRowSpan *span = &g_array_index(row->spans, OpfRowSpan, i);
    gboolean is_covered = FALSE;

    if (span->end < columns.from || span->start >= columns.to)
      continue;
    n_in_view++;
    for (guint b = 0; b < boxes->len; b++) {
      const OpfSpanBox *box = &g_array_index(boxes, OpfSpanBox, b);
      const OpfSpan *longest = &profile->spans[box->span];
      is_covered |= box->start <= span->start && span->end <= box->end &&
                    longest->end - longest->start >= span->end - span->start;
    }
    g_assert_true(is_covered);
  }
  g_assert_cmpuint(n_in_boxes, ==, n_in_view);
}

static guint64 distance_to(const OpfRowSpan *span, guint64 time)
{
  return time < span->start ? span->start - time : time > span->end ? time - span->end : 0;
}

static void check_search(const OpfSpanRow *row, guint64 time, guint64 slack)
{
  const OpfRowSpan *found = opf_span_row_at(row, time, slack), *next = NULL, *previous = NULL;
  guint64 least = G_MAXUINT64;

  for (guint i = 0; i < row->spans->len; i++) {
    const OpfRowSpan *span = &g_array_index(row->spans, OpfRowSpan, i);
    least = MIN(least, distance_to(span, time));
    next = !next && span->start > time ? span : next;
    previous = span->start < time ? span : previous;
  }
  g_assert_true(least > slack ? !found : found && distance_to(found, time) == least);
  g_assert_true(opf_span_row_step(row, time, FALSE) == next);
  g_assert_true(opf_span_row_step(row, time, TRUE) == previous);
}

static void test_stacked_rows(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_profile(random);
    g_autoptr(OpfQuery) query = opf_query_new();
    OpfThreadId thread = pick(random, profile->n_threads);
    guint8 times_seen[N_SPANS] = {0};

    opf_query_set_ids(query, OPF_SET_THREADS, &thread, seed % 2);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
    g_autoptr(GArray) rows = opf_span_rows_stacked(filter);
    for (guint r = 0; r < rows->len; r++) {
      const OpfSpanRow *row = &g_array_index(rows, OpfSpanRow, r);
      guint32 from = pick(random, END);

      for (guint i = 0; i < row->spans->len; i++) {
        const OpfRowSpan *span = &g_array_index(row->spans, OpfRowSpan, i);
        times_seen[span->span]++;
        g_assert_cmpuint(profile->spans[span->span].kind, ==, row->kind);
        g_assert_true(i == 0 || row->kind != OPF_SPAN_MARK || span[-1].end <= span->start);
      }
      check_layout(profile, row, (OpfColumns){from, from + 1 + pick(random, END), 1 + seed});
      check_search(row, pick(random, END), pick(random, 30));
    }
    for (guint i = 0; i < N_SPANS; i++) {
      const OpfSpan *span = &profile->spans[i];
      gboolean passes =
          span->thread != OPF_NONE
              ? span->thread == thread
              : span->process == OPF_NONE || span->process == profile->threads[thread].process;
      g_assert_cmpuint(times_seen[i], ==, is_drawn(span) && (passes || seed % 2 == 0));
    }
  }
}

static void test_rows_by_owner(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_profile(random);
    gboolean by_thread = seed % 2 == 0;
    OpfSpanKind kind = by_thread ? OPF_SPAN_STALL : OPF_SPAN_FRAME;
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
    g_autoptr(GArray) rows = (by_thread ? opf_stall_rows : opf_frame_rows)(filter);

    for (guint32 owner = OPF_NONE; owner != profile->n_threads; owner++) {
      const OpfSpanRow *row = opf_span_rows_find(rows, owner);
      guint count = 0;

      for (const OpfSpan *span = profile->spans; span < profile->spans + N_SPANS; span++)
        count += span->kind == kind && (by_thread ? span->thread : span->process) == owner;
      g_assert_cmpuint(row ? row->spans->len : 0, ==, count);
      if (row)
        check_layout(profile, row, (OpfColumns){0, END, 1 + seed});
    }
  }
}

static double value_at(const OpfProfile *profile, OpfSeriesId series, guint64 time)
{
  const OpfReading *latest = NULL;

  for (const OpfReading *each = profile->readings; each < profile->readings + N_SPANS; each++)
    if (each->series == series && each->time <= time && (!latest || each->time > latest->time))
      latest = each;
  return latest ? latest->value : NAN;
}

static void expect_value(double value, double expected)
{
  g_assert_true(isnan(expected) ? isnan(value) : value == expected);
}

static void test_curves(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_profile(random);
    g_autoptr(GArray) curves = opf_curves_new(profile, NULL);
    OpfSeriesId series = seed % N_SERIES;
    const OpfCurve *curve = &g_array_index(curves, OpfCurve, series);
    guint64 from = pick(random, END / 8), step = 1 + pick(random, 30);
    double least[10], greatest[G_N_ELEMENTS(least)];

    opf_curve_bin(curve, (OpfColumns){from, from + step * G_N_ELEMENTS(least), G_N_ELEMENTS(least)},
                  least, greatest);
    for (guint column = 0; column < G_N_ELEMENTS(least); column++) {
      double low = NAN, high = NAN;

      for (guint64 time = from + column * step; time < from + (column + 1) * step; time++) {
        expect_value(opf_curve_at(curve, time), value_at(profile, series, time));
        low = fmin(low, value_at(profile, series, time));
        high = fmax(high, value_at(profile, series, time));
      }
      expect_value(least[column], low);
      expect_value(greatest[column], high);
    }
    expect_value(opf_curve_at(curve, profile->end + 1), NAN);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/spans/stacked-rows", test_stacked_rows);
  g_test_add_func("/spans/rows-by-owner", test_rows_by_owner);
  g_test_add_func("/spans/curves", test_curves);
  return g_test_run();
}
