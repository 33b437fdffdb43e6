#include "views/memory/heap-paint.h"

#include <math.h>

#include "present/colours/heap-colours.h"
#include "present/messages/heap-text.h"
#include "present/messages/instants.h"

#define MARGIN 8
#define LINE_WIDTH 1.5
#define KEY_WIDTH 16
/* The least distances between ticks, in lines of text. */
#define SIZE_TICK_LINES 2
#define TIME_TICK_LINES 5

void opf_heap_scene_lay_out(OpfHeapScene *scene)
{
  g_autofree char *widest = opf_heap_tick_text(888e6);
  int line = opf_line_height(scene->widget);
  int left = opf_string_width(scene->widget, widest) + 2 * MARGIN, top = line + MARGIN;

  scene->area = (GdkRectangle){
      left, top, MAX(gtk_widget_get_allocated_width(scene->widget) - left - MARGIN, 1),
      MAX(gtk_widget_get_allocated_height(scene->widget) - top - line - MARGIN / 2, 1)};
  g_free(scene->plot);
  scene->plot = opf_heap_plot_new(scene->history,
                                  (OpfColumns){scene->from, scene->to, (guint)scene->area.width});
}

double opf_heap_scene_x(const OpfHeapScene *scene, guint64 time)
{
  double share = ((double)time - (double)scene->from) / (double)MAX(scene->to - scene->from, 1);
  return scene->area.x + scene->area.width * CLAMP(share, 0, 1);
}

double opf_heap_scene_y(const OpfHeapScene *scene, double bytes)
{
  return scene->area.y + scene->area.height * (1 - CLAMP(bytes / scene->plot->top, 0, 1));
}

guint64 opf_heap_scene_time(const OpfHeapScene *scene, double x)
{
  double share = CLAMP((x - scene->area.x) / scene->area.width, 0, 1);
  return scene->from + (guint64)MIN(share * (double)(scene->to - scene->from), (double)G_MAXINT64);
}

const OpfHeapColumn *opf_heap_scene_column(const OpfHeapScene *scene, double x)
{
  return &scene->plot->columns[(int)CLAMP(x - scene->area.x, 0, scene->area.width - 1)];
}

static PangoLayout *new_label(const OpfHeapScene *scene, const char *text, int *width, int *height)
{
  PangoLayout *layout = gtk_widget_create_pango_layout(scene->widget, text);
  g_autoptr(PangoAttrList) small = pango_attr_list_new();

  pango_attr_list_insert(small, pango_attr_scale_new(0.88));
  pango_layout_set_attributes(layout, small);
  pango_layout_get_pixel_size(layout, width, height);
  return layout;
}

/* `alignment` is 0 if the text begins at `x`, and 1 if it ends there. `y` is its middle. Returns
 * its width. */
static int show_text(const OpfHeapScene *scene, cairo_t *cr, const char *text, double x, double y,
                     double alignment)
{
  int width, height;
  g_autoptr(PangoLayout) layout = new_label(scene, text, &width, &height);

  cairo_move_to(cr, round(x - alignment * width), round(y - height / 2.0));
  pango_cairo_show_layout(cr, layout);
  return width;
}

static void paint_axes(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr)
{
  const GdkRectangle *area = &scene->area;
  guint64 origin = scene->history->filter->profile->start;
  int line = opf_line_height(scene->widget);
  double size_step =
      (double)opf_tick_step(scene->plot->top * SIZE_TICK_LINES * line / area->height);
  guint64 time_step =
      opf_tick_step((double)(scene->to - scene->from) * TIME_TICK_LINES * line / area->width);

  for (int i = 0; i < area->height && i * size_step <= scene->plot->top; i++) {
    g_autofree char *size = opf_heap_tick_text(i * size_step);
    double y = round(opf_heap_scene_y(scene, i * size_step));
    opf_theme_set_ink(theme, cr, i == 0 ? 0.3 : 0.09);
    cairo_rectangle(cr, area->x, y, area->width, 1);
    cairo_fill(cr);
    opf_theme_set_ink(theme, cr, 0.65);
    show_text(scene, cr, size, area->x - MARGIN, y, 1);
  }
  for (guint64 tick = (scene->from - origin + time_step - 1) / time_step * time_step, i = 0;
       i < (guint64)area->width && origin + tick <= scene->to; tick += time_step, i++) {
    g_autofree char *time = opf_format_instant(tick, (double)time_step);
    double x = round(opf_heap_scene_x(scene, origin + tick));
    opf_theme_set_ink(theme, cr, 0.3);
    cairo_rectangle(cr, x, area->y + area->height, 1, 4);
    cairo_fill(cr);
    opf_theme_set_ink(theme, cr, 0.65);
    if (x + opf_string_width(scene->widget, time) / 2.0 < area->x + area->width + MARGIN)
      show_text(scene, cr, time, x, area->y + area->height + line / 2.0 + 3, 0.5);
  }
}

static OpfColour fill_of(const OpfHeapScene *scene, const OpfTheme *theme, guint layer)
{
  return opf_theme_text_fill(theme, opf_heap_layer_colour(scene->history, layer, theme->dark));
}

/* Adds the edge that `bytes` has in each column to the path, from the left or from the right. */
static void trace_layer(const OpfHeapScene *scene, cairo_t *cr, guint layer, gboolean is_base)
{
  for (guint step = 0; step < scene->plot->n_columns; step++) {
    guint i = is_base ? scene->plot->n_columns - 1 - step : step;
    const OpfHeapColumn *column = &scene->plot->columns[i];
    cairo_line_to(cr, scene->area.x + i + 0.5,
                  opf_heap_scene_y(scene, is_base ? opf_heap_column_base(column, layer)
                                                  : column->tops[layer]));
  }
}

/* Each is filled down to the axis and partly covered by the next, so no seam shows between them. */
static void paint_layers(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr)
{
  for (guint layer = scene->history->n_layers + 1; layer-- > 0;) {
    trace_layer(scene, cr, layer, FALSE);
    trace_layer(scene, cr, 0, TRUE);
    opf_cairo_set_colour(cr, fill_of(scene, theme, layer));
    cairo_fill(cr);
  }
  if (scene->chosen_layer > scene->history->n_layers)
    return;
  trace_layer(scene, cr, scene->chosen_layer, FALSE);
  trace_layer(scene, cr, scene->chosen_layer, TRUE);
  cairo_save(cr);
  cairo_clip_preserve(cr);
  opf_theme_set_ink(theme, cr, 0.55);
  cairo_set_line_width(cr, 2 * LINE_WIDTH);
  cairo_stroke(cr);
  cairo_restore(cr);
}

/* The middle of the place where a box of this size has the most room in a layer. */
static gboolean find_room(const OpfHeapScene *scene, guint layer, int width, int height,
                          GdkPoint *middle)
{
  double best = -1, chosen = opf_heap_scene_x(scene, scene->chosen_to) - scene->area.x;

  for (int first = MARGIN / 2; first + width + MARGIN / 2 <= scene->area.width;
       first += MARGIN / 2) {
    double ceiling = INFINITY, floor = 0;
    for (const OpfHeapColumn *column = scene->plot->columns + first;
         column < scene->plot->columns + first + width; column++) {
      ceiling = MIN(ceiling, column->tops[layer]);
      floor = MAX(floor, opf_heap_column_base(column, layer));
    }
    double room = opf_heap_scene_y(scene, floor) - opf_heap_scene_y(scene, ceiling);
    /* Among equals, the middle of the chart is best, and the chosen moment's line worst. */
    double score = MIN(room, 4 * height) + 2 -
                   fabs(2.0 * first + width - scene->area.width) / scene->area.width +
                   (chosen < first || chosen > first + width ? 4 * height : 0);
    if (room >= height && score > best) {
      best = score;
      *middle = (GdkPoint){scene->area.x + first + width / 2,
                           (int)opf_heap_scene_y(scene, (floor + ceiling) / 2)};
    }
  }
  return best >= 0;
}

static gboolean label_in_place(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr,
                               guint layer, const char *name)
{
  int width, height;
  GdkPoint middle = {0};

  g_object_unref(new_label(scene, name, &width, &height));
  if (!find_room(scene, layer, width + MARGIN, height - 2, &middle))
    return FALSE;
  opf_cairo_set_colour(cr, opf_palette_text(fill_of(scene, theme, layer)));
  show_text(scene, cr, name, middle.x, middle.y, 0.5);
  return TRUE;
}

static void stroke_resident(const OpfTheme *theme, cairo_t *cr)
{
  opf_theme_set_ink(theme, cr, 0.8);
  cairo_set_line_width(cr, LINE_WIDTH);
  cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
  cairo_stroke(cr);
}

/* A layer that has no room for its name gets a key above the chart, while there is room there. */
static void paint_names(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr)
{
  g_autofree char *resident = opf_heap_resident_text(scene->history);
  double x = scene->area.x, y = scene->area.y / 2.0;

  if (resident && scene->plot->shows_resident) {
    cairo_move_to(cr, x, y);
    cairo_rel_line_to(cr, KEY_WIDTH - 4, 0);
    stroke_resident(theme, cr);
    x += KEY_WIDTH;
  }
  opf_theme_set_ink(theme, cr, 0.75);
  x += resident ? show_text(scene, cr, resident, x, y, 0) + 2 * MARGIN : 0;
  for (guint layer = 0; layer <= scene->history->n_layers; layer++) {
    g_autofree char *name = opf_heap_layer_text(scene->history, layer);
    if (label_in_place(scene, theme, cr, layer, name) || layer == scene->history->n_layers ||
        x + KEY_WIDTH + opf_string_width(scene->widget, name) * 0.9 >
            scene->area.x + scene->area.width)
      continue;
    opf_cairo_set_colour(cr, fill_of(scene, theme, layer));
    opf_theme_fill_box(theme, cr, (cairo_rectangle_t){x, round(y - 5), 10, 10}, 3);
    opf_theme_set_ink(theme, cr, 0.75);
    x += KEY_WIDTH + show_text(scene, cr, name, x + KEY_WIDTH - 1, y, 0) + 2 * MARGIN;
  }
}

static void paint_resident(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr)
{
  for (guint i = 0; scene->plot->shows_resident && i < scene->plot->n_columns; i++) {
    if (scene->plot->columns[i].resident > 0)
      cairo_line_to(cr, scene->area.x + i + 0.5,
                    opf_heap_scene_y(scene, scene->plot->columns[i].resident));
    else
      cairo_new_sub_path(cr);
  }
  stroke_resident(theme, cr);
}

static void paint_choice(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr)
{
  const GdkRectangle *area = &scene->area;
  const guint64 ends[] = {scene->chosen_from, scene->chosen_to};

  for (gsize i = 0; i < G_N_ELEMENTS(ends); i++) {
    double x = round(opf_heap_scene_x(scene, ends[i]));
    double y = opf_heap_scene_y(scene, opf_heap_picture_at(scene->history, ends[i]).bytes);
    opf_cairo_set_colour(cr, theme->accent);
    cairo_rectangle(cr, x - 1, area->y, 2, area->height);
    cairo_fill(cr);
    cairo_arc(cr, x, y, 4.5, 0, 2 * G_PI);
    cairo_fill_preserve(cr);
    opf_cairo_set_colour(cr, theme->background);
    cairo_set_line_width(cr, LINE_WIDTH);
    cairo_stroke(cr);
  }
}

static void fade_outside_range(const OpfHeapScene *scene, const OpfTheme *theme, cairo_t *cr)
{
  const GdkRectangle *area = &scene->area;
  double left = round(opf_heap_scene_x(scene, scene->chosen_from)) - 1;
  double right = round(opf_heap_scene_x(scene, scene->chosen_to)) + 1;

  opf_cairo_set_tint(cr, theme->background, theme->high_contrast ? 0 : 0.45);
  cairo_rectangle(cr, area->x, area->y, MAX(left - area->x, 0), area->height);
  cairo_rectangle(cr, right, area->y, MAX(area->x + area->width - right, 0), area->height);
  cairo_fill(cr);
}

void opf_heap_scene_paint(const OpfHeapScene *scene, cairo_t *cr)
{
  OpfTheme theme = opf_theme_of(scene->widget);

  paint_axes(scene, &theme, cr);
  cairo_new_path(cr);
  paint_layers(scene, &theme, cr);
  paint_resident(scene, &theme, cr);
  paint_choice(scene, &theme, cr);
  paint_names(scene, &theme, cr);
  if (scene->chosen_from < scene->chosen_to)
    fade_outside_range(scene, &theme, cr);
}
