#include "query/memory/heap-history.h"

#include "base/limits.h"
#include "query/memory/owners.h"

/* An owner that never had this share of the peak would be too thin to see. */
#define LEAST_LAYER_SHARE 0.005

/* All three kinds of item begin with their time. */
static int compare_times(gconstpointer a, gconstpointer b)
{
  guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
  return (first > second) - (first < second);
}

static guint count_until(GArray *items, guint64 time)
{
  gsize size = g_array_get_element_size(items);
  guint low = 0, high = items->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (compare_times(items->data + middle * size, &time) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static gboolean thread_passes(const OpfFilter *filter, OpfThreadId thread)
{
  return !filter->thread_passes || filter->thread_passes[thread + 1];
}

static void find_changes(OpfHeapHistory *history)
{
  const OpfFilter *filter = history->filter;
  const OpfProfile *profile = filter->profile;
  g_auto(OpfIdMap) previous = {0}; /* the last row of each thread and stack */

  for (guint32 i = 0; i < profile->n_holdings; i++) {
    const OpfHolding *row = &profile->holdings[i];
    guint64 site = opf_id_pair(row->thread, row->stack);
    guint32 expanded = opf_expanded_of_stack(filter->stacks, row->stack);
    guint32 before = opf_id_map_get(&previous, site);

    if (expanded == OPF_NONE || !thread_passes(filter, row->thread)) {
      history->is_whole = FALSE;
      continue;
    }
    OpfHeapChange change = {
        row->time, history->owners[expanded], profile->threads[row->thread].process,
        row->bytes - (before == OPF_NONE ? 0 : profile->holdings[before].bytes)};
    g_array_append_val(history->changes, change);
    opf_id_map_set(&previous, site, i);
  }
  g_array_sort(history->changes, compare_times);
}

typedef struct {
  double bytes, most;
  double area; /* bytes times nanoseconds */
} Holder;

static gboolean ends_picture(const OpfHeapHistory *history, guint i)
{
  const OpfHeapChange *change = &g_array_index(history->changes, OpfHeapChange, i);
  return i + 1 == history->changes->len || change[1].time != change->time;
}

static Holder *measure_owners(const OpfHeapHistory *history, double *peak)
{
  const OpfProfile *profile = history->filter->profile;
  const OpfHeapChange *changes = (const OpfHeapChange *)history->changes->data;
  Holder *holders = g_new0(Holder, (gsize)profile->n_locations + 1);
  double bytes = 0;

  for (guint i = 0, first = 0; i < history->changes->len; i++) {
    Holder *holder = &holders[(guint32)(changes[i].owner + 1)];
    holder->bytes += changes[i].bytes;
    holder->area += changes[i].bytes * ((double)profile->end - (double)changes[i].time);
    bytes += changes[i].bytes;
    for (; ends_picture(history, i) && first <= i; first++) {
      holder = &holders[(guint32)(changes[first].owner + 1)];
      holder->most = MAX(holder->most, holder->bytes);
      *peak = MAX(*peak, bytes);
    }
  }
  return holders;
}

static int compare_steadiness(gconstpointer a, gconstpointer b, gpointer data)
{
  const Holder *holders = data;
  const Holder *first = &holders[*(const OpfLocationId *)a + 1],
               *second = &holders[*(const OpfLocationId *)b + 1];
  double difference = second->area / second->most - first->area / first->most;

  return (difference > 0) - (difference < 0);
}

static void choose_layers(OpfHeapHistory *history)
{
  double peak = 0;
  g_autofree Holder *holders = measure_owners(history, &peak);
  OpfLocationId *layers = history->layers;

  for (OpfLocationId owner = 0; owner < history->filter->profile->n_locations; owner++) {
    guint place = history->n_layers;
    if (!(holders[owner + 1].most > LEAST_LAYER_SHARE * peak))
      continue;
    for (; place > 0 && holders[layers[place - 1] + 1].most < holders[owner + 1].most; place--)
      if (place < OPF_HEAP_LAYERS)
        layers[place] = layers[place - 1];
    if (place < OPF_HEAP_LAYERS)
      layers[place] = owner;
    history->n_layers = MIN(history->n_layers + 1, OPF_HEAP_LAYERS);
  }
  g_qsort_with_data(layers, (int)history->n_layers, sizeof *layers, compare_steadiness, holders);
}

static void take_pictures(OpfHeapHistory *history)
{
  OpfHeapPicture picture = {0};

  for (guint i = 0; i < history->changes->len; i++) {
    const OpfHeapChange *change = &g_array_index(history->changes, OpfHeapChange, i);
    picture.time = change->time;
    picture.bytes += change->bytes;
    for (guint layer = 0; layer < history->n_layers; layer++)
      picture.layers[layer] += history->layers[layer] == change->owner ? change->bytes : 0;
    if (!ends_picture(history, i))
      continue;
    g_array_append_val(history->pictures, picture);
    if (picture.bytes > g_array_index(history->pictures, OpfHeapPicture, history->peak).bytes)
      history->peak = history->pictures->len - 1;
  }
}

static void add_resident_change(GArray *changes, const OpfSeries *series, guint64 time,
                                double bytes, gboolean is_reading)
{
  gboolean is_anonymous = series->kind == OPF_SERIES_ANONYMOUS;
  OpfResidentSize change = {time, is_anonymous ? 0 : bytes, is_anonymous ? bytes : 0, is_reading};

  g_array_append_val(changes, change);
}

/* Each item is a difference from the one before. */
static GArray *find_resident_changes(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  g_autofree guint8 *passes = g_new0(guint8, profile->n_processes);
  g_autofree OpfReading *last = g_new0(OpfReading, profile->n_series);
  GArray *changes = g_array_new(FALSE, FALSE, sizeof(OpfResidentSize));

  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
    passes[profile->threads[thread].process] |= thread_passes(filter, thread);
  for (const OpfReading *row = profile->readings; row < profile->readings + profile->n_readings;
       row++) {
    const OpfSeries *series = &profile->series[row->series];
    if (series->kind == OPF_SERIES_COUNTER || series->process == OPF_NONE ||
        !passes[series->process] || row->value < 0 || row->value > OPF_MAX_WEIGHT)
      continue;
    add_resident_change(changes, series, row->time, row->value - last[row->series].value, TRUE);
    last[row->series] = *row;
  }
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    const OpfSeries *series = &profile->series[id];
    if (last[id].value == 0)
      continue;
    guint64 end = profile->processes[series->process].end ?: profile->runs[series->run].end;
    add_resident_change(changes, series, MAX(end, last[id].time + 1), -last[id].value, FALSE);
  }
  g_array_sort(changes, compare_times);
  return changes;
}

static void sum_resident(OpfHeapHistory *history)
{
  g_autoptr(GArray) changes = find_resident_changes(history->filter);
  OpfResidentSize sum = {0};

  for (guint i = 0; i < changes->len; i++) {
    const OpfResidentSize *change = &g_array_index(changes, OpfResidentSize, i);
    sum = (OpfResidentSize){change->time, sum.bytes + change->bytes,
                            sum.anonymous + change->anonymous, change->is_reading};
    if (i + 1 < changes->len && change[1].time == change->time)
      continue;
    g_array_append_val(history->resident, sum);
    history->most_resident = MAX(history->most_resident, sum.bytes);
  }
}

OpfHeapHistory *opf_heap_history_new(const OpfFilter *filter)
{
  OpfHeapHistory *history = g_atomic_rc_box_new(OpfHeapHistory);

  *history = (OpfHeapHistory){opf_filter_ref(filter),
                              opf_memory_owners(filter->stacks),
                              g_array_new(FALSE, FALSE, sizeof(OpfHeapChange)),
                              g_array_new(FALSE, FALSE, sizeof(OpfHeapPicture)),
                              g_array_new(FALSE, FALSE, sizeof(OpfResidentSize)),
                              .is_whole = TRUE};
  find_changes(history);
  choose_layers(history);
  take_pictures(history);
  sum_resident(history);
  return history;
}

OpfHeapHistory *opf_heap_history_ref(const OpfHeapHistory *history)
{
  return g_atomic_rc_box_acquire((OpfHeapHistory *)history);
}

static void clear_history(gpointer data)
{
  OpfHeapHistory *history = data;

  opf_filter_unref(history->filter);
  g_free(history->owners);
  g_array_unref(history->changes);
  g_array_unref(history->pictures);
  g_array_unref(history->resident);
}

void opf_heap_history_unref(OpfHeapHistory *history)
{
  g_atomic_rc_box_release_full(history, clear_history);
}

OpfHeapPicture opf_heap_picture_at(const OpfHeapHistory *history, guint64 time)
{
  return opf_heap_picture_of_range(history, time, time);
}

OpfHeapPicture opf_heap_picture_of_range(const OpfHeapHistory *history, guint64 from, guint64 to)
{
  const OpfHeapPicture *pictures = (const OpfHeapPicture *)history->pictures->data;
  guint next = count_until(history->pictures, from);
  OpfHeapPicture largest = next > 0 ? pictures[next - 1] : (OpfHeapPicture){0};

  for (; next < history->pictures->len && pictures[next].time < to; next++)
    if (pictures[next].bytes > largest.bytes)
      largest = pictures[next];
  return largest;
}

guint opf_heap_count_resident(const OpfHeapHistory *history, guint64 time)
{
  return count_until(history->resident, time);
}

double *opf_heap_held_at(const OpfHeapHistory *history, guint64 time)
{
  double *held = g_new0(double, (gsize)history->filter->profile->n_locations + 1);
  const OpfHeapChange *changes = (const OpfHeapChange *)history->changes->data;

  for (guint i = 0; i < history->changes->len && changes[i].time <= time; i++)
    held[(guint32)(changes[i].owner + 1)] += changes[i].bytes;
  return held;
}

gboolean opf_profile_has_heap(const OpfProfile *profile)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if ((profile->events[event].flags & OPF_EVENT_OF_HEAP) && profile->samples[event].length > 0)
      return TRUE;
  return FALSE;
}
