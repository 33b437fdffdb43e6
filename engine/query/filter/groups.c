#include "query/filter/groups.h"

#include <stdlib.h>

#include "base/column.h"
#include "query/filter/group-keys.h"
#include "query/names.h"
#include "query/work.h"

const char *const opf_separation_names[] = {
    "none", "process", "thread", "thread-name", "cpu", "module",
    "run",  "rank",    "host",   "state",       NULL,
};

const char *const opf_thread_state_names[] = {"running", "sleeping", "preempted", NULL};

typedef struct {
  OpfGroups groups;
  GArray *list;    /* of OpfGroup */
  OpfColumn cells; /* of OpfCell, one group after the other */
  GStringChunk *texts;
} StoredGroups;

char *opf_task_label(const char *name, guint32 id)
{
  return *name ? g_strdup_printf("%s (%u)", name, id) : g_strdup_printf("%u", id);
}

gboolean opf_separation_applies(OpfSeparation separation, const OpfProfile *profile)
{
  gboolean has_threads = FALSE, has_ranks = FALSE, has_hosts = FALSE;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    has_threads |= profile->samples[event].has_threads;
  for (OpfRunId run = 0; run < profile->n_runs; run++) {
    has_ranks |= *profile->runs[run].rank != 0;
    has_hosts |= !g_str_equal(profile->runs[run].host, profile->runs[0].host);
  }
  switch (separation) {
  case OPF_SEPARATE_NONE:
    return TRUE;
  case OPF_SEPARATE_CPU:
    return profile->n_cpus > 0;
  case OPF_SEPARATE_MODULE:
    return profile->n_modules > 1;
  case OPF_SEPARATE_RUN:
    return has_threads && profile->n_runs > 1;
  case OPF_SEPARATE_RANK:
    return has_threads && has_ranks;
  case OPF_SEPARATE_HOST:
    return has_threads && (has_hosts || has_ranks);
  case OPF_SEPARATE_STATE:
    return opf_find_event(profile, OPF_EVENT_OFF_CPU) != OPF_NONE;
  default:
    return has_threads;
  }
}

/* Advances `places[key]` for each sample that passes, and notes the sample there if `sorted` is not
 * NULL: as twice its index, plus its source. */
static gboolean deal_samples(const OpfFilter *filter, const OpfGroupKeys *keys, gsize *places,
                             guint32 *sorted, GCancellable *cancellable, GError **error)
{
  for (guint s = 0; s < filter->n_sources; s++) {
    const OpfSource *source = &filter->sources[s];
    for (gsize i = source->first; i < source->end; i++) {
      if (opf_should_stop(i - source->first, cancellable, error))
        return FALSE;
      if (!opf_filter_passes(filter, source, i))
        continue;
      guint32 key = keys->separation == OPF_SEPARATE_MODULE
                        ? opf_key_of_module(filter->stacks, opf_samples_stack(source->samples, i))
                        : opf_key_of_sample(keys, source, i);
      gsize place = places[key]++;
      if (sorted)
        sorted[place] = (guint32)(2 * i + s);
    }
  }
  return TRUE;
}

/* `slots` holds, by state and stack, one more than the index of the latest such cell. */
static void add_group(StoredGroups *stored, guint32 id, const guint32 *sorted, gsize n_samples,
                      guint32 *slots)
{
  const OpfFilter *filter = stored->groups.filter;
  gsize first_cell = stored->cells.length, row_length = (gsize)filter->profile->n_stacks + 1;
  OpfGroup group = {.id = id};

  for (gsize n = 0; n < n_samples; n++) {
    const OpfSource *source = &filter->sources[sorted[n] % 2];
    gsize i = sorted[n] / 2;
    OpfCell cell = {opf_samples_stack(source->samples, i),
                    opf_source_state(source, i),
                    {opf_filter_weight(filter, source, i), opf_samples_count(source->samples, i)}};
    guint32 *slot = &slots[cell.state * row_length + (guint32)(cell.stack + 1)];

    opf_cost_add(&group.cost, cell.cost);
    if (*slot > first_cell) {
      opf_cost_add(&((OpfCell *)stored->cells.data)[*slot - 1].cost, cell.cost);
    } else {
      OPF_COLUMN_PUSH(&stored->cells, OpfCell, cell);
      *slot = (guint32)stored->cells.length;
    }
  }
  group.n_cells = stored->cells.length - first_cell;
  g_array_append_val(stored->list, group);
}

static gboolean separate(StoredGroups *stored, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = stored->groups.filter;
  g_auto(OpfGroupKeys) keys = opf_group_keys_new(filter->profile, stored->groups.separation);
  g_autofree gsize *places = g_new0(gsize, keys.length + 1);

  if (!deal_samples(filter, &keys, places + 1, NULL, cancellable, error))
    return FALSE;
  for (gsize key = 0; key < keys.length; key++)
    places[key + 1] += places[key];
  g_autofree guint32 *sorted = g_new(guint32, places[keys.length]);
  if (!deal_samples(filter, &keys, places, sorted, cancellable, error))
    return FALSE;

  g_autofree guint32 *slots =
      g_new0(guint32, ((gsize)filter->profile->n_stacks + 1) * OPF_N_THREAD_STATES);
  for (gsize key = 0, start = 0; key < keys.length; start = places[key++]) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return FALSE;
    if (places[key] > start)
      add_group(stored, (guint32)(key - 1), sorted + start, places[key] - start, slots);
  }
  return TRUE;
}

char *opf_group_name(const OpfProfile *profile, OpfSeparation separation, guint32 id)
{
  if (id == OPF_NONE)
    return g_strdup(OPF_UNKNOWN_NAME);
  switch (separation) {
  case OPF_SEPARATE_PROCESS:
    return g_strdup(profile->processes[id].name);
  case OPF_SEPARATE_THREAD:
  case OPF_SEPARATE_THREAD_NAME:
    return g_strdup(profile->threads[id].name);
  case OPF_SEPARATE_MODULE:
    return g_strdup(opf_module_name(profile, id));
  case OPF_SEPARATE_RANK:
    return g_strdup(profile->runs[id].rank);
  case OPF_SEPARATE_HOST:
    return g_strdup(profile->runs[id].host);
  case OPF_SEPARATE_STATE:
    return g_strdup(opf_thread_state_names[id]);
  default:
    return g_strdup_printf("%u", separation == OPF_SEPARATE_RUN ? id + 1 : id);
  }
}

char *opf_group_label(const OpfProfile *profile, OpfSeparation separation, guint32 id)
{
  g_autofree char *name = opf_group_name(profile, separation, id);

  switch (id == OPF_NONE ? OPF_SEPARATE_NONE : separation) {
  case OPF_SEPARATE_PROCESS:
    return opf_task_label(name, profile->processes[id].pid);
  case OPF_SEPARATE_THREAD:
    return opf_task_label(name, profile->threads[id].tid);
  case OPF_SEPARATE_CPU:
    return g_strdup_printf("CPU %s", name);
  case OPF_SEPARATE_RUN:
    return g_strdup_printf("Run %s", name);
  case OPF_SEPARATE_RANK:
    return g_strdup_printf("Rank %s", name);
  default:
    return g_steal_pointer(&name);
  }
}

static int compare_ranks(const void *a, const void *b)
{
  return strverscmp(((const OpfGroup *)a)->name, ((const OpfGroup *)b)->name);
}

/* Takes `list`. */
static StoredGroups *stored_new(const OpfFilter *filter, OpfSeparation separation, GArray *list)
{
  StoredGroups stored = {{opf_filter_ref(filter), separation}, list, {0}, g_string_chunk_new(1024)};
  return g_memdup2(&stored, sizeof stored);
}

static void name_groups(StoredGroups *stored)
{
  const OpfGroups *groups = &stored->groups;

  for (guint i = 0; i < stored->list->len; i++) {
    OpfGroup *group = &g_array_index(stored->list, OpfGroup, i);
    g_autofree char *name = opf_group_name(groups->filter->profile, groups->separation, group->id);
    g_autofree char *label =
        opf_group_label(groups->filter->profile, groups->separation, group->id);

    group->name = g_string_chunk_insert(stored->texts, name);
    group->label = g_string_chunk_insert(stored->texts, label);
  }
}

static OpfGroups *finish(StoredGroups *stored)
{
  stored->groups.groups = (const OpfGroup *)stored->list->data;
  stored->groups.n_groups = stored->list->len;
  return &stored->groups;
}

OpfGroups *opf_groups_new(const OpfFilter *filter, OpfSeparation separation,
                          GCancellable *cancellable, GError **error)
{
  StoredGroups *stored =
      stored_new(filter, separation, g_array_new(FALSE, FALSE, sizeof(OpfGroup)));

  if (separation == OPF_SEPARATE_NONE) {
    OpfGroup all = {OPF_NONE, "", "", filter->cost, filter->cells, filter->n_cells};
    g_array_append_vals(stored->list, &all, filter->n_cells > 0);
    return finish(stored);
  }
  if (!separate(stored, cancellable, error)) {
    opf_groups_free(&stored->groups);
    return NULL;
  }

  const OpfCell *cells = stored->cells.data;
  for (guint i = 0; i < stored->list->len; i++) {
    g_array_index(stored->list, OpfGroup, i).cells = cells;
    cells += g_array_index(stored->list, OpfGroup, i).n_cells;
  }
  name_groups(stored);
  if (separation == OPF_SEPARATE_RANK)
    g_array_sort(stored->list, compare_ranks);
  return finish(stored);
}

OpfGroups *opf_groups_adopt(const OpfFilter *filter, OpfSeparation separation, GArray *list)
{
  StoredGroups *stored = stored_new(filter, separation, list);

  name_groups(stored);
  return finish(stored);
}

OpfGroups *opf_groups_new_named(const OpfFilter *filter, const GPtrArray *names)
{
  StoredGroups *stored =
      stored_new(filter, OPF_SEPARATE_THREAD_NAME, g_array_new(FALSE, FALSE, sizeof(OpfGroup)));

  for (guint i = 0; i < names->len; i++) {
    const char *name = g_string_chunk_insert(stored->texts, names->pdata[i]);
    g_array_append_vals(stored->list, &(OpfGroup){OPF_NONE, name, name}, 1);
  }
  return finish(stored);
}

void opf_groups_free(OpfGroups *groups)
{
  StoredGroups *stored = (StoredGroups *)groups;

  opf_filter_unref(groups->filter);
  g_array_unref(stored->list);
  opf_column_clear(&stored->cells);
  g_string_chunk_free(stored->texts);
  g_free(stored);
}
