/* What the threads of one process have in common. Private to engine/account.
 *
 * When hundreds of threads crowd the CPUs, samples get lost, and a thread may lose all of its own.
 * Which ones are lost does not depend on what the threads do, so its fellows' samples from about
 * the same time stand in for them, under the root "[inferred]". */
#pragma once

#include "account/cpu-time.h"

#define OPF_N_RECENT_TICKS 128

/* All zeros is an empty one. */
typedef struct {
  guint n_living, most_living;
  guint64 kernel_time;
  OpfStackId *recent; /* a ring of the last ticks; OPF_NONE for one that was missing */
  guint64 n_ticks, n_lent;
} OpfCrowd;

void opf_crowd_add_ticks(OpfCrowd *crowd, OpfStackId stack, guint64 n_ticks);

/* Pays for the time in which the thread's samples were lost, if it is one of a crowd. */
void opf_crowd_stand_in(OpfCrowd *crowd, OpfCpuTime *time, const OpfCpuOutput *output, guint64 now);

void opf_crowd_free(OpfCrowd *crowd);
