/* Most samples weigh one period. Counting those in a byte for each stack keeps the loop within the
 * processor's caches. */
#include "query/filter/sample-pass.h"

#include "base/parallel.h"
#include "query/work.h"

#define N_PROBES 15
#define AT_ONCE 4
/* A thread's share is at least so many samples, and so many for each stack. */
#define LEAST_SHARE (8 * OPF_BLOCK_LENGTH)
#define LEAST_SHARE_PER_STACK 2

/* One thread's samples. */
typedef struct {
  const OpfSamplePass *pass;
  gsize first, end;
  double sign;
  guint64 usual_weight;
  guint8 *n_usual; /* by stack plus one, modulo 256; NULL if no weight is usual */
  OpfCost *sums;   /* of all else; NULL until there is any */
} Share;

/* The samples at some places of a block, and which of them are still to be added. */
typedef struct {
  OpfSampleBlock block;
  gsize first, end;
  guint8 is_due[OPF_BLOCK_LENGTH];
} Batch;

static OpfCost *sums_of(Share *share)
{
  if (!share->sums)
    share->sums = OPF_NEW0_LARGE(OpfCost, share->pass->n_sums);
  return share->sums;
}

static OpfCost usual_cost(const Share *share, guint n_samples)
{
  return (OpfCost){share->sign * n_samples * (double)share->usual_weight, share->sign * n_samples};
}

static void keep_passing(Batch *batch, OpfPacked column, const guint8 *passes)
{
  for (gsize i = batch->first, end = batch->end; i < end; i++)
    batch->is_due[i] &= passes[opf_packed_get(&column, i)];
}

static inline void add_sample(OpfCost *sums, const OpfSampleBlock *block, gsize i, double sign)
{
  opf_cost_add(&sums[opf_packed_get(&block->stack, i)],
               (OpfCost){sign * opf_block_weight(block, i),
                         sign * (guint32)opf_packed_get(&block->count, i)});
}

static void add_each(Share *share, const Batch *batch)
{
  const OpfSampleBlock block = batch->block;
  OpfCost *sums = sums_of(share);

  for (gsize i = batch->first, end = batch->end; i < end; i++) {
    if (i + OPF_PREFETCH_DISTANCE < end && batch->is_due[i + OPF_PREFETCH_DISTANCE])
      __builtin_prefetch(&sums[opf_packed_get(&block.stack, i + OPF_PREFETCH_DISTANCE)], 1);
    if (batch->is_due[i])
      add_sample(sums, &block, i, share->sign);
  }
}

static void add_unusual(Share *share, Batch *batch)
{
  const OpfPacked weights = batch->block.weight, counts = batch->block.count;
  const guint64 usual = share->usual_weight;

  if (weights.width == 0 && weights.least == usual && counts.width == 0 && counts.least == 1)
    return;
  for (gsize i = batch->first, end = batch->end; i < end; i++) {
    if ((opf_packed_get(&weights, i) != usual || opf_packed_get(&counts, i) != 1) &&
        batch->is_due[i]) {
      add_sample(sums_of(share), &batch->block, i, share->sign);
      batch->is_due[i] = FALSE;
    }
  }
}

static inline void count_sample(Share *share, guint8 *counter, guint8 step)
{
  if (G_UNLIKELY(__builtin_add_overflow(*counter, step, counter)))
    opf_cost_add(&sums_of(share)[counter - share->n_usual], usual_cost(share, G_MAXUINT8 + 1));
}

/* Many processors hold back a load until they know where all earlier stores go. So this finds
 * several counters before it changes any. */
static void count_usual(Share *share, const Batch *batch)
{
  const OpfPacked stacks = batch->block.stack;
  guint8 *n_usual = share->n_usual;
  gsize i = batch->first, end = batch->end;

  for (; i + AT_ONCE <= end; i += AT_ONCE) {
    guint8 *counters[AT_ONCE];
#pragma GCC unroll 4
    for (guint k = 0; k < AT_ONCE; k++)
      counters[k] = &n_usual[opf_packed_get(&stacks, i + k)];
#pragma GCC unroll 4
    for (guint k = 0; k < AT_ONCE; k++)
      count_sample(share, counters[k], batch->is_due[i + k]);
  }
  for (; i < end; i++)
    count_sample(share, &n_usual[opf_packed_get(&stacks, i)], batch->is_due[i]);
}

static void add_share(guint task, gpointer shares)
{
  Share *share = (Share *)shares + task;
  const OpfSamplePass *pass = share->pass;
  Batch batch;

  for (gsize i = share->first; i < share->end && !g_cancellable_is_cancelled(pass->cancellable);
       i += batch.end - batch.first) {
    batch.block = *opf_samples_block(pass->samples, i);
    batch.first = i % OPF_BLOCK_LENGTH;
    batch.end = MIN(batch.first + (share->end - i), OPF_BLOCK_LENGTH);
    memset(batch.is_due, TRUE, sizeof batch.is_due);
    if (pass->threads)
      keep_passing(&batch, batch.block.thread, pass->threads);
    if (pass->cpus)
      keep_passing(&batch, batch.block.cpu, pass->cpus);
    if (share->n_usual) {
      add_unusual(share, &batch);
      count_usual(share, &batch);
    } else {
      add_each(share, &batch);
    }
  }
}

/* The weight that most of a few probes have, or 0. */
static guint64 find_usual_weight(const OpfSamples *samples, gsize first, gsize length)
{
  double weights[N_PROBES];

  for (gsize i = 0; i < N_PROBES; i++) {
    gsize n_equal = 1;

    weights[i] = opf_samples_weight(samples, first + length / N_PROBES * i);
    for (gsize earlier = 0; earlier < i; earlier++)
      n_equal += weights[earlier] == weights[i];
    if (n_equal > N_PROBES / 2)
      return (guint64)weights[i];
  }
  return 0;
}

/* The first share has added to the pass's own sums. */
static void gather(const OpfSamplePass *pass, const Share *shares, guint n_shares)
{
  const OpfCost one = usual_cost(shares, 1);

  for (gsize i = 0; shares->n_usual && i < pass->n_sums; i++) {
    guint count = 0;
    for (guint share = 0; share < n_shares; share++)
      count += shares[share].n_usual[i];
    if (count > 0)
      opf_cost_add(&pass->sums[i], (OpfCost){count * one.weight, count * one.samples});
  }
  for (guint share = 1; share < n_shares; share++)
    for (gsize i = 0; shares[share].sums && i < pass->n_sums; i++)
      opf_cost_add(&pass->sums[i], shares[share].sums[i]);
}

void opf_pass_between(const OpfSamplePass *pass, gsize from, gsize to)
{
  gsize first = MIN(from, to), length = MAX(from, to) - first;
  gboolean is_long = pass->is_exact && length > pass->n_sums / 2;
  guint64 usual_weight = is_long ? find_usual_weight(pass->samples, first, length) : 0;
  gsize n_worthwhile = length / MAX(LEAST_SHARE, LEAST_SHARE_PER_STACK * pass->n_sums);
  guint n_shares = is_long ? (guint)CLAMP(n_worthwhile, 1, opf_task_threads()) : 1;
  g_autofree Share *shares = g_new(Share, n_shares);

  for (guint i = 0; i < n_shares; i++)
    shares[i] = (Share){pass,
                        first + length / n_shares * i,
                        first + (i + 1 < n_shares ? length / n_shares * (i + 1) : length),
                        from < to ? 1 : -1,
                        usual_weight,
                        usual_weight > 0 ? g_new0(guint8, pass->n_sums) : NULL,
                        i == 0 ? pass->sums : NULL};
  opf_run_tasks(n_shares, TRUE, add_share, shares);
  gather(pass, shares, n_shares);
  for (guint i = 0; i < n_shares; i++) {
    g_free(shares[i].n_usual);
    if (i > 0)
      g_free(shares[i].sums);
  }
}
