/* One event's samples, sorted by time. Immutable, and readable from any thread.
 *
 * They lie in blocks of equal length, column by column. Neighbours in time are much alike, so in a
 * block most columns need a byte or two for a sample, or none. */
#pragma once

#include "base/packed.h"
#include "model/rows.h"

#define OPF_BLOCK_LENGTH ((gsize)4096)

/* A double holds every whole number up to this one. */
#define OPF_LARGEST_EXACT_WEIGHT 9007199254740992.0

#define OPF_PACKED_MEMBER(type, name, ...) OpfPacked name;

/* Ids and CPUs are stored plus one, so that none is 0. Profiles may share a block. */
typedef struct {
  OPF_SAMPLE_COLUMNS(OPF_PACKED_MEMBER)
  gboolean has_whole_weights; /* they are stored as numbers, and otherwise as a double's bits */
} OpfSampleBlock;

typedef struct {
  gsize length;
  OpfSampleBlock *const *blocks; /* only the last may be short */

  guint64 total_count;
  double total_weight;
  guint32 n_cpus; /* above every CPU that has a sample */
  gboolean has_times, has_threads, has_cpus;
} OpfSamples;

static inline const OpfSampleBlock *opf_samples_block(const OpfSamples *samples, gsize i)
{
  return samples->blocks[i / OPF_BLOCK_LENGTH];
}

static inline double opf_block_weight(const OpfSampleBlock *block, gsize place)
{
  guint64 stored = opf_packed_get(&block->weight, place);
  double weight;

  if (G_LIKELY(block->has_whole_weights))
    return (double)(gint64)stored;
  memcpy(&weight, &stored, sizeof weight);
  return weight;
}

/* A sample's weight accrues before its time. If weights are nanoseconds, this tells whether one in
 * the block may have begun before `time`. */
static inline gboolean opf_block_may_reach(const OpfSampleBlock *block, guint64 time)
{
  return !block->has_whole_weights || block->time.least <= time ||
         block->time.least - time <= block->weight.least + block->weight.mask;
}

#define OPF_STORED(samples, column, i)                                                             \
  opf_packed_get(&opf_samples_block(samples, i)->column, (i) % OPF_BLOCK_LENGTH)

/* The members of sample `i`. See OpfSample. */

static inline guint64 opf_samples_time(const OpfSamples *samples, gsize i)
{
  return OPF_STORED(samples, time, i);
}

static inline double opf_samples_weight(const OpfSamples *samples, gsize i)
{
  return opf_block_weight(opf_samples_block(samples, i), i % OPF_BLOCK_LENGTH);
}

static inline OpfStackId opf_samples_stack(const OpfSamples *samples, gsize i)
{
  return (OpfStackId)(OPF_STORED(samples, stack, i) - 1);
}

static inline OpfThreadId opf_samples_thread(const OpfSamples *samples, gsize i)
{
  return (OpfThreadId)(OPF_STORED(samples, thread, i) - 1);
}

static inline guint32 opf_samples_count(const OpfSamples *samples, gsize i)
{
  return (guint32)OPF_STORED(samples, count, i);
}

static inline guint16 opf_samples_cpu(const OpfSamples *samples, gsize i)
{
  return (guint16)(OPF_STORED(samples, cpu, i) - 1);
}

static inline guint8 opf_samples_flags(const OpfSamples *samples, gsize i)
{
  return (guint8)OPF_STORED(samples, flags, i);
}

#define OPF_SAMPLES_ITEM(type, name, ...) .name = opf_samples_##name(samples, i),

static inline OpfSample opf_samples_get(const OpfSamples *samples, gsize i)
{
  return (OpfSample)
  {
    OPF_SAMPLE_COLUMNS(OPF_SAMPLES_ITEM)
  };
}

/* Profiles that share a block share all blocks before it too. So a query can leave a note there on
 * the samples so far, which serves them all. The block keeps its first note, and g_free()s it. */
void opf_block_leave_note(const OpfSampleBlock *block, gpointer note);
gconstpointer opf_block_note(const OpfSampleBlock *block);

/* How many samples come before `time`. */
gsize opf_samples_count_before(const OpfSamples *samples, guint64 time);
