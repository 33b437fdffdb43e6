/* A flame graph as an SVG file that needs nothing else, and zooms and searches in a browser. */
#pragma once

#include "present/export.h"
#include "query/tree/tree.h"

gboolean opf_svg_write(const OpfExport *request, FILE *stream, GError **error);

/* Draws any tree, also a differential one. `title` may be NULL. Errors are left in `stream`. */
void opf_svg_write_tree(const OpfTree *tree, const char *title, gboolean icicle, FILE *stream);

/* Draws a tree as an element for an HTML page, without style or script: each frame has its colours
 * in --fill and --label, and in --dark-fill and --dark-label. To open the folds, the page's style
 * raises each frame by --lift, and makes room of --growth times the width above the picture.
 * Returns FALSE if there were more rows than `max_rows`, which are left out. */
gboolean opf_svg_write_figure(const OpfTree *tree, guint max_rows, FILE *stream);
