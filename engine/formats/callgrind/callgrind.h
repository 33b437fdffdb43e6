/* Callgrind's format, of which Cachegrind's is a part. KCachegrind and callgrind_annotate read it.
 */
#pragma once

#include "formats/export.h"
#include "formats/import.h"

gboolean opf_callgrind_recognise(const guint8 *start, gsize size);
OpfProfile *opf_callgrind_read(OpfImport *import, GError **error);
gboolean opf_callgrind_write(const OpfExport *request, FILE *stream, GError **error);
