/* Turns the bytes of a source file into lines that are safe to show. */
#pragma once

#include <glib.h>

/* Returns the lines as a compiler counts them, in UTF-8 and without their ends. Tabs stay; other
 * control characters become escapes. A line of more than `max_characters` is cut and ends in an
 * ellipsis, unless that is 0. The caller frees. */
GStrv opf_source_text_lines(GBytes *bytes, gsize max_characters);
