/* Brings rows that have another profile's indexes into a builder, and checks every one. */
#pragma once

#include "model/builder.h"

typedef struct OpfMerger OpfMerger;

/* `time_shift` is added to all times. The builder must outlive the merger. */
OpfMerger *opf_merger_new(OpfBuilder *builder, gint64 time_shift);
void opf_merger_free(OpfMerger *merger);

/* Adds the row that the other profile knows as `index`, which must be its table's next, or
 * replaces the earlier row of that index. Returns FALSE, and changes nothing, if the row refers to
 * one that has not come, holds an impossible value or passes a limit. */
gboolean opf_merger_put_row(OpfMerger *merger, OpfTable table, guint32 index, const void *row);
gboolean opf_merger_put_sample(OpfMerger *merger, OpfEventId event, const OpfSample *sample);

/* Adds the next so many stacks. They far outnumber all other rows, and this is quicker. */
gboolean opf_merger_put_stacks(OpfMerger *merger, const OpfStack *rows, guint32 n_rows);

/* How many rows of a table have been put. */
guint32 opf_merger_length(const OpfMerger *merger, OpfTable table);

/* Fails with OPF_ERROR_LIMIT if it was a limit that kept a row out. */
gboolean opf_merger_check_limits(const OpfMerger *merger, GError **error);

/* The builder's index for a row that was put, or OPF_NONE. */
guint32 opf_merger_lookup(const OpfMerger *merger, OpfTable table, guint32 index);

/* Puts all rows of `profile`, but not its samples. Fails only past a limit. */
gboolean opf_merger_put_tables(OpfMerger *merger, const OpfProfile *profile);

/* Puts all rows and all samples of `profile`. Fails only past a limit. */
gboolean opf_merger_put_profile(OpfMerger *merger, const OpfProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMerger, opf_merger_free)
