/* A pass from the first sample leaves subtotals on some blocks. Any later range of time is then
 * the difference of two subtotals, and the few samples between those and its ends. */
#include "query/filter/sample-sums.h"

#include "query/filter/sample-pass.h"

/* So many samples lie between two subtotals, which then take about a byte for each. */
#define SAMPLES_PER_STACK 6
#define LEAST_SPACING (4 * OPF_BLOCK_LENGTH)

/* The sums of all samples up to the end of a block, by stack plus one. */
typedef struct {
  gsize length;
  OpfPacked weights, counts;
  guint8 items[];
} Subtotal;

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

static void add_subtotal(const OpfSamplePass *pass, gsize index, double sign)
{
  const Subtotal *subtotal = subtotal_at(pass->samples, index);
  if (!subtotal)
    return;

  /* One that a later snapshot left has more stacks, but no samples of them. */
  const gsize length = MIN(subtotal->length, pass->n_sums);
  const OpfPacked weights = subtotal->weights, counts = subtotal->counts;
  for (gsize i = 0; i < length; i++)
    opf_cost_add(&pass->sums[i], (OpfCost){sign * (double)(gint64)opf_packed_get(&weights, i),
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
static void add_from_start(const OpfSamplePass *pass, gsize end)
{
  gsize spacing = MAX(SAMPLES_PER_STACK * pass->n_sums, LEAST_SPACING);
  gsize index = find_subtotal_before(pass->samples, end);

  spacing -= spacing % OPF_BLOCK_LENGTH;
  add_subtotal(pass, index, 1);
  for (; index + spacing <= end; index += spacing) {
    opf_pass_between(pass, index, index + spacing);
    if (g_cancellable_is_cancelled(pass->cancellable))
      return;
    opf_block_leave_note(opf_samples_block(pass->samples, index + spacing - 1),
                         new_subtotal(pass->sums, pass->n_sums));
  }
  opf_pass_between(pass, index, end);
}

static gsize distance(gsize a, gsize b)
{
  return a > b ? a - b : b - a;
}

static void add_range(const OpfSamplePass *pass, gsize first, gsize end)
{
  gsize lower = find_nearest_subtotal(pass->samples, first);
  gsize upper = find_nearest_subtotal(pass->samples, end);

  if (distance(first, lower) + distance(upper, end) + pass->n_sums >= end - first) {
    opf_pass_between(pass, first, end);
    return;
  }
  add_subtotal(pass, upper, 1);
  add_subtotal(pass, lower, -1);
  opf_pass_between(pass, first, lower);
  opf_pass_between(pass, upper, end);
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
  gboolean is_exact = are_sums_exact(source->samples);
  const OpfSamplePass pass = {source->samples,
                              filter->thread_passes,
                              filter->cpu_passes,
                              sums,
                              (gsize)filter->profile->n_stacks + 1,
                              cancellable,
                              is_exact};

  if (pass.threads || pass.cpus || !is_exact)
    opf_pass_between(&pass, source->first, source->end);
  else if (source->first == 0)
    add_from_start(&pass, source->end);
  else
    add_range(&pass, source->first, source->end);
  return !g_cancellable_set_error_if_cancelled(cancellable, error);
}
