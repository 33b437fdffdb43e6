#include "config.h"

#include "views/timeline/curve-plot.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/colours/span-colours.h"
#include "present/messages/amounts.h"

#define COUNTER_TINT 0.2
#define HALO_ALPHA 0.6

/* For each pixel of a plot, the top and the bottom of the line; NAN where there is none. */
typedef struct {
  double *top, *bottom;
} Trace;

static void clear_trace(Trace *trace)
{
  g_free(trace->top);
  g_free(trace->bottom);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, clear_trace)

/* Halves, as the distance between two finite numbers may be too large for one. */
static double y_of(const OpfPlot *plot, double value, double low, double high)
{
  double share = high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : value * 0;
  return plot->y + plot->height - 2 - round(share * (plot->height - 4));
}

static Trace trace_curve(const OpfCurve *curve, const OpfPlot *plot, double low, double high)
{
  Trace trace = {g_new(double, plot->width), g_new(double, plot->width)};

  opf_curve_bin(curve, opf_plot_columns(plot), trace.bottom, trace.top);
  for (int x = 0; x < plot->width; x++) {
    trace.top[x] = y_of(plot, trace.top[x], low, high);
    trace.bottom[x] = y_of(plot, trace.bottom[x], low, high) + 1;
  }
  return trace;
}

/* Fills the line, made thicker by `extra` on each side. With a `base`, it reaches to that too. */
static void fill_trace(const Trace *trace, const OpfPlot *plot, double extra, double base,
                       cairo_t *cr)
{
  for (int x = 0, end; x < plot->width; x = end) {
    for (end = x + 1; end < plot->width; end++)
      if (trace->top[end] != trace->top[x] || trace->bottom[end] != trace->bottom[x])
        break;
    if (isnan(trace->top[x]))
      continue;
    double top = fmin(trace->top[x], base) - extra;
    cairo_rectangle(cr, plot->x + x, top, end - x, fmax(trace->bottom[x], base) + extra - top);
  }
  cairo_fill(cr);
}

static OpfColour colour_of(OpfSeriesKind kind, const OpfPlot *plot)
{
  return opf_theme_mark(plot->theme, opf_palette_curve(kind, plot->theme->dark));
}

void opf_resident_paint(const OpfCurve *curve, double largest, const OpfPlot *plot, cairo_t *cr)
{
  g_auto(Trace) trace = trace_curve(curve, plot, MIN(curve->least, 0), largest);

  opf_cairo_set_tint(cr, plot->theme->background, HALO_ALPHA);
  fill_trace(&trace, plot, 1, NAN, cr);
  opf_cairo_set_colour(cr, colour_of(OPF_SERIES_RESIDENT, plot));
  fill_trace(&trace, plot, 0, NAN, cr);
}

void opf_counter_paint(const OpfCurve *curve, const OpfPlot *plot, cairo_t *cr)
{
  double low = MIN(curve->least, 0), high = MAX(curve->greatest, 0);
  g_auto(Trace) trace = trace_curve(curve, plot, low, high);

  opf_cairo_set_tint(cr, colour_of(OPF_SERIES_COUNTER, plot), COUNTER_TINT);
  fill_trace(&trace, plot, 0, y_of(plot, 0, low, high) + 1, cr);
  opf_cairo_set_colour(cr, colour_of(OPF_SERIES_COUNTER, plot));
  fill_trace(&trace, plot, 0, NAN, cr);
}

void opf_resident_describe(const OpfCurve *curve, GPtrArray *lines)
{
  g_autofree char *peak = opf_format_weight(curve->greatest, OPF_UNIT_BYTES);
  g_ptr_array_add(lines, g_strdup_printf(_("Resident size: up to %s"), peak));
}

char *opf_resident_describe_moment(const OpfCurve *curve, guint64 time)
{
  double value = opf_curve_at(curve, time);
  g_autofree char *size = isnan(value) ? NULL : opf_format_weight(value, OPF_UNIT_BYTES);

  return size ? g_strdup_printf(_("Resident size: %s"), size) : NULL;
}

/* A counter may be a fraction or below zero, which a weight never is. */
static char *format_value(const OpfSeries *series, double value)
{
  if (*series->unit && value >= 0)
    return opf_format_weight(value, series->unit);
  return g_strchomp(g_strdup_printf("%'.6g %s", value, series->unit));
}

void opf_counter_describe(const OpfSeries *series, const OpfCurve *curve, GPtrArray *lines)
{
  g_autofree char *least = format_value(series, curve->least);
  g_autofree char *greatest = format_value(series, curve->greatest);

  if (*series->detail)
    g_ptr_array_add(lines, g_strdup(series->detail));
  g_ptr_array_add(lines, g_strdup_printf(_("Between %1$s and %2$s"), least, greatest));
}

char *opf_counter_describe_moment(const OpfProfile *profile, const OpfSeries *series,
                                  const OpfCurve *curve, guint64 time)
{
  double value = opf_curve_at(curve, time);
  if (isnan(value))
    return NULL;

  g_autofree char *when = opf_format_instant(time - profile->start, OPF_NS_PER_MS);
  g_autofree char *text = format_value(series, value);
  return g_strdup_printf(_("At %s: %s"), when, text);
}
