/* What the flame graph's files share. */
#pragma once

#include "present/colours/tree-colours.h"
#include "present/search.h"
#include "query/tree/flame.h"
#include "widgets/canvas.h"
#include "widgets/flame-graph.h"

#define OPF_FLAME_MARGIN 6
#define OPF_FLAME_NO_BOX OPF_NO_ITEM

struct _OpfFlameGraph {
  GtkBox parent;
  OpfState *state;
  GtkWidget *canvas, *scrollbar;
  GtkAdjustment *scroll; /* pixels from the root's edge, so that growing stacks do not move it */
  gboolean icicle;
  int row_height;

  OpfTree *tree;
  OpfMatches *matches; /* of `tree`, or NULL */
  guint32 zoom;
  guint32 cursor;         /* the selected node, or OPF_NONE */
  gboolean reveal_cursor; /* once the size is known */

  GArray *boxes; /* of OpfFlameBox */
  OpfFolds *folds;
  guint zoom_box; /* an index; those before it are its callers */
  int laid_out_width;
  OpfLibraryHues hues;
  OpfIdMap colour_indexes; /* by function, as finding a colour reads a name that is in no cache */
  GArray *colours;
  GHashTable *labels; /* a box's index → PangoLayout */
  guint hovered;      /* a box's index */
};

static inline const OpfFlameBox *opf_flame_graph_box(OpfFlameGraph *self, guint index)
{
  return &g_array_index(self->boxes, OpfFlameBox, index);
}

/* flame-frames.c */
guint opf_flame_graph_find_box(OpfFlameGraph *self, guint32 node); /* or the fold that has it */
gboolean opf_flame_graph_box_matches(OpfFlameGraph *self, guint index);

/* Returns FALSE if the box is no fold. Otherwise the boxes are laid out anew. */
gboolean opf_flame_graph_unfold(OpfFlameGraph *self, guint index);
GdkRectangle opf_flame_graph_box_area(OpfFlameGraph *self, guint index);
void opf_flame_graph_select(OpfFlameGraph *self, guint32 node);
void opf_flame_graph_zoom(OpfFlameGraph *self, guint32 node);

/* A function's id in another profile. Snapshots agree on ids, and other runs only on names. */
OpfFunctionId opf_flame_same_function(const OpfProfile *from, OpfFunctionId function,
                                      const OpfProfile *to);

/* flame-paint.c */
gboolean opf_flame_graph_draw(OpfFlameGraph *self, cairo_t *cr);

/* flame-input.c */
void opf_flame_graph_connect_input(OpfFlameGraph *self);

/* flame-items.c */
GtkWidget *opf_flame_graph_new_canvas(OpfFlameGraph *self, const char *name);

/* flame-text.c; the caller frees. */
char *opf_flame_tooltip_markup(const OpfTree *tree, guint32 node);
char *opf_flame_fold_tooltip_markup(const OpfTree *tree, const OpfFlameBox *box,
                                    const OpfFolds *folds);
char *opf_flame_spoken_name(const OpfTree *tree, const OpfFlameBox *box);
char *opf_flame_spoken_details(const OpfTree *tree, guint32 node);

/* A share of the whole, or the change in a differential tree. */
char *opf_flame_figure(const OpfTree *tree, guint32 node);
