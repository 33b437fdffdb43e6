/* pprof's protocol buffers, and the CPU profiles of gperftools that came before them. */
#pragma once

#include "formats/export.h"
#include "formats/import.h"

gboolean opf_pprof_recognise(const guint8 *start, gsize size);
OpfProfile *opf_pprof_read(OpfImport *import, GError **error);
gboolean opf_pprof_write(const OpfExport *request, FILE *stream, GError **error);

gboolean opf_gperftools_recognise(const guint8 *start, gsize size);
OpfProfile *opf_gperftools_read(OpfImport *import, GError **error);
