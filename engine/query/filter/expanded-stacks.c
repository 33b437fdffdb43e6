#include "query/filter/expanded-stacks.h"

#include "model/own-code.h"
#include "query/filter/expander.h"
#include "query/preorder.h"

typedef struct {
  OpfExpandedStacks stacks;
  OpfQuery *query;
  guint n_references; /* under the lock of `alive` */
  GMutex merging;
  OpfMergedStacks merged;
} SharedStacks;

/* All that are in use. Filtering by time or thread does not change them, so the next query finds
 * them here without anyone having to pass them along. */
static GSList *alive;
G_LOCK_DEFINE_STATIC(alive);

static SharedStacks *find_alive(const OpfProfile *profile, const OpfQuery *query)
{
  SharedStacks *found = NULL;

  G_LOCK(alive);
  for (const GSList *link = alive; link && !found; link = link->next) {
    SharedStacks *shared = link->data;
    if (shared->stacks.profile == profile && opf_query_transforms_equal(shared->query, query)) {
      shared->n_references++;
      found = shared;
    }
  }
  G_UNLOCK(alive);
  return found;
}

OpfExpandedStacks *opf_expanded_stacks_get(const OpfProfile *profile, const OpfQuery *query,
                                           GCancellable *cancellable, GError **error)
{
  SharedStacks *shared = find_alive(profile, query);
  if (shared)
    return &shared->stacks;

  shared = g_new0(SharedStacks, 1);
  shared->stacks.profile = opf_profile_ref(profile);
  shared->query = opf_query_copy(query);
  shared->n_references = 1;
  g_mutex_init(&shared->merging);
  if (!opf_expand_stacks(&shared->stacks, query, cancellable, error)) {
    opf_expanded_stacks_unref(&shared->stacks);
    return NULL;
  }
  G_LOCK(alive);
  alive = g_slist_prepend(alive, shared);
  G_UNLOCK(alive);
  return &shared->stacks;
}

static void free_tables(const OpfExpandedStacks *stacks)
{
  g_free((gpointer)stacks->rows);
  g_free((gpointer)stacks->by_stack);
}

void opf_expanded_stacks_unref(OpfExpandedStacks *stacks)
{
  SharedStacks *shared = (SharedStacks *)stacks;

  G_LOCK(alive);
  gboolean is_last = --shared->n_references == 0;
  if (is_last)
    alive = g_slist_remove(alive, shared);
  G_UNLOCK(alive);
  if (!is_last)
    return;

  free_tables(stacks);
  free_tables(&shared->merged.stacks);
  g_free(shared->merged.ranks);
  g_mutex_clear(&shared->merging);
  opf_query_free(shared->query);
  opf_profile_unref(stacks->profile);
  g_free(shared);
}

guint32 *opf_rank_functions(const OpfProfile *profile)
{
  g_autofree const char **names = g_new(const char *, profile->n_functions);
  for (OpfFunctionId function = 0; function < profile->n_functions; function++)
    names[function] = profile->functions[function].name;
  return opf_rank_names(names, profile->n_functions);
}

const OpfMergedStacks *opf_expanded_stacks_merged(const OpfExpandedStacks *stacks,
                                                  GCancellable *cancellable, GError **error)
{
  SharedStacks *shared = (SharedStacks *)stacks;
  OpfMergedStacks *merged = &shared->merged;

  g_mutex_lock(&shared->merging);
  if (!merged->ranks) {
    merged->ranks = opf_rank_functions(stacks->profile);
    merged->stacks.profile = stacks->profile;
  }
  gboolean is_ready = merged->stacks.rows ||
                      opf_merge_stacks(&merged->stacks, stacks, merged->ranks, cancellable, error);
  g_mutex_unlock(&shared->merging);
  return is_ready ? merged : NULL;
}

OpfLocationId *opf_nearest_own_lines(const OpfExpandedStacks *stacks)
{
  const OpfProfile *profile = stacks->profile;
  OpfLocationId *lines = g_new(OpfLocationId, stacks->n_rows);

  lines[OPF_ROOT] = OPF_NONE;
  for (guint32 i = 1; i < stacks->n_rows; i++) {
    const OpfExpandedStack *expanded = &stacks->rows[i];
    lines[i] = opf_location_is_own_line(profile, &profile->locations[expanded->location])
                   ? expanded->location
                   : lines[expanded->parent];
  }
  return lines;
}
