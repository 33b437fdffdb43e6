#include "query/memory/owner-weights.h"

#include "query/live/running.h"
#include "query/memory/owners.h"
#include "query/names.h"

static void add_cells(double *weights, const OpfFilter *filter)
{
  g_autofree OpfLocationId *owners = opf_memory_owners(filter->stacks);

  for (gsize i = 0; i < filter->n_cells; i++) {
    const OpfCell *cell = &filter->cells[i];
    weights[(guint32)(owners[opf_expanded_of_stack(filter->stacks, cell->stack)] + 1)] +=
        cell->cost.weight;
  }
}

static gpointer weights_new(void)
{
  return g_array_new(FALSE, TRUE, sizeof(double));
}

static gboolean add_batch(gpointer weights, const OpfBatch *batch, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_batch_filter(batch, error);

  if (filter)
    add_cells((double *)g_array_set_size(weights, filter->profile->n_locations + 1)->data, filter);
  return filter != NULL;
}

/* Each batch may have named an owner by another of its locations. */
static void join_owners(double *joined, const double *weights, const OpfProfile *profile)
{
  g_autofree OpfLocationId *lines = opf_line_keys(profile);
  g_auto(OpfIdMap) firsts = {0};

  joined[0] = weights[0];
  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    if (weights[id + 1] == 0)
      continue;
    guint64 key = opf_memory_owner_key(profile, lines, id);
    if (opf_id_map_get(&firsts, key) == OPF_NONE)
      opf_id_map_set(&firsts, key, id);
    joined[opf_id_map_get(&firsts, key) + 1] += weights[id + 1];
  }
}

static gboolean add_recent(gpointer settled, const OpfBatch *recent, GError **error)
{
  g_autoptr(GArray) weights = g_array_copy(settled);

  if (!add_batch(weights, recent, error))
    return FALSE;
  join_owners(recent->data, (const double *)weights->data, recent->filter->profile);
  return TRUE;
}

double *opf_owner_weights(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  static const OpfRunningQuery adding = {"owners", weights_new, (GDestroyNotify)g_array_unref,
                                         add_batch, add_recent};
  g_autofree double *weights = g_new0(double, (gsize)filter->profile->n_locations + 1);

  if (!filter->memo)
    add_cells(weights, filter);
  else if (!opf_running_query_ask(&adding, (OpfAsking){filter, weights}, cancellable, error))
    return NULL;
  return g_steal_pointer(&weights);
}
