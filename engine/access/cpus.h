/* Sets of CPUs, as sorted arrays of distinct guint32 that the caller unrefs. */
#pragma once

#include <glib.h>

/* Reads a list such as "0,2-3", as people and sysfs write it. Fails with OPF_ERROR_USAGE. */
GArray *opf_cpus_parse(const char *list, GError **error);

/* Never NULL or empty. */
GArray *opf_cpus_online(void);

/* The CPUs to record: those of `list`, or all online ones if it is NULL. Fails with
 * OPF_ERROR_USAGE, naming the CPU, if one is offline or does not exist. */
GArray *opf_cpus_choose(const char *list, GError **error);

gboolean opf_cpus_contain(const GArray *cpus, guint32 cpu);

/* The shortest list that opf_cpus_parse() reads as `cpus`. The caller frees. */
char *opf_cpus_format(const GArray *cpus);
