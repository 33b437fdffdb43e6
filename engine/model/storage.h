/* What a builder and its snapshots share. Private to engine/model. */
#pragma once

#include "base/column.h"
#include "base/string-pool.h"
#include "model/builder.h"
#include "model/schema.h"

#define OPF_SAMPLE_COLUMN_INDEX(type, name, ...) OPF_SAMPLE_COLUMN_##name,

enum {
  OPF_SAMPLE_COLUMNS(OPF_SAMPLE_COLUMN_INDEX)
};

typedef struct {
  OpfColumn columns[OPF_N_SAMPLE_COLUMNS];
  OpfSamples totals; /* without its pointers and length */
  gsize n_sorted;    /* the rows from the first that are known to be in order */
  guint32 n_cpus;
} OpfSampleColumns;

typedef struct {
  OpfStringPool *strings;
  OpfColumn tables[OPF_N_TABLES];
  OpfSampleColumns *samples;
  guint32 n_samples; /* one for each event */
} OpfStorage;

void opf_sample_columns_add(OpfSampleColumns *samples, const OpfSample *sample);
void opf_sample_columns_sort(OpfSampleColumns *samples);
OpfSampleColumns opf_sample_columns_share(const OpfSampleColumns *samples);
OpfSamples opf_sample_columns_view(const OpfSampleColumns *samples);
void opf_sample_columns_clear(OpfSampleColumns *samples);

const OpfStorage *opf_builder_storage(const OpfBuilder *builder);
void opf_storage_clear(OpfStorage *storage);

/* A profile that shares the storage's memory. The samples must be sorted. */
OpfProfile *opf_profile_new(const OpfStorage *storage);

/* A profile that shares all with this one but the tables that are not NULL. Those keep their
 * lengths, are copied, and may have strings from `strings`, to which nothing more may be added. */
OpfProfile *opf_profile_with_tables(const OpfProfile *profile,
                                    const void *const tables[OPF_N_TABLES], OpfStringPool *strings);
