/* Where to record, as ssh names it: [USER@]HOST, or ssh://[USER@]HOST[:PORT]. */
#pragma once

#include <glib.h>

/* Refuses, with OPF_ERROR_USAGE, what ssh or a shell could take for more than a name. */
gboolean opf_destination_check(const char *destination, GError **error);

/* The host alone, or NULL if the destination would be refused. The caller frees. */
char *opf_destination_host(const char *destination);
