#include "query/timing/thread-times.h"

#include "model/changes.h"
#include "query/live/sequel.h"

typedef struct {
  OpfEventId events[2]; /* of running, and of waits */
  GArray *threads;
} Sums;

typedef struct {
  GArray *threads;
  OpfSource source;
} Adding;

static void add_sample(gsize i, gpointer data)
{
  const Adding *adding = data;
  const OpfSamples *samples = adding->source.samples;

  g_array_index(adding->threads, OpfThreadTimes, (guint32)(opf_samples_thread(samples, i) + 1))
      .in_state[opf_source_state(&adding->source, i)] += opf_samples_weight(samples, i);
}

static gpointer add_up(const OpfProfile *profile, OpfEarlier earlier, gconstpointer wanted)
{
  const Sums *known = earlier.result;
  Sums *sums = g_atomic_rc_box_new(Sums);

  *sums = *(const Sums *)wanted;
  if (known && memcmp(known->events, sums->events, sizeof sums->events) != 0)
    known = NULL;
  sums->threads =
      known ? g_array_copy(known->threads) : g_array_new(FALSE, TRUE, sizeof(OpfThreadTimes));
  g_array_set_size(sums->threads, profile->n_threads + 1);
  for (gboolean waits = FALSE; waits <= TRUE; waits++) {
    OpfEventId event = sums->events[waits];

    if (event != OPF_NONE)
      opf_visit_added_samples(
          known ? &earlier.profile->samples[event] : NULL, &profile->samples[event], add_sample,
          &(Adding){sums->threads, {event, &profile->samples[event], .waits = waits}});
  }
  return sums;
}

static void clear_sums(gpointer sums)
{
  g_array_unref(((Sums *)sums)->threads);
}

static void unref_sums(gpointer sums)
{
  g_atomic_rc_box_release_full(sums, clear_sums);
}

GArray *opf_thread_times(const OpfFilter *filter, OpfEventId running, OpfEventId waiting)
{
  static const OpfSequel adding = {"thread times", add_up, g_atomic_rc_box_acquire, unref_sums};
  Sums *sums = opf_sequel_make(&adding, filter->memo, filter->profile, &(Sums){{running, waiting}});
  GArray *threads = g_array_ref(sums->threads);

  unref_sums(sums);
  return threads;
}
