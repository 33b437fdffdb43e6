/* The mappings that a process has now, from /proc. */
#pragma once

#include "access/access.h"
#include "perf/record.h"

/* A new array of OpfPerfMapping by address, which owns their paths. It is empty if they cannot be
 * read. `tid` is a living thread. */
GArray *opf_maps_read(OpfAccess *access, guint32 tid);

/* Reads one line of that file, and may change it. The caller frees the mapping's path. */
gboolean opf_maps_parse_line(char *line, OpfPerfMapping *mapping);
