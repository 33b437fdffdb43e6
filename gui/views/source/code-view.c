#include "views/source/code-view.h"

#include <string.h>

#include "base/brief.h"
#include "views/source/gutter.h"
#include "views/source/heat.h"
#include "views/source/highlight.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

#define FILL_BYTES ((gsize)128 * 1024)
/* Left of the line numbers. */
#define COSTS_POSITION (GTK_SOURCE_VIEW_GUTTER_POSITION_LINES - 10)

struct _OpfCodeView {
  GtkBox parent;
  GtkWidget *note, *note_text, *note_button, *titles, *caption, *scroller, *text;
  GtkTextBuffer *buffer;
  GtkSourceGutterRenderer *columns;
  OpfRowCosts *costs;
  GArray *linked;
  guint32 row;
  gboolean is_steering;  /* the program moves the cursor, not the user */
  gboolean holds_cursor; /* in the middle, until the user takes over */
  guint settle_source;

  char *pending; /* the text, while it goes in */
  const char *unfilled;
  guint fill_source;
};

G_DEFINE_FINAL_TYPE(OpfCodeView, opf_code_view, GTK_TYPE_BOX)

static guint filled_signal, moved_signal;

static char *describe_row(gpointer data, guint32 row)
{
  OpfCodeView *self = data;
  const OpfRowCost *item = opf_row_costs_find(self->costs, row);
  return item ? opf_row_costs_describe(self->costs, item, OPF_SHOWN_EVENTS) : NULL;
}

static void show_row_cost(OpfCodeView *self)
{
  const OpfRowCost *item = opf_row_costs_find(self->costs, self->row);
  g_autofree char *caption = item ? opf_row_costs_describe(self->costs, item, 1) : NULL;
  g_autofree char *description = describe_row(self, self->row);

  gtk_label_set_text(GTK_LABEL(self->caption), caption);
  atk_object_set_description(gtk_widget_get_accessible(self->text), description ? description : "");
  gtk_widget_queue_draw(self->scroller);
}

static void on_cursor_moved(OpfCodeView *self)
{
  GtkTextIter cursor;

  gtk_text_buffer_get_iter_at_mark(self->buffer, &cursor, gtk_text_buffer_get_insert(self->buffer));
  if (self->is_steering || (guint32)gtk_text_iter_get_line(&cursor) == self->row)
    return;
  self->row = (guint32)gtk_text_iter_get_line(&cursor);
  self->holds_cursor = FALSE;
  show_row_cost(self);
  g_signal_emit(self, moved_signal, 0);
}

static void fit_columns(OpfCodeView *self)
{
  guint n_events = opf_heat_fit_events(self->text, self->costs);
  int width = opf_heat_columns_width(self->text, self->costs), height;
  g_autoptr(PangoLayout) layout =
      gtk_widget_create_pango_layout(self->titles, n_events > 1 ? "0\n0" : "0");

  pango_layout_get_pixel_size(layout, NULL, &height);
  gtk_source_gutter_renderer_set_size(self->columns, width);
  gtk_widget_set_size_request(self->titles, width, height);
  gtk_widget_queue_draw(self->titles);
}

/* The text view learns the heights of its lines bit by bit, which moves the cursor's. */
static gboolean settle(gpointer data)
{
  OpfCodeView *self = data;
  GtkAdjustment *down = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->text));
  GtkTextIter cursor;
  int top, height;

  self->settle_source = 0;
  fit_columns(self);
  if (!self->holds_cursor || self->pending)
    return G_SOURCE_REMOVE;
  gtk_text_buffer_get_iter_at_mark(self->buffer, &cursor, gtk_text_buffer_get_insert(self->buffer));
  gtk_text_view_get_line_yrange(GTK_TEXT_VIEW(self->text), &cursor, &top, &height);
  if (height > 0) {
    int lines_above = (int)(gtk_adjustment_get_page_size(down) / height - 0.5) / 2;
    gtk_adjustment_set_value(down, top - lines_above * height);
  }
  return G_SOURCE_REMOVE;
}

static void settle_soon(OpfCodeView *self)
{
  if (!self->settle_source && self->columns)
    self->settle_source = g_idle_add_full(GDK_PRIORITY_REDRAW - 1, settle, self, NULL);
}

static gboolean let_go(OpfCodeView *self)
{
  self->holds_cursor = FALSE;
  return GDK_EVENT_PROPAGATE;
}

void opf_code_view_go_to(OpfCodeView *self, guint32 row)
{
  GtkTextIter start;

  self->row = row;
  gtk_text_buffer_get_iter_at_line(self->buffer, &start, (int)MIN(row, G_MAXINT));
  self->is_steering = TRUE;
  gtk_text_buffer_place_cursor(self->buffer, &start);
  self->is_steering = FALSE;
  self->holds_cursor = TRUE;
  gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(self->text), gtk_text_buffer_get_insert(self->buffer),
                               0, TRUE, 1, 0.5);
  settle_soon(self);
  show_row_cost(self);
}

void opf_code_view_step(OpfCodeView *self, gboolean backward)
{
  guint32 row = opf_row_costs_step(self->costs, self->row, backward);

  if (row != OPF_NONE) {
    opf_code_view_go_to(self, row);
    g_signal_emit(self, moved_signal, 0);
  }
}

static gboolean fill_some(gpointer data)
{
  OpfCodeView *self = data;
  const char *end = strchrnul(self->unfilled + strnlen(self->unfilled, FILL_BYTES), '\n');
  GtkTextIter last;

  gtk_text_buffer_get_end_iter(self->buffer, &last);
  self->is_steering = TRUE;
  gtk_text_buffer_insert(self->buffer, &last, self->unfilled, (int)(end - self->unfilled));
  self->is_steering = FALSE;
  self->unfilled = end;
  if (*end)
    return G_SOURCE_CONTINUE;

  self->fill_source = 0;
  g_clear_pointer(&self->pending, g_free);
  opf_code_view_go_to(self, self->row);
  g_signal_emit(self, filled_signal, 0);
  return G_SOURCE_REMOVE;
}

void opf_code_view_take_text(OpfCodeView *self, char *text)
{
  g_clear_handle_id(&self->fill_source, g_source_remove);
  g_free(self->pending);
  self->unfilled = self->pending = text;
  self->row = 0;
  self->is_steering = TRUE;
  gtk_text_buffer_set_text(self->buffer, "", 0);
  opf_code_view_take_linked_rows(self, NULL);
  if (fill_some(self))
    self->fill_source = g_idle_add_full(GDK_PRIORITY_REDRAW + 1, fill_some, self, NULL);
}

void opf_code_view_take_costs(OpfCodeView *self, OpfRowCosts *costs)
{
  g_clear_pointer(&self->costs, opf_row_costs_free);
  self->costs = costs;
  fit_columns(self);
  show_row_cost(self);
}

void opf_code_view_take_linked_rows(OpfCodeView *self, GArray *rows)
{
  g_clear_pointer(&self->linked, g_array_unref);
  self->linked = rows;
  gtk_widget_queue_draw(self->text);
}

/* GTK complains if an action meets another's target, even for a moment. */
static void offer_remedy(GtkActionable *button, const OpfRemedy *remedy)
{
  g_autofree char *action = NULL;
  g_autoptr(GVariant) target = NULL;

  g_action_parse_detailed_name(remedy->action, &action, &target, NULL);
  gtk_button_set_label(GTK_BUTTON(button), remedy->label);
  gtk_actionable_set_action_name(button, NULL);
  gtk_actionable_set_action_target_value(button, target);
  gtk_actionable_set_action_name(button, action);
}

void opf_code_view_set_note(OpfCodeView *self, const char *text, GtkMessageType type,
                            const OpfRemedy *remedy)
{
  gtk_widget_set_visible(self->note, text != NULL);
  gtk_label_set_text(GTK_LABEL(self->note_text), text);
  gtk_widget_set_tooltip_text(self->note_text, text);
  opf_widget_set_class(self->note, "caution", type == GTK_MESSAGE_WARNING);
  gtk_widget_set_visible(self->note_button, remedy != NULL);
  if (remedy)
    offer_remedy(GTK_ACTIONABLE(self->note_button), remedy);
}

GtkSourceView *opf_code_view_get_text_view(OpfCodeView *self)
{
  return GTK_SOURCE_VIEW(self->text);
}

guint32 opf_code_view_get_row(OpfCodeView *self)
{
  return self->row;
}

static int compare_rows(gconstpointer first, gconstpointer second)
{
  guint32 a = *(const guint32 *)first, b = *(const guint32 *)second;
  return (a > b) - (a < b);
}

static void paint_row(OpfCodeView *self, cairo_t *cr, guint32 row, const GdkRectangle *area)
{
  opf_heat_paint_row(cr, self->costs, row, area);
  opf_cairo_set_colour(cr, opf_theme_of(self->text).accent);
  if (row == self->row) {
    cairo_set_line_width(cr, 1);
    cairo_rectangle(cr, area->x + 0.5, area->y + 0.5, area->width - 1, area->height - 1);
    cairo_stroke(cr);
  }
  if (row == self->row ||
      (self->linked && g_array_binary_search(self->linked, &row, compare_rows, NULL))) {
    cairo_rectangle(cr, area->x, area->y, 3, area->height);
    cairo_fill(cr);
  }
}

static gboolean on_draw_rows(OpfCodeView *self, cairo_t *cr)
{
  GtkTextView *view = GTK_TEXT_VIEW(self->text);
  GdkRectangle visible, area;
  GtkTextIter line;

  gtk_text_view_get_visible_rect(view, &visible);
  gtk_text_view_get_line_at_y(view, &line, visible.y, NULL);
  area.width = visible.width;
  do {
    int top;
    gtk_text_view_get_line_yrange(view, &line, &top, &area.height);
    gtk_text_view_buffer_to_window_coords(view, GTK_TEXT_WINDOW_WIDGET, visible.x, top, &area.x,
                                          &area.y);
    paint_row(self, cr, (guint32)gtk_text_iter_get_line(&line), &area);
  } while (area.height > 0 && area.y < visible.height && gtk_text_iter_forward_line(&line));
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_draw_titles(OpfCodeView *self, cairo_t *cr)
{
  GtkStyleContext *style = gtk_widget_get_style_context(self->titles);
  GdkRGBA colour;

  gtk_style_context_get_color(style, gtk_style_context_get_state(style), &colour);
  gdk_cairo_set_source_rgba(cr, &colour);
  opf_heat_paint_titles(self->text, self->titles, cr, self->costs);
  return GDK_EVENT_PROPAGATE;
}

static gboolean on_draw_marks(OpfCodeView *self, cairo_t *cr, GtkWidget *scrollbar)
{
  opf_heat_paint_marks(scrollbar, cr, self->costs,
                       (guint32)gtk_text_buffer_get_line_count(self->buffer));
  return GDK_EVENT_PROPAGATE;
}

static void paint_columns(gpointer data, cairo_t *cr, guint32 row, const GdkRectangle *area)
{
  OpfCodeView *self = data;
  opf_heat_paint_columns(self->text, cr, self->costs, row, area);
}

static void on_style_updated(OpfCodeView *self)
{
  if (!self->columns)
    return;
  opf_highlight_for_theme(GTK_TEXT_VIEW(self->text));
  fit_columns(self);
}

static void opf_code_view_destroy(GtkWidget *widget)
{
  OpfCodeView *self = OPF_CODE_VIEW(widget);

  self->columns = NULL;
  self->is_steering = TRUE;
  g_clear_handle_id(&self->settle_source, g_source_remove);
  g_clear_handle_id(&self->fill_source, g_source_remove);
  g_clear_pointer(&self->pending, g_free);
  g_clear_pointer(&self->costs, opf_row_costs_free);
  g_clear_pointer(&self->linked, g_array_unref);
  GTK_WIDGET_CLASS(opf_code_view_parent_class)->destroy(widget);
}

/* A line that runs past the edge is shown whole. */
static gboolean on_line_tooltip(GtkTextView *view, int x, int y, gboolean by_keyboard,
                                GtkTooltip *tooltip)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
  GtkTextIter start, end;
  GdkRectangle shown, last;

  gtk_text_view_get_visible_rect(view, &shown);
  gtk_text_view_window_to_buffer_coords(view, GTK_TEXT_WINDOW_WIDGET, x, y, &x, &y);
  if (by_keyboard)
    gtk_text_buffer_get_iter_at_mark(buffer, &start, gtk_text_buffer_get_insert(buffer));
  else if (x >= shown.x)
    gtk_text_view_get_line_at_y(view, &start, y, NULL);
  else
    return FALSE;
  gtk_text_iter_set_line_offset(&start, 0);
  end = start;
  if (!gtk_text_iter_ends_line(&end))
    gtk_text_iter_forward_to_line_end(&end);
  gtk_text_view_get_iter_location(view, &end, &last);
  if (last.x <= shown.x + shown.width)
    return FALSE;

  g_autofree char *line = gtk_text_iter_get_text(&start, &end);
  g_autofree char *plain = opf_text_brief(g_strstrip(line));
  gtk_tooltip_set_text(tooltip, plain);
  return TRUE;
}

static void opf_code_view_class_init(OpfCodeViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->destroy = opf_code_view_destroy;
  g_type_ensure(GTK_SOURCE_TYPE_VIEW);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              OPF_RESOURCE("views/source/code-view.ui"));
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, note);
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, note_text);
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, note_button);
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, titles);
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, caption);
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, scroller);
  gtk_widget_class_bind_template_child(widget_class, OpfCodeView, text);
  gtk_widget_class_bind_template_callback(widget_class, on_draw_titles);
  gtk_widget_class_bind_template_callback(widget_class, on_draw_rows);
  gtk_widget_class_bind_template_callback(widget_class, on_style_updated);
  filled_signal = g_signal_new("filled", OPF_TYPE_CODE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 0);
  moved_signal = g_signal_new("moved", OPF_TYPE_CODE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 0);
}

static void opf_code_view_init(OpfCodeView *self)
{
  const GConnectFlags after = G_CONNECT_SWAPPED | G_CONNECT_AFTER;

  gtk_widget_init_template(GTK_WIDGET(self));
  self->buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->text));
  g_object_set(self->buffer, "max-undo-levels", 0, "highlight-matching-brackets", FALSE, NULL);
  self->columns = opf_gutter_add(GTK_SOURCE_VIEW(self->text), COSTS_POSITION, paint_columns,
                                 describe_row, self);
  g_signal_connect_object(self->buffer, "notify::cursor-position", G_CALLBACK(on_cursor_moved),
                          self, after);

  GtkWidget *scrollbar = gtk_scrolled_window_get_vscrollbar(GTK_SCROLLED_WINDOW(self->scroller));
  g_signal_connect_object(scrollbar, "draw", G_CALLBACK(on_draw_marks), self, after);
  g_signal_connect_swapped(scrollbar, "change-value", G_CALLBACK(let_go), self);
  g_signal_connect(self->text, "query-tooltip", G_CALLBACK(on_line_tooltip), NULL);
  g_signal_connect_swapped(self->text, "scroll-event", G_CALLBACK(let_go), self);
  g_signal_connect_object(gtk_range_get_adjustment(GTK_RANGE(scrollbar)), "changed",
                          G_CALLBACK(settle_soon), self, after);
  g_signal_connect_object(gtk_scrollable_get_hadjustment(GTK_SCROLLABLE(self->text)), "changed",
                          G_CALLBACK(settle_soon), self, after);
  on_style_updated(self);
}
