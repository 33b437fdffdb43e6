/* What the canvas's files share. */
#pragma once

#include "widgets/canvas.h"

struct _OpfCanvas {
  GtkDrawingArea parent;
  const OpfCanvasItems *items; /* NULL once destroyed */
  gpointer owner;
  GHashTable *accessibles; /* index → OpfCanvasItem, for the items that were asked for */
  guint announced;         /* the item that was last said to have the focus */
};

/* canvas-list.c: the canvas's own accessible. */
GType opf_canvas_list_get_type(void);

/* canvas-item.c: the items, and the accessible of each. */
#define OPF_TYPE_CANVAS_ITEM (opf_canvas_item_get_type())
G_DECLARE_FINAL_TYPE(OpfCanvasItem, opf_canvas_item, OPF, CANVAS_ITEM, AtkObject)

guint opf_canvas_count(OpfCanvas *self);
/* The canvas keeps the result until its items change. */
AtkObject *opf_canvas_get_item(OpfCanvas *self, guint index);

/* Marks it as defunct, and drops a reference. */
void opf_canvas_item_retire(OpfCanvasItem *self);
/* Signals a change of which clients do not know yet, and returns whether there was one. */
gboolean opf_canvas_item_announce_selection(OpfCanvasItem *self);
/* Whether the name has changed since the last call. */
gboolean opf_canvas_item_note_name(OpfCanvasItem *self);
