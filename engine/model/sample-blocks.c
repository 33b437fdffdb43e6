#include "model/sample-blocks.h"

#include <math.h>

#include "model/schema.h"

typedef struct {
  OpfSampleBlock block;
  gatomicrefcount references;
  gpointer note; /* atomic */
  guint8 items[];
} StoredBlock;

static gboolean are_weights_whole(const OpfSample *rows, gsize length)
{
  for (gsize i = 0; i < length; i++) {
    double weight = rows[i].weight;
    if (signbit(weight) || !(weight <= OPF_LARGEST_EXACT_WEIGHT) ||
        weight != (double)(gint64)weight)
      return FALSE;
  }
  return TRUE;
}

G_ALWAYS_INLINE static inline guint64 stored_value(const OpfField *field, const OpfSample *row,
                                                   gboolean has_whole_weights)
{
  guint64 bits = opf_field_bits(field, row);

  switch (field->kind) {
  case OPF_FIELD_OPTIONAL_REFERENCE:
    return (guint32)(bits + 1);
  case OPF_FIELD_CPU:
    return (guint16)(bits + 1);
  case OPF_FIELD_DOUBLE:
    return has_whole_weights ? (guint64)(gint64)row->weight : bits;
  default:
    return bits;
  }
}

G_ALWAYS_INLINE static inline OpfPacked lay_out_column(const OpfField *field, const OpfSample *rows,
                                                       gsize length, gboolean has_whole_weights)
{
  guint64 least = G_MAXUINT64, most = 0;

  for (gsize i = 0; i < length; i++) {
    guint64 value = stored_value(field, &rows[i], has_whole_weights);
    least = MIN(least, value);
    most = MAX(most, value);
  }
  return opf_packed_layout(least, most);
}

#define COLUMN_OFFSET(type, name, ...) offsetof(OpfSampleBlock, name),

static OpfPacked *column_of(OpfSampleBlock *block, guint column)
{
  static const gsize offsets[] = { OPF_SAMPLE_COLUMNS(COLUMN_OFFSET) };
  return G_STRUCT_MEMBER_P(block, offsets[column]);
}

OpfSampleBlock *opf_sample_block_new(const OpfSample *rows, gsize length)
{
  const gboolean is_whole = are_weights_whole(rows, length);
  OpfSampleBlock plan = {.has_whole_weights = is_whole};
  gsize size = sizeof(StoredBlock);

  OPF_FOR_EACH_SAMPLE_COLUMN (column) {
    *column_of(&plan, column) = lay_out_column(&opf_sample_fields[column], rows, length, is_whole);
    size += opf_packed_size(column_of(&plan, column), length);
  }

  StoredBlock *stored = g_malloc(size);
  guint8 *items = stored->items;
  OPF_FOR_EACH_SAMPLE_COLUMN (column) {
    OpfPacked packed = *column_of(&plan, column);
    gsize n_written = packed.width > 0 ? length : 1;

    packed.items = items;
    for (gsize i = 0; i < n_written; i++)
      opf_packed_append(&packed, i, stored_value(&opf_sample_fields[column], &rows[i], is_whole));
    items += opf_packed_size(&packed, length);
    *column_of(&plan, column) = packed;
  }
  stored->block = plan;
  stored->note = NULL;
  g_atomic_ref_count_init(&stored->references);
  return &stored->block;
}

OpfSampleBlock *opf_sample_block_ref(OpfSampleBlock *block)
{
  g_atomic_ref_count_inc(&((StoredBlock *)block)->references);
  return block;
}

void opf_sample_block_unref(OpfSampleBlock *block)
{
  StoredBlock *stored = (StoredBlock *)block;

  if (g_atomic_ref_count_dec(&stored->references)) {
    g_free(stored->note);
    g_free(stored);
  }
}

gconstpointer opf_block_note(const OpfSampleBlock *block)
{
  return g_atomic_pointer_get(&((StoredBlock *)block)->note);
}

void opf_block_leave_note(const OpfSampleBlock *block, gpointer note)
{
  if (!g_atomic_pointer_compare_and_exchange(&((StoredBlock *)block)->note, NULL, note))
    g_free(note);
}

static gsize count_blocks(const OpfSamples *samples)
{
  return (samples->length + OPF_BLOCK_LENGTH - 1) / OPF_BLOCK_LENGTH;
}

OpfSamples opf_samples_share(const OpfSamples *samples)
{
  OpfSampleBlock **blocks = g_new(OpfSampleBlock *, count_blocks(samples));
  OpfSamples copy = *samples;

  for (gsize i = 0; i < count_blocks(samples); i++)
    blocks[i] = opf_sample_block_ref(samples->blocks[i]);
  copy.blocks = blocks;
  return copy;
}

void opf_samples_clear(OpfSamples *samples)
{
  for (gsize i = 0; i < count_blocks(samples); i++)
    opf_sample_block_unref(samples->blocks[i]);
  g_free((gpointer)samples->blocks);
  *samples = (OpfSamples){0};
}

gsize opf_samples_count_before(const OpfSamples *samples, guint64 time)
{
  gsize low = 0, high = samples->length;

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if (opf_samples_time(samples, middle) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
