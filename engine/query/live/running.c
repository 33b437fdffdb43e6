#include "query/live/running.h"

#include "base/column.h"
#include "model/changes.h"
#include "query/filter/group-keys.h"
#include "query/work.h"

/* A batch's stacks are expanded together. Long ones repeat less of that, but may take much memory
 * if the profile has many stacks. */
#define LONG_BATCH (1U << 22)
#define SHORT_BATCH (1U << 16)
#define MOST_STACKS_FOR_LONG_BATCH (2U << 20)
/* With more stacks than this for each sample, a batch does not look for equal ones. */
#define MOST_STACKS_TO_JOIN 8

/* The sums, and what they were made from. It must not hold a filter, which holds the memo. */
typedef struct {
  const OpfRunningQuery *kind;
  gpointer sums;
  guint32 subject;
  OpfSeparation separation;
  OpfRunningBlame *blame; /* NULL unless the samples share the wall clock */

  OpfAccountParts *parts; /* of the latest snapshot; NULL before the first */
  OpfQuery *query;
  OpfSource sources[2];
  guint n_sources;
  guint64 from, to;

  guint64 until;       /* earlier samples are settled */
  guint32 n_stacks;    /* above all of their stacks */
  GArray *has_settled; /* of guint8, by thread plus one */
} Progress;

typedef struct {
  Progress *progress;
  OpfAsking asking;
  const OpfProfile *profile; /* of the batches */
  GCancellable *cancellable; /* only while it catches up, as giving up loses the sums */
  GError **error;
  OpfColumn samples; /* of OpfBlamedSample */
  gboolean is_settling, has_failed;
  const OpfSource *source; /* whose late samples are looked for, before index `n_settled` */
  gsize n_settled;
} Update;

/* The shape of a tree changes no other sums. */
static OpfQuery *new_shapeless_query(const OpfFilter *filter)
{
  OpfQuery *query = opf_query_copy(filter->query);

  query->inverted = FALSE;
  query->separation = OPF_SEPARATE_NONE;
  return query;
}

static Progress *progress_new(const OpfRunningQuery *kind, OpfAsking asking)
{
  Progress progress = {kind,
                       kind->new_sums(),
                       asking.subject,
                       asking.separation,
                       asking.shares_wall_clock ? opf_running_blame_new() : NULL,
                       .query = new_shapeless_query(asking.filter),
                       .has_settled = g_array_new(FALSE, TRUE, sizeof(guint8))};
  return g_memdup2(&progress, sizeof progress);
}

static void progress_free(gpointer data)
{
  g_autofree Progress *progress = data;

  progress->kind->free_sums(progress->sums);
  g_clear_pointer(&progress->blame, opf_running_blame_free);
  g_clear_pointer(&progress->parts, opf_account_parts_unref);
  opf_query_free(progress->query);
  g_array_unref(progress->has_settled);
}

static gboolean has_same_sources(const Progress *progress, const OpfFilter *filter)
{
  for (guint i = 0; i < MIN(filter->n_sources, progress->n_sources); i++)
    if (progress->sources[i].event != filter->sources[i].event ||
        progress->sources[i].scale != filter->sources[i].scale)
      return FALSE;
  return progress->n_sources == filter->n_sources && progress->from == filter->from &&
         progress->to == filter->to;
}

static gboolean has_same_threads(const Progress *progress, const OpfFilter *filter)
{
  const OpfProfile *earlier = progress->parts->profile;
  g_auto(OpfGroupKeys) old_keys = opf_group_keys_new(earlier, progress->separation);
  g_auto(OpfGroupKeys) keys = opf_group_keys_new(filter->profile, progress->separation);

  for (OpfThreadId id = 0; id < earlier->n_threads; id++) {
    const OpfThread *old = &earlier->threads[id], *thread = &filter->profile->threads[id];
    gboolean has_settled = g_array_index(progress->has_settled, guint8, id + 1);

    if (!has_settled && old->start >= progress->until)
      continue;
    if (old->process != thread->process || old->tid != thread->tid ||
        (has_settled && keys.by_thread && keys.by_thread[id + 1] != old_keys.by_thread[id + 1]) ||
        (filter->has_waits &&
         opf_thread_leads(progress->parts, id) != opf_thread_leads(filter->parts, id)) ||
        (progress->blame && !opf_blames_alike(old, thread)))
      return FALSE;
  }
  return TRUE;
}

static gboolean can_go_on(const Progress *progress, OpfAsking asking)
{
  const OpfFilter *filter = asking.filter;
  const OpfProfile *earlier = progress->parts->profile;
  g_autoptr(OpfQuery) query = new_shapeless_query(filter);

  return progress->subject == asking.subject && progress->separation == asking.separation &&
         (progress->blame != NULL) == asking.shares_wall_clock &&
         opf_query_equal(progress->query, query) && has_same_sources(progress, filter) &&
         opf_profile_has_grown_from(earlier, filter->profile) &&
         opf_first_changed_stack(progress->parts, filter->profile) >= progress->n_stacks &&
         has_same_threads(progress, filter) &&
         (!filter->cover || opf_span_cover_same_until(filter->cover, earlier) >= progress->until) &&
         (!progress->kind->still_hold ||
          progress->kind->still_hold(progress->sums, progress->parts, filter));
}

static OpfCell cell_of(const OpfProfile *profile, const OpfBlamedSample *sample)
{
  return (OpfCell){opf_samples_stack(&profile->samples[sample->source->event], sample->index),
                   opf_source_state(sample->source, sample->index)};
}

/* Gives each sample the number of its cell, counting up from 0. */
static void number_cells(const Update *update, guint32 *numbers)
{
  const OpfBlamedSample *samples = update->samples.data;
  gsize length = update->samples.length, n_stacks = (gsize)update->profile->n_stacks + 1;
  guint32 count = 0;

  if (n_stacks / MOST_STACKS_TO_JOIN > length) {
    for (; count < length; count++)
      numbers[count] = count;
    return;
  }

  /* By state and stack: the number plus one. `numbers` holds indexes into it at first. */
  g_autofree guint32 *known = OPF_NEW0_LARGE(guint32, n_stacks * OPF_N_THREAD_STATES);
  for (gsize i = 0; i < length; i++) {
    OpfCell cell = cell_of(update->profile, &samples[i]);
    numbers[i] = cell.state * (guint32)n_stacks + (cell.stack + 1);
  }
  for (gsize i = 0; i < length; i++) {
    __builtin_prefetch(&known[numbers[MIN(i + OPF_PREFETCH_DISTANCE, length - 1)]]);
    if (known[numbers[i]] == 0)
      known[numbers[i]] = ++count;
    numbers[i] = known[numbers[i]] - 1;
  }
}

/* Hands the samples so far to one of the query's functions. */
static gboolean hand_over(const Update *update,
                          gboolean (*take)(gpointer, const OpfBatch *, GError **))
{
  const OpfFilter *filter = update->asking.filter;
  const OpfBlamedSample *samples = update->samples.data;
  guint length = (guint)update->samples.length;
  g_autofree guint32 *numbers = g_new(guint32, length);
  g_autofree OpfCellNote *notes = g_new(OpfCellNote, length);
  g_autoptr(GArray) cells = g_array_sized_new(FALSE, FALSE, sizeof(OpfCell), length);

  number_cells(update, numbers);
  for (guint i = 0; i < length; i++) {
    const OpfBlamedSample *sample = &samples[i];
    const OpfSamples *whole = sample->source->samples;
    guint32 ahead = numbers[MIN(i + OPF_PREFETCH_DISTANCE, length - 1)];

    __builtin_prefetch(&g_array_index(cells, OpfCell, ahead).cost, 1);
    __builtin_prefetch(&notes[ahead], 1);
    if (numbers[i] == cells->len) {
      OpfCell cell = cell_of(update->profile, sample);
      g_array_append_val(cells, cell);
      notes[numbers[i]] = (OpfCellNote){
          0, opf_running_part(filter->parts, opf_samples_stack(whole, sample->index))};
    }
    opf_cost_add(&g_array_index(cells, OpfCell, numbers[i]).cost,
                 (OpfCost){sample->weight, opf_samples_count(whole, sample->index)});
    notes[numbers[i]].explained += sample->explained;
  }

  OpfBatch batch = {filter,
                    update->asking.data,
                    update->asking.separation,
                    samples,
                    numbers,
                    length,
                    update->profile,
                    cells,
                    notes};
  return take(update->progress->sums, &batch, update->error);
}

static void settle_batch(Update *update)
{
  update->has_failed = update->has_failed ||
                       g_cancellable_set_error_if_cancelled(update->cancellable, update->error);
  if (!update->has_failed && update->samples.length > 0)
    update->has_failed = !hand_over(update, update->progress->kind->settle);
  update->samples.length = 0;
}

static void take_sample(const OpfBlamedSample *sample, gpointer data)
{
  Update *update = data;
  gboolean has_few_stacks = update->profile->n_stacks <= MOST_STACKS_FOR_LONG_BATCH;

  OPF_COLUMN_PUSH(&update->samples, OpfBlamedSample, *sample);
  if (update->is_settling && update->samples.length >= (has_few_stacks ? LONG_BATCH : SHORT_BATCH))
    settle_batch(update);
}

static void offer_sample(Update *update, const OpfSource *source, gsize i)
{
  const OpfFilter *filter = update->asking.filter;

  if (!opf_filter_passes(filter, source, i))
    return;
  double weight = opf_filter_weight(filter, source, i);
  if (weight != 0 || opf_samples_count(source->samples, i) != 0)
    take_sample(&(OpfBlamedSample){source, i, weight, source->waits ? 0 : weight}, update);
}

static void note_settled(Progress *progress, const OpfSamples *samples, gsize i)
{
  progress->n_stacks = MAX(progress->n_stacks, (guint32)(opf_samples_stack(samples, i) + 1));
  g_array_index(progress->has_settled, guint8, (guint32)(opf_samples_thread(samples, i) + 1)) =
      TRUE;
}

static void offer_if_late(gsize i, gpointer data)
{
  Update *update = data;

  if (i >= update->source->first && i < update->n_settled) {
    note_settled(update->progress, update->source->samples, i);
    offer_sample(update, update->source, i);
  }
}

static void settle_source(Update *update, const OpfSource *source, guint64 until)
{
  Progress *progress = update->progress;
  gsize end = opf_source_index_at(source, until);

  update->source = source;
  update->n_settled = opf_source_index_at(source, progress->until);
  if (progress->parts && !progress->blame)
    opf_visit_added_samples(&progress->parts->profile->samples[source->event], source->samples,
                            offer_if_late, update);
  for (gsize i = update->n_settled; i < end && !update->has_failed; i++) {
    note_settled(progress, source->samples, i);
    if (!progress->blame)
      offer_sample(update, source, i);
  }
}

static void settle(Update *update, guint64 until)
{
  Progress *progress = update->progress;
  const OpfFilter *filter = update->asking.filter;

  g_array_set_size(progress->has_settled, filter->profile->n_threads + 1);
  update->is_settling = TRUE;
  for (guint i = 0; i < filter->n_sources; i++)
    settle_source(update, &filter->sources[i], until);
  if (progress->blame)
    opf_running_blame_settle(progress->blame, take_sample, update, update->cancellable);
  settle_batch(update);
  update->is_settling = FALSE;

  g_clear_pointer(&progress->parts, opf_account_parts_unref);
  progress->parts = opf_account_parts_ref(filter->parts);
  memcpy(progress->sources, filter->sources, sizeof progress->sources);
  progress->n_sources = filter->n_sources;
  progress->from = filter->from;
  progress->to = filter->to;
  progress->until = until;
}

static gboolean answer(Update *update)
{
  const Progress *progress = update->progress;
  const OpfFilter *filter = update->asking.filter;

  if (progress->blame) {
    opf_running_blame_visit_recent(progress->blame, take_sample, update);
  } else {
    for (const OpfSource *source = filter->sources; source < filter->sources + filter->n_sources;
         source++)
      for (gsize i = opf_source_index_at(source, progress->until); i < source->end; i++)
        offer_sample(update, source, i);
  }
  return hand_over(update, progress->kind->answer);
}

/* Sets the time up to which samples can be settled. Returns FALSE if the sums no longer hold. */
static gboolean prepare(Progress *progress, const OpfFilter *filter, guint64 *until,
                        GCancellable *cancellable)
{
  guint64 end = filter->profile->end;
  guint64 recent = (progress->kind->still_hold ? 2 * OPF_RECENT_TIME : OPF_RECENT_TIME) +
                   opf_span_cover_delay(filter->cover);

  if (progress->blame)
    return opf_running_blame_update(progress->blame, filter, until, cancellable);
  *until = MAX(progress->until, end - MIN(end, recent));
  return TRUE;
}

/* Beside the query that is shown, the account asks one of all its parts, and a table one for each
 * state. Each needs its own sums. */
static char *key_of(const OpfRunningQuery *kind, OpfAsking asking)
{
  GArray *const *sets = asking.filter->query->sets;
  GString *key = g_string_new(kind->name);

  g_string_append_printf(key, " of %s %s", sets[OPF_SET_ACCOUNT_PARTS]->len == 0 ? "all" : "some",
                         asking.filter->event);
  if (sets[OPF_SET_STATES]->len == 1)
    g_string_append_printf(key, " in state %u", g_array_index(sets[OPF_SET_STATES], guint32, 0));
  if (kind->is_kept_for_each_separation)
    g_string_append_printf(key, " by separation %u", asking.separation);
  return g_string_free(key, FALSE);
}

gboolean opf_running_query_ask(const OpfRunningQuery *kind, OpfAsking asking,
                               GCancellable *cancellable, GError **error)
{
  g_autofree char *key = key_of(kind, asking);
  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(asking.filter->memo, key, progress_free);
  guint64 until;

  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return FALSE;
  gboolean starts = !slot->data || !can_go_on(slot->data, asking) ||
                    !prepare(slot->data, asking.filter, &until, NULL);
  if (starts) {
    g_debug("The running query “%s” starts from the first sample", key);
    g_clear_pointer(&slot->data, progress_free);
    slot->data = progress_new(kind, asking);
    prepare(slot->data, asking.filter, &until, cancellable);
  }

  const OpfFilter *filter = asking.filter;
  g_autoptr(OpfProfile) profile = kind->needs_whole_stacks || filter->query->transforms->len > 0
                                      ? opf_profile_ref(filter->profile)
                                      : opf_memo_shorten(filter->memo, filter->profile);
  Update update = {slot->data, asking, profile, starts ? cancellable : NULL, error};
  settle(&update, until);

  gboolean is_done = !update.has_failed && answer(&update);
  opf_column_clear(&update.samples);
  if (!is_done)
    g_clear_pointer(&slot->data, progress_free);
  return is_done;
}
