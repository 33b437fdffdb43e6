/* The Firefox Profiler's "processed" format. The profiler upgrades older versions of it as it opens
 * them, so this keeps to one. */
#pragma once

#include "formats/export.h"

gboolean opf_firefox_write(const OpfExport *request, FILE *stream, GError **error);
