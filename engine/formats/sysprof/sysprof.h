/* Sysprof's .syscap files. */
#pragma once

#include "formats/import.h"

gboolean opf_sysprof_recognise(const guint8 *start, gsize size);
OpfProfile *opf_sysprof_read(OpfImport *import, GError **error);
