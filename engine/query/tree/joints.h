/* The total of every stack of a profile, in memory that grows with the samples and the forks alone.
 * Private to engine/query.
 *
 * A new stack's frames are added to the table one after the other, so most rows are the only child
 * of the row before. Such rows form a run. A total changes only at a joint: a row that has samples,
 * or from which another run starts. */
#pragma once

#include "query/filter/filter.h"

/* A place is a stack plus one, so that the root is 0. */
typedef struct {
  guint32 place;
  guint32 what; /* the OpfThreadState of a sample, or OPF_N_THREAD_STATES plus a run's index */
  OpfCost cost; /* of that sample or run */
} OpfJoint;

typedef struct {
  guint32 start;       /* a place */
  guint32 first_joint; /* its joints end where those of the next run begin */
} OpfStackRun;

typedef struct {
  OpfStackRun *runs; /* by place, with one more for the end */
  OpfJoint *joints;  /* by place */
  OpfCost *totals;   /* by joint: its cost and that of the later ones in its run */
} OpfJointSums;

/* Sums the samples of `filter` by their whole stacks, even if its profile is shortened. */
OpfJointSums opf_joint_sums(const OpfFilter *filter);
void opf_joint_sums_clear(OpfJointSums *sums);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfJointSums, opf_joint_sums_clear)
