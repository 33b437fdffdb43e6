/* The text that `perf script` prints. */
#pragma once

#include "formats/import.h"

gboolean opf_perf_script_recognise(const guint8 *start, gsize size);
OpfProfile *opf_perf_script_read(OpfImport *import, GError **error);
