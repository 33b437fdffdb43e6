#include "model/sample-store.h"

static void pack_newest(OpfSampleStore *store)
{
  OPF_COLUMN_PUSH(&store->blocks, OpfSampleBlock *,
                  opf_sample_block_new(store->newest.data, store->newest.length));
}

static inline void append(OpfSampleStore *store, const OpfSample *sample)
{
  OPF_COLUMN_PUSH(&store->newest, OpfSample, *sample);
  if (store->newest.length == OPF_BLOCK_LENGTH) {
    pack_newest(store);
    store->newest.length = 0;
  }
}

void opf_sample_store_add(OpfSampleStore *store, const OpfSample *sample)
{
  OpfSamples *totals = &store->totals;

  totals->length++;
  totals->total_count += sample->count;
  totals->total_weight += sample->weight;
  totals->has_threads |= sample->thread != OPF_NONE;
  totals->n_cpus = MAX(totals->n_cpus, (guint16)(sample->cpu + 1));
  if (sample->time < store->latest) {
    OPF_COLUMN_PUSH(&store->late, OpfSample, *sample);
  } else {
    store->latest = sample->time;
    append(store, sample);
  }
}

/* The samples that came in order. The store holds the one reference to a short last block. */
static OpfSamples pack_all(OpfSampleStore *store)
{
  OpfSamples samples = store->totals;

  if (store->newest.length > 0)
    pack_newest(store);
  samples.length -= store->late.length;
  samples.blocks = store->blocks.data;
  samples.has_times = store->latest > 0;
  samples.has_cpus = samples.n_cpus > 0;
  return samples;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
  const OpfSample *first = a, *second = b;
  return (first->time > second->time) - (first->time < second->time);
}

/* Late samples are recent as a rule, so only the blocks from the earliest of them are made anew. */
static void merge_late(OpfSampleStore *store)
{
  g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(OpfSample));
  OpfSamples old = pack_all(store);

  g_array_append_vals(sorted, store->late.data, (guint)store->late.length);
  opf_column_clear(&store->late);
  g_array_sort(sorted, compare_times);

  const OpfSample *late = (const OpfSample *)sorted->data, *end = late + sorted->len;
  gsize n_kept = opf_samples_count_before(&old, late->time + 1) / OPF_BLOCK_LENGTH;
  g_autofree OpfSampleBlock **moved =
      g_memdup2(old.blocks + n_kept, (store->blocks.length - n_kept) * sizeof(OpfSampleBlock *));

  old = (OpfSamples){old.length - n_kept * OPF_BLOCK_LENGTH, moved};
  store->blocks.length = n_kept;
  store->newest.length = 0;
  for (gsize i = 0; i < old.length; i++) {
    OpfSample sample = opf_samples_get(&old, i);
    for (; late < end && late->time < sample.time; late++)
      append(store, late);
    append(store, &sample);
    if ((i + 1) % OPF_BLOCK_LENGTH == 0 || i + 1 == old.length)
      opf_sample_block_unref(moved[i / OPF_BLOCK_LENGTH]);
  }
}

OpfSamples opf_sample_store_snapshot(OpfSampleStore *store)
{
  if (store->late.length > 0)
    merge_late(store);

  OpfSamples all = pack_all(store), snapshot = opf_samples_share(&all);
  if (store->newest.length > 0)
    opf_sample_block_unref(all.blocks[--store->blocks.length]);
  return snapshot;
}

void opf_sample_store_clear(OpfSampleStore *store)
{
  for (gsize i = 0; i < store->blocks.length; i++)
    opf_sample_block_unref(((OpfSampleBlock **)store->blocks.data)[i]);
  opf_column_clear(&store->blocks);
  opf_column_clear(&store->newest);
  opf_column_clear(&store->late);
  *store = (OpfSampleStore){0};
}
