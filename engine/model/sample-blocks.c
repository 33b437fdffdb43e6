#include "model/sample-blocks.h"

#include <math.h>

#include "model/schema.h"

typedef struct {
  OpfSampleBlock block;
  gatomicrefcount references;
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

#define COLUMN_OFFSET(type, name, ...) offsetof(OpfSampleBlock, name),

static OpfPacked *column_of(OpfSampleBlock *block, guint column)
{
  static const gsize offsets[] = { OPF_SAMPLE_COLUMNS(COLUMN_OFFSET) };
  return G_STRUCT_MEMBER_P(block, offsets[column]);
}

OpfSampleBlock *opf_sample_block_new(const OpfSample *rows, gsize length)
{
  OpfSampleBlock plan = {.has_whole_weights = are_weights_whole(rows, length)};
  g_autofree guint64 *values = g_new(guint64, OPF_N_SAMPLE_COLUMNS * length);
  gsize size = sizeof(StoredBlock) + OPF_PACKED_SLACK;

  OPF_FOR_EACH_SAMPLE_COLUMN (column) {
    guint64 *own = values + column * length;
    for (gsize i = 0; i < length; i++)
      own[i] = stored_value(&opf_sample_fields[column], &rows[i], plan.has_whole_weights);
    *column_of(&plan, column) = opf_packed_plan(own, length);
    size += column_of(&plan, column)->width * length;
  }

  StoredBlock *stored = g_malloc(size);
  guint8 *items = stored->items;
  stored->block = plan;
  g_atomic_ref_count_init(&stored->references);
  for (guint column = 0; column < OPF_N_SAMPLE_COLUMNS; column++)
    items =
        opf_packed_fill(column_of(&stored->block, column), values + column * length, length, items);
  return &stored->block;
}

OpfSampleBlock *opf_sample_block_ref(OpfSampleBlock *block)
{
  g_atomic_ref_count_inc(&((StoredBlock *)block)->references);
  return block;
}

void opf_sample_block_unref(OpfSampleBlock *block)
{
  if (g_atomic_ref_count_dec(&((StoredBlock *)block)->references))
    g_free(block);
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
