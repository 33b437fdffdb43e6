/* Paints the sections into an image, which is kept until they move. */
#include "base/brief.h"
#include "present/colours/span-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/span-text.h"
#include "present/messages/time-chart-text.h"
#include "query/work.h"
#include "views/time-chart/chart-private.h"
#include "views/time-chart/raster.h"
#include "views/timeline/activity.h"
#include "widgets/layouts.h"

#define CORNER 2
#define LABEL_PADDING 4
#define MIN_LABEL_WIDTH 34
#define MIN_FIGURE_WIDTH 110
#define TICK_HEIGHT 5

typedef struct {
  OpfChartArea *area;
  const OpfTimeChart *chart;
  const OpfTheme *theme;
  OpfColumns columns;
  OpfFunctionId selected;
  OpfRaster raster;
  cairo_t *cr;
} Painter;

static OpfColour faint(const Painter *painter, double strength)
{
  return opf_colour_mix(painter->theme->background, painter->theme->text,
                        painter->theme->high_contrast ? MAX(strength, 0.5) : strength);
}

static OpfColour call_colour(const Painter *painter, const OpfCall *call)
{
  const OpfChartData *data = painter->area->data;
  guint32 node = opf_call_node(call);
  OpfColour fill = opf_chart_colour(data->colours, node, painter->theme->dark);

  if (!data->matched)
    return fill;
  return data->matched[node] ? opf_palette_match(painter->theme->dark)
                             : opf_colour_mix(fill, painter->theme->background, 0.55);
}

static const OpfSpan *span_of(const Painter *painter, const OpfChartBox *box)
{
  return &opf_chart_profile(painter->area)->spans[box->span.span];
}

static OpfColour fill_of(const Painter *painter, const OpfChartBox *box)
{
  gboolean dark = painter->theme->dark;
  OpfColour fill =
      box->kind == OPF_BOX_CALL ? call_colour(painter, &box->call)
      : box->kind == OPF_BOX_CHAPTER
          ? opf_palette_chapter(box->chapter, dark)
          : opf_palette_span(span_of(painter, box), painter->chart->span_notes.frame_budget, dark);

  return opf_theme_text_fill(painter->theme, fill);
}

static gboolean is_selected(const Painter *painter, const OpfChartBox *box)
{
  return painter->selected != OPF_NONE && box->kind == OPF_BOX_CALL &&
         opf_tree_function(painter->chart->tree, opf_call_node(&box->call)) == painter->selected;
}

/* Slivers recede, so that the calls that took long stand out. */
static OpfColour sliver_colour(const Painter *painter, const OpfChartBox *box)
{
  OpfColour fill = call_colour(painter, &box->call);

  if (is_selected(painter, box))
    return faint(painter, 0.6);
  if (painter->area->data->matched || painter->theme->high_contrast)
    return fill;
  return opf_colour_mix(fill, painter->theme->background, 0.45);
}

/* Filling narrow boxes one by one would miss the cache at every pixel. So each gets only its top
 * line, and whole lines are then copied down. */
static void fill_slivers(const Painter *painter, int height)
{
  OpfChartArea *self = painter->area;
  const OpfChartBox *boxes = (const OpfChartBox *)self->slivers->data;
  g_autofree guint8 *is_top = g_new0(guint8, height);

  for (guint i = 0; i < self->slivers->len; i++) {
    GdkRectangle area = opf_chart_box_area(self, &boxes[i]);

    if (i + OPF_PREFETCH_DISTANCE < self->slivers->len)
      __builtin_prefetch(
          &self->data->colours->indexes[opf_call_node(&boxes[i + OPF_PREFETCH_DISTANCE].call)]);
    if (area.y < 0 || area.y >= height)
      continue;
    area.height = 1;
    opf_raster_fill(&painter->raster, area, 0, sliver_colour(painter, &boxes[i]));
    is_top[area.y] = TRUE;
  }
  for (int y = 0; y < height; y++)
    if (is_top[y])
      opf_raster_repeat_line(&painter->raster, y, self->row_height - 2);
}

static void fill_box(const Painter *painter, const OpfChartBox *box)
{
  GdkRectangle area = opf_chart_box_area(painter->area, box);
  int radius = area.width > 4 * CORNER ? CORNER : 0;
  int line = (painter->theme->high_contrast ? 1 : 0) + (is_selected(painter, box) ? 1 : 0);

  area.width -= area.width > 2 ? 1 : 0;
  area.height--;
  if (line > 0) {
    opf_raster_fill(&painter->raster, area, radius,
                    faint(painter, painter->theme->high_contrast ? 1 : 0.65));
    area =
        (GdkRectangle){area.x + line, area.y + line, area.width - 2 * line, area.height - 2 * line};
  }
  opf_raster_fill(&painter->raster, area, MAX(radius - line, 0), fill_of(painter, box));
}

static void fill_grid(const Painter *painter, int height)
{
  guint64 start = opf_chart_profile(painter->area)->start,
          step = opf_chart_tick_step(painter->area);
  guint64 from = painter->columns.from - start, to = painter->columns.to - start;

  for (guint64 tick = from / step + (from % step > 0); tick <= to / step; tick++)
    opf_raster_fill(
        &painter->raster,
        (GdkRectangle){(int)opf_chart_x(painter->columns, start + tick * step), 0, 1, height}, 0,
        faint(painter, 0.08));
}

static char *new_title(const Painter *painter, const OpfChartBox *box)
{
  if (box->kind == OPF_BOX_CHAPTER)
    return g_strdup(opf_chapter_title(box->chapter));
  if (box->kind == OPF_BOX_SPAN) {
    g_autofree char *title = opf_span_title(&painter->chart->span_notes, span_of(painter, box));
    return opf_text_brief(title);
  }
  g_autofree char *title = opf_call_title(painter->chart, &box->call);
  return painter->chart->nodes[opf_call_node(&box->call)].n_folded > 0
             ? g_strconcat("▸ ", title, NULL)
             : g_steal_pointer(&title);
}

/* NULL where the length is not known, as in a box for several calls or spans. */
static char *new_figure(const Painter *painter, const OpfChartBox *box)
{
  const OpfChartLane *lane = opf_chart_section(painter->area, box->section)->lane;

  if (box->kind == OPF_BOX_CHAPTER)
    return box->start > painter->columns.from && box->end < painter->columns.to
               ? opf_format_duration((double)(box->end - box->start))
               : NULL;
  if (box->kind == OPF_BOX_SPAN)
    return box->span.count == 1 ? opf_format_duration((double)(box->span.end - box->span.start))
                                : NULL;
  OpfCallFacts facts = opf_call_facts(painter->chart, lane, &box->call);
  return facts.is_crowd || facts.is_cut ? NULL
                                        : opf_format_duration((double)(facts.end - facts.start));
}

static void write_label(const Painter *painter, const OpfChartBox *box)
{
  OpfChartArea *self = painter->area;
  GdkRectangle area = opf_chart_box_area(self, box);
  OpfColour fill = fill_of(painter, box), ink = opf_palette_text(fill);
  gboolean is_inlined =
      box->kind == OPF_BOX_CALL &&
      (painter->chart->tree->nodes[opf_call_node(&box->call)].flags & OPF_NODE_INLINED);
  int room = area.width - 1 - 2 * LABEL_PADDING;
  g_autofree char *title = new_title(painter, box);

  opf_cairo_set_colour(painter->cr, ink);
  cairo_move_to(painter->cr, area.x + LABEL_PADDING, area.y);
  int taken =
      2 * LABEL_PADDING + opf_lettering_write(is_inlined ? self->italic : self->upright,
                                              painter->cr, title, box->kind == OPF_BOX_CALL, room);
  if (area.width < MIN_FIGURE_WIDTH || box->fills_caller || room - taken < MIN_LABEL_WIDTH)
    return;

  g_autofree char *figure = new_figure(painter, box);
  if (!figure)
    return;
  opf_cairo_set_colour(painter->cr,
                       opf_colour_mix(ink, fill, painter->theme->high_contrast ? 0 : 0.25));
  cairo_move_to(painter->cr, area.x + LABEL_PADDING + taken, area.y);
  opf_lettering_write_at_end(self->upright, painter->cr, figure, room - taken);
}

/* In a long run a stall is narrow, and mostly has room beside it. */
static gboolean write_label_beside(const Painter *painter, guint index)
{
  OpfChartArea *self = painter->area;
  const OpfChartBox *box = opf_chart_box(self, index);
  const OpfChartBox *next = index + 1 < self->boxes->len ? box + 1 : NULL;
  GdkRectangle area = opf_chart_box_area(self, box);
  int end =
      next && next->kind == OPF_BOX_SPAN && next->row == box->row ? next->left : self->size.width;
  int room = end - box->right - 2 * LABEL_PADDING;

  if (box->kind != OPF_BOX_SPAN || span_of(painter, box)->kind != OPF_SPAN_STALL ||
      area.width >= MIN_FIGURE_WIDTH || room <= area.width)
    return FALSE;
  g_autofree char *title = new_title(painter, box);
  opf_theme_set_ink(painter->theme, painter->cr, 1);
  cairo_move_to(painter->cr, box->right + LABEL_PADDING, area.y);
  opf_lettering_write(self->upright, painter->cr, title, FALSE, room);
  return TRUE;
}

/* A tick at the moment of each sample, and a line through each wait. */
static void fill_strip(const Painter *painter, const OpfChartSection *section, int top)
{
  OpfColour running = opf_activity_colour(OPF_ACTIVITY_RUNNING, painter->theme);
  OpfColour waits[] = {
      opf_palette_frame(OPF_CATEGORY_WAITING, NULL, FALSE, painter->theme->dark),
      opf_palette_frame(OPF_CATEGORY_PREEMPTED, NULL, FALSE, painter->theme->dark)};

  for (guint i = 0; i < section->slices->len; i++) {
    const OpfShownSlice *shown = &g_array_index(section->slices, OpfShownSlice, i);
    OpfSliceKind kind = section->lane->slices.items[shown->slice].kind;
    int left = MAX((int)(opf_chart_x(painter->columns, shown->start) + 0.5), OPF_CHART_MARGIN);
    int right = (int)(opf_chart_x(painter->columns, shown->end) + 0.5);
    int width = right - left > 4 ? 2 : 1, start = right - 2 * width + 1;

    /* Ticks that are this close are a band, which shows no false pattern of gaps. */
    if (right - left <= 2) {
      start = left;
      width = right - left;
    }
    if (kind == OPF_SLICE_SAMPLE && right > OPF_CHART_MARGIN)
      opf_raster_fill(&painter->raster, (GdkRectangle){start, top, width, TICK_HEIGHT + 1}, 0,
                      running);
    else if (kind >= OPF_SLICE_SLEEPING)
      opf_raster_fill(&painter->raster, (GdkRectangle){left, top + 2, right - left, 2}, 0,
                      waits[kind == OPF_SLICE_PREEMPTED]);
  }
}

/* Returns the width that it took. */
static int write_words(const Painter *painter, const char *text, GdkRectangle area, double alpha)
{
  g_autofree char *brief = opf_text_brief(text);
  g_autoptr(PangoLayout) layout = opf_layout_of_text(painter->area->canvas, brief);
  int width;

  pango_layout_get_pixel_size(layout, &width, NULL);
  cairo_save(painter->cr);
  cairo_rectangle(painter->cr, area.x, area.y, MAX(area.width, 0), area.height);
  cairo_clip(painter->cr);
  opf_theme_set_ink(painter->theme, painter->cr, alpha);
  cairo_move_to(painter->cr, area.x, area.y);
  pango_cairo_show_layout(painter->cr, layout);
  cairo_restore(painter->cr);
  return width;
}

static void paint_heading(const Painter *painter, const OpfChartBox *box)
{
  OpfChartArea *self = painter->area;
  const OpfChartSection *section = opf_chart_section(self, box->section);
  GdkRectangle area = opf_chart_box_area(self, box);
  g_autofree char *title = section->lane ? opf_lane_title(painter->chart, section->lane)
                                         : opf_span_rows_title(painter->chart->span_rows);
  g_autofree char *summary = section->lane ? opf_lane_summary(painter->chart, section->lane) : NULL;
  g_autofree char *offer = opf_chart_section_offer(section);
  int offer_width = offer ? opf_string_width(self->canvas, offer) + 2 * LABEL_PADDING : 0;
  int end = area.width - offer_width, y = area.y + 2, x = OPF_CHART_MARGIN;

  cairo_surface_flush(self->picture);
  opf_raster_fill(&painter->raster, area, 0, painter->theme->background);
  opf_raster_fill(&painter->raster, (GdkRectangle){0, area.y, area.width, 1}, 0,
                  faint(painter, 0.12));
  if (section->lane)
    fill_strip(painter, section, area.y + area.height - OPF_CHART_STRIP_HEIGHT);
  cairo_surface_mark_dirty(self->picture);

  x += write_words(painter, title, (GdkRectangle){x, y, end - x, area.height}, 1);
  x += 3 * LABEL_PADDING;
  if (summary && x + opf_string_width(self->canvas, summary) <= end)
    write_words(painter, summary, (GdkRectangle){x, y, end - x, area.height}, 0.6);
  if (offer)
    write_words(painter, offer, (GdkRectangle){end + LABEL_PADDING, y, offer_width, area.height},
                0.75);
}

static void make_room(OpfChartArea *self, int width, int height, int scale)
{
  double old_scale = 0, unused;

  if (self->picture)
    cairo_surface_get_device_scale(self->picture, &old_scale, &unused);
  if (old_scale != scale || cairo_image_surface_get_width(self->picture) != width * scale ||
      cairo_image_surface_get_height(self->picture) != height * scale) {
    g_clear_pointer(&self->picture, cairo_surface_destroy);
    self->picture = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * scale, height * scale);
    cairo_surface_set_device_scale(self->picture, scale, scale);
  }
  if (!self->upright) {
    self->upright = opf_lettering_new(self->canvas, PANGO_STYLE_NORMAL);
    self->italic = opf_lettering_new(self->canvas, PANGO_STYLE_ITALIC);
  }
}

void opf_chart_paint_picture(OpfChartArea *self)
{
  int width = gtk_widget_get_allocated_width(self->canvas);
  int height = gtk_widget_get_allocated_height(self->canvas);
  int scale = gtk_widget_get_scale_factor(self->canvas);
  const OpfSelection *selection = opf_state_get_selection(self->state);

  opf_chart_lay_out(self);
  make_room(self, width, height, scale);
  Painter painter = {self,
                     self->data->chart,
                     &self->theme,
                     opf_chart_columns(self),
                     selection->automatic ? OPF_NONE : selection->function,
                     opf_raster_of(self->picture, scale),
                     cairo_create(self->picture)};

  opf_raster_fill(&painter.raster, (GdkRectangle){0, 0, width, height}, 0, self->theme.background);
  fill_grid(&painter, height);
  fill_slivers(&painter, height);
  for (guint i = 0; i < self->boxes->len; i++)
    if (opf_chart_box(self, i)->kind != OPF_BOX_HEADING)
      fill_box(&painter, opf_chart_box(self, i));
  cairo_surface_mark_dirty(self->picture);
  for (guint i = 0; i < self->boxes->len; i++) {
    const OpfChartBox *box = opf_chart_box(self, i);
    if (box->kind != OPF_BOX_HEADING && !write_label_beside(&painter, i) &&
        box->right - box->left >= MIN_LABEL_WIDTH)
      write_label(&painter, box);
  }
  for (guint i = 0; i < self->boxes->len; i++)
    if (opf_chart_box(self, i)->kind == OPF_BOX_HEADING)
      paint_heading(&painter, opf_chart_box(self, i));
  cairo_destroy(painter.cr);
}
