#include "query/memory/heap-changes.h"

#include "model/some-stacks.h"
#include "query/memory/owners.h"

static int compare_times(gconstpointer a, gconstpointer b)
{
  const OpfHeapChange *first = a, *second = b;
  return (first->time > second->time) - (first->time < second->time);
}

/* Each of `ids` becomes its stack in the result. A live filter expands no others. */
static OpfExpandedStacks *expand(const OpfFilter *filter, OpfStackId *ids, gsize length,
                                 GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfProfile) profile = filter->memo
                                      ? opf_profile_with_some_stacks(filter->profile, ids, length)
                                      : opf_profile_ref(filter->profile);
  return opf_expanded_stacks_get(profile, filter->query, cancellable, error);
}

static OpfHeapChange read_row(OpfHoldingsReader *reader, const OpfProfile *profile, guint32 index)
{
  const OpfHolding *row = &profile->holdings[index];
  guint64 site = opf_id_pair(row->thread, row->stack);
  guint32 before = opf_id_map_get(&reader->last_rows, site);

  if (before == OPF_NONE && reader->original)
    before = opf_id_map_get(&reader->original->last_rows, site);
  opf_id_map_set(&reader->last_rows, site, index);
  return (OpfHeapChange){row->time, OPF_NONE, profile->threads[row->thread].process,
                         row->bytes - (before == OPF_NONE ? 0 : profile->holdings[before].bytes)};
}

GArray *opf_holdings_read(OpfHoldingsReader *reader, const OpfFilter *filter, guint32 end,
                          GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = filter->profile;
  guint32 first = reader->n_read;
  g_autofree OpfStackId *ids = g_new(OpfStackId, end - first);

  for (guint32 i = first; i < end; i++)
    ids[i - first] = profile->holdings[i].stack;
  g_autoptr(OpfExpandedStacks) stacks = expand(filter, ids, end - first, cancellable, error);
  if (!stacks)
    return NULL;

  g_autofree OpfLocationId *owners = opf_memory_owners(stacks);
  GArray *changes = g_array_sized_new(FALSE, FALSE, sizeof(OpfHeapChange), end - first);
  for (guint32 i = first; i < end; i++) {
    guint32 expanded = opf_expanded_of_stack(stacks, ids[i - first]);

    if (expanded == OPF_NONE ||
        (filter->thread_passes && !filter->thread_passes[profile->holdings[i].thread + 1])) {
      reader->has_left_out = TRUE;
      continue;
    }
    OpfHeapChange change = read_row(reader, profile, i);
    change.owner = owners[expanded];
    g_array_append_val(changes, change);
  }
  reader->n_read = end;
  g_array_sort(changes, compare_times);
  return changes;
}
