/* Tracepoints know a thread by its id in the first pid namespace, which no process in a container
 * is told. This finds it a bit at a time, with counters of the thread's switches that each count
 * only if one bit is set. */
#pragma once

#include "access/access.h"

/* Whether ids here are the kernel's own already. */
gboolean opf_tids_are_the_kernels(void);

typedef struct OpfTidProbe OpfTidProbe;

/* Returns NULL if the counters cannot be opened. */
OpfTidProbe *opf_tid_probe_new(OpfAccess *access, guint32 tid);

/* Freeing the last one takes long, as that switches the tracepoint off. */
void opf_tid_probe_free(OpfTidProbe *probe);

/* The kernel's id, or 0 until the thread has left a CPU. */
guint32 opf_tid_probe_read(const OpfTidProbe *probe);
