/* A query applied to a profile: which samples count, and their weights by stack. All other queries
 * start from one. Like their results, it is immutable and may be made and read on any thread. */
#pragma once

#include "base/column.h"
#include "query/filter/account-parts.h"
#include "query/filter/expanded-stacks.h"
#include "query/filter/memo.h"
#include "query/filter/span-cover.h"

typedef struct {
  double weight;
  double samples;
} OpfCost;

static inline void opf_cost_add(OpfCost *sum, OpfCost cost)
{
  sum->weight += cost.weight;
  sum->samples += cost.samples;
}

/* The summed samples of one stack. A stack has a cell for each state that it was seen in. */
typedef struct {
  OpfStackId stack; /* or OPF_NONE */
  guint32 state;    /* OpfThreadState */
  OpfCost cost;
} OpfCell;

/* One event's part in a filter. Only the samples from `first` up to `end` can pass. */
typedef struct {
  OpfEventId event;
  const OpfSamples *samples;
  gsize first, end;
  double scale;   /* turns weights into the filter's unit */
  gboolean waits; /* the event is off-cpu */
} OpfSource;

typedef struct {
  OpfProfile *profile;
  OpfQuery *query;
  const char *event, *unit; /* both "" if the profile has no event */
  OpfSource sources[2];     /* two for the wall clock */
  guint n_sources;
  gboolean has_waits;
  guint64 since; /* 0, unless its profile is only the latest part of one, from this time on */

  OpfCost cost;          /* of all that passes */
  double running_weight; /* the part of that which is no wait */
  gboolean is_empty;

  /* A live filter (query/live/live-filter.h) has a memo in place of the other three. A query that
   * needs those starts with opf_filter_new_weighed() or opf_filter_new_whole(). */
  OpfMemo *memo;
  OpfExpandedStacks *stacks;
  const OpfCell *cells;
  gsize n_cells;

  /* For the functions below. */
  guint64 from, to;
  const guint8 *thread_passes, *cpu_passes; /* by id plus one; NULL if all pass */
  guint8 state_passes[OPF_N_THREAD_STATES];
  OpfAccountParts *parts; /* may be NULL if all pass and it is not live */
  guint8 part_passes[OPF_N_ACCOUNT_PARTS];
  OpfSpanCover *cover; /* NULL if all time passes */
  OpfColumn kept; /* of flags by stack plus one; only if it is live and a transform drops some */
} OpfFilter;

/* A NULL query asks for everything. An event that the profile lacks is OPF_ERROR_NOT_FOUND. */
OpfFilter *opf_filter_new(const OpfProfile *profile, const OpfQuery *query,
                          GCancellable *cancellable, GError **error);
OpfFilter *opf_filter_ref(const OpfFilter *filter);
void opf_filter_unref(OpfFilter *filter);

/* A filter that only selects samples. It has no stacks, cells or cost, so only queries of spans can
 * use it. It takes `parts` and `cover`, and makes those that are NULL if it needs them. */
OpfFilter *opf_filter_new_unweighed(const OpfProfile *profile, const OpfQuery *query,
                                    OpfAccountParts *parts, OpfSpanCover *cover, GError **error);

/* A filter that has only stacks and cells. Its profile has no stacks but those of `cells`, which
 * are of OpfCell and keep their order. The query must drop none of them. */
OpfFilter *opf_filter_new_of_cells(const OpfProfile *profile, const OpfQuery *query,
                                   const GArray *cells, GError **error);

/* The filter itself, or an ordinary one in place of a live one. Its profile may be shortened. */
OpfFilter *opf_filter_new_weighed(const OpfFilter *filter, GCancellable *cancellable,
                                  GError **error);

/* The same query, weighed, and asked of whole stacks if these are shortened: see
 * model/shortener.h. */
OpfFilter *opf_filter_new_whole(const OpfFilter *filter, GCancellable *cancellable, GError **error);

/* The names worth asking for: the events with samples, then the wall clock if there is
 * off-cpu time and CPU time. Free the array alone, with g_free(); it ends in NULL. */
const char **opf_event_names(const OpfProfile *profile);

/* Whether the event's weights become times by a factor that depends on all of its samples. */
gboolean opf_event_estimates_time(const OpfEvent *event);

/* Whether the wall clock can be asked for, though one of its events may have no samples. */
gboolean opf_has_wall_clock(const OpfProfile *profile);

/* The event that best fits `name`, which may lack modifiers such as ":u"; or OPF_NONE. */
OpfEventId opf_find_event(const OpfProfile *profile, const char *name);

static inline OpfThreadState opf_source_state(const OpfSource *source, gsize i)
{
  if (!source->waits)
    return OPF_THREAD_RUNNING;
  return opf_samples_flags(source->samples, i) & OPF_SAMPLE_PREEMPTED ? OPF_THREAD_PREEMPTED
                                                                      : OPF_THREAD_SLEEPING;
}

/* The source's first sample that can pass and is not before `time`, or else its `end`. */
static inline gsize opf_source_index_at(const OpfSource *source, guint64 time)
{
  gsize index =
      time == OPF_TIME_END ? source->end : opf_samples_count_before(source->samples, time);
  return CLAMP(index, source->first, source->end);
}

/* The part of a wait that lies in the time range and the spans, and when that part ends. */
double opf_filter_clip_wait(const OpfFilter *filter, const OpfSamples *waits, gsize i);
guint64 opf_filter_wait_end(const OpfFilter *filter, const OpfSamples *waits, gsize i);

/* The weight of sample `i`, in the filter's unit. */
static inline double opf_filter_weight(const OpfFilter *filter, const OpfSource *source, gsize i)
{
  return source->waits ? opf_filter_clip_wait(filter, source->samples, i)
                       : opf_samples_weight(source->samples, i) * source->scale;
}

static inline gboolean opf_filter_selects_part(const OpfFilter *filter, const OpfSource *source,
                                               gsize i)
{
  return !filter->parts ||
         filter
             ->part_passes[source->waits ? opf_wait_part(filter->parts, source->samples, i)
                                         : opf_running_part(filter->parts,
                                                            opf_samples_stack(source->samples, i))];
}

/* opf_filter_passes(), but for the transforms that drop stacks. */
static inline gboolean opf_filter_selects(const OpfFilter *filter, const OpfSource *source, gsize i)
{
  const OpfSamples *samples = source->samples;
  return (!filter->thread_passes ||
          filter->thread_passes[(guint32)(opf_samples_thread(samples, i) + 1)]) &&
         (!filter->cpu_passes || filter->cpu_passes[(guint16)(opf_samples_cpu(samples, i) + 1)]) &&
         opf_filter_selects_part(filter, source, i) &&
         (source->waits ? filter->state_passes[opf_source_state(source, i)] &&
                              opf_filter_weight(filter, source, i) > 0
                        : !filter->cover ||
                              opf_span_cover_holds(filter->cover, opf_samples_thread(samples, i),
                                                   opf_samples_time(samples, i)));
}

/* Whether sample `i`, which is between the source's `first` and `end`, counts. */
static inline gboolean opf_filter_passes(const OpfFilter *filter, const OpfSource *source, gsize i)
{
  if (!opf_filter_selects(filter, source, i))
    return FALSE;
  if (filter->stacks)
    return opf_expanded_of_stack(filter->stacks, opf_samples_stack(source->samples, i)) != OPF_NONE;
  return !filter->kept.data ||
         ((const guint8 *)filter->kept.data)[(guint32)(opf_samples_stack(source->samples, i) + 1)];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfFilter, opf_filter_unref)
