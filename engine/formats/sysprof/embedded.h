/* A file that Sysprof has stored inside a .syscap file, in chunks and perhaps packed with gzip. */
#pragma once

#include "formats/sysprof/record.h"

typedef struct {
  const char *path;  /* without ".gz" */
  GByteArray *bytes; /* NULL until a chunk comes */
  gboolean is_packed;
} OpfSysprofFile;

/* Adds a record of the type OPF_SYSPROF_FILE_CHUNK if it is of this file. Returns FALSE if it is
 * too short. */
gboolean opf_sysprof_file_add(OpfSysprofFile *file, const OpfSysprofRecord *record);

/* Unpacks the whole file if need be, and adds a NUL. Damage leaves the part before it, and sets
 * `is_damaged`. Fails if the file is past the limits. */
gboolean opf_sysprof_file_finish(OpfSysprofFile *file, gboolean *is_damaged, GError **error);

void opf_sysprof_file_clear(OpfSysprofFile *file);
