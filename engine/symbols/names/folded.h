/* The names of functions that the linker folded into one. */
#pragma once

#include <glib.h>

/* A new array of the different, demangled names among the `symbols` of one piece of code, without
 * the private aliases that C libraries have. It is empty unless there are several. */
GPtrArray *opf_folded_names(const GPtrArray *symbols);

/* Moves `name`, which may lack its parameters, to the front. Returns FALSE if it is not there. */
gboolean opf_folded_put_first(GPtrArray *names, const char *name);

/* The one name that stands for all. The caller frees. */
char *opf_folded_join(const GPtrArray *names);
