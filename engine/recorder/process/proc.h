/* What only the recorder asks of /proc. The caller frees what is returned. */
#pragma once

#include "base/clock.h"
#include "base/proc.h"

/* The descendants of a process, as guint32. */
GArray *opf_proc_descendants(guint32 pid);

/* The process that a thread belongs to, or 0 if there is no such thread. */
guint32 opf_proc_group_of(guint32 tid);

char *opf_proc_processor_name(void);
