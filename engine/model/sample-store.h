/* Takes one event's samples in any order, and keeps them sorted. */
#pragma once

#include "base/column.h"
#include "model/sample-blocks.h"

/* All zeros is an empty one. */
typedef struct {
  OpfColumn blocks;  /* of full OpfSampleBlock pointers */
  OpfColumn newest;  /* of OpfSample: those after the blocks, too few to fill one */
  OpfColumn late;    /* of OpfSample: those that came after a later one */
  guint64 latest;    /* the last time so far */
  OpfSamples totals; /* without blocks */
} OpfSampleStore;

void opf_sample_store_add(OpfSampleStore *store, const OpfSample *sample);

/* All samples so far; those of one time in the order in which they came. The result shares the full
 * blocks, and is released with opf_samples_clear(). */
OpfSamples opf_sample_store_snapshot(OpfSampleStore *store);

void opf_sample_store_clear(OpfSampleStore *store);
