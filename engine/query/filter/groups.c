#include "query/filter/groups.h"

#include <stdlib.h>

#include "base/column.h"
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

/* A key is a group's id plus one, so that OPF_NONE comes first. */
typedef struct {
  const OpfFilter *filter;
  OpfSeparation separation;
  guint32 *thread_keys; /* by thread plus one */
  gsize n_keys;
} Keys;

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

/* The first `id` that came with this name. */
static guint32 first_with_name(GHashTable *firsts, const char *name, guint32 id)
{
  gpointer first;

  if (!*name)
    return OPF_NONE;
  if (g_hash_table_lookup_extended(firsts, name, NULL, &first))
    return GPOINTER_TO_UINT(first);
  g_hash_table_insert(firsts, (gpointer)name, GUINT_TO_POINTER(id));
  return id;
}

static guint32 group_of_thread(const OpfProfile *profile, OpfSeparation separation, OpfThreadId id,
                               GHashTable *firsts)
{
  const OpfThread *thread = &profile->threads[id];
  OpfRunId run = profile->processes[thread->process].run;

  if (separation == OPF_SEPARATE_PROCESS)
    return thread->process;
  if (separation == OPF_SEPARATE_THREAD)
    return id;
  if (separation == OPF_SEPARATE_THREAD_NAME)
    return first_with_name(firsts, thread->name, id);
  if (separation == OPF_SEPARATE_RUN || run == OPF_NONE)
    return run;
  const OpfRun *row = &profile->runs[run];
  return first_with_name(firsts, separation == OPF_SEPARATE_RANK ? row->rank : row->host, run);
}

static Keys keys_new(const OpfFilter *filter, OpfSeparation separation)
{
  const OpfProfile *profile = filter->profile;
  Keys keys = {filter, separation, NULL, 1};

  if (separation == OPF_SEPARATE_CPU) {
    keys.n_keys += profile->n_cpus;
  } else if (separation == OPF_SEPARATE_MODULE) {
    keys.n_keys += profile->n_modules;
  } else if (separation == OPF_SEPARATE_STATE) {
    keys.n_keys += OPF_N_THREAD_STATES;
  } else {
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    keys.thread_keys = g_new0(guint32, (gsize)profile->n_threads + 1);
    for (OpfThreadId thread = 0; thread < profile->n_threads; thread++) {
      keys.thread_keys[thread + 1] = group_of_thread(profile, separation, thread, firsts) + 1;
      keys.n_keys = MAX(keys.n_keys, (gsize)keys.thread_keys[thread + 1] + 1);
    }
  }
  return keys;
}

static inline guint32 key_of_sample(const Keys *keys, const OpfSource *source, gsize i)
{
  const OpfSamples *samples = source->samples;
  const OpfExpandedStacks *stacks = keys->filter->stacks;

  if (keys->thread_keys)
    return keys->thread_keys[(guint32)(opf_samples_thread(samples, i) + 1)];
  if (keys->separation == OPF_SEPARATE_CPU)
    return (guint16)(opf_samples_cpu(samples, i) + 1);
  if (keys->separation == OPF_SEPARATE_STATE)
    return opf_source_state(source, i) + 1;
  OpfFunctionId function =
      opf_expanded_function(stacks, opf_expanded_of_stack(stacks, opf_samples_stack(samples, i)));
  return function == OPF_NONE ? 0 : stacks->profile->functions[function].module + 1;
}

/* Advances `places[key]` for each sample that passes, and notes the sample there if `sorted` is not
 * NULL: as twice its index, plus its source. */
static gboolean deal_samples(const Keys *keys, gsize *places, guint32 *sorted,
                             GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = keys->filter;

  for (guint s = 0; s < filter->n_sources; s++) {
    const OpfSource *source = &filter->sources[s];
    for (gsize i = source->first; i < source->end; i++) {
      if (opf_should_stop(i - source->first, cancellable, error))
        return FALSE;
      if (!opf_filter_passes(filter, source, i))
        continue;
      gsize place = places[key_of_sample(keys, source, i)]++;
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

static gboolean separate(StoredGroups *stored, const Keys *keys, GCancellable *cancellable,
                         GError **error)
{
  g_autofree gsize *places = g_new0(gsize, keys->n_keys + 1);

  if (!deal_samples(keys, places + 1, NULL, cancellable, error))
    return FALSE;
  for (gsize key = 0; key < keys->n_keys; key++)
    places[key + 1] += places[key];
  g_autofree guint32 *sorted = g_new(guint32, places[keys->n_keys]);
  if (!deal_samples(keys, places, sorted, cancellable, error))
    return FALSE;

  g_autofree guint32 *slots =
      g_new0(guint32, ((gsize)keys->filter->profile->n_stacks + 1) * OPF_N_THREAD_STATES);
  for (gsize key = 0, start = 0; key < keys->n_keys; start = places[key++]) {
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

static char *group_label(const OpfProfile *profile, OpfSeparation separation, guint32 id,
                         const char *name)
{
  switch (separation) {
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
    return g_strdup(name);
  }
}

static void finish_group(StoredGroups *stored, OpfGroup *group, const OpfCell *cells)
{
  const OpfProfile *profile = stored->groups.filter->profile;

  group->cells = cells;
  group->name = group->label = OPF_UNKNOWN_NAME;
  if (group->id == OPF_NONE)
    return;
  g_autofree char *name = opf_group_name(profile, stored->groups.separation, group->id);
  g_autofree char *label = group_label(profile, stored->groups.separation, group->id, name);
  group->name = g_string_chunk_insert(stored->texts, name);
  group->label = g_string_chunk_insert(stored->texts, label);
}

static int compare_ranks(const void *a, const void *b)
{
  return strverscmp(((const OpfGroup *)a)->name, ((const OpfGroup *)b)->name);
}

OpfGroups *opf_groups_new(const OpfFilter *filter, OpfSeparation separation,
                          GCancellable *cancellable, GError **error)
{
  StoredGroups *stored = g_new0(StoredGroups, 1);
  g_autoptr(OpfGroups) groups = &stored->groups;

  *groups = (OpfGroups){opf_filter_ref(filter), separation};
  stored->list = g_array_new(FALSE, FALSE, sizeof(OpfGroup));
  stored->texts = g_string_chunk_new(1024);
  if (separation == OPF_SEPARATE_NONE) {
    OpfGroup all = {OPF_NONE, "", "", filter->cost, filter->cells, filter->n_cells};
    g_array_append_vals(stored->list, &all, filter->n_cells > 0);
  } else {
    Keys keys = keys_new(filter, separation);
    gboolean is_whole = separate(stored, &keys, cancellable, error);
    g_free(keys.thread_keys);
    if (!is_whole)
      return NULL;

    const OpfCell *cells = stored->cells.data;
    for (guint i = 0; i < stored->list->len; i++) {
      OpfGroup *group = &g_array_index(stored->list, OpfGroup, i);
      finish_group(stored, group, cells);
      cells += group->n_cells;
    }
    if (separation == OPF_SEPARATE_RANK)
      g_array_sort(stored->list, compare_ranks);
  }
  groups->groups = (const OpfGroup *)stored->list->data;
  groups->n_groups = stored->list->len;
  return g_steal_pointer(&groups);
}

OpfGroups *opf_groups_new_named(const OpfFilter *filter, const GPtrArray *names)
{
  StoredGroups *stored = g_new0(StoredGroups, 1);

  stored->list = g_array_new(FALSE, FALSE, sizeof(OpfGroup));
  stored->texts = g_string_chunk_new(1024);
  for (guint i = 0; i < names->len; i++) {
    const char *name = g_string_chunk_insert(stored->texts, names->pdata[i]);
    g_array_append_vals(stored->list, &(OpfGroup){OPF_NONE, name, name}, 1);
  }
  stored->groups = (OpfGroups){opf_filter_ref(filter), OPF_SEPARATE_THREAD_NAME,
                               (const OpfGroup *)stored->list->data, names->len};
  return &stored->groups;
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
