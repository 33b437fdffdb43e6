/* What a builder and its snapshots share. Only for code that makes profiles. */
#pragma once

#include "base/column.h"
#include "base/string-pool.h"
#include "model/builder.h"
#include "model/sample-store.h"
#include "model/schema.h"

typedef struct {
  OpfStringPool *strings;
  OpfColumn tables[OPF_N_TABLES];
  OpfColumn span_ids[OPF_N_SPAN_KINDS]; /* of guint32 */
} OpfStorage;

const OpfStorage *opf_builder_storage(const OpfBuilder *builder);
const OpfSampleStore *opf_builder_sample_store(const OpfBuilder *builder, OpfEventId event);
/* For appending many, without looking for them first. */
OpfColumn *opf_builder_stacks(OpfBuilder *builder);
void opf_storage_clear(OpfStorage *storage);

/* A profile that shares the storage's memory. It takes `samples`, which has an item for each event.
 */
OpfProfile *opf_profile_new(const OpfStorage *storage, OpfSamples *samples);

const OpfStorage *opf_profile_storage(const OpfProfile *profile);

/* Adds the spans from `first` on to the lists by kind. With 0 it makes the lists anew. */
void opf_storage_index_spans(OpfStorage *storage, guint32 first);

/* A profile that shares all with this one but the tables that are not NULL. Those keep their
 * lengths, are copied, and may have strings from `strings`, to which nothing more may be added.
 * Spans keep their kinds. */
OpfProfile *opf_profile_with_tables(const OpfProfile *profile,
                                    const void *const tables[OPF_N_TABLES], OpfStringPool *strings);

/* A profile that shares all with this one but its stacks and its samples, which it takes. */
OpfProfile *opf_profile_with_stacks(const OpfProfile *profile, const OpfColumn *stacks,
                                    OpfSamples *samples);

/* The profile that opf_profile_with_stacks() made this one from, or NULL. */
const OpfProfile *opf_profile_original(const OpfProfile *profile);
