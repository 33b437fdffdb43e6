/* The lines of folded stacks. */
#pragma once

#include <glib.h>

/* The number that ends `line` after a space, or NULL. */
char *opf_folded_find_weight(char *line);

gboolean opf_folded_is_comment(char *line);
