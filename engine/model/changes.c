#include "model/changes.h"

guint32 opf_profile_next_change(const OpfProfile *previous, const OpfProfile *snapshot,
                                OpfTable table, guint32 index)
{
  const OpfSchema *schema = opf_schema(table);
  guint32 n_old = previous ? opf_profile_table_length(previous, table) : 0;

  /* Snapshots share a table's memory until one of its rows changes. */
  if (index < n_old && opf_profile_row(previous, table, 0) == opf_profile_row(snapshot, table, 0))
    index = n_old;
  for (; index < n_old; index++) {
    const void *row = opf_profile_row(snapshot, table, index);
    const void *old = opf_profile_row(previous, table, index);
    if (memcmp(row, old, schema->row_size) != 0 &&
        !opf_schema_rows_equal(schema, schema->n_fields, row, old))
      return index;
  }
  return index < opf_profile_table_length(snapshot, table) ? index : OPF_NONE;
}

gboolean opf_profile_keeps_rows(const OpfProfile *previous, const OpfProfile *snapshot,
                                OpfTable table)
{
  return opf_profile_next_change(previous, snapshot, table, 0) >=
         opf_profile_table_length(previous, table);
}

gboolean opf_profile_keeps_spans(const OpfProfile *previous, const OpfProfile *snapshot,
                                 OpfSpanKind kind)
{
  for (guint32 i = 0;
       (i = opf_profile_next_change(previous, snapshot, OPF_TABLE_SPANS, i)) < previous->n_spans;
       i++)
    if (previous->spans[i].kind == kind || snapshot->spans[i].kind == kind)
      return FALSE;
  return TRUE;
}

gsize opf_count_shared_blocks(const OpfSamples *previous, const OpfSamples *samples)
{
  gsize count = MIN(previous->length, samples->length) / OPF_BLOCK_LENGTH;

  while (count > 0 && previous->blocks[count - 1] != samples->blocks[count - 1])
    count--;
  return count;
}

static gboolean are_equal(OpfSample first, OpfSample second)
{
  gboolean equal = TRUE;

  OPF_FOR_EACH_SAMPLE_COLUMN (column)
    equal &= opf_field_bits(&opf_sample_fields[column], &first) ==
             opf_field_bits(&opf_sample_fields[column], &second);
  return equal;
}

void opf_visit_added_samples(const OpfSamples *previous, const OpfSamples *samples,
                             void (*visit)(gsize index, gpointer data), gpointer data)
{
  gsize n_old = previous ? previous->length : 0;

  /* One that came late lies among the old ones, which keep their order. */
  for (gsize n = samples->length; n > n_old; n--) {
    if (n_old > 0 &&
        are_equal(opf_samples_get(samples, n - 1), opf_samples_get(previous, n_old - 1)))
      n_old--;
    else
      visit(n - 1, data);
  }
}

gboolean opf_profile_has_grown_from(const OpfProfile *previous, const OpfProfile *snapshot)
{
  for (OpfTable table = 0; table < OPF_N_TABLES; table++)
    if (opf_profile_table_length(snapshot, table) < opf_profile_table_length(previous, table))
      return FALSE;
  for (OpfEventId event = 0; event < previous->n_events; event++)
    if (snapshot->samples[event].length < previous->samples[event].length)
      return FALSE;
  return TRUE;
}

/* A module's row is also replaced when its file has been examined, which changes none of this. */
static gboolean is_same_kind_of_code(const OpfModule *old, const OpfModule *module)
{
  guint32 flags = OPF_MODULE_OWN | OPF_MODULE_INTERPRETER |
                  (module->flags & OPF_MODULE_INTERPRETER ? OPF_MODULE_HAS_LINES : 0);
  return old->kind == module->kind && (old->flags & flags) == (module->flags & flags);
}

OpfFrameId opf_profile_first_changed_frame(const OpfProfile *previous, const OpfProfile *snapshot)
{
  OpfFrameId first =
      MIN(opf_profile_next_change(previous, snapshot, OPF_TABLE_FRAMES, 0), previous->n_frames);

  for (OpfModuleId id = 0; id < previous->n_modules; id++)
    if (!is_same_kind_of_code(&previous->modules[id], &snapshot->modules[id]))
      return 0;
  if (!opf_profile_keeps_rows(previous, snapshot, OPF_TABLE_FILES))
    return 0;
  for (guint32 i = 0;
       (i = opf_profile_next_change(previous, snapshot, OPF_TABLE_CAUSES, i)) != OPF_NONE; i++)
    first = MIN(first, snapshot->causes[i].frame);
  return first;
}
