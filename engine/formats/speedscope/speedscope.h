/* The JSON format of speedscope, with sampled and evented profiles. */
#pragma once

#include "formats/export.h"
#include "formats/import.h"

gboolean opf_speedscope_recognise(const guint8 *start, gsize size);
OpfProfile *opf_speedscope_read(OpfImport *import, GError **error);
gboolean opf_speedscope_write(const OpfExport *request, FILE *stream, GError **error);
