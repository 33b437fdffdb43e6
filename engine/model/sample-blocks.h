/* Makes the blocks of model/samples.h, and counts their users. Private to engine/model. */
#pragma once

#include "model/samples.h"

/* Packs from 1 to OPF_BLOCK_LENGTH samples. */
OpfSampleBlock *opf_sample_block_new(const OpfSample *rows, gsize length);
OpfSampleBlock *opf_sample_block_ref(OpfSampleBlock *block);
void opf_sample_block_unref(OpfSampleBlock *block);

/* Returns a copy that shares the blocks, to be released with opf_samples_clear(). */
OpfSamples opf_samples_share(const OpfSamples *samples);
void opf_samples_clear(OpfSamples *samples);
