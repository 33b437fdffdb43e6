#include "timing/tally.h"

#include "base/limits.h"

/* A bin holds the times that agree in so many leading bits. */
#define PERIOD_BITS 10
#define WAKEUP_BITS 7
#define OTHER_WAKERS "[others]"

typedef struct {
  OpfTiming timing; /* it owns its name */
  guint32 row;      /* or OPF_NONE */
  gboolean is_changed;
} Bin;

typedef struct {
  OpfSpan span; /* it owns its texts */
  guint32 row;  /* or OPF_NONE */
  gboolean is_changed;
} Outlier;

struct OpfTimeTally {
  OpfBuilder *builder;
  OpfThreadId thread;
  OpfTimingKind kind;
  GArray *bins, *wakers; /* of Bin */
  OpfIdMap indexes;      /* into `bins`, by the least time of each */
  Outlier outliers[OPF_MAX_OUTLIERS];
  guint n_outliers, shortest;
};

OpfTimeTally *opf_time_tally_new(OpfBuilder *builder, OpfThreadId thread, OpfTimingKind kind)
{
  OpfTimeTally *tally = g_new(OpfTimeTally, 1);

  *tally = (OpfTimeTally){builder, thread, kind, g_array_new(FALSE, FALSE, sizeof(Bin)),
                          g_array_new(FALSE, FALSE, sizeof(Bin))};
  return tally;
}

static void clear_outlier(const Outlier *outlier)
{
  g_free((char *)outlier->span.name);
  g_free((char *)outlier->span.detail);
}

void opf_time_tally_free(OpfTimeTally *tally)
{
  for (guint i = 0; i < tally->wakers->len; i++)
    g_free((char *)g_array_index(tally->wakers, Bin, i).timing.name);
  for (guint i = 0; i < tally->n_outliers; i++)
    clear_outlier(&tally->outliers[i]);
  g_array_unref(tally->bins);
  g_array_unref(tally->wakers);
  opf_id_map_clear(&tally->indexes);
  g_free(tally);
}

void opf_time_tally_add(OpfTimeTally *tally, guint64 length)
{
  int n_bits = tally->kind == OPF_TIMING_PERIOD ? PERIOD_BITS : WAKEUP_BITS;
  int n_dropped = MAX(64 - __builtin_clzll(length | 1) - n_bits, 0);
  guint64 least = length >> n_dropped << n_dropped;
  guint32 index = opf_id_map_get(&tally->indexes, least);

  if (index == OPF_NONE) {
    opf_id_map_set(&tally->indexes, least, index = tally->bins->len);
    g_array_append_vals(tally->bins, &(Bin){{tally->thread, tally->kind}, OPF_NONE}, 1);
  }
  Bin *bin = &g_array_index(tally->bins, Bin, index);
  bin->timing.value = MAX(bin->timing.value, length);
  bin->timing.count++;
  bin->is_changed = TRUE;
}

void opf_time_tally_add_waker(OpfTimeTally *tally, const char *name)
{
  for (guint i = 0; i <= OPF_MAX_WAKERS; i++) {
    if (i == tally->wakers->len) {
      Bin new = {
          {tally->thread, OPF_TIMING_WAKER, g_strdup(i < OPF_MAX_WAKERS ? name : OTHER_WAKERS)},
          OPF_NONE};
      g_array_append_val(tally->wakers, new);
    }
    Bin *bin = &g_array_index(tally->wakers, Bin, i);
    if (i == OPF_MAX_WAKERS || g_str_equal(bin->timing.name, name)) {
      bin->timing.count++;
      bin->is_changed = TRUE;
      return;
    }
  }
}

static guint64 length_of(const Outlier *outlier)
{
  return outlier->span.end - outlier->span.start;
}

gboolean opf_time_tally_wants_outlier(const OpfTimeTally *tally, guint64 length)
{
  return tally->n_outliers < OPF_MAX_OUTLIERS ||
         length > length_of(&tally->outliers[tally->shortest]);
}

void opf_time_tally_add_outlier(OpfTimeTally *tally, guint64 start, guint64 end, const char *name,
                                const char *detail)
{
  if (!opf_time_tally_wants_outlier(tally, end - start))
    return;

  gboolean is_new = tally->n_outliers < OPF_MAX_OUTLIERS;
  Outlier *outlier = &tally->outliers[is_new ? tally->n_outliers++ : tally->shortest];
  clear_outlier(outlier);
  *outlier = (Outlier){{start, end, .name = g_strdup(name), .detail = g_strdup(detail)},
                       is_new ? OPF_NONE : outlier->row,
                       TRUE};
  for (guint i = 0; i < tally->n_outliers; i++)
    if (length_of(&tally->outliers[i]) < length_of(&tally->outliers[tally->shortest]))
      tally->shortest = i;
}

static void put_row(const OpfTimeTally *tally, OpfTable table, guint32 *index, const void *row)
{
  if (*index == OPF_NONE)
    *index = opf_builder_add(tally->builder, table, row);
  else
    opf_builder_set(tally->builder, table, *index, row);
}

static void flush_bins(const OpfTimeTally *tally, GArray *bins)
{
  for (guint i = 0; i < bins->len; i++) {
    Bin *bin = &g_array_index(bins, Bin, i);
    if (bin->is_changed)
      put_row(tally, OPF_TABLE_TIMINGS, &bin->row, &bin->timing);
    bin->is_changed = FALSE;
  }
}

void opf_time_tally_flush(OpfTimeTally *tally)
{
  const OpfThread *thread = opf_builder_row(tally->builder, OPF_TABLE_THREADS, tally->thread);
  const OpfProcess *process = opf_builder_row(tally->builder, OPF_TABLE_PROCESSES, thread->process);

  flush_bins(tally, tally->bins);
  flush_bins(tally, tally->wakers);
  for (Outlier *outlier = tally->outliers; outlier < tally->outliers + tally->n_outliers;
       outlier++) {
    outlier->span.run = process->run;
    outlier->span.process = thread->process;
    outlier->span.thread = tally->thread;
    outlier->span.kind =
        tally->kind == OPF_TIMING_PERIOD ? OPF_SPAN_LONG_PERIOD : OPF_SPAN_LATE_WAKEUP;
    if (outlier->is_changed)
      put_row(tally, OPF_TABLE_SPANS, &outlier->row, &outlier->span);
    outlier->is_changed = FALSE;
  }
}
