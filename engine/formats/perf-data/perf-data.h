/* perf's own files, as written to a file or to a pipe. engine/perf makes sense of the kernel's
 * records; this folder reads what perf wraps around them. */
#pragma once

#include "formats/import.h"

gboolean opf_perf_data_recognise(const guint8 *start, gsize size);
OpfProfile *opf_perf_data_read(OpfImport *import, GError **error);
