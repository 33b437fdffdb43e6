/* Callgrind's format, for KCachegrind and callgrind_annotate. */
#pragma once

#include "formats/export.h"

gboolean opf_callgrind_write(const OpfExport *request, FILE *stream, GError **error);
