/* What only the recorder asks of /proc, the clocks and the scheduler. The caller frees what is
 * returned. */
#pragma once

#include "base/proc.h"

/* The rings overflow if the calling thread queues behind a busy program. Anyone may ask for short
 * slices, which newer kernels serve first; a higher priority takes privilege. Children get neither.
 */
void opf_ask_for_prompt_service(void);

/* The same for a thread that starts no others, and even if the user has chosen a priority. */
void opf_ask_to_preempt(void);

/* The kernel's own CLOCK_MONOTONIC, which records carry too, in nanoseconds. */
guint64 opf_now(void);

/* What a container adds to that clock for the programs in it, modulo 2^64. */
guint64 opf_clock_offset(void);

/* A moment of that clock, in nanoseconds since 1970. */
guint64 opf_wall_time(guint64 monotonic);

/* The ids of a process's threads, as guint32. */
GArray *opf_proc_threads(guint32 pid);

/* The descendants of a process, as guint32. */
GArray *opf_proc_descendants(guint32 pid);

/* The process that a thread belongs to, or 0 if there is no such thread. */
guint32 opf_proc_group_of(guint32 tid);

char *opf_proc_processor_name(void);
