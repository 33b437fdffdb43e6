/* One of the processor's breakpoints, in one thread. The kernel notes each hit in a ring, which
 * takes a few microseconds, and the thread goes on. Its code and memory stay as they are. */
#pragma once

#include "access/access.h"
#include "recorder/process/polls/functions.h"

/* A ring wakes its reader after so many hits. */
#define OPF_HITS_TO_WAKE_AT 8

typedef struct {
  guint64 time; /* CLOCK_MONOTONIC */
  guint64 address, sp;
  /* These two make sense at the start of a function. */
  guint64 return_address;
  guint64 arguments[OPF_N_POLL_ARGUMENTS];
} OpfHit;

/* Whether hits can be read on this type of processor. */
gboolean opf_breakpoints_are_supported(void);

/* An event to own the ring of a thread's breakpoints, or -1. */
int opf_breakpoints_open_owner(OpfAccess *access, guint32 tid, GError **error);

/* A breakpoint that is off and writes to `owner`'s ring, or -1. */
int opf_breakpoint_open(OpfAccess *access, guint32 tid, guint64 address, int owner, GError **error);

/* Returns FALSE for a record that is no hit. */
gboolean opf_breakpoint_read_hit(const void *record, gsize size, OpfHit *hit);
