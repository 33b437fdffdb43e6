/* Turns Markdown into blocks. Only markdown.c needs this. */
#pragma once

#include "widgets/markdown.h"

/* Returns an array of OpfBlock, whose headings have no anchors yet. `text` is valid UTF-8. */
GArray *opf_markdown_parse(const char *text);
