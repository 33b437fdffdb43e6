/* The chosen box, and what can be done with it. */
#include "config.h"

#include <glib/gi18n.h>

#include "state/moments.h"
#include "views/time-chart/chart-private.h"
#include "widgets/function-menu.h"
#include "widgets/menu.h"

guint32 opf_chart_find_section(OpfChartArea *self, guint32 key)
{
  for (guint32 i = 0; i < self->sections->len; i++)
    if (opf_chart_section(self, i)->key == key)
      return i;
  return OPF_NONE;
}

guint opf_chart_find_cursor(OpfChartArea *self)
{
  OpfChartPlace cursor = self->cursor;

  opf_chart_lay_out(self);
  for (guint i = 0; cursor.is_set && i < self->boxes->len; i++) {
    const OpfChartBox *box = opf_chart_box(self, i);
    if (box->row == cursor.row && opf_chart_section(self, box->section)->key == cursor.key &&
        (box->kind == OPF_BOX_HEADING || cursor.time == box->start ||
         (cursor.time > box->start && cursor.time < box->end)))
      return i;
  }
  return OPF_NO_ITEM;
}

static void select_call(OpfChartArea *self, const OpfCall *call)
{
  const OpfTree *tree = self->data->chart->tree;
  guint32 node = opf_call_node(call);
  g_auto(GStrv) path = opf_tree_path(tree, node);

  self->is_selecting = TRUE;
  opf_state_select_path(self->state, opf_tree_function(tree, node), (const char *const *)path);
  self->is_selecting = FALSE;
}

void opf_chart_choose(OpfChartArea *self, OpfChartBox box)
{
  OpfColumns columns = opf_chart_columns(self);
  gboolean is_heading = box.kind == OPF_BOX_HEADING;
  guint64 start = is_heading ? columns.from : CLAMP(columns.from, box.start, box.end);
  guint64 end = is_heading ? columns.to : CLAMP(columns.to, box.start, box.end);

  self->cursor = (OpfChartPlace){TRUE, opf_chart_section(self, box.section)->key, box.row,
                                 start + (end - start) / 2};
  /* The box would soon have moved out of view. */
  if (self->is_following && !is_heading)
    opf_chart_tell_move(self, OPF_CHART_MOVE_WITHIN);
  if (box.kind == OPF_BOX_CALL)
    select_call(self, &box.call);
  opf_canvas_announce(OPF_CANVAS(self->canvas));
  gtk_widget_queue_draw(self->canvas);
}

gboolean opf_chart_open(OpfChartArea *self, OpfChartBox box)
{
  if (box.kind == OPF_BOX_HEADING) {
    if (opf_chart_section(self, box.section)->can_shrink)
      opf_chart_toggle_section(self, box.section);
    opf_canvas_announce(OPF_CANVAS(self->canvas));
    return TRUE;
  }
  if (box.kind != OPF_BOX_CALL || self->data->chart->nodes[opf_call_node(&box.call)].n_folded == 0)
    return FALSE;
  g_signal_emit_by_name(self, "unfold", opf_call_node(&box.call));
  return TRUE;
}

/* A call's box ends at the edges of the view, and is only as exact as a pixel. */
static void get_true_times(OpfChartArea *self, const OpfChartBox *box, guint64 *start, guint64 *end)
{
  *start = box->start;
  *end = box->end;
  if (box->kind == OPF_BOX_CALL) {
    OpfCallFacts facts =
        opf_call_facts(self->data->chart, opf_chart_section(self, box->section)->lane, &box->call);
    *start = facts.start;
    *end = facts.end;
  }
}

void opf_chart_filter_by_box(OpfChartArea *self, OpfChartBox box)
{
  guint64 start, end;

  if (box.kind == OPF_BOX_HEADING)
    return;
  get_true_times(self, &box, &start, &end);
  if (box.kind == OPF_BOX_SPAN && box.span.count == 1 && start < end) {
    const OpfSpanNotes *notes = &self->data->chart->span_notes;
    const OpfSpan *span = &notes->profile->spans[box.span.span];

    /* The cursor stays on the span, though its function is selected. */
    self->is_selecting = TRUE;
    opf_moments_show(self->state, span, opf_span_site(notes, span));
    self->is_selecting = FALSE;
  } else {
    opf_chart_filter_by_time(self, start, end);
  }
}

void opf_chart_activate(OpfChartArea *self, OpfChartBox box)
{
  guint64 start, end;

  if (opf_chart_open(self, box))
    return;
  get_true_times(self, &box, &start, &end);
  if (start < end)
    opf_chart_zoom_to(self, start, end);
  else
    opf_chart_area_zoom_in(self);
  opf_canvas_announce(OPF_CANVAS(self->canvas));
}

void opf_chart_show_menu(OpfChartArea *self, OpfChartBox box, gboolean at_pointer)
{
  g_autoptr(GMenu) menu = g_menu_new();
  GdkRectangle area = opf_chart_box_area(self, &box);

  if (box.kind == OPF_BOX_HEADING)
    return;
  /* The menu's actions find the box by the cursor, which cannot be on a sliver. */
  if (opf_chart_find_cursor(self) != OPF_NO_ITEM)
    g_menu_append(menu, _("Filter by This _Time"), "chart.filter");
  if (box.kind == OPF_BOX_CALL)
    opf_function_menu_popup(self->canvas, G_MENU_MODEL(menu), at_pointer ? NULL : &area);
  else
    opf_menu_popup(self->canvas, G_MENU_MODEL(menu), at_pointer ? NULL : &area);
}

static guint32 find_selected_node(OpfChartArea *self)
{
  const OpfSelection *selection = opf_state_get_selection(self->state);
  const OpfTree *tree = self->data->chart->tree;
  gboolean is_found = FALSE;
  guint32 node = selection->path
                     ? opf_tree_find_path(tree, (const char *const *)selection->path, &is_found)
                     : OPF_NONE;

  return is_found ? node : opf_tree_find_function(tree, selection->function);
}

static gboolean point_at_box_of(OpfChartArea *self, guint32 head)
{
  opf_chart_lay_out(self);
  for (guint i = 0; i < self->boxes->len; i++) {
    const OpfChartBox *box = opf_chart_box(self, i);
    if (box->kind == OPF_BOX_CALL && opf_call_node(&box->call) == head) {
      self->cursor = (OpfChartPlace){TRUE, opf_chart_section(self, box->section)->key, box->row,
                                     opf_chart_time_at(self, (box->left + box->right) / 2.0)};
      return TRUE;
    }
  }
  return FALSE;
}

static void point_at_slice(OpfChartArea *self, guint32 index, guint32 slice, guint32 head)
{
  const OpfChartNode *nodes = self->data->chart->nodes;
  OpfChartSection section = *opf_chart_section(self, index);
  const OpfSlice *first = &section.lane->slices.items[slice];
  guint32 row = opf_first_call_row(section.lane) + nodes[head].level - 1;
  guint64 time = opf_slice_start(&section.lane->slices, slice);
  OpfColumns columns = opf_chart_columns(self);
  double length = (double)(columns.to - columns.from);

  if (first->graft >= head && first->graft < self->data->chart->tree->nodes[head].end)
    row += nodes[first->node].level;
  if (row >= section.n_rows)
    opf_chart_toggle_section(self, index);
  opf_chart_reveal_row(self, index, row);
  if (point_at_box_of(self, head))
    return;
  if (first->end <= columns.from || time >= columns.to)
    opf_chart_show_times(self, (double)(time - opf_chart_profile(self)->start) - length / 4,
                         length);
  self->cursor = (OpfChartPlace){TRUE, section.key, row, time};
}

/* Goes to the first call of `node` between two times. */
static gboolean point_at_first_call(OpfChartArea *self, guint32 node, guint64 from, guint64 to)
{
  const OpfTimeChart *chart = self->data->chart;

  for (guint32 i = 0; i < self->sections->len; i++) {
    const OpfChartLane *lane = opf_chart_section(self, i)->lane;
    guint32 slice =
        lane ? opf_slices_find_node(&lane->slices, chart->tree, node, from, to) : OPF_NONE;
    if (slice != OPF_NONE) {
      point_at_slice(self, i, slice, chart->nodes[node].head);
      return TRUE;
    }
  }
  return FALSE;
}

/* For a function that was chosen elsewhere. It leaves the times in view only if it must, and never
 * while they are a range that the user chose. */
void opf_chart_reveal_selection(OpfChartArea *self)
{
  const OpfTimeChart *chart = self->data->chart;
  guint32 node = find_selected_node(self);
  OpfColumns columns = opf_chart_columns(self);

  if (node == OPF_NONE || node == OPF_ROOT || point_at_box_of(self, chart->nodes[node].head) ||
      point_at_first_call(self, node, columns.from, columns.to))
    return;
  if (self->query_from == 0 && self->query_to == OPF_TIME_END)
    point_at_first_call(self, node, 0, OPF_TIME_END);
}
