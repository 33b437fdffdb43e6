/* Opens the files that recorded processes map, while they are still the same files. */
#pragma once

#include "access/access.h"
#include "perf/host.h"

typedef struct OpfMappedFiles OpfMappedFiles;

/* `access` must outlive it, and it must outlive the use of its binaries' roots. */
OpfMappedFiles *opf_mapped_files_new(OpfAccess *access, guint machine);
void opf_mapped_files_free(OpfMappedFiles *files);

/* Returns a reference. The same file gives the same binary. */
OpfBinary *opf_mapped_files_open(OpfMappedFiles *files, const OpfPerfRecord *mapped,
                                 GError **error);

/* A path to the process's root that stays good after its end, or NULL if that root is ours. */
const char *opf_mapped_files_root(OpfMappedFiles *files, guint32 pid);
