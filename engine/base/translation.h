/* Finds translated pages: guide.fr.md stands beside guide.md, which is in English. */
#pragma once

#include <glib.h>

/* The page in the user's language if there is one, else `original`. Both are paths, or both URIs,
 * that end in ".md". The caller frees. */
char *opf_translation_find(const char *original);
