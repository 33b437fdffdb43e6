#include "model/latest-part.h"

#include "model/some-stacks.h"
#include "model/storage.h"

static GArray *list_stacks(const OpfProfile *profile, guint64 time)
{
  GArray *stacks = g_array_new(FALSE, FALSE, sizeof(OpfStackId));

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];

    for (gsize i = opf_samples_count_before(samples, time); i < samples->length; i++)
      g_array_append_vals(stacks, &(OpfStackId){opf_samples_stack(samples, i)}, 1);
  }
  return stacks;
}

/* `stacks` has a new one for each of the samples, in the order of list_stacks(). */
static OpfSamples *copy_samples(const OpfProfile *profile, guint64 time, const GArray *stacks)
{
  OpfSamples *copies = g_new(OpfSamples, profile->n_events);
  guint n_copied = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];
    OpfSampleStore store = {0};

    for (gsize i = opf_samples_count_before(samples, time); i < samples->length; i++) {
      OpfSample sample = opf_samples_get(samples, i);

      sample.stack = g_array_index(stacks, OpfStackId, n_copied++);
      opf_sample_store_add(&store, &sample);
    }
    copies[event] = opf_sample_store_snapshot(&store);
    opf_sample_store_clear(&store);
  }
  return copies;
}

static void copy_spans(OpfStorage *storage, const OpfProfile *profile, guint64 time)
{
  for (guint32 i = 0; i < profile->n_spans; i++)
    if (MAX(profile->spans[i].start, profile->spans[i].end) >= time)
      OPF_COLUMN_PUSH(&storage->tables[OPF_TABLE_SPANS], OpfSpan, profile->spans[i]);
  opf_storage_index_spans(storage, 0);
}

OpfProfile *opf_profile_latest_part(const OpfProfile *profile, guint64 time)
{
  g_autoptr(GArray) stacks = list_stacks(profile, time);
  g_autoptr(OpfProfile) narrow =
      opf_profile_with_some_stacks(profile, (OpfStackId *)stacks->data, stacks->len);
  const OpfStorage *shared = opf_profile_storage(narrow);
  OpfStorage storage = {opf_string_pool_ref(shared->strings)};

  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    if (table != OPF_TABLE_SPANS && table != OPF_TABLE_HOLDINGS)
      storage.tables[table] = opf_column_share(&shared->tables[table]);
  copy_spans(&storage, profile, time);

  OpfProfile *part = opf_profile_new(&storage, copy_samples(profile, time, stacks));
  part->start = profile->start;
  part->end = profile->end;
  opf_storage_clear(&storage);
  return part;
}
