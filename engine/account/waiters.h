/* Tells what a thread waits for from the functions that it waits in. Private to engine/account. */
#pragma once

#include "model/builder.h"

typedef struct {
  const char *part; /* of a function's name */
  OpfCauseKind kind;
} OpfWaiter;

/* The kind of the innermost of `waiters` within `n_frames` above the system call, or else `guess`.
 * The list ends with a NULL part. */
OpfCauseKind opf_waiters_find(const OpfWaiter *waiters, guint n_frames, const OpfBuilder *builder,
                              OpfStackId place, OpfCauseKind guess);
