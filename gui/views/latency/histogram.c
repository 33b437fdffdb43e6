#include "config.h"

#include "views/latency/histogram.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/colours/span-colours.h"
#include "present/messages/instants.h"
#include "present/messages/latency-text.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

#define BARS 100
#define LEAST_HEIGHT 44
#define TICK_LENGTH 3
/* A click may miss a narrow bar by so many pixels. */
#define REACH 6

struct _OpfHistogram {
  GtkBox parent;
  OpfTimingKind kind;
  GtkWidget *title, *area;
  OpfBars bars;
  guint64 median, least_outlier;
};

G_DEFINE_FINAL_TYPE(OpfHistogram, opf_histogram, GTK_TYPE_BOX)

static guint chosen_signal;

static guint64 edge_of(const OpfHistogram *self, guint bar)
{
  return self->bars.start + bar * self->bars.width;
}

static gboolean has_outlier(const OpfHistogram *self, guint bar)
{
  return edge_of(self, bar + 1) > self->least_outlier && edge_of(self, bar) > self->median;
}

static double bar_width(const OpfHistogram *self)
{
  return (double)gtk_widget_get_allocated_width(self->area) / self->bars.n_bars;
}

static void draw_ruler(const OpfHistogram *self, cairo_t *cr, const OpfTheme *theme, double base)
{
  const OpfBars *bars = &self->bars;
  g_autofree char *widest = opf_bar_edge_text(bars, bars->n_bars);
  double room = 1.8 * opf_string_width(self->area, widest);
  guint64 step = opf_tick_step(MAX(room / bar_width(self), 1) * (double)bars->width);
  int width = gtk_widget_get_allocated_width(self->area);

  opf_theme_set_ink(theme, cr, 0.3);
  cairo_rectangle(cr, 0, base, width, 1);
  cairo_fill(cr);
  opf_theme_set_ink(theme, cr, 0.7);
  for (guint bar = 0; bar <= bars->n_bars; bar++) {
    if (edge_of(self, bar) % step != 0)
      continue;
    g_autofree char *text = opf_bar_edge_text(bars, bar);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(self->area, text);
    double x = MIN(floor(bar * bar_width(self)), width - 1);
    int text_width = opf_string_width(self->area, text);

    cairo_rectangle(cr, x, base, 1, TICK_LENGTH);
    cairo_fill(cr);
    cairo_move_to(cr, CLAMP(x - text_width / 2.0, 0, MAX(width - text_width, 0)),
                  base + TICK_LENGTH);
    pango_cairo_show_layout(cr, layout);
  }
}

static gboolean draw(OpfHistogram *self, cairo_t *cr)
{
  OpfTheme theme = opf_theme_of(self->area);
  double base =
      gtk_widget_get_allocated_height(self->area) - opf_line_height(self->area) - TICK_LENGTH;

  if (!self->bars.counts)
    return GDK_EVENT_PROPAGATE;
  for (guint bar = 0; bar < self->bars.n_bars; bar++) {
    double height = ceil(base * opf_bars_height(&self->bars, self->bars.counts[bar]));
    double left = floor(bar * bar_width(self)), right = floor((bar + 1) * bar_width(self));

    opf_cairo_set_colour(cr, opf_theme_mark(&theme, has_outlier(self, bar)
                                                        ? opf_palette_late(theme.dark)
                                                        : theme.accent));
    cairo_rectangle(cr, left, base - height, MAX(right - left - 1, 1), height);
    cairo_fill(cr);
  }
  draw_ruler(self, cr, &theme, base);
  return GDK_EVENT_PROPAGATE;
}

/* The nearest bar that is not empty, or OPF_NONE. */
static guint bar_at(const OpfHistogram *self, double x)
{
  guint nearest = OPF_NONE;
  double least = bar_width(self) / 2 + REACH;

  for (guint bar = 0; self->bars.counts && bar < self->bars.n_bars; bar++) {
    double distance = fabs((bar + 0.5) * bar_width(self) - x);
    if (self->bars.counts[bar] > 0 && distance < least) {
      nearest = bar;
      least = distance;
    }
  }
  return nearest;
}

static gboolean on_tooltip(OpfHistogram *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip)
{
  guint bar = bar_at(self, x);

  if (bar == OPF_NONE)
    return FALSE;
  double count = self->bars.counts[bar];
  g_autofree char *from = opf_bar_edge_text(&self->bars, bar);
  g_autofree char *to = opf_bar_edge_text(&self->bars, bar + 1);
  g_autofree char *text =
      /* Translators: how often a period or a delay was between two durations. */
      g_strdup_printf(ngettext("%'.0f time between %s and %s", "%'.0f times between %s and %s",
                               (gulong)MIN(count, G_MAXINT)),
                      count, from, to);
  gtk_tooltip_set_text(tooltip, text);
  return TRUE;
}

static gboolean on_press(OpfHistogram *self, const GdkEventButton *event)
{
  guint bar = bar_at(self, event->x);

  if (event->type != GDK_BUTTON_PRESS || event->button != GDK_BUTTON_PRIMARY || bar == OPF_NONE ||
      !has_outlier(self, bar))
    return GDK_EVENT_PROPAGATE;
  g_signal_emit(self, chosen_signal, 0, edge_of(self, bar + 1));
  return GDK_EVENT_STOP;
}

void opf_histogram_set(OpfHistogram *self, const OpfDistribution *times, guint64 least_outlier)
{
  opf_bars_clear(&self->bars);
  gtk_widget_set_visible(GTK_WIDGET(self), times && times->count > 0);
  if (!times || times->count == 0)
    return;

  g_autofree char *title = opf_distribution_text(times, self->kind);
  self->bars = opf_bars_of(times, BARS);
  self->median = times->median;
  self->least_outlier = least_outlier;
  g_object_set(self->title, "label", title, "tooltip-text", title, NULL);
  gtk_widget_queue_draw(self->area);
}

OpfHistogram *opf_histogram_new(OpfTimingKind kind)
{
  OpfHistogram *self =
      g_object_new(OPF_TYPE_HISTOGRAM, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 4, NULL);

  self->kind = kind;
  opf_widget_set_accessible_name(self->area, kind == OPF_TIMING_PERIOD
                                                 ? _("Histogram of periods")
                                                 : _("Histogram of delays from waking to running"));
  return self;
}

static void opf_histogram_finalize(GObject *object)
{
  opf_bars_clear(&OPF_HISTOGRAM(object)->bars);
  G_OBJECT_CLASS(opf_histogram_parent_class)->finalize(object);
}

static void opf_histogram_class_init(OpfHistogramClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_histogram_finalize;
  chosen_signal = g_signal_new("chosen", OPF_TYPE_HISTOGRAM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 1, G_TYPE_UINT64);
}

static void opf_histogram_init(OpfHistogram *self)
{
  self->title = opf_label_new("", NULL);
  self->area = g_object_new(GTK_TYPE_DRAWING_AREA, "visible", TRUE, "height-request", LEAST_HEIGHT,
                            "has-tooltip", TRUE, "events", GDK_BUTTON_PRESS_MASK, NULL);
  opf_widget_set_class(self->area, "caption", TRUE);
  atk_object_set_role(gtk_widget_get_accessible(self->area), ATK_ROLE_CHART);
  g_signal_connect_swapped(self->area, "draw", G_CALLBACK(draw), self);
  g_signal_connect_swapped(self->area, "query-tooltip", G_CALLBACK(on_tooltip), self);
  g_signal_connect_swapped(self->area, "button-press-event", G_CALLBACK(on_press), self);
  gtk_container_add(GTK_CONTAINER(self), self->title);
  gtk_box_pack_start(GTK_BOX(self), self->area, TRUE, TRUE, 0);
}
