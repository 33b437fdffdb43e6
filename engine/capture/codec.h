/* What chunks hold: rows and samples, column by column. Private to engine/capture. */
#pragma once

#include "base/cursor.h"
#include "model/merger.h"

/* Enough for the index and the fields of any table. */
#define OPF_MAX_COLUMNS 32

/* Gathers one chunk's content. All zeros is an empty one. */
typedef struct {
  GString *columns[OPF_MAX_COLUMNS];
  guint64 previous[OPF_MAX_COLUMNS];
  guint n_columns;
  guint n_rows;
} OpfEncoder;

void opf_encoder_add_row(OpfEncoder *encoder, OpfTable table, guint32 index, const void *row);
void opf_encoder_add_sample(OpfEncoder *encoder, const OpfSample *sample);
gboolean opf_encoder_is_full(const OpfEncoder *encoder);

/* Returns the content and empties the encoder. `event` is OPF_NONE for rows. */
GBytes *opf_encoder_take(OpfEncoder *encoder, OpfEventId event);

/* These return FALSE for content that makes no sense; rows before the fault are kept. They raise
 * `*latest` to the last time of a sample or a run. */
gboolean opf_decode_rows(OpfCursor content, OpfTable table, OpfMerger *merger, guint64 *latest);
gboolean opf_decode_samples(OpfCursor content, OpfMerger *merger, guint64 *latest);
