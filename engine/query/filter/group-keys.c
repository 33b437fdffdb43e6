#include "query/filter/group-keys.h"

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

OpfGroupKeys opf_group_keys_new(const OpfProfile *profile, OpfSeparation separation)
{
  OpfGroupKeys keys = {separation, NULL, 1};

  if (separation == OPF_SEPARATE_CPU) {
    keys.length += profile->n_cpus;
  } else if (separation == OPF_SEPARATE_MODULE) {
    keys.length += profile->n_modules;
  } else if (separation == OPF_SEPARATE_STATE) {
    keys.length += OPF_N_THREAD_STATES;
  } else if (separation != OPF_SEPARATE_NONE) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    keys.by_thread = g_new0(guint32, (gsize)profile->n_threads + 1);
    for (OpfThreadId thread = 0; thread < profile->n_threads; thread++) {
      keys.by_thread[thread + 1] = group_of_thread(profile, separation, thread, firsts) + 1;
      keys.length = MAX(keys.length, (gsize)keys.by_thread[thread + 1] + 1);
    }
  }
  return keys;
}
