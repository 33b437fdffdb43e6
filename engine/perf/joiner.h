/* Gives a cut stack the callers that its outermost frame had when the whole stack was seen, shortly
 * before or after. That is never a proof, so it refuses wherever it has seen the callers change.
 * Private to engine/perf. */
#pragma once

#include "base/limits.h"
#include "model/rows.h"

/* A living call: the place of its frame, where it is in its code, and its callers. */
typedef struct {
  guint64 sp, address;
  OpfStackId callers;
} OpfJoint;

/* A look at a stack. */
typedef struct {
  guint64 from, until;
  gboolean is_distinctive; /* it has the same, varied frames as a sample from before */
} OpfSight;

#define OPF_STACK_END_BYTES (32 * OPF_KIB)

/* The outermost part of a stack, of that size. */
typedef struct {
  guint64 address;
  const guint8 *bytes;
  gsize size;
} OpfStackEnd;

typedef struct OpfJoiner OpfJoiner;

OpfJoiner *opf_joiner_new(void);
void opf_joiner_free(OpfJoiner *joiner);

/* Tells of a whole stack, or of its outer part. The innermost is first. */
void opf_joiner_add(OpfJoiner *joiner, guint32 tid, const OpfSight *seen, const OpfJoint *joints,
                    guint n_joints);

/* Notes the callers of `cut` in the last two sights. */
void opf_joiner_note(OpfJoiner *joiner, guint32 tid, const OpfJoint *cut);

/* Whether the frame of `cut` was seen at `time` or later. */
gboolean opf_joiner_has_seen(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *cut);

/* The callers of `cut` at `time`, from the sights on either side of it; or OPF_NONE. */
OpfStackId opf_joiner_callers(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *cut);

/* The same, given the stack's `end` as it was at `time`. `is_last` says that no later sight can
 * come. */
OpfStackId opf_joiner_callers_above(OpfJoiner *joiner, guint32 tid, guint64 time,
                                    const OpfJoint *cut, const OpfStackEnd *end, gboolean is_last);

/* For a file, in which only earlier samples can tell: notes the callers of each frame of the last
 * sight. */
void opf_joiner_note_all(OpfJoiner *joiner, guint32 tid);

/* The callers of `cut` if it has been noted under no others, or else OPF_NONE. */
OpfStackId opf_joiner_only_callers(const OpfJoiner *joiner, guint32 tid, const OpfJoint *cut);
