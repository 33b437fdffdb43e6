/* The heap and the resident size over the whole run, for the threads and stacks that pass a filter.
 * Immutable, reference counted, and readable from any thread. */
#pragma once

#include "query/filter/filter.h"

#define OPF_HEAP_LAYERS 6

typedef struct {
  guint64 time;
  OpfLocationId owner; /* see query/memory/owners.h; may be OPF_NONE */
  OpfProcessId process;
  double bytes; /* that were gained, or below zero freed */
} OpfHeapChange;

/* Each of these two holds until the next one. */
typedef struct {
  guint64 time;
  double bytes;
  double layers[OPF_HEAP_LAYERS]; /* parts of `bytes` */
} OpfHeapPicture;

typedef struct {
  guint64 time;
  double bytes, anonymous;
  gboolean is_reading; /* and not the end of a process */
} OpfResidentSize;

typedef struct {
  OpfFilter *filter;
  OpfLocationId *owners;                 /* by expanded stack */
  GArray *changes, *pictures, *resident; /* of the three above, by time */
  guint peak;                            /* the index of the largest picture, if there is any */
  double most_resident;
  gboolean is_whole; /* no part of a process's heap is filtered out */

  /* The owners that ever held the most, the steadiest first. */
  OpfLocationId layers[OPF_HEAP_LAYERS];
  guint n_layers;
} OpfHeapHistory;

/* The filter's event and times do not matter. */
OpfHeapHistory *opf_heap_history_new(const OpfFilter *filter);
OpfHeapHistory *opf_heap_history_ref(const OpfHeapHistory *history);
void opf_heap_history_unref(OpfHeapHistory *history);

/* The heap at `time`; all zeros before the first picture. */
OpfHeapPicture opf_heap_picture_at(const OpfHeapHistory *history, guint64 time);

/* The largest that it was from `from` until before `to`. */
OpfHeapPicture opf_heap_picture_of_range(const OpfHeapHistory *history, guint64 from, guint64 to);

/* The number of resident sizes up to `time`. */
guint opf_heap_count_resident(const OpfHeapHistory *history, guint64 time);

/* What each owner held at `time`, by location plus one. The caller frees. */
double *opf_heap_held_at(const OpfHeapHistory *history, guint64 time);

/* Whether allocations were recorded. */
gboolean opf_profile_has_heap(const OpfProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfHeapHistory, opf_heap_history_unref)
