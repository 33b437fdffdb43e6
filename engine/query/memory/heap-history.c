#include "query/memory/heap-history.h"

/* An owner that never had this share of the peak would be too thin to see. */
#define LEAST_LAYER_SHARE 0.005

static double most_of(const OpfHeapHolder *holder)
{
  return opf_levels_peak(&holder->levels).bytes;
}

static gboolean held_more(const OpfHeapHolder *holder, const OpfHeapHolder *other)
{
  return most_of(holder) != most_of(other) ? most_of(holder) > most_of(other)
                                           : holder->owner < other->owner;
}

static int compare_steadiness(gconstpointer a, gconstpointer b, gpointer data)
{
  const OpfHeapHolder *first = *(const OpfHeapHolder *const *)a,
                      *second = *(const OpfHeapHolder *const *)b;
  const OpfProfile *profile = data;
  double difference = opf_levels_area(&second->levels, profile->end) / most_of(second) -
                      opf_levels_area(&first->levels, profile->end) / most_of(first);

  return (difference > 0) - (difference < 0);
}

static void choose_layers(OpfHeapHistory *history)
{
  const OpfHeapHolder **layers = history->layers;

  for (guint i = 0; i < history->ledger.holders->len; i++) {
    const OpfHeapHolder *holder = &g_array_index(history->ledger.holders, OpfHeapHolder, i);
    guint place = history->n_layers;

    if (holder->owner == OPF_NONE ||
        !(most_of(holder) > LEAST_LAYER_SHARE * MAX(history->peak.bytes, 0)))
      continue;
    for (; place > 0 && held_more(holder, layers[place - 1]); place--)
      if (place < OPF_HEAP_LAYERS)
        layers[place] = layers[place - 1];
    if (place < OPF_HEAP_LAYERS)
      layers[place] = holder;
    history->n_layers = MIN(history->n_layers + 1, OPF_HEAP_LAYERS);
  }
  g_qsort_with_data((gconstpointer)layers, (int)history->n_layers, sizeof(gconstpointer),
                    compare_steadiness, history->filter->profile);
}

OpfHeapHistory *opf_heap_history_new(const OpfFilter *filter, GCancellable *cancellable,
                                     GError **error)
{
  g_autoptr(OpfHeapHistory) history = g_atomic_rc_box_new0(OpfHeapHistory);

  history->filter = opf_filter_ref(filter);
  history->resident = opf_resident_sizes(filter);
  if (!opf_heap_ledger_init(&history->ledger, filter, cancellable, error))
    return NULL;
  history->peak = opf_levels_peak(&history->ledger.total);
  choose_layers(history);
  for (guint i = 0; i < history->resident->len; i++)
    history->most_resident =
        MAX(history->most_resident, g_array_index(history->resident, OpfResidentSize, i).bytes);
  return g_steal_pointer(&history);
}

OpfHeapHistory *opf_heap_history_ref(const OpfHeapHistory *history)
{
  return g_atomic_rc_box_acquire((OpfHeapHistory *)history);
}

static void clear_history(gpointer data)
{
  OpfHeapHistory *history = data;

  opf_filter_unref(history->filter);
  opf_heap_ledger_clear(&history->ledger);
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
  OpfLevel highest = opf_levels_highest(&history->ledger.total, from, to);
  OpfHeapPicture picture = {highest.time, highest.bytes};

  for (guint layer = 0; layer < history->n_layers; layer++)
    picture.layers[layer] = opf_levels_at(&history->layers[layer]->levels, highest.time);
  return picture;
}

double *opf_heap_held_at(const OpfHeapHistory *history, guint64 time)
{
  double *held = g_new0(double, (gsize)history->filter->profile->n_locations + 1);

  for (guint i = 0; i < history->ledger.holders->len; i++) {
    const OpfHeapHolder *holder = &g_array_index(history->ledger.holders, OpfHeapHolder, i);
    held[(guint32)(holder->owner + 1)] += opf_levels_at(&holder->levels, time);
  }
  return held;
}

gboolean opf_profile_has_heap(const OpfProfile *profile)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if ((profile->events[event].flags & OPF_EVENT_OF_HEAP) && profile->samples[event].length > 0)
      return TRUE;
  return FALSE;
}
