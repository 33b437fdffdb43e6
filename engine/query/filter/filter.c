#include "config.h"

#include "query/filter/filter.h"

#include <glib/gi18n.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "events/simulated.h"
#include "model/some-stacks.h"
#include "query/filter/sample-sums.h"
#include "query/work.h"

static gboolean is_off_cpu(const OpfProfile *profile, OpfEventId event)
{
  return g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU);
}

gboolean opf_event_estimates_time(const OpfEvent *event)
{
  return event->frequency != 0 && strstr(event->name, "cycles");
}

/* Nanoseconds of CPU time for each unit of an event's weight, or 0 if it does not measure that. */
static double cpu_time_scale(const OpfProfile *profile, OpfEventId id)
{
  const OpfEvent *event = &profile->events[id];
  const OpfSamples *samples = &profile->samples[id];

  if (is_off_cpu(profile, id))
    return 0;
  if (!opf_event_estimates_time(event))
    return opf_unit_nanoseconds(event->unit);
  if (samples->total_weight <= 0)
    return 1;
  /* Cycles were sampled so many times for each second that a thread ran. */
  double seconds = (double)samples->total_count / (double)event->frequency;
  return seconds * OPF_NS_PER_SECOND / samples->total_weight;
}

static gboolean has_samples(const OpfProfile *profile, OpfEventId event)
{
  return event != OPF_NONE && profile->samples[event].length > 0;
}

/* Either event may be without samples: a short run may never wait, or hardly run. */
static gboolean find_wall_clock(const OpfProfile *profile, OpfEventId *running, OpfEventId *waiting)
{
  *running = *waiting = OPF_NONE;
  for (OpfEventId event = profile->n_events; event-- > 0;) {
    OpfEventId *found = is_off_cpu(profile, event)           ? waiting
                        : cpu_time_scale(profile, event) > 0 ? running
                                                             : NULL;
    if (found && (has_samples(profile, event) || !has_samples(profile, *found)))
      *found = event;
  }
  return *running != OPF_NONE && *waiting != OPF_NONE;
}

gboolean opf_has_wall_clock(const OpfProfile *profile)
{
  OpfEventId running, waiting;
  return find_wall_clock(profile, &running, &waiting);
}

const char **opf_event_names(const OpfProfile *profile)
{
  const char **names = g_new0(const char *, profile->n_events + 2);
  OpfEventId running, waiting;
  guint n_names = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (has_samples(profile, event))
      names[n_names++] = profile->events[event].name;
  if (find_wall_clock(profile, &running, &waiting) && has_samples(profile, running) &&
      has_samples(profile, waiting))
    names[n_names] = OPF_EVENT_WALL_CLOCK;
  return names;
}

OpfEventId opf_find_event(const OpfProfile *profile, const char *name)
{
  gsize length = strlen(name);
  OpfEventId best = OPF_NONE;
  guint best_score = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const char *own = profile->events[event].name;
    if (g_ascii_strncasecmp(own, name, length) != 0 || (own[length] && own[length] != ':'))
      continue;
    guint score = 1 + 2 * g_str_equal(own, name) + has_samples(profile, event);
    if (score > best_score) {
      best = event;
      best_score = score;
    }
  }
  return best != OPF_NONE ? best : opf_find_valgrind_event(profile, name);
}

/* A wait that ends after the range may have begun in it. Whole blocks of shorter ones have not. */
static gsize find_end_of_waits(const OpfSamples *waits, guint64 to)
{
  gsize end = waits->length;

  while (end > 0 && !opf_block_may_reach(opf_samples_block(waits, end - 1), to))
    end = (end - 1) / OPF_BLOCK_LENGTH * OPF_BLOCK_LENGTH;
  return end;
}

static void add_source(OpfFilter *filter, OpfEventId event, double scale)
{
  const OpfSamples *samples = &filter->profile->samples[event];
  OpfSource *source = &filter->sources[filter->n_sources++];

  *source = (OpfSource){.event = event, .samples = samples, .scale = scale};
  source->waits = is_off_cpu(filter->profile, event);
  source->first = opf_samples_count_before(samples, filter->from);
  source->end = filter->to == OPF_TIME_END ? samples->length
                : source->waits            ? find_end_of_waits(samples, filter->to)
                                           : opf_samples_count_before(samples, filter->to);
  source->end = MAX(source->first, source->end);
  if (!source->waits && !filter->state_passes[OPF_THREAD_RUNNING])
    source->end = source->first;
  filter->has_waits |= source->waits;
}

static gboolean refuse_event(const OpfProfile *profile, const char *name, GError **error)
{
  g_autofree const char **names = opf_event_names(profile);
  g_autofree char *list = g_strjoinv(", ", (char **)names);

  if (!names[0])
    return opf_fail(error, OPF_ERROR_NOT_FOUND,
                    _("The profile has no samples, of “%s” or of any other event"), name);
  return opf_fail(error, OPF_ERROR_NOT_FOUND, _("The profile has no event “%s”. It has: %s"), name,
                  list);
}

static gboolean choose_sources(OpfFilter *filter, GError **error)
{
  const OpfProfile *profile = filter->profile;
  const char *name = filter->query->event;
  OpfEventId event = name ? opf_find_event(profile, name) : opf_profile_default_event(profile);
  OpfEventId waiting;

  filter->event = filter->unit = "";
  if (event != OPF_NONE) {
    filter->event = profile->events[event].name;
    filter->unit = profile->events[event].unit;
    add_source(filter, event, 1);
  } else if (name) {
    if (!g_str_equal(name, OPF_EVENT_WALL_CLOCK) || !find_wall_clock(profile, &event, &waiting))
      return refuse_event(profile, name, error);
    filter->event = OPF_EVENT_WALL_CLOCK;
    filter->unit = OPF_UNIT_NANOSECONDS;
    add_source(filter, event, cpu_time_scale(profile, event));
    add_source(filter, waiting, 1);
  }
  return TRUE;
}

static guint8 *choose_threads(const OpfProfile *profile, const OpfQuery *query)
{
  if (!query->sets[OPF_SET_PIDS]->len && !query->sets[OPF_SET_TIDS]->len &&
      !query->sets[OPF_SET_THREADS]->len)
    return NULL;

  guint8 *passes = g_new0(guint8, (gsize)profile->n_threads + 1);
  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    const OpfThread *thread = &profile->threads[id];
    passes[id + 1] = opf_query_allows(query, OPF_SET_THREADS, id) &&
                     opf_query_allows(query, OPF_SET_TIDS, thread->tid) &&
                     opf_query_allows(query, OPF_SET_PIDS, profile->processes[thread->process].pid);
  }
  return passes;
}

static guint8 *choose_cpus(const OpfProfile *profile, const OpfQuery *query)
{
  if (!query->sets[OPF_SET_CPUS]->len)
    return NULL;

  guint8 *passes = g_new0(guint8, (gsize)profile->n_cpus + 1);
  for (guint32 cpu = 0; cpu < profile->n_cpus; cpu++)
    passes[cpu + 1] = opf_query_allows(query, OPF_SET_CPUS, cpu);
  return passes;
}

static guint64 clock_time(const OpfProfile *profile, guint64 offset)
{
  return offset > OPF_TIME_END - profile->start ? OPF_TIME_END : profile->start + offset;
}

double opf_filter_clip_wait(const OpfFilter *filter, const OpfSamples *waits, gsize i)
{
  guint64 end = opf_samples_time(waits, i);
  double length = opf_samples_weight(waits, i);

  if (filter->cover) {
    guint64 start = length < (double)end ? end - (guint64)MAX(length, 0) : 0;
    return (double)opf_span_cover_length(filter->cover, opf_samples_thread(waits, i),
                                         MAX(start, filter->from), MIN(end, filter->to));
  }
  double late = end > filter->to ? (double)(end - filter->to) : 0;
  double kept = filter->from > 0 ? MIN(length, (double)(end - filter->from)) : length;
  return MAX(kept - late, 0);
}

guint64 opf_filter_wait_end(const OpfFilter *filter, const OpfSamples *waits, gsize i)
{
  guint64 end = MIN(opf_samples_time(waits, i), filter->to);
  return filter->cover ? opf_span_cover_last(filter->cover, opf_samples_thread(waits, i), end)
                       : end;
}

/* `sums` has a row for each state, by stack plus one. */
static gboolean add_one_by_one(const OpfFilter *filter, const OpfSource *source, OpfCost *sums,
                               GCancellable *cancellable, GError **error)
{
  const OpfSamples *samples = source->samples;
  gsize row_length = (gsize)filter->profile->n_stacks + 1;

  for (gsize i = source->first; i < source->end; i++) {
    if (opf_should_stop(i - source->first, cancellable, error))
      return FALSE;
    if (opf_filter_selects(filter, source, i))
      opf_cost_add(&sums[opf_source_state(source, i) * row_length +
                         (guint32)(opf_samples_stack(samples, i) + 1)],
                   (OpfCost){opf_filter_weight(filter, source, i), opf_samples_count(samples, i)});
  }
  return TRUE;
}

/* A running sample's part of the account depends on its stack alone. */
static gboolean add_running(const OpfFilter *filter, const OpfSource *source, OpfCost *sums,
                            GCancellable *cancellable, GError **error)
{
  if (!opf_sum_by_stack(filter, source, sums, cancellable, error))
    return FALSE;
  if (!filter->parts && source->scale == 1)
    return TRUE;
  for (gsize i = 0; i <= filter->profile->n_stacks; i++) {
    if (filter->parts && !filter->part_passes[opf_running_part(filter->parts, (OpfStackId)(i - 1))])
      sums[i] = (OpfCost){0};
    sums[i].weight *= source->scale;
  }
  return TRUE;
}

/* `sums` lie at the end of `cells`, and each is read before a cell takes its place. */
static void collect_cells(OpfFilter *filter, OpfCell *cells, const OpfCost *sums, guint n_states)
{
  gsize row_length = (gsize)filter->profile->n_stacks + 1, n_cells = 0;
  const guint32 *by_stack = filter->stacks->by_stack;
  OpfCost total = {0};

  for (guint32 state = 0; state < n_states; state++) {
    for (gsize i = 0; i < row_length; i++) {
      OpfCost cost;
      memcpy(&cost, &sums[state * row_length + i], sizeof cost);
      if ((cost.samples != 0 || cost.weight != 0) && by_stack[i] != OPF_NONE) {
        cells[n_cells++] = (OpfCell){(OpfStackId)(i - 1), state, cost};
        opf_cost_add(&total, cost);
      }
    }
    if (state == OPF_THREAD_RUNNING)
      filter->running_weight = total.weight;
  }
  filter->cost = total;
  filter->is_empty = n_cells == 0;
  filter->n_cells = n_cells;
  filter->cells = g_renew(OpfCell, cells, n_cells);
}

static gboolean weigh_stacks(OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  guint n_states = filter->has_waits ? OPF_N_THREAD_STATES : 1;
  gsize n_sums = ((gsize)filter->profile->n_stacks + 1) * n_states;
  /* Fresh memory costs as much as the adding, so the sums borrow that of the cells. */
  g_autofree OpfCell *cells = OPF_NEW0_LARGE(OpfCell, n_sums);
  OpfCost *sums = (OpfCost *)(cells + n_sums) - n_sums;

  for (guint i = 0; i < filter->n_sources; i++) {
    const OpfSource *source = &filter->sources[i];
    if (!(source->waits || filter->cover ? add_one_by_one : add_running)(filter, source, sums,
                                                                         cancellable, error))
      return FALSE;
  }
  collect_cells(filter, g_steal_pointer(&cells), sums, n_states);
  return TRUE;
}

OpfFilter *opf_filter_new_unweighed(const OpfProfile *profile, const OpfQuery *query,
                                    OpfAccountParts *parts, OpfSpanCover *cover, GError **error)
{
  g_autoptr(OpfFilter) filter = g_atomic_rc_box_new0(OpfFilter);

  /* A transform can bring any two frames of a stack together. */
  if (query && query->transforms->len > 0)
    profile = opf_profile_whole(profile);
  filter->profile = opf_profile_ref(profile);
  query = filter->query = query ? opf_query_copy(query) : opf_query_new();
  filter->from = query->from > 0 ? clock_time(profile, query->from) : 0;
  filter->to = clock_time(profile, query->to);
  filter->thread_passes = choose_threads(profile, query);
  filter->cpu_passes = choose_cpus(profile, query);
  for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++)
    filter->state_passes[state] = opf_query_allows(query, OPF_SET_STATES, state);
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++)
    filter->part_passes[part] = opf_query_allows(query, OPF_SET_ACCOUNT_PARTS, part);
  filter->parts = parts;
  if (!parts && query->sets[OPF_SET_ACCOUNT_PARTS]->len > 0)
    filter->parts = opf_account_parts_new(profile);
  filter->cover = cover;
  if (!cover && query->inside.kind != OPF_NONE)
    filter->cover = opf_span_cover_new_after(NULL, profile, query);
  return choose_sources(filter, error) ? g_steal_pointer(&filter) : NULL;
}

OpfFilter *opf_filter_new(const OpfProfile *profile, const OpfQuery *query,
                          GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_filter_new_unweighed(profile, query, NULL, NULL, error);

  if (!filter)
    return NULL;
  filter->stacks = opf_expanded_stacks_get(filter->profile, filter->query, cancellable, error);
  if (!filter->stacks || !weigh_stacks(filter, cancellable, error))
    return NULL;
  return g_steal_pointer(&filter);
}

OpfFilter *opf_filter_new_of_cells(const OpfProfile *profile, const OpfQuery *query,
                                   const GArray *cells, GError **error)
{
  g_autoptr(OpfFilter) filter = g_atomic_rc_box_new0(OpfFilter);
  g_autofree OpfStackId *stacks = g_new(OpfStackId, cells->len);
  OpfCell *copies = g_new(OpfCell, cells->len);

  for (guint i = 0; i < cells->len; i++)
    stacks[i] = g_array_index(cells, OpfCell, i).stack;
  filter->profile = opf_profile_with_some_stacks(profile, stacks, cells->len);
  for (guint i = 0; i < cells->len; i++) {
    copies[i] = g_array_index(cells, OpfCell, i);
    copies[i].stack = stacks[i];
  }
  filter->cells = copies;
  filter->n_cells = cells->len;
  filter->query = opf_query_copy(query);
  filter->stacks = opf_expanded_stacks_get(filter->profile, query, NULL, error);
  return filter->stacks ? g_steal_pointer(&filter) : NULL;
}

OpfFilter *opf_filter_new_weighed(const OpfFilter *filter, GCancellable *cancellable,
                                  GError **error)
{
  if (!filter->memo)
    return opf_filter_ref(filter);

  g_autoptr(OpfProfile) shortened = opf_memo_shorten(filter->memo, filter->profile);
  return opf_filter_new(shortened, filter->query, cancellable, error);
}

OpfFilter *opf_filter_new_whole(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  const OpfProfile *whole = opf_profile_whole(filter->profile);
  return whole == filter->profile && !filter->memo
             ? opf_filter_ref(filter)
             : opf_filter_new(whole, filter->query, cancellable, error);
}

OpfFilter *opf_filter_ref(const OpfFilter *filter)
{
  return g_atomic_rc_box_acquire((OpfFilter *)filter);
}

static void clear_filter(gpointer data)
{
  OpfFilter *filter = data;

  g_free((gpointer)filter->cells);
  g_free((gpointer)filter->thread_passes);
  g_free((gpointer)filter->cpu_passes);
  g_clear_pointer(&filter->parts, opf_account_parts_unref);
  g_clear_pointer(&filter->memo, opf_memo_unref);
  opf_column_clear(&filter->kept);
  g_clear_pointer(&filter->cover, opf_span_cover_unref);
  g_clear_pointer(&filter->stacks, opf_expanded_stacks_unref);
  opf_query_free(filter->query);
  opf_profile_unref(filter->profile);
}

void opf_filter_unref(OpfFilter *filter)
{
  g_atomic_rc_box_release_full(filter, clear_filter);
}
