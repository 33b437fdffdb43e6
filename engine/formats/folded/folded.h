/* Folded stacks: "outermost;...;innermost WEIGHT", one stack a line. */
#pragma once

#include "formats/import.h"

gboolean opf_folded_recognise(const guint8 *start, gsize size);
OpfProfile *opf_folded_read(OpfImport *import, GError **error);
