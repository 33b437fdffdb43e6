/* Writes the part of a profile that a filter lets pass, as a capture of its own. */
#pragma once

#include "formats/export.h"

gboolean opf_opflame_write(const OpfExport *request, FILE *stream, GError **error);

/* Returns `profile` without the rows that its samples do not lead to. The threads that `filter`
 * lets pass stay too; its profile has the same threads. */
OpfProfile *opf_opflame_prune(const OpfProfile *profile, const OpfFilter *filter);
