/* Folded stacks: "outermost;...;innermost WEIGHT", one stack a line. */
#pragma once

#include "formats/export.h"
#include "formats/import.h"

gboolean opf_folded_recognise(const guint8 *start, gsize size);
OpfProfile *opf_folded_read(OpfImport *import, GError **error);
gboolean opf_folded_write(const OpfExport *request, FILE *stream, GError **error);
