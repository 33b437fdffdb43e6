/* Large allocations, and what happens when memory runs short. */
#pragma once

#include <glib.h>

/* Fails with OPF_ERROR_LIMIT unless `bytes` more fit, with a margin, in the machine, the control
 * group and the process's limits. Linux promises more than it has and kills later, so this is the
 * only way to find out. It is quick enough for any thread to call thousands of times a second. */
gboolean opf_memory_check(guint64 bytes, GError **error);

/* Whether the process has a limit on its addresses or its data. Each thread's stack and its arena
 * for malloc count against that, however little of them is used. */
gboolean opf_memory_is_capped(void);

/* Returns `memory`, which is fresh and will all be written. Taking its pages one small fault at a
 * time can cost more than what goes into them. */
gpointer opf_use_huge_pages(gpointer memory, gsize size);

/* From now on an allocation that fails ends the program with a sentence and not with a core dump,
 * and a mapped file that is cut short reads as zeros. */
void opf_memory_guard(void);
