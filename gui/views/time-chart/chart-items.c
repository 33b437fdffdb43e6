/* The chart's boxes in words, for tooltips and screen readers. */
#include "config.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/span-text.h"
#include "present/messages/time-chart-text.h"
#include "query/names.h"
#include "views/time-chart/chart-private.h"

/* A tooltip's later lines are small print, and a screen reader's name ends before them. */
#define N_MAIN_LINES 3

char *opf_chart_section_offer(const OpfChartSection *section)
{
  guint hidden = section->depth - section->n_rows;

  if (hidden > 0)
    return g_strdup_printf(ngettext("Show %u more row", "Show %u more rows", hidden), hidden);
  return section->can_shrink ? g_strdup(_("Show fewer rows")) : NULL;
}

static void describe_heading(const OpfTimeChart *chart, const OpfChartSection *section,
                             GPtrArray *lines)
{
  if (section->lane) {
    g_ptr_array_add(lines, opf_lane_title(chart, section->lane));
    g_ptr_array_add(lines, opf_lane_summary(chart, section->lane));
  } else {
    g_ptr_array_add(lines, opf_span_rows_title(chart->span_rows));
  }
  if (section->can_shrink)
    g_ptr_array_add(lines, opf_chart_section_offer(section));
}

static GPtrArray *describe(OpfChartArea *self, const OpfChartBox *box)
{
  const OpfTimeChart *chart = self->data->chart;
  const OpfChartSection *section = opf_chart_section(self, box->section);
  const OpfProfile *profile = opf_chart_profile(self);
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

  if (box->kind == OPF_BOX_HEADING) {
    describe_heading(chart, section, lines);
  } else if (box->kind == OPF_BOX_CHAPTER) {
    g_ptr_array_add(lines, g_strdup(opf_chapter_title(box->chapter)));
    g_ptr_array_add(lines, opf_stretch_text(profile, box->start, box->end));
  } else if (box->kind == OPF_BOX_CALL) {
    g_ptr_array_add(lines, opf_call_title(chart, &box->call));
    opf_call_describe(chart, section->lane, &box->call, lines);
    if (chart->nodes[opf_call_node(&box->call)].n_folded > 0)
      g_ptr_array_add(lines, g_strdup(_("Click or press Enter to unfold.")));
  } else {
    g_ptr_array_add(lines, opf_span_title(&chart->span_notes, &profile->spans[box->span.span]));
    opf_span_box_describe(&chart->span_notes, &box->span, lines);
  }
  return lines;
}

char *opf_chart_tooltip_markup(OpfChartArea *self, const OpfChartBox *box)
{
  g_autoptr(GPtrArray) lines = describe(self, box);
  GString *markup = g_string_new(NULL);

  for (guint i = 0; i < lines->len; i++) {
    g_autofree char *line = opf_text_brief_markup(lines->pdata[i]);
    const char *style = i < N_MAIN_LINES ? "" : "size='small' alpha='75%'";
    g_string_append_printf(markup, "%s<span %s>%s</span>", i > 0 ? "\n" : "",
                           i > 0 ? style : "weight='bold'", line);
  }
  return g_string_free(markup, FALSE);
}

static void append_lines(GString *text, const GPtrArray *lines, guint first, guint end)
{
  for (guint i = first; i < MIN(end, lines->len); i++) {
    g_autofree char *line = opf_text_brief(lines->pdata[i]);
    g_string_append_printf(text, "%s%s", text->len > 0 ? "; " : "", line);
  }
}

static const OpfChartBox *box_of(gpointer area, guint index)
{
  opf_chart_lay_out(area);
  return opf_chart_box(area, index);
}

static guint count(gpointer area)
{
  opf_chart_lay_out(area);
  return ((OpfChartArea *)area)->boxes->len;
}

static guint find_cursor(gpointer area)
{
  return opf_chart_find_cursor(area);
}

static char *get_name(gpointer area, guint index)
{
  OpfChartArea *self = area;
  const OpfChartBox *box = box_of(self, index);
  g_autoptr(GPtrArray) lines = describe(self, box);
  gboolean is_call = box->kind == OPF_BOX_CALL;
  g_autofree char *name = is_call ? opf_display_name(lines->pdata[0]) : NULL;
  GString *text = g_string_new(name);

  append_lines(text, lines, is_call ? 1 : 0, N_MAIN_LINES);
  if (is_call) {
    g_string_append(text, "; ");
    /* Translators: how deep in the stack a function is. */
    g_string_append_printf(text, _("level %u"), box->call.row + 1);
  }
  if (is_call && self->data->matched && self->data->matched[opf_call_node(&box->call)])
    g_string_append_printf(text, "; %s", _("Matches the search"));
  return g_string_free(text, FALSE);
}

static char *get_description(gpointer area, guint index)
{
  g_autoptr(GPtrArray) lines = describe(area, box_of(area, index));
  GString *text = g_string_new(NULL);

  append_lines(text, lines, N_MAIN_LINES, lines->len);
  return g_string_free(text, FALSE);
}

/* A box comes after its caller, and after its heading. */
static guint find_parent(gpointer area, guint index)
{
  const OpfChartBox *box = box_of(area, index);

  while (box->kind != OPF_BOX_HEADING && index-- > 0) {
    const OpfChartBox *other = opf_chart_box(area, index);
    if (other->kind == OPF_BOX_HEADING ||
        (box->kind == OPF_BOX_CALL && other->kind == OPF_BOX_CALL && other->row + 1 == box->row))
      return index;
  }
  return OPF_NO_ITEM;
}

static gboolean locate(gpointer area, guint index, GdkRectangle *place)
{
  *place = opf_chart_box_area(area, box_of(area, index));
  return TRUE;
}

static gboolean is_selected(gpointer area, guint index)
{
  return opf_chart_find_cursor(area) == index;
}

static void go_to(gpointer area, guint index)
{
  opf_chart_choose(area, *box_of(area, index));
}

static void set_selected(gpointer area, guint index, gboolean selected)
{
  OpfChartArea *self = area;

  if (selected) {
    go_to(self, index);
  } else {
    self->cursor.is_set = FALSE;
    opf_state_select(self->state, OPF_NONE);
    gtk_widget_queue_draw(self->canvas);
  }
}

static void activate(gpointer area, guint index)
{
  OpfChartBox box = *box_of(area, index);

  opf_chart_choose(area, box);
  opf_chart_activate(area, box);
}

static void filter(gpointer area, guint index)
{
  opf_chart_filter_by_box(area, *box_of(area, index));
}

static void show_menu(gpointer area, guint index)
{
  OpfChartBox box = *box_of(area, index);

  opf_chart_choose(area, box);
  opf_chart_show_menu(area, box, FALSE);
}

GtkWidget *opf_chart_new_canvas(OpfChartArea *self)
{
  static const OpfCanvasAction actions[] = {
      {"click", N_("Select the frame"), NULL, go_to},
      {"zoom", N_("Zoom in"), "Return", activate},
      {"filter", N_("Filter by its time"), "space", filter},
      {"menu", N_("Show the frame’s menu"), "<Shift>F10", show_menu},
  };
  static const OpfCanvasItems items = {
      .count = count,
      .cursor = find_cursor,
      .name = get_name,
      .description = get_description,
      .parent = find_parent,
      .locate = locate,
      .is_selected = is_selected,
      .go_to = go_to,
      .set_selected = set_selected,
      .actions = actions,
      .n_actions = G_N_ELEMENTS(actions),
  };

  return opf_canvas_new(_("Time chart"),
                        _("Left and Right go through the calls in the order of time. Down goes to "
                          "a callee. Enter zooms in, and Escape zooms out."),
                        &items, self);
}
