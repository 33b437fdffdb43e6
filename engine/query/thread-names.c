#include "query/thread-names.h"

#include <string.h>

#include "base/brief.h"
#include "model/changes.h"
#include "model/storage.h"
#include "query/names.h"
#include "query/plain-name.h"
#include "query/start-up.h"

/* A thread whose first stacks are all cut short is not worth a search through the rest. */
#define MAX_TRIES 16
#define LONGEST_KERNEL_NAME 15

/* A thread inherits its process's name, as far as the kernel has room for it. */
static gboolean has_cut_name(const OpfProfile *profile, const OpfThread *thread)
{
  const char *whole = profile->processes[thread->process].name;

  return strlen(thread->name) == LONGEST_KERNEL_NAME && strlen(whole) > LONGEST_KERNEL_NAME &&
         g_str_has_prefix(whole, thread->name);
}

static gboolean lacks_name(const OpfProfile *profile, const OpfThread *thread)
{
  const OpfProcess *process = &profile->processes[thread->process];
  return thread->tid != process->pid && (!*thread->name || has_cut_name(profile, thread) ||
                                         g_str_equal(thread->name, process->name));
}

/* Scripts choose threads by name, so it is the same in every language. */
static const char *entry_name(const OpfProfile *profile, OpfFunctionId id, OpfStringPool *strings)
{
  static const char call[] = "::operator()";
  const OpfFunction *entry = &profile->functions[id];
  g_autofree char *name =
      opf_name_is_lambda(entry->name) && entry->file != OPF_NONE && entry->line > 0
          ? g_strdup_printf("lambda %s:%u", opf_file_name(profile, entry->file), entry->line)
          : opf_short_name(entry->name, OPF_NAME_NO_TEMPLATES);

  if (g_str_has_suffix(name, call))
    name[strlen(name) - strlen(call)] = '\0';
  g_autofree char *brief = opf_text_brief(name);
  return opf_string_pool_intern(strings, brief);
}

/* The name for a thread with this stack, or NULL. A pool's many threads share a few stacks, so
 * `known` keeps each answer. */
static const char *name_by_stack(const OpfProfile *profile, OpfStackId stack, GHashTable *known,
                                 OpfStringPool *strings)
{
  gpointer name;

  if (g_hash_table_lookup_extended(known, GUINT_TO_POINTER(stack), NULL, &name))
    return name;
  OpfFunctionId entry = opf_stack_entry(profile, stack);
  name = entry == OPF_NONE ? NULL : (gpointer)entry_name(profile, entry, strings);
  g_hash_table_insert(known, GUINT_TO_POINTER(stack), name);
  return name;
}

/* `all_samples` has those to look at, for each event. */
static OpfProfile *name_threads(const OpfProfile *profile, const OpfSamples *all_samples)
{
  g_autofree guint8 *tries = g_new0(guint8, profile->n_threads);
  guint32 n_left = 0, n_cut = 0;

  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    tries[id] = lacks_name(profile, &profile->threads[id]) ? MAX_TRIES : 0;
    n_left += tries[id] > 0;
    n_cut += has_cut_name(profile, &profile->threads[id]) ? 1 : 0;
  }
  if (n_left + n_cut == 0)
    return opf_profile_ref(profile);

  g_autofree OpfThread *threads = g_memdup2(profile->threads, profile->n_threads * sizeof *threads);
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  OpfStringPool *strings = opf_string_pool_new();
  for (OpfThreadId id = 0; id < profile->n_threads; id++)
    if (has_cut_name(profile, &threads[id]))
      threads[id].name = profile->processes[threads[id].process].name;
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &all_samples[event];
    for (gsize i = 0; i < samples->length && n_left > 0; i++) {
      OpfThreadId id = opf_samples_thread(samples, i);
      if (id == OPF_NONE || tries[id] == 0 || opf_samples_stack(samples, i) == OPF_NONE)
        continue;
      const char *name = name_by_stack(profile, opf_samples_stack(samples, i), known, strings);
      if (name)
        threads[id].name = name;
      tries[id] = name ? 0 : tries[id] - 1;
      n_left -= tries[id] == 0;
    }
  }
  OpfProfile *named = opf_profile_with_tables(
      profile, (const void *[OPF_N_TABLES]){[OPF_TABLE_THREADS] = threads}, strings);
  opf_string_pool_unref(strings);
  return named;
}

OpfProfile *opf_profile_with_entry_names(const OpfProfile *profile)
{
  return name_threads(profile, profile->samples);
}

/* It keeps each thread's first stacks and not its name, as frames get their names later. */
struct OpfThreadNamer {
  OpfProfile *latest; /* or NULL */
  GArray *firsts;     /* of OpfSampleStore, by event */
  OpfIdMap counts;    /* by event and thread: how many of those it has, less one */
};

static void note_added(gsize i, gpointer indexes)
{
  g_array_append_vals(indexes, &i, 1);
}

static void keep_first_samples(OpfThreadNamer *namer, const OpfProfile *snapshot, OpfEventId event)
{
  const OpfProfile *latest = namer->latest;
  g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(gsize));

  opf_visit_added_samples(latest && event < latest->n_events ? &latest->samples[event] : NULL,
                          &snapshot->samples[event], note_added, added);
  for (guint i = added->len; i-- > 0;) {
    OpfSample sample = opf_samples_get(&snapshot->samples[event], g_array_index(added, gsize, i));
    guint64 key = opf_id_pair(event, sample.thread);
    guint32 count = opf_id_map_get(&namer->counts, key) + 1;

    if (sample.stack == OPF_NONE || count == MAX_TRIES)
      continue;
    opf_id_map_set(&namer->counts, key, count);
    opf_sample_store_add(&g_array_index(namer->firsts, OpfSampleStore, event), &sample);
  }
}

OpfProfile *opf_thread_namer_apply(OpfThreadNamer *namer, const OpfProfile *snapshot)
{
  g_autofree OpfSamples *firsts = g_new(OpfSamples, snapshot->n_events);

  g_array_set_size(namer->firsts, snapshot->n_events);
  for (OpfEventId event = 0; event < snapshot->n_events; event++) {
    keep_first_samples(namer, snapshot, event);
    firsts[event] = opf_sample_store_snapshot(&g_array_index(namer->firsts, OpfSampleStore, event));
  }
  g_clear_pointer(&namer->latest, opf_profile_unref);
  namer->latest = opf_profile_ref(snapshot);

  OpfProfile *named = name_threads(snapshot, firsts);
  for (OpfEventId event = 0; event < snapshot->n_events; event++)
    opf_samples_clear(&firsts[event]);
  return named;
}

OpfThreadNamer *opf_thread_namer_new(void)
{
  OpfThreadNamer *namer = g_new0(OpfThreadNamer, 1);

  namer->firsts = g_array_new(FALSE, TRUE, sizeof(OpfSampleStore));
  g_array_set_clear_func(namer->firsts, (GDestroyNotify)opf_sample_store_clear);
  return namer;
}

void opf_thread_namer_free(OpfThreadNamer *namer)
{
  g_clear_pointer(&namer->latest, opf_profile_unref);
  g_array_unref(namer->firsts);
  opf_id_map_clear(&namer->counts);
  g_free(namer);
}
