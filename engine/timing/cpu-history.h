/* Who had one CPU lately. It has room for few stretches, and keeps those that are long for their
 * age, so that many short ones do not push out the one that held a thread up. */
#pragma once

#include "base/id-map.h"

#define OPF_N_STRETCHES 8

/* All zeros is a CPU of which nothing is known. */
typedef struct {
  struct {
    guint64 start, end;
    guint32 tid;
  } past[OPF_N_STRETCHES];
  guint64 since; /* or 0 */
  guint32 tid;   /* that has it at present */
} OpfCpuHistory;

/* The CPU goes from `previous` to `tid`. */
void opf_cpu_history_switch(OpfCpuHistory *history, guint64 time, guint32 previous, guint32 tid);

/* The thread that had it longest between `from` and the last switch, or OPF_NONE. */
guint32 opf_cpu_history_occupant(const OpfCpuHistory *history, guint64 from);
