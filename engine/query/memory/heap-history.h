/* The heap and the resident size over the whole run, for the threads and stacks that pass a filter.
 * Immutable, reference counted, and readable from any thread. */
#pragma once

#include "query/memory/ledger.h"
#include "query/memory/resident.h"

#define OPF_HEAP_LAYERS 6

/* It holds until the next one. */
typedef struct {
  guint64 time;
  double bytes;
  double layers[OPF_HEAP_LAYERS]; /* parts of `bytes` */
} OpfHeapPicture;

typedef struct {
  OpfFilter *filter;
  OpfHeapLedger ledger;
  OpfLevel peak;
  GArray *resident; /* of OpfResidentSize, by time */
  double most_resident;

  /* The owners that ever held the most, the steadiest first. */
  const OpfHeapHolder *layers[OPF_HEAP_LAYERS];
  guint n_layers;
} OpfHeapHistory;

/* The filter's event and times do not matter. */
OpfHeapHistory *opf_heap_history_new(const OpfFilter *filter, GCancellable *cancellable,
                                     GError **error);
OpfHeapHistory *opf_heap_history_ref(const OpfHeapHistory *history);
void opf_heap_history_unref(OpfHeapHistory *history);

/* The heap at `time`; all zeros before the first picture. */
OpfHeapPicture opf_heap_picture_at(const OpfHeapHistory *history, guint64 time);

/* The largest that it was from `from` until before `to`. */
OpfHeapPicture opf_heap_picture_of_range(const OpfHeapHistory *history, guint64 from, guint64 to);

/* What each owner held at `time`, by location plus one. The caller frees. */
double *opf_heap_held_at(const OpfHeapHistory *history, guint64 time);

/* Whether allocations were recorded. */
gboolean opf_profile_has_heap(const OpfProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfHeapHistory, opf_heap_history_unref)
