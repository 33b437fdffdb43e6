#include "model/profile.h"

#include "model/storage.h"

typedef struct {
  OpfProfile profile;
  OpfStorage storage;
  OpfSamples *samples;
  OpfProfile *original; /* of one with other stacks */
} StoredProfile;

void opf_storage_clear(OpfStorage *storage)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    opf_column_clear(&storage->tables[table]);
  for (OpfSpanKind kind = 0; kind < OPF_N_SPAN_KINDS; kind++)
    opf_column_clear(&storage->span_ids[kind]);
  opf_string_pool_unref(storage->strings);
}

void opf_storage_index_spans(OpfStorage *storage, guint32 first)
{
  const OpfColumn *table = &storage->tables[OPF_TABLE_SPANS];
  const OpfSpan *spans = table->data;

  for (OpfSpanKind kind = 0; first == 0 && kind < OPF_N_SPAN_KINDS; kind++)
    opf_column_clear(&storage->span_ids[kind]);
  for (guint32 id = first; id < table->length; id++)
    if (spans[id].kind < OPF_N_SPAN_KINDS)
      OPF_COLUMN_PUSH(&storage->span_ids[spans[id].kind], guint32, id);
}

const OpfStorage *opf_profile_storage(const OpfProfile *profile)
{
  return &((const StoredProfile *)profile)->storage;
}

const OpfSpan *opf_profile_span(const OpfProfile *profile, OpfSpanKind kind, guint32 n)
{
  const OpfColumn *ids = &opf_profile_storage(profile)->span_ids[kind];
  return n < ids->length ? &profile->spans[((const guint32 *)ids->data)[n]] : NULL;
}

guint32 opf_profile_count_spans(const OpfProfile *profile, OpfSpanKind kind)
{
  return (guint32)opf_profile_storage(profile)->span_ids[kind].length;
}

static void measure_span(OpfProfile *profile)
{
  guint64 start = G_MAXUINT64, end = 0;

  for (OpfRunId id = 0; id < profile->n_runs; id++) {
    const OpfRun *run = &profile->runs[id];
    if (run->end > run->start) {
      start = MIN(start, run->start);
      end = MAX(end, run->end);
    }
  }
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];
    if (samples->has_times) {
      start = MIN(start, opf_samples_time(samples, 0));
      end = MAX(end, opf_samples_time(samples, samples->length - 1));
    }
  }
  profile->start = MIN(start, end);
  profile->end = end;
}

OpfProfile *opf_profile_new(const OpfStorage *storage, OpfSamples *samples)
{
  StoredProfile *stored = g_atomic_rc_box_new0(StoredProfile);
  OpfProfile *profile = &stored->profile;

  stored->storage.strings = opf_string_pool_ref(storage->strings);
  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    const OpfColumn *rows = &storage->tables[table];
    stored->storage.tables[table] = opf_column_share(rows);
    G_STRUCT_MEMBER(gconstpointer, profile, opf_schema(table)->rows_offset) = rows->data;
    G_STRUCT_MEMBER(guint32, profile, opf_schema(table)->length_offset) = (guint32)rows->length;
  }
  for (OpfSpanKind kind = 0; kind < OPF_N_SPAN_KINDS; kind++)
    stored->storage.span_ids[kind] = opf_column_share(&storage->span_ids[kind]);
  profile->samples = stored->samples = samples;
  for (OpfEventId event = 0; event < profile->n_events; event++)
    profile->n_cpus = MAX(profile->n_cpus, samples[event].n_cpus);
  measure_span(profile);
  return profile;
}

static OpfProfile *copy_profile(const OpfProfile *profile)
{
  OpfSamples *samples = g_new(OpfSamples, profile->n_events);

  for (OpfEventId event = 0; event < profile->n_events; event++)
    samples[event] = opf_samples_share(&profile->samples[event]);
  return opf_profile_new(opf_profile_storage(profile), samples);
}

OpfProfile *opf_profile_ref(const OpfProfile *profile)
{
  return g_atomic_rc_box_acquire((OpfProfile *)profile);
}

static void clear_profile(gpointer data)
{
  StoredProfile *stored = data;

  for (OpfEventId event = 0; event < stored->profile.n_events; event++)
    opf_samples_clear(&stored->samples[event]);
  g_free(stored->samples);
  opf_storage_clear(&stored->storage);
  if (stored->original)
    g_atomic_rc_box_release_full(stored->original, clear_profile);
}

void opf_profile_unref(OpfProfile *profile)
{
  g_atomic_rc_box_release_full(profile, clear_profile);
}

OpfEventId opf_profile_default_event(const OpfProfile *profile)
{
  OpfEventId first = OPF_NONE;

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    gboolean is_off_cpu = g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU);
    if (profile->samples[event].length > 0 && !is_off_cpu)
      return event;
    if (first == OPF_NONE && !is_off_cpu)
      first = event;
  }
  return first == OPF_NONE && profile->n_events > 0 ? 0 : first;
}

gboolean opf_run_is_cut(const OpfRun *run)
{
  return run->outcome == OPF_OUTCOME_STOPPED ||
         (run->outcome == OPF_OUTCOME_UNKNOWN && run->target == OPF_TARGET_COMMAND);
}

gboolean opf_profile_has_warning(const OpfProfile *profile, const char *code)
{
  for (guint32 i = 0; i < profile->n_warnings; i++)
    if (g_str_equal(profile->warnings[i].code, code))
      return TRUE;
  return FALSE;
}

gboolean opf_profile_is_partly_read(const OpfProfile *profile)
{
  return opf_profile_has_warning(profile, "partly-read");
}

OpfLabel opf_profile_label(const OpfProfile *profile)
{
  return profile->n_labels > 0 ? profile->labels[profile->n_labels - 1] : (OpfLabel){"", ""};
}

const OpfLocation *opf_profile_outer_location(const OpfProfile *profile, OpfFrameId frame)
{
  const OpfLocation *location = &profile->locations[profile->frames[frame].location];
  while (location->inlined_into != OPF_NONE)
    location = &profile->locations[location->inlined_into];
  return location;
}

OpfProfile *opf_profile_with_own_code(const OpfProfile *profile, OpfModuleId module, gboolean own)
{
  OpfProfile *copy = copy_profile(profile);
  OpfColumn *column = &((StoredProfile *)copy)->storage.tables[OPF_TABLE_MODULES];
  OpfModule *modules = opf_column_edit(column, sizeof(OpfModule));

  modules[module].flags = (modules[module].flags & ~OPF_MODULE_OWN) | (own ? OPF_MODULE_OWN : 0);
  copy->modules = modules;
  return copy;
}

guint64 opf_profile_elapsed_time(const OpfProfile *profile, OpfRunId run)
{
  OpfRunId first = run == OPF_NONE ? 0 : run, end = run == OPF_NONE ? profile->n_runs : run + 1;
  guint64 sum = 0;

  for (OpfRunId id = first; id < end; id++)
    if (profile->runs[id].end > profile->runs[id].start)
      sum += profile->runs[id].end - profile->runs[id].start;
  /* The ranks of a job run side by side. */
  return MIN(sum, profile->end - profile->start);
}

guint64 opf_profile_paused_time(const OpfProfile *profile, OpfRunId run)
{
  guint64 sum = 0;

  OPF_FOR_EACH_SPAN (span, profile, OPF_SPAN_PAUSE)
    if (run == OPF_NONE || span->run == run)
      sum += span->end - span->start;
  return sum;
}

OpfProfile *opf_profile_with_tables(const OpfProfile *profile,
                                    const void *const tables[OPF_N_TABLES], OpfStringPool *strings)
{
  OpfProfile *copy = copy_profile(profile);
  OpfStorage *storage = &((StoredProfile *)copy)->storage;
  g_autoptr(GBytes) older_strings =
      g_bytes_new_with_free_func("", 1, (GDestroyNotify)opf_string_pool_unref, storage->strings);

  storage->strings = opf_string_pool_ref(strings);
  opf_string_pool_keep(strings, older_strings);
  for (OpfTable table = 0; table < OPF_N_TABLES; table++) {
    const OpfSchema *schema = opf_schema(table);
    if (tables[table])
      G_STRUCT_MEMBER(gconstpointer, copy, schema->rows_offset) =
          memcpy(opf_column_edit(&storage->tables[table], schema->row_size), tables[table],
                 storage->tables[table].length * schema->row_size);
  }
  return copy;
}

OpfProfile *opf_profile_with_samples(const OpfProfile *profile, OpfSampleEdit edit,
                                     gconstpointer data)
{
  OpfSamples *samples = g_new(OpfSamples, profile->n_events);

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    OpfSampleStore store = {0};
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&profile->samples[event], i);
      if (edit(event, &sample, data))
        opf_sample_store_add(&store, &sample);
    }
    samples[event] = opf_sample_store_snapshot(&store);
    opf_sample_store_clear(&store);
  }
  OpfProfile *copy = opf_profile_new(opf_profile_storage(profile), samples);
  copy->start = profile->start;
  copy->end = profile->end;
  return copy;
}

OpfProfile *opf_profile_with_stacks(const OpfProfile *profile, const OpfColumn *stacks,
                                    OpfSamples *samples)
{
  OpfStorage storage = *opf_profile_storage(profile);

  storage.tables[OPF_TABLE_STACKS] = *stacks;
  OpfProfile *copy = opf_profile_new(&storage, samples);
  copy->start = profile->start;
  copy->end = profile->end;
  ((StoredProfile *)copy)->original = opf_profile_ref(profile);
  return copy;
}

const OpfProfile *opf_profile_original(const OpfProfile *profile)
{
  return ((const StoredProfile *)profile)->original;
}
