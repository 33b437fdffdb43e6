/* Lays the blocks of a page out, in a column that is never too wide to read. Only markdown-view.c
 * needs this. */
#pragma once

#include <gtk/gtk.h>

#include "widgets/markdown.h"

#define OPF_TYPE_MARKDOWN_COLUMN (opf_markdown_column_get_type())
G_DECLARE_FINAL_TYPE(OpfMarkdownColumn, opf_markdown_column, OPF, MARKDOWN_COLUMN, GtkBox)

/* Replaces its content. Returns the widget of each block, which is a GtkLabel if it has text. The
 * caller owns the array, and the column the widgets. */
GPtrArray *opf_markdown_column_fill(OpfMarkdownColumn *self, const OpfMarkdown *page);
