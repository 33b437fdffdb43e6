#include "config.h"

#include "views/marks/frame-chart.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/colours/span-colours.h"
#include "present/messages/amounts.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

/* In pixels. Where frames crowd, a slot shows the longest of them. */
#define SLOT_WIDTH 4
#define GAP 1
#define LABEL_GAP 6
/* How many slots beside a bar the pointer may be. */
#define REACH 2
#define HEIGHT_IN_LINES 4

struct _OpfFrameChart {
  GtkDrawingArea parent;
  OpfMarks *marks;
  char *budget;
  const OpfSpan **slots; /* NULL until they are needed */
  guint n_slots;
};

G_DEFINE_FINAL_TYPE(OpfFrameChart, opf_frame_chart, GTK_TYPE_DRAWING_AREA)

static void fill_slots(OpfFrameChart *self)
{
  int room = gtk_widget_get_allocated_width(GTK_WIDGET(self)) -
             opf_string_width(self, self->budget) - LABEL_GAP;
  guint n_slots = (guint)MAX(room / SLOT_WIDTH, 1);

  if (self->slots && n_slots == self->n_slots)
    return;
  g_free((gpointer)self->slots);
  self->slots = opf_marks_worst_frames(self->marks, n_slots);
  self->n_slots = n_slots;
}

static void draw_budget(OpfFrameChart *self, cairo_t *cr, const OpfTheme *theme, int height)
{
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self), self->budget);
  double y = round(height * (1 - opf_frame_height(self->marks, self->marks->frame_summary.budget)));
  double end = (double)self->n_slots * SLOT_WIDTH;

  opf_theme_set_ink(theme, cr, 0.6);
  cairo_set_line_width(cr, 1);
  cairo_set_dash(cr, (const double[]){4, 3}, 2, 0);
  cairo_move_to(cr, 0, y + 0.5);
  cairo_line_to(cr, end, y + 0.5);
  cairo_stroke(cr);
  cairo_move_to(cr, end + LABEL_GAP, y - (opf_line_height(self) >> 1));
  pango_cairo_show_layout(cr, layout);
  opf_theme_set_ink(theme, cr, 0.2);
  cairo_rectangle(cr, 0, height, end, 1);
  cairo_fill(cr);
}

static gboolean draw(GtkWidget *widget, cairo_t *cr)
{
  OpfFrameChart *self = OPF_FRAME_CHART(widget);
  OpfTheme theme = opf_theme_of(widget);
  int height = gtk_widget_get_allocated_height(widget) - 1;

  if (!self->marks)
    return GDK_EVENT_PROPAGATE;
  fill_slots(self);
  for (guint i = 0; i < self->n_slots; i++) {
    const OpfSpan *frame = self->slots[i];
    if (!frame)
      continue;
    double length = MAX(round(height * opf_frame_height(self->marks, opf_mark_duration(frame))), 1);
    OpfColour fill = opf_palette_span(frame, self->marks->frame_summary.budget, theme.dark);
    opf_cairo_set_colour(cr, opf_theme_mark(&theme, fill));
    cairo_rectangle(cr, (double)i * SLOT_WIDTH, height - length, SLOT_WIDTH - GAP, length);
    cairo_fill(cr);
  }
  draw_budget(self, cr, &theme, height);
  return GDK_EVENT_PROPAGATE;
}

/* The nearest, or NULL. */
static const OpfSpan *frame_at(OpfFrameChart *self, double x)
{
  int slot = (int)(x / SLOT_WIDTH);

  if (!self->marks)
    return NULL;
  fill_slots(self);
  for (int distance = 0; distance <= REACH; distance++)
    for (int i = slot - distance; i <= slot + distance; i += MAX(2 * distance, 1))
      if (i >= 0 && i < (int)self->n_slots && self->slots[i])
        return self->slots[i];
  return NULL;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
  OpfFrameChart *self = OPF_FRAME_CHART(widget);
  const OpfSpan *frame = frame_at(self, x);

  if (!frame)
    return FALSE;
  g_autofree char *duration = opf_format_duration((double)opf_mark_duration(frame));
  g_autofree char *start = opf_format_duration(opf_mark_start(self->marks, frame));
  g_autofree char *text =
      /* Translators: a frame on the screen, its duration, and when it began. */
      g_strdup_printf(_("A frame of %s, at %s\nClick to show its samples"), duration, start);
  gtk_tooltip_set_text(tooltip, text);
  return TRUE;
}

static gboolean button_press(GtkWidget *widget, GdkEventButton *event)
{
  const OpfSpan *frame = frame_at(OPF_FRAME_CHART(widget), event->x);

  if (!frame || event->type != GDK_BUTTON_PRESS || event->button != GDK_BUTTON_PRIMARY)
    return GDK_EVENT_PROPAGATE;
  g_signal_emit_by_name(widget, "chosen", frame);
  return GDK_EVENT_STOP;
}

static void get_preferred_height(GtkWidget *widget, int *minimum, int *natural)
{
  *minimum = *natural = HEIGHT_IN_LINES * opf_line_height(widget);
}

static void forget_marks(OpfFrameChart *self)
{
  g_clear_pointer(&self->marks, opf_marks_unref);
  g_clear_pointer(&self->budget, g_free);
  g_free((gpointer)g_steal_pointer(&self->slots));
}

void opf_frame_chart_set_marks(OpfFrameChart *self, const OpfMarks *marks)
{
  OpfMarks *kept = marks ? opf_marks_ref(marks) : NULL;

  forget_marks(self);
  self->marks = kept;
  self->budget = marks ? opf_format_duration((double)marks->frame_summary.budget) : NULL;
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

OpfFrameChart *opf_frame_chart_new(void)
{
  return g_object_new(OPF_TYPE_FRAME_CHART, "visible", TRUE, "has-tooltip", TRUE, "events",
                      GDK_BUTTON_PRESS_MASK, NULL);
}

static void opf_frame_chart_finalize(GObject *object)
{
  forget_marks(OPF_FRAME_CHART(object));
  G_OBJECT_CLASS(opf_frame_chart_parent_class)->finalize(object);
}

static void opf_frame_chart_class_init(OpfFrameChartClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = opf_frame_chart_finalize;
  widget_class->draw = draw;
  widget_class->query_tooltip = query_tooltip;
  widget_class->button_press_event = button_press;
  widget_class->get_preferred_height = get_preferred_height;
  gtk_widget_class_set_accessible_role(widget_class, ATK_ROLE_CHART);
  g_signal_new("chosen", OPF_TYPE_FRAME_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               1, G_TYPE_POINTER);
}

static void opf_frame_chart_init(OpfFrameChart *self)
{
  opf_widget_set_accessible_name(self, _("Frame times"));
}
