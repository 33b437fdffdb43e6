/* Reads, at each sample, what the kernel's copy of a stack leaves out: the rest of a deep stack,
 * and the stack that a thread has switched from. That slows a process a little, so it is done only
 * while its stacks show the need. Private to engine/perf. */
#pragma once

#include "perf/host.h"
#include "perf/joiner.h"

/* What has become known of a thread. */
typedef struct {
  guint32 pid, tid;
  guint64 time;
  guint64 root_sp;      /* of the thread's outermost frame, or 0 if that is not known */
  gboolean is_deep;     /* the stack has outgrown its copy, or nearly */
  gboolean may_be_deep; /* no stack has shown it yet */
  gboolean switched;    /* its callers are on another stack */
  guint64 link;         /* where the copy holds the address of that, or 0 */
  gboolean needed_more; /* than was read of it */
} OpfStackLesson;

/* The host must have readings. */
void opf_stack_reader_learn(const OpfPerfHost *host, const OpfStackLesson *lesson);

/* What was read at `sample`, or NULL. */
const OpfStillReading *opf_stack_reader_find(const OpfPerfHost *host, const OpfPerfRecord *sample);

/* Of a stack that is too large to read at every sample, a reading may have only the end. Returns
 * FALSE if it does not have that. */
gboolean opf_stack_reader_end(const OpfStillReading *reading, guint64 root_sp, OpfStackEnd *end);

/* An OpfReadMemory, whose `data` is such a reading. */
const guint8 *opf_stack_reader_read(guint64 address, gsize *size, gpointer data);
