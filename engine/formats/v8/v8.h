/* V8's .cpuprofile files, from Node, Deno and Chromium's developer tools. */
#pragma once

#include "formats/import.h"

gboolean opf_v8_recognise(const guint8 *start, gsize size);
OpfProfile *opf_v8_read(OpfImport *import, GError **error);
