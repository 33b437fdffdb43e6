/* A column beside the text of a GtkSourceView, painted by a function. */
#pragma once

#include <gtksourceview/gtksource.h>

#define OPF_TYPE_GUTTER (opf_gutter_get_type())
G_DECLARE_FINAL_TYPE(OpfGutter, opf_gutter, OPF, GUTTER, GtkSourceGutterRenderer)

/* Rows count from 0. The context's colour is that of the text. */
typedef void (*OpfGutterPaint)(gpointer data, cairo_t *cr, guint32 row, const GdkRectangle *area);

/* Plain text, or NULL for no tooltip. */
typedef char *(*OpfGutterDescribe)(gpointer data, guint32 row);

/* Adds a column, which `view` owns. Lower positions are further left. `describe` may be NULL. */
GtkSourceGutterRenderer *opf_gutter_add(GtkSourceView *view, int position, OpfGutterPaint paint,
                                        OpfGutterDescribe describe, gpointer data);
