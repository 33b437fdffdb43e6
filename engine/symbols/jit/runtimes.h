/* Gets Java and Node to publish the names of their generated code. */
#pragma once

#include <glib.h>

/* Takes an environment and returns it with the options added to any that the user has set. */
GStrv opf_runtimes_add_options(GStrv environment);

/* Removes what those options made a set of ended processes write: their perf maps, and Node's logs
 * in `directory`, where they were started. NULL is the present one. */
void opf_runtimes_clean_up(GHashTable *pids, const char *directory);

/* Whether a mapping of this path shows that the process is a HotSpot JVM. */
gboolean opf_runtimes_is_jvm_library(const char *path);

/* Has a running JVM write its perf map, as `jcmd PID Compiler.perfmap` does. Blocks, for a few
 * seconds at worst. A process that is no JVM, or does not listen, is left alone. */
gboolean opf_runtimes_ask_jvm(guint32 pid, GError **error);
