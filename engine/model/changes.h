/* What changed between two snapshots of one builder. */
#pragma once

#include "model/schema.h"

/* The first row from `index` on that is new in `snapshot`, or differs from that of `previous`
 * (which may be NULL); or OPF_NONE. */
guint32 opf_profile_next_change(const OpfProfile *previous, const OpfProfile *snapshot,
                                OpfTable table, guint32 index);

/* Whether a table of `snapshot` begins with the rows that `previous` has. */
gboolean opf_profile_keeps_rows(const OpfProfile *previous, const OpfProfile *snapshot,
                                OpfTable table);

/* The same for the spans of one kind. */
gboolean opf_profile_keeps_spans(const OpfProfile *previous, const OpfProfile *snapshot,
                                 OpfSpanKind kind);

/* How many blocks from the first the samples of two snapshots have in common. */
gsize opf_count_shared_blocks(const OpfSamples *previous, const OpfSamples *samples);

/* Calls `visit` with the index of each sample that `previous` lacks, the last first. With NULL,
 * that is all. It looks back no further than the earliest of them. */
void opf_visit_added_samples(const OpfSamples *previous, const OpfSamples *samples,
                             void (*visit)(gsize index, gpointer data), gpointer data);

/* Whether no table and no event has lost rows, as they have if `snapshot` is the older one. */
gboolean opf_profile_has_grown_from(const OpfProfile *previous, const OpfProfile *snapshot);

/* The first frame that a query would read differently now: it has a new name or cause, or is no
 * longer own code. If there is none, the number of frames in `previous`. */
OpfFrameId opf_profile_first_changed_frame(const OpfProfile *previous, const OpfProfile *snapshot);
