#include "model/profile.h"

#include "model/storage.h"

typedef struct {
  OpfProfile profile;
  OpfStorage storage;
  OpfSamples *views;
} StoredProfile;

void opf_storage_clear(OpfStorage *storage)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    opf_column_clear(&storage->tables[table]);
  for (guint32 event = 0; event < storage->n_samples; event++)
    opf_sample_columns_clear(&storage->samples[event]);
  g_free(storage->samples);
  opf_string_pool_unref(storage->strings);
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
      start = MIN(start, samples->time[0]);
      end = MAX(end, samples->time[samples->length - 1]);
    }
  }
  profile->start = MIN(start, end);
  profile->end = end;
}

OpfProfile *opf_profile_new(const OpfStorage *storage)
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
  stored->storage.n_samples = storage->n_samples;
  stored->storage.samples = g_new(OpfSampleColumns, storage->n_samples);
  profile->samples = stored->views = g_new(OpfSamples, storage->n_samples);
  for (OpfEventId event = 0; event < storage->n_samples; event++) {
    const OpfSampleColumns *samples = &storage->samples[event];
    stored->storage.samples[event] = opf_sample_columns_share(samples);
    stored->views[event] = opf_sample_columns_view(samples);
    profile->n_cpus = MAX(profile->n_cpus, samples->n_cpus);
  }
  measure_span(profile);
  return profile;
}

OpfProfile *opf_profile_ref(const OpfProfile *profile)
{
  return g_atomic_rc_box_acquire((OpfProfile *)profile);
}

static void clear_profile(gpointer data)
{
  StoredProfile *stored = data;
  opf_storage_clear(&stored->storage);
  g_free(stored->views);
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
  OpfProfile *copy = opf_profile_new(&((const StoredProfile *)profile)->storage);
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

  for (guint32 i = 0; i < profile->n_spans; i++) {
    const OpfSpan *span = &profile->spans[i];
    if (span->kind == OPF_SPAN_PAUSE && (run == OPF_NONE || span->run == run))
      sum += span->end - span->start;
  }
  return sum;
}

OpfProfile *opf_profile_with_tables(const OpfProfile *profile,
                                    const void *const tables[OPF_N_TABLES], OpfStringPool *strings)
{
  OpfProfile *copy = opf_profile_new(&((const StoredProfile *)profile)->storage);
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
  OpfStorage storage = ((const StoredProfile *)profile)->storage;
  g_autofree OpfSampleColumns *columns = g_new0(OpfSampleColumns, storage.n_samples);

  for (OpfEventId event = 0; event < storage.n_samples; event++) {
    for (gsize i = 0; i < profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&profile->samples[event], i);
      if (edit(event, &sample, data))
        opf_sample_columns_add(&columns[event], &sample);
    }
  }
  storage.samples = columns;
  OpfProfile *copy = opf_profile_new(&storage);
  copy->start = profile->start;
  copy->end = profile->end;
  for (OpfEventId event = 0; event < storage.n_samples; event++)
    opf_sample_columns_clear(&columns[event]);
  return copy;
}
