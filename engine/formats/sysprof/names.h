/* Names the addresses in a .syscap file's samples, from the symbols that it holds and from the
 * binaries that its processes had mapped. */
#pragma once

#include "formats/import.h"
#include "formats/sysprof/record.h"

typedef struct OpfSysprofNames OpfSysprofNames;

/* `date` is that of the recording, in microseconds since 1970, or 0. */
OpfSysprofNames *opf_sysprof_names_new(OpfImport *import, guint64 date);
void opf_sysprof_names_free(OpfSysprofNames *names);

/* Takes every record of the file, whose bytes must stay. Returns FALSE if one is too short. */
gboolean opf_sysprof_names_learn(OpfSysprofNames *names, const OpfSysprofRecord *record);

/* Call it after the last record. `is_swapped` is as in a cursor. */
gboolean opf_sysprof_names_seal(OpfSysprofNames *names, gboolean is_swapped, GError **error);

/* The stack of a sample's addresses, of which the innermost comes first. */
OpfStackId opf_sysprof_names_stack(OpfSysprofNames *names, guint32 pid, OpfCursor addresses);

/* Names the frames that come from binaries. */
gboolean opf_sysprof_names_finish(OpfSysprofNames *names, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSysprofNames, opf_sysprof_names_free)
