#include <math.h>

#include "present/colours/tree-colours.h"
#include "present/messages/titles.h"
#include "widgets/drawing.h"
#include "widgets/flame-private.h"
#include "widgets/layouts.h"

#define CORNER 3
#define LABEL_PADDING 4
#define MIN_LABEL_WIDTH 24
#define MIN_FIGURE_WIDTH 110
/* Of a picture, in rows and in pixels for each of the screen's. */
#define MAX_PICTURE_ROWS 400
#define PICTURE_SCALE 2

typedef struct {
  OpfFlameGraph *graph;
  cairo_t *cr;
  OpfTheme theme;
  int height;
  double scrolled;
} Painter;

static Painter start_painting(OpfFlameGraph *self, cairo_t *cr, int height, double scrolled)
{
  return (Painter){self, cr, opf_theme_of(self->canvas), height, scrolled};
}

static OpfColour colour_of(OpfFlameGraph *self, guint32 node, gboolean dark)
{
  const OpfNode *row = &self->tree->nodes[node];

  if (self->tree->changes || row->kind != OPF_NODE_FUNCTION)
    return opf_tree_colour(self->tree, &self->hues, node, dark);
  guint32 shade = opf_tree_shade(self->tree, &self->hues, node);
  guint64 key = opf_id_pair(row->id, shade << 8 | (guint32)row->flags << 1 | !!dark);
  guint32 index = opf_id_map_get(&self->colour_indexes, key);
  if (index == OPF_NONE) {
    OpfColour colour = opf_tree_colour(self->tree, &self->hues, node, dark);
    index = self->colours->len;
    g_array_append_val(self->colours, colour);
    opf_id_map_set(&self->colour_indexes, key, index);
  }
  return g_array_index(self->colours, OpfColour, index);
}

static OpfColour fill_of(const Painter *painter, guint index)
{
  OpfFlameGraph *self = painter->graph;
  const OpfFlameBox *box = opf_flame_graph_box(self, index);
  gboolean matched = opf_flame_graph_box_matches(self, index);
  /* Start-up code is as quiet as the root. */
  guint32 coloured = box->fold == OPF_FOLD_START_UP ? OPF_ROOT : box->node;
  OpfColour fill = matched ? opf_palette_match(painter->theme.dark)
                           : colour_of(self, coloured, painter->theme.dark);

  /* Where all frames have outlines, another outline would not single out the selected one. */
  if (painter->theme.high_contrast && box->node == self->cursor)
    return painter->theme.text;
  /* The zoomed frame's callers are not to scale. */
  if (index < self->zoom_box || (self->matches && !matched))
    fill = opf_colour_mix(fill, painter->theme.background, 0.55);
  if (index == self->hovered)
    fill = opf_colour_mix(fill, painter->theme.text, 0.12);
  return opf_theme_text_fill(&painter->theme, fill);
}

static cairo_rectangle_t place_of(const Painter *painter, const OpfFlameBox *box)
{
  OpfFlameGraph *self = painter->graph;
  double from_root = OPF_FLAME_MARGIN + (double)box->row * self->row_height - painter->scrolled;
  double y = self->icicle ? from_root : painter->height - from_root - self->row_height + 1;
  double left = round(box->x), right = round(box->x + box->width);

  /* Whole pixels are several times as quick to fill. */
  return (cairo_rectangle_t){OPF_FLAME_MARGIN + left, y, MAX(right - left - 1, 1),
                             self->row_height - 1};
}

static PangoLayout *label_of(OpfFlameGraph *self, guint index, int width)
{
  PangoLayout *layout = g_hash_table_lookup(self->labels, GUINT_TO_POINTER(index));
  if (layout)
    return layout;

  const OpfFlameBox *box = opf_flame_graph_box(self, index);
  gboolean is_inlined = self->tree->nodes[box->node].flags & OPF_NODE_INLINED;
  g_autofree char *title = opf_flame_box_title(self->tree, box);
  g_autofree char *label = g_strconcat(box->fold == OPF_FOLD_NONE ? "" : "▸ ", title, NULL);
  /* A title in another language could no longer be shortened. */
  const char *name = opf_tree_title(self->tree, box->node);
  layout = opf_layout_of_name(self->canvas, *name == '[' && !box->fold ? name : label, width,
                              is_inlined ? PANGO_STYLE_ITALIC : PANGO_STYLE_NORMAL);
  g_hash_table_insert(self->labels, GUINT_TO_POINTER(index), layout);
  return layout;
}

static void paint_text(const Painter *painter, guint index, cairo_rectangle_t place, OpfColour fill)
{
  OpfFlameGraph *self = painter->graph;
  OpfColour ink = opf_palette_text(fill);
  int room = (int)place.width - 2 * LABEL_PADDING;
  int name_width, figure_width, height;
  PangoLayout *name = label_of(self, index, room);

  pango_layout_get_pixel_size(name, &name_width, &height);
  double y = place.y + floor((place.height - height) / 2);
  opf_cairo_set_colour(painter->cr, ink);
  cairo_move_to(painter->cr, place.x + LABEL_PADDING, y);
  pango_cairo_show_layout(painter->cr, name);
  if (place.width < MIN_FIGURE_WIDTH)
    return;

  g_autofree char *text = opf_flame_figure(self->tree, opf_flame_graph_box(self, index)->node);
  g_autoptr(PangoLayout) figure = opf_layout_of_text(self->canvas, text);
  pango_layout_get_pixel_size(figure, &figure_width, NULL);
  if (name_width + 2 * LABEL_PADDING + figure_width > room)
    return;
  opf_cairo_set_colour(painter->cr,
                       opf_colour_mix(ink, fill, painter->theme.high_contrast ? 0 : 0.25));
  cairo_move_to(painter->cr, place.x + LABEL_PADDING + room - figure_width, y);
  pango_cairo_show_layout(painter->cr, figure);
}

/* The selected frame has a strong outline, and its function's other frames a light one. */
static void paint_outline(const Painter *painter, guint32 node, cairo_rectangle_t place)
{
  OpfFlameGraph *self = painter->graph;
  OpfFunctionId selected =
      self->cursor == OPF_NONE ? OPF_NONE : opf_tree_function(self->tree, self->cursor);

  if (node != self->cursor &&
      (selected == OPF_NONE || opf_tree_function(self->tree, node) != selected))
    return;
  double line = (node == self->cursor ? 2 : 1) + painter->theme.high_contrast;
  /* It takes the gap around the frame, or it would cover the label's underscores. */
  place = (cairo_rectangle_t){place.x - 1, place.y - 1, place.width + 2, place.height + 2};
  opf_cairo_set_colour(painter->cr, opf_colour_mix(painter->theme.text, painter->theme.background,
                                                   node == self->cursor ? 0.15 : 0.4));
  cairo_set_line_width(painter->cr, line);
  opf_cairo_rounded_rectangle(painter->cr, place.x + line / 2, place.y + line / 2,
                              MAX(place.width - line, 0.1), place.height - line, CORNER - line / 2);
  cairo_stroke(painter->cr);
}

static void paint_box(const Painter *painter, guint index, cairo_rectangle_t place)
{
  OpfColour fill = fill_of(painter, index);

  opf_cairo_set_colour(painter->cr, fill);
  opf_theme_fill_box(&painter->theme, painter->cr, place, CORNER);
  if (place.width >= MIN_LABEL_WIDTH + 2 * LABEL_PADDING)
    paint_text(painter, index, place, fill);
  paint_outline(painter, opf_flame_graph_box(painter->graph, index)->node, place);
}

static void paint(const Painter *painter)
{
  OpfFlameGraph *self = painter->graph;
  double left, top, right, bottom;

  opf_cairo_set_colour(painter->cr, painter->theme.background);
  cairo_paint(painter->cr);
  cairo_clip_extents(painter->cr, &left, &top, &right, &bottom);
  /* A neighbour's outline reaches one pixel beyond its frame. */
  left--;
  top--;
  right++;
  bottom++;
  double near = (self->icicle ? top : painter->height - bottom) + painter->scrolled;
  guint32 first_row = (guint32)(MAX(near - OPF_FLAME_MARGIN, 0) / self->row_height);
  guint32 last_row = (guint32)((near + bottom - top) / self->row_height);

  for (guint i = opf_flame_row_start(self->boxes, first_row);
       i < self->boxes->len && opf_flame_graph_box(self, i)->row <= last_row; i++) {
    cairo_rectangle_t place = place_of(painter, opf_flame_graph_box(self, i));
    if (place.x <= right && place.x + place.width >= left)
      paint_box(painter, i, place);
  }
}

gboolean opf_flame_graph_draw(OpfFlameGraph *self, cairo_t *cr)
{
  int height = gtk_widget_get_allocated_height(self->canvas);
  Painter painter = start_painting(self, cr, height, (int)gtk_adjustment_get_value(self->scroll));

  paint(&painter);
  if (self->cursor == OPF_NONE && gtk_widget_has_visible_focus(self->canvas))
    gtk_render_focus(gtk_widget_get_style_context(self->canvas), cr, 0, 0,
                     gtk_widget_get_allocated_width(self->canvas), height);
  return GDK_EVENT_STOP;
}

cairo_surface_t *opf_flame_graph_to_picture(OpfFlameGraph *self)
{
  if (self->boxes->len == 0)
    return NULL;

  guint rows = opf_flame_graph_box(self, self->boxes->len - 1)->row + 1;
  guint skipped = 0;
  if (rows > MAX_PICTURE_ROWS)
    skipped = MIN(opf_flame_graph_box(self, self->zoom_box)->row, rows - MAX_PICTURE_ROWS);
  int height = (int)MIN(rows, MAX_PICTURE_ROWS) * self->row_height + 2 * OPF_FLAME_MARGIN;
  cairo_surface_t *picture = cairo_image_surface_create(
      CAIRO_FORMAT_RGB24, (self->laid_out_width + OPF_FLAME_MARGIN) * PICTURE_SCALE,
      height * PICTURE_SCALE);

  cairo_surface_set_device_scale(picture, PICTURE_SCALE, PICTURE_SCALE);
  Painter painter =
      start_painting(self, cairo_create(picture), height, (double)skipped * self->row_height);
  paint(&painter);
  cairo_destroy(painter.cr);
  return picture;
}
