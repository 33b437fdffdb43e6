/* Where the sections and their boxes are. */
#include <math.h>

#include "views/time-chart/chart-private.h"

#define LEAST_BOX_WIDTH 4
#define LEAST_SPAN_WIDTH 2
#define SECTION_GAP 4
/* The rows that a section shows until the user asks for all. */
#define SPAN_ROWS 5
#define LEAST_ROWS 6
/* A thread is busy if it ran for this share of what the busiest did. */
#define BUSY_SHARE 0.25

static int heading_height(OpfChartArea *self, const OpfChartSection *section)
{
  return self->line_height + 3 + (section->lane ? OPF_CHART_STRIP_HEIGHT : 0);
}

static double page_height(OpfChartArea *self)
{
  return MAX(gtk_widget_get_allocated_height(self->canvas) - self->ruler_height, 1);
}

static double end_of_sections(OpfChartArea *self)
{
  return self->sections->len > 0 ? opf_chart_section(self, self->sections->len - 1)->bottom : 0;
}

static void add_section(OpfChartArea *self, OpfChartSection section, guint32 share,
                        gboolean wants_all)
{
  guint32 choice = opf_id_map_get(&self->choices, section.key);

  section.can_shrink = section.depth > share;
  wants_all = choice == OPF_NONE ? wants_all : (gboolean)choice;
  section.n_rows = wants_all ? section.depth : MIN(section.depth, share);
  section.top = end_of_sections(self);
  section.bottom = section.top + heading_height(self, &section) +
                   (double)section.n_rows * self->row_height + SECTION_GAP;
  g_array_append_val(self->sections, section);
}

/* The busy threads share the height. One that is busy alone shows all of its rows. */
static void add_sections(OpfChartArea *self, const OpfTimeChart *chart)
{
  guint32 n_busy = 1;

  if (chart->span_rows->len > 0)
    add_section(self, (OpfChartSection){NULL, OPF_CHART_SPANS, chart->span_rows->len}, SPAN_ROWS,
                FALSE);
  while (n_busy < chart->n_lanes &&
         chart->lanes[n_busy].running >= BUSY_SHARE * chart->lanes[0].running)
    n_busy++;

  double room = (page_height(self) - end_of_sections(self)) / MAX(n_busy, 2) -
                heading_height(self, &(OpfChartSection){chart->lanes}) - SECTION_GAP;
  guint32 share = (guint32)MAX(room / self->row_height, LEAST_ROWS);
  for (guint32 i = 0; i < chart->n_lanes; i++) {
    const OpfChartLane *lane = &chart->lanes[i];
    add_section(self, (OpfChartSection){lane, lane->thread, opf_first_call_row(lane) + lane->depth},
                share, i == 0 && n_busy == 1);
  }
}

void opf_chart_invalidate(OpfChartArea *self)
{
  self->is_laid_out = self->is_painted = FALSE;
  self->hovered = (GdkRectangle){0};
  opf_canvas_items_changed(OPF_CANVAS(self->canvas));
}

void opf_chart_arrange_sections(OpfChartArea *self)
{
  g_array_set_size(self->sections, 0);
  if (self->data)
    add_sections(self, self->data->chart);

  double page = page_height(self), height = MAX(end_of_sections(self), page);
  opf_chart_invalidate(self);
  gtk_adjustment_configure(self->pixels, MIN(gtk_adjustment_get_value(self->pixels), height - page),
                           0, height, self->row_height, page * 0.9, page);
  gtk_widget_set_child_visible(self->row_bar, height > page);
}

void opf_chart_toggle_section(OpfChartArea *self, guint32 index)
{
  OpfChartSection section = *opf_chart_section(self, index);

  opf_id_map_set(&self->choices, section.key, section.n_rows < section.depth);
  opf_chart_arrange_sections(self);
  opf_chart_reveal_row(self, index, 0);
}

static double row_top(OpfChartArea *self, const OpfChartSection *section, guint32 row)
{
  return section->top + heading_height(self, section) + (double)row * self->row_height;
}

/* A heading stays in view for as long as its section does, so it needs room above the row. */
void opf_chart_reveal_row(OpfChartArea *self, guint32 index, guint32 row)
{
  const OpfChartSection *section = opf_chart_section(self, index);
  double top = row_top(self, section, row == OPF_CHART_HEADING ? 0 : row);

  gtk_adjustment_clamp_page(self->pixels, top - heading_height(self, section),
                            top + 2 * self->row_height);
}

/* Sets its edges, and adds it if it is in view. */
static void add_box(OpfChartArea *self, OpfColumns columns, OpfChartBox box)
{
  box.left = MAX((int)(opf_chart_x(columns, box.start) + 0.5), OPF_CHART_MARGIN);
  box.right =
      MIN((int)(opf_chart_x(columns, box.end) + 0.5), OPF_CHART_MARGIN + (int)columns.n_columns);
  if (box.kind == OPF_BOX_SPAN)
    box.right = MAX(box.right, box.left + LEAST_SPAN_WIDTH);
  if (box.kind == OPF_BOX_SPAN || box.right - box.left >= LEAST_BOX_WIDTH)
    g_array_append_val(self->boxes, box);
  else if (box.kind == OPF_BOX_CALL && box.right > box.left)
    g_array_append_val(self->slivers, box);
}

static void add_calls(OpfChartArea *self, guint32 index, guint32 first_row, guint32 end_row)
{
  const OpfTimeChart *chart = self->data->chart;
  OpfChartSection *section = &g_array_index(self->sections, OpfChartSection, index);
  OpfColumns columns = opf_chart_columns(self);
  guint32 above = opf_first_call_row(section->lane);
  g_auto(OpfLaneLayout) layout = opf_lane_lay_out(
      chart, section->lane, columns, MAX(first_row, above) - above, MAX(end_row, above) - above);
  g_autoptr(GArray) chapters = opf_lane_chapters(chart, section->lane, &layout, columns);

  for (guint i = 0; first_row == 0 && i < chapters->len; i++) {
    const OpfChapterBox *box = &g_array_index(chapters, OpfChapterBox, i);
    add_box(self, columns,
            (OpfChartBox){index, 0, .kind = OPF_BOX_CHAPTER, box->start, box->end,
                          .chapter = box->chapter});
  }
  for (guint i = 0; i < layout.calls->len; i++) {
    const OpfCall *call = &g_array_index(layout.calls, OpfCall, i);
    const OpfCall *caller = call->parent == OPF_NONE ? NULL : call - (i - call->parent);
    gboolean fills = caller && caller->first == call->first && caller->last == call->last;

    add_box(self, columns,
            (OpfChartBox){index, above + call->row, .kind = OPF_BOX_CALL, call->start, call->end,
                          fills, .call = *call});
  }
  section->slices = g_steal_pointer(&layout.slices);
}

static void add_spans(OpfChartArea *self, guint32 index, guint32 row)
{
  OpfColumns columns = opf_chart_columns(self);
  g_autoptr(GArray) spans =
      opf_span_row_lay_out(&g_array_index(self->data->chart->span_rows, OpfSpanRow, row), columns);

  for (guint i = 0; i < spans->len; i++) {
    const OpfSpanBox *span = &g_array_index(spans, OpfSpanBox, i);
    add_box(self, columns,
            (OpfChartBox){index, row, .kind = OPF_BOX_SPAN, span->start, span->end, .span = *span});
  }
}

static void add_boxes(OpfChartArea *self, guint32 index)
{
  const OpfChartSection *section = opf_chart_section(self, index);
  double hidden = self->scrolled - row_top(self, section, 0);
  guint32 first_row = (guint32)MAX(hidden / self->row_height, 0);
  guint32 end_row =
      (guint32)CLAMP(ceil((hidden + page_height(self)) / self->row_height), 0, section->n_rows);
  OpfChartBox heading = {index, OPF_CHART_HEADING, 0, gtk_widget_get_allocated_width(self->canvas)};

  g_array_append_val(self->boxes, heading);
  if (section->lane)
    add_calls(self, index, first_row, end_row);
  for (guint32 row = first_row; !section->lane && row < end_row; row++)
    add_spans(self, index, row);
}

void opf_chart_lay_out(OpfChartArea *self)
{
  double top = floor(gtk_adjustment_get_value(self->pixels)), bottom = top + page_height(self);

  if (self->is_laid_out)
    return;
  self->is_laid_out = TRUE;
  self->scrolled = top;
  g_array_set_size(self->boxes, 0);
  g_array_set_size(self->slivers, 0);
  for (guint32 i = 0; i < self->sections->len; i++) {
    OpfChartSection *section = &g_array_index(self->sections, OpfChartSection, i);

    g_clear_pointer(&section->slices, g_array_unref);
    if (section->bottom > top && section->top < bottom)
      add_boxes(self, i);
  }
}

GdkRectangle opf_chart_box_area(OpfChartArea *self, const OpfChartBox *box)
{
  const OpfChartSection *section = opf_chart_section(self, box->section);
  int height = box->kind == OPF_BOX_HEADING ? heading_height(self, section) : self->row_height;
  double shown = self->scrolled;
  double top = box->kind == OPF_BOX_HEADING ? CLAMP(shown, section->top, section->bottom - height)
                                            : row_top(self, section, box->row);

  return (GdkRectangle){box->left, self->ruler_height + (int)(top - shown), box->right - box->left,
                        height};
}

/* A heading comes before the boxes that it may cover. */
const OpfChartBox *opf_chart_box_at(OpfChartArea *self, double x, double y)
{
  const GArray *lists[] = {self->boxes, self->slivers};

  opf_chart_lay_out(self);
  for (gsize list = 0; list < G_N_ELEMENTS(lists) && y >= self->ruler_height; list++) {
    for (guint i = 0; i < lists[list]->len; i++) {
      const OpfChartBox *box = &g_array_index(lists[list], OpfChartBox, i);
      if (x < box->left || x >= box->right)
        continue;
      GdkRectangle area = opf_chart_box_area(self, box);
      if (y >= area.y && y < area.y + area.height)
        return box;
    }
  }
  return NULL;
}
