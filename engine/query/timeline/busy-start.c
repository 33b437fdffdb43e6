#include "query/timeline/busy-start.h"

/* A start goes on for as long as the thread is busy for this share of the time. */
#define LEAST_BUSY_SHARE 0.4
/* It has this share of the thread's busy time, or more, and at most this one of the run. */
#define LEAST_SHARE_OF_WORK 0.5
#define MOST_SHARE_OF_RUN 0.5

static gboolean stalls_after(const OpfTimeChart *chart, guint64 time)
{
  for (guint i = 0; i < chart->span_rows->len; i++) {
    const OpfSpanRow *row = &g_array_index(chart->span_rows, OpfSpanRow, i);
    if (row->kind == OPF_SPAN_STALL &&
        g_array_index(row->spans, OpfRowSpan, row->spans->len - 1).reach > time)
      return TRUE;
  }
  return FALSE;
}

guint64 opf_busy_start_end(const OpfTimeChart *chart)
{
  const OpfProfile *profile = chart->tree->filter->profile;
  double busy = 0, idle = 0, busy_at_end = 0, best_lead = 0;
  guint64 end = profile->end;

  if (chart->n_lanes == 0)
    return profile->end;
  const OpfSlices *slices = &chart->lanes[0].slices;
  for (guint32 i = 0; i < slices->length; i++) {
    const OpfSlice *slice = &slices->items[i];
    double length = (double)(slice->end - opf_slice_start(slices, i));

    if (opf_slice_chapter(chart->nodes, slice) == OPF_CHAPTER_IDLE)
      idle += length;
    else if (slice->kind >= OPF_SLICE_SAMPLE)
      busy += length;
    if (busy - LEAST_BUSY_SHARE * (busy + idle) > best_lead) {
      best_lead = busy - LEAST_BUSY_SHARE * (busy + idle);
      busy_at_end = busy;
      end = slice->end;
    }
  }
  gboolean is_early = (double)end - (double)profile->start <=
                      MOST_SHARE_OF_RUN * (double)(profile->end - profile->start);
  return is_early && idle > busy && busy_at_end >= LEAST_SHARE_OF_WORK * busy &&
                 !stalls_after(chart, end)
             ? end
             : profile->end;
}
