/* A pass from the first sample leaves subtotals on some blocks. Any later range of time is then
 * the difference of two subtotals, and the few samples between those and its ends. */
#include "query/filter/sample-sums.h"

#include "query/work.h"

/* So many samples lie between two subtotals, which then take about a byte for each. */
#define SAMPLES_PER_STACK 6
#define LEAST_SPACING (4 * OPF_BLOCK_LENGTH)

/* The sums of all samples up to the end of a block, by stack plus one. */
typedef struct {
  gsize length;
  OpfPacked weights, counts;
  guint8 items[];
} Subtotal;

typedef struct {
  const OpfSamples *samples;
  const guint8 *threads, *cpus; /* as in the filter */
  OpfCost *sums;
  gsize n_sums;
  GCancellable *cancellable;
} Adder;

static gsize keep_passing(guint16 *places, gsize length, OpfPacked column, const guint8 *passes)
{
  gsize n_kept = 0;

  for (gsize i = 0; i < length; i++) {
    guint16 place = places[i];
    places[n_kept] = place;
    n_kept += passes[opf_packed_get(&column, place)] != 0;
  }
  return n_kept;
}

/* `first` and `end` are places in the block. */
static void add_block(const Adder *adder, const OpfSampleBlock *shared, gsize first, gsize end,
                      double sign)
{
  const OpfSampleBlock block = *shared;
  OpfCost *sums = adder->sums;
  guint16 places[OPF_BLOCK_LENGTH];
  guint32 stacks[OPF_BLOCK_LENGTH + OPF_PREFETCH_DISTANCE];
  gsize length = end - first;

  for (guint16 i = 0; i < OPF_BLOCK_LENGTH; i++)
    places[i] = (guint16)(first + i);
  if (adder->threads)
    length = keep_passing(places, length, block.thread, adder->threads);
  if (adder->cpus)
    length = keep_passing(places, length, block.cpu, adder->cpus);
  for (gsize i = 0; i < length; i++)
    stacks[i] = (guint32)opf_packed_get(&block.stack, places[i]);
  memset(stacks + length, 0, OPF_PREFETCH_DISTANCE * sizeof *stacks);

  for (gsize i = 0; i < length; i++) {
    __builtin_prefetch(&sums[stacks[i + OPF_PREFETCH_DISTANCE]], 1);
    opf_cost_add(&sums[stacks[i]],
                 (OpfCost){sign * opf_block_weight(&block, places[i]),
                           sign * (guint32)opf_packed_get(&block.count, places[i])});
  }
}

/* Adds the samples between two indexes, or takes them away if `to` is the lower one. */
static void add_between(const Adder *adder, gsize from, gsize to)
{
  gsize end = MAX(from, to);

  for (gsize i = MIN(from, to); i < end && !g_cancellable_is_cancelled(adder->cancellable);) {
    gsize start = i - i % OPF_BLOCK_LENGTH, stop = MIN(end, start + OPF_BLOCK_LENGTH);
    add_block(adder, opf_samples_block(adder->samples, i), i - start, stop - start,
              from < to ? 1 : -1);
    i = stop;
  }
}

/* The subtotal of the samples before `index`, which ends a block, or NULL. */
static const Subtotal *subtotal_at(const OpfSamples *samples, gsize index)
{
  return index > 0 ? opf_block_note(opf_samples_block(samples, index - 1)) : NULL;
}

/* Index 0 counts as one. */
static gsize find_subtotal_before(const OpfSamples *samples, gsize index)
{
  index -= index % OPF_BLOCK_LENGTH;
  while (index > 0 && !subtotal_at(samples, index))
    index -= OPF_BLOCK_LENGTH;
  return index;
}

static gsize find_nearest_subtotal(const OpfSamples *samples, gsize index)
{
  gsize before = find_subtotal_before(samples, index);

  for (gsize after = index - index % OPF_BLOCK_LENGTH + OPF_BLOCK_LENGTH;
       after <= samples->length && after - index < index - before; after += OPF_BLOCK_LENGTH)
    if (subtotal_at(samples, after))
      return after;
  return before;
}

static void add_subtotal(const Adder *adder, gsize index, double sign)
{
  const Subtotal *subtotal = subtotal_at(adder->samples, index);
  if (!subtotal)
    return;

  /* One that a later snapshot left has more stacks, but no samples of them. */
  const gsize length = MIN(subtotal->length, adder->n_sums);
  const OpfPacked weights = subtotal->weights, counts = subtotal->counts;
  for (gsize i = 0; i < length; i++)
    opf_cost_add(&adder->sums[i], (OpfCost){sign * (double)(gint64)opf_packed_get(&weights, i),
                                            sign * (double)(gint64)opf_packed_get(&counts, i)});
}

static Subtotal *new_subtotal(const OpfCost *sums, gsize length)
{
  OpfCost most = {0};

  for (gsize i = 0; i < length; i++)
    most = (OpfCost){MAX(most.weight, sums[i].weight), MAX(most.samples, sums[i].samples)};
  Subtotal plan = {length, opf_packed_layout(0, (guint64)most.weight),
                   opf_packed_layout(0, (guint64)most.samples)};
  gsize weights_size = opf_packed_size(&plan.weights, length);
  Subtotal *subtotal =
      g_malloc0(sizeof plan + weights_size + opf_packed_size(&plan.counts, length));

  plan.weights.items = subtotal->items;
  plan.counts.items = subtotal->items + weights_size;
  for (gsize i = 0; i < length; i++) {
    opf_packed_append(&plan.weights, i, (guint64)(gint64)sums[i].weight);
    opf_packed_append(&plan.counts, i, (guint64)(gint64)sums[i].samples);
  }
  *subtotal = plan;
  return subtotal;
}

/* Sums all samples before `end`, and leaves the subtotals that are missing. */
static void add_from_start(const Adder *adder, gsize end)
{
  gsize spacing = MAX(SAMPLES_PER_STACK * adder->n_sums, LEAST_SPACING);
  gsize index = find_subtotal_before(adder->samples, end);

  spacing -= spacing % OPF_BLOCK_LENGTH;
  add_subtotal(adder, index, 1);
  for (; index + spacing <= end; index += spacing) {
    add_between(adder, index, index + spacing);
    if (g_cancellable_is_cancelled(adder->cancellable))
      return;
    opf_block_leave_note(opf_samples_block(adder->samples, index + spacing - 1),
                         new_subtotal(adder->sums, adder->n_sums));
  }
  add_between(adder, index, end);
}

static gsize distance(gsize a, gsize b)
{
  return a > b ? a - b : b - a;
}

static void add_range(const Adder *adder, gsize first, gsize end)
{
  gsize lower = find_nearest_subtotal(adder->samples, first);
  gsize upper = find_nearest_subtotal(adder->samples, end);

  if (distance(first, lower) + distance(upper, end) + adder->n_sums >= end - first) {
    add_between(adder, first, end);
    return;
  }
  add_subtotal(adder, upper, 1);
  add_subtotal(adder, lower, -1);
  add_between(adder, first, lower);
  add_between(adder, upper, end);
}

/* Only then is a difference of sums the same, to the last bit, as a sum of the samples. */
static gboolean are_sums_exact(const OpfSamples *samples)
{
  gboolean is_exact = samples->total_weight < OPF_LARGEST_EXACT_WEIGHT &&
                      (double)samples->total_count < OPF_LARGEST_EXACT_WEIGHT;

  for (gsize i = 0; is_exact && i < samples->length; i += OPF_BLOCK_LENGTH)
    is_exact = opf_samples_block(samples, i)->has_whole_weights;
  return is_exact;
}

gboolean opf_sum_by_stack(const OpfFilter *filter, const OpfSource *source, OpfCost *sums,
                          GCancellable *cancellable, GError **error)
{
  const Adder adder = {source->samples,
                       filter->thread_passes,
                       filter->cpu_passes,
                       sums,
                       (gsize)filter->profile->n_stacks + 1,
                       cancellable};

  if (adder.threads || adder.cpus || !are_sums_exact(source->samples))
    add_between(&adder, source->first, source->end);
  else if (source->first == 0)
    add_from_start(&adder, source->end);
  else
    add_range(&adder, source->first, source->end);
  return !g_cancellable_set_error_if_cancelled(cancellable, error);
}
