/* A drawing area whose drawn items a screen reader can walk, as a list. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
  char *name;        /* plain text; the canvas frees it */
  GdkRectangle area; /* in the canvas's coordinates */
  gboolean selected;
} OpfCanvasItem;

/* These are called only when a screen reader asks. */
typedef struct {
  guint (*count)(gpointer owner);
  OpfCanvasItem (*describe)(gpointer owner, guint index);
  void (*select)(gpointer owner, guint index);
} OpfCanvasItems;

#define OPF_TYPE_CANVAS (opf_canvas_get_type())
G_DECLARE_FINAL_TYPE(OpfCanvas, opf_canvas, OPF, CANVAS, GtkDrawingArea)

/* Shown, focusable, and with pointer, scroll and key events on. `items` is static, and `owner`
 * lasts until the canvas is destroyed. */
GtkWidget *opf_canvas_new(const char *name, const OpfCanvasItems *items, gpointer owner);

/* Redraws, after the indexes have changed their meaning. */
void opf_canvas_items_changed(OpfCanvas *self);

/* Has a screen reader say the item that the keyboard has moved to. */
void opf_canvas_announce(OpfCanvas *self, guint index);
