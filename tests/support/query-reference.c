#include "support/query-reference.h"

#include "base/units.h"
#include "model/own-code.h"
#include "support/random-profile.h"

static guint32 pick(GRand *random, guint32 n)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)n);
}

static void add_ranks(OpfBuilder *builder)
{
  for (guint32 i = 0; i < 3; i++) {
    OpfRun run = {.rank = i ? "10" : "9", .host = i == 1 ? "north" : "south"};
    OpfProcess process = {"rank", "", opf_builder_add(builder, OPF_TABLE_RUNS, &run), OPF_NONE,
                          200 + i};
    OpfThread thread = {"app", opf_builder_add(builder, OPF_TABLE_PROCESSES, &process), 200 + i};
    opf_builder_add(builder, OPF_TABLE_THREADS, &thread);
  }
}

OpfProfile *ref_random_profile(guint32 seed)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  opf_test_fill_random(builder, random, 150);
  add_ranks(builder);
  OpfEventId off_cpu = opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  for (guint i = 0; i < 120; i++) {
    gboolean waits = i % 2;
    OpfSample sample = {.time = 1 + pick(random, OPF_NS_PER_SECOND), .count = 1};
    sample.weight = 1 + pick(random, waits ? OPF_NS_PER_SECOND / 5 : 1000);
    /* One less than zero is "none" in each of these. */
    sample.stack = pick(random, opf_builder_length(builder, OPF_TABLE_STACKS) + 1) - 1;
    sample.thread = pick(random, opf_builder_length(builder, OPF_TABLE_THREADS) + 1) - 1;
    sample.cpu = (guint16)(pick(random, 5) - 1);
    sample.flags = waits && pick(random, 2) ? OPF_SAMPLE_PREEMPTED : 0;
    opf_builder_add_sample(builder, waits ? off_cpu : 0, &sample);
  }
  return opf_builder_snapshot(builder);
}

static void add_random_transform(OpfQuery *query, const OpfProfile *profile, GRand *random)
{
  OpfTransformKind kind = pick(random, OPF_TRANSFORM_COLLAPSE_RECURSION + 1);
  /* The first frames are the common ones. */
  OpfFunctionId function = profile->locations[profile->frames[pick(random, 8)].location].function;

  if (kind > OPF_TRANSFORM_FOLD_MODULE)
    opf_query_add_transform(query, kind, NULL, NULL);
  else
    opf_query_add_function_transform(query, kind, profile, function);
}

OpfQuery *ref_random_query(const OpfProfile *profile, GRand *random)
{
  static const char *const events[] = {"cpu-clock", "page-faults", OPF_EVENT_OFF_CPU,
                                       OPF_EVENT_WALL_CLOCK};
  static const guint32 first_ids[OPF_N_SETS] = {100, 100}, n_ids[OPF_N_SETS] = {4, 5, 8, 5, 3};
  OpfQuery *query = opf_query_new();

  opf_query_set_event(query, events[pick(random, G_N_ELEMENTS(events))]);
  for (OpfSet set = 0; set <= OPF_SET_STATES; set++) {
    guint32 ids[3];
    for (gsize i = 0; i < G_N_ELEMENTS(ids); i++)
      ids[i] = first_ids[set] + pick(random, n_ids[set]);
    opf_query_set_ids(query, set, ids, pick(random, 6) == 0 ? G_N_ELEMENTS(ids) : 0);
  }
  /* On a sample's own time, so that the ends of the range are put to the test. */
  const OpfSamples *samples = &profile->samples[0];
  if (pick(random, 3) == 0)
    query->from = opf_samples_time(samples, pick(random, 100)) - profile->start;
  if (pick(random, 3) == 0)
    query->to = opf_samples_time(samples, samples->length - 1 - pick(random, 50)) - profile->start;
  for (guint n = pick(random, 4); n > 0; n--)
    add_random_transform(query, profile, random);
  query->separation = pick(random, 3) ? pick(random, OPF_N_SEPARATIONS) : OPF_SEPARATE_NONE;
  query->inverted = pick(random, 2) == 0;
  return query;
}

static gboolean in_set(const OpfQuery *query, OpfSet set, gboolean is_known, guint32 id)
{
  for (guint i = 0; is_known && i < query->sets[set]->len; i++)
    if (g_array_index(query->sets[set], guint32, i) == id)
      return TRUE;
  return query->sets[set]->len == 0;
}

static gboolean in_sets(const OpfProfile *profile, const OpfQuery *query, const RefSample *ref)
{
  gboolean has_thread = ref->sample.thread != OPF_NONE;
  const OpfThread *thread = &profile->threads[has_thread ? ref->sample.thread : 0];

  return in_set(query, OPF_SET_THREADS, has_thread, ref->sample.thread) &&
         in_set(query, OPF_SET_TIDS, has_thread, thread->tid) &&
         in_set(query, OPF_SET_PIDS, has_thread, profile->processes[thread->process].pid) &&
         in_set(query, OPF_SET_CPUS, ref->sample.cpu != OPF_NO_CPU, ref->sample.cpu) &&
         in_set(query, OPF_SET_STATES, TRUE, ref->state);
}

static gboolean clip_to_range(const OpfProfile *profile, const OpfQuery *query, RefSample *ref)
{
  double end = (double)(ref->sample.time - profile->start);
  double from = query->from > 0 ? (double)query->from : -1e18, to = (double)query->to;

  if (ref->state == OPF_THREAD_RUNNING)
    return end >= from && end < to;
  ref->sample.weight = MIN(end, to) - MAX(end - ref->sample.weight, from);
  return ref->sample.weight > 0;
}

OpfFunctionId ref_function(const OpfProfile *profile, const RefSample *sample, guint i)
{
  return profile->locations[g_array_index(sample->locations, OpfLocationId, i)].function;
}

static gboolean is_meant(const OpfProfile *profile, const OpfTransform *transform, OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];
  return g_str_equal(profile->modules[function->module].name, transform->module) &&
         (!transform->function || g_str_equal(function->name, transform->function));
}

/* Whether the transform takes out frame `i`, in the pass for transforms of its kind. */
static gboolean removes(const OpfProfile *profile, const OpfTransform *transform,
                        const RefSample *ref, guint i)
{
  OpfFunctionId id = ref_function(profile, ref, i);
  const OpfFunction *function = &profile->functions[id];

  switch (transform->kind) {
  case OPF_TRANSFORM_MERGE:
    return is_meant(profile, transform, id);
  case OPF_TRANSFORM_HIDE_KERNEL:
    return g_str_equal(profile->modules[function->module].path, "[kernel]");
  case OPF_TRANSFORM_HIDE_INLINED:
    return profile->locations[g_array_index(ref->locations, guint32, i)].inlined_into != OPF_NONE;
  case OPF_TRANSFORM_OWN_CODE:
    return !opf_function_is_own(profile, id) && !g_str_equal(function->name, "[truncated]");
  default:
    return i > 0 && is_meant(profile, transform, id) &&
           is_meant(profile, transform, ref_function(profile, ref, i - 1));
  }
}

/* From the root down, a call cuts the stack back to the earlier call of its function. */
static void collapse(const OpfProfile *profile, RefSample *ref)
{
  for (guint later = 1; later < ref->locations->len; later++) {
    for (guint earlier = 0; earlier < later; earlier++) {
      if (ref_function(profile, ref, earlier) == ref_function(profile, ref, later)) {
        g_array_remove_range(ref->locations, earlier, later - earlier);
        later = earlier;
      }
    }
  }
}

static gboolean apply(const OpfProfile *profile, const OpfTransform *transform, RefSample *ref)
{
  if (transform->kind == OPF_TRANSFORM_COLLAPSE_RECURSION) {
    collapse(profile, ref);
    return TRUE;
  }
  if (transform->kind > OPF_TRANSFORM_DROP) {
    for (guint i = ref->locations->len; i-- > 0;)
      if (removes(profile, transform, ref, i))
        g_array_remove_index(ref->locations, i);
    return TRUE;
  }
  for (guint i = 0; i < ref->locations->len; i++) {
    if (is_meant(profile, transform, ref_function(profile, ref, i))) {
      g_array_remove_range(ref->locations, 0, i);
      return transform->kind == OPF_TRANSFORM_FOCUS;
    }
  }
  return transform->kind == OPF_TRANSFORM_DROP;
}

static gboolean transform_stack(const OpfProfile *profile, const OpfQuery *query, RefSample *ref)
{
  static const OpfTransformKind order[] = {
      OPF_TRANSFORM_DROP,         OPF_TRANSFORM_FOCUS,
      OPF_TRANSFORM_MERGE,        OPF_TRANSFORM_HIDE_KERNEL,
      OPF_TRANSFORM_HIDE_INLINED, OPF_TRANSFORM_OWN_CODE,
      OPF_TRANSFORM_FOLD_MODULE,  OPF_TRANSFORM_COLLAPSE_RECURSION,
  };

  for (OpfStackId stack = ref->sample.stack; stack != OPF_NONE;
       stack = profile->stacks[stack].parent)
    for (OpfLocationId id = profile->frames[profile->stacks[stack].frame].location; id != OPF_NONE;
         id = profile->locations[id].inlined_into)
      g_array_prepend_val(ref->locations, id);
  for (gsize pass = 0; pass < G_N_ELEMENTS(order); pass++) {
    for (guint i = 0; i < query->transforms->len; i++) {
      const OpfTransform *transform = &g_array_index(query->transforms, OpfTransform, i);
      if (transform->kind == order[pass] && !apply(profile, transform, ref))
        return FALSE;
    }
  }
  return TRUE;
}

static void clear_sample(gpointer sample)
{
  g_array_unref(((RefSample *)sample)->locations);
}

GArray *ref_samples(const OpfProfile *profile, const OpfQuery *query)
{
  GArray *passing = g_array_new(FALSE, FALSE, sizeof(RefSample));

  g_array_set_clear_func(passing, clear_sample);
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const char *name = profile->events[event].name;
    if (g_str_equal(query->event, OPF_EVENT_WALL_CLOCK) ? g_str_equal(name, "page-faults")
                                                        : !g_str_equal(name, query->event))
      continue;
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      RefSample ref = {opf_samples_get(&profile->samples[event], i), OPF_THREAD_RUNNING,
                       g_array_new(FALSE, FALSE, sizeof(OpfLocationId))};
      if (g_str_equal(name, OPF_EVENT_OFF_CPU))
        ref.state = ref.sample.flags ? OPF_THREAD_PREEMPTED : OPF_THREAD_SLEEPING;
      if (in_sets(profile, query, &ref) && clip_to_range(profile, query, &ref) &&
          transform_stack(profile, query, &ref))
        g_array_append_val(passing, ref);
      else
        clear_sample(&ref);
    }
  }
  return passing;
}

static char *thread_group(const OpfProfile *profile, const OpfThread *thread,
                          OpfSeparation separation)
{
  const OpfProcess *process = &profile->processes[thread->process];
  const OpfRun *run = &profile->runs[process->run];

  switch (separation) {
  case OPF_SEPARATE_PROCESS:
    return g_strdup_printf("%s (%u)", process->name, process->pid);
  case OPF_SEPARATE_THREAD:
    return g_strdup_printf("%s (%u)", thread->name, thread->tid);
  case OPF_SEPARATE_THREAD_NAME:
    return g_strdup(thread->name);
  case OPF_SEPARATE_RUN:
    return g_strdup_printf("Run %u", process->run + 1);
  case OPF_SEPARATE_RANK:
    return *run->rank ? g_strconcat("Rank ", run->rank, NULL) : NULL;
  default:
    return *run->host ? g_strdup(run->host) : NULL;
  }
}

char *ref_group(const OpfProfile *profile, const RefSample *sample, OpfSeparation separation)
{
  static const char *const states[] = {"running", "sleeping", "preempted"};
  guint depth = sample->locations->len;
  char *title = NULL;

  if (separation == OPF_SEPARATE_STATE) {
    title = g_strdup(states[sample->state]);
  } else if (separation == OPF_SEPARATE_CPU) {
    if (sample->sample.cpu != OPF_NO_CPU)
      title = g_strdup_printf("CPU %u", sample->sample.cpu);
  } else if (separation == OPF_SEPARATE_MODULE) {
    const OpfFunction *leaf =
        depth > 0 ? &profile->functions[ref_function(profile, sample, depth - 1)] : NULL;
    if (leaf && *profile->modules[leaf->module].name)
      title = g_strdup(profile->modules[leaf->module].name);
  } else if (sample->sample.thread != OPF_NONE) {
    title = thread_group(profile, &profile->threads[sample->sample.thread], separation);
  }
  return title ? title : g_strdup("[unknown]");
}

GHashTable *ref_sums_new(void)
{
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void ref_add(GHashTable *sums, double amount, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *key = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  double *sum = g_hash_table_lookup(sums, key);
  if (sum)
    *sum += amount;
  else if (amount != 0)
    g_hash_table_insert(sums, g_steal_pointer(&key), g_memdup2(&amount, sizeof amount));
}

void ref_add_each(GHashTable *sums, double amount, GHashTable *keys)
{
  g_autofree gpointer *names = g_hash_table_get_keys_as_array(keys, NULL);

  for (gsize i = 0; names[i]; i++)
    ref_add(sums, amount, "%s", (const char *)names[i]);
  g_hash_table_remove_all(keys);
}

static void assert_within(GHashTable *part, GHashTable *whole, const char *complaint)
{
  g_autofree gpointer *keys = g_hash_table_get_keys_as_array(part, NULL);

  for (gsize i = 0; keys[i]; i++) {
    const double *own = g_hash_table_lookup(part, keys[i]);
    const double *other = g_hash_table_lookup(whole, keys[i]);
    /* Weights are whole numbers, so their sums are exact in any order. */
    if (!other || *other != *own)
      g_error(complaint, (const char *)keys[i], *own, other ? *other : 0);
  }
}

void ref_assert_equal(GHashTable *found, GHashTable *expected)
{
  assert_within(found, expected, "%s is %.0f, and should be %.0f");
  assert_within(expected, found, "%s should be %.0f, and is %.0f");
}
