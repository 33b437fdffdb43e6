#include "events/metrics.h"

#include <string.h>

#include "events/generic.h"
#include "events/simulated.h"

typedef struct {
  const char *key;
  const char *part, *whole; /* generic events; a `whole` of NULL is the elapsed time */
  gboolean is_share;
} Ratio;

/* Each has its title in present/messages/counter-text.c. */
static const Ratio ratios[] = {
    {"cpus-used", "task-clock", NULL, FALSE},
    {"ghz", "cycles", "task-clock", FALSE},
    {"ipc", "instructions", "cycles", FALSE},
    {"branch-miss-rate", "branch-misses", "branches", TRUE},
    {"cache-miss-rate", "cache-misses", "cache-references", TRUE},
    {"l1d-miss-rate", "L1-dcache-load-misses", "L1-dcache-loads", TRUE},
    {"l1i-miss-rate", "L1-icache-load-misses", "L1-icache-loads", TRUE},
    {"llc-miss-rate", "LLC-load-misses", "LLC-loads", TRUE},
    {"dtlb-miss-rate", "dTLB-load-misses", "dTLB-loads", TRUE},
    {"itlb-miss-rate", "iTLB-load-misses", "iTLB-loads", TRUE},
    {"frontend-stalls", "stalled-cycles-frontend", "cycles", TRUE},
    {"backend-stalls", "stalled-cycles-backend", "cycles", TRUE},
};

typedef enum {
  IN_USER_ONLY,
  IN_KERNEL_ONLY,
  IN_BOTH,
} Reach;

/* Only counts of the same code can be divided. Clocks run in both, whatever their names say. */
static Reach reach_of(const char *name, const OpfGenericEvent *event, Reach usual)
{
  const char *modifiers = strchr(name, ':');
  gboolean user = modifiers && strchr(modifiers, 'u');
  gboolean kernel = modifiers && strchr(modifiers, 'k');
  if ((user && kernel) || g_str_has_suffix(event->name, "-clock"))
    return IN_BOTH;
  if (!user && !kernel)
    return usual;
  return user ? IN_USER_ONLY : IN_KERNEL_ONLY;
}

static void derive(GArray *metrics, const Ratio *ratio, const GArray *figures,
                   const OpfGenericEvent **events, double elapsed, Reach usual)
{
  double wholes[IN_BOTH + 1] = {[IN_BOTH] = ratio->whole ? 0 : elapsed};
  for (guint i = figures->len; ratio->whole && i-- > 0;) {
    const OpfCounterFigure *figure = &g_array_index(figures, OpfCounterFigure, i);
    if (events[i] && g_str_equal(events[i]->name, ratio->whole))
      wholes[reach_of(figure->name, events[i], usual)] = figure->value.mean;
  }
  for (guint i = 0; i < figures->len; i++) {
    const OpfCounterFigure *figure = &g_array_index(figures, OpfCounterFigure, i);
    if (!events[i] || !g_str_equal(events[i]->name, ratio->part))
      continue;
    double whole = wholes[reach_of(figure->name, events[i], usual)];
    if (whole > 0) {
      OpfMetric metric = {ratio->key, i, ratio->is_share, figure->value.mean / whole};
      g_array_append_val(metrics, metric);
      return;
    }
  }
}

static void derive_simulated(GArray *metrics, const GArray *figures, guint index)
{
  const OpfCounterFigure *misses = &g_array_index(figures, OpfCounterFigure, index);
  const OpfSimulatedEvent *event = opf_simulated_event(misses->name);

  for (guint i = 0; event && event->base && i < figures->len; i++) {
    const OpfCounterFigure *base = &g_array_index(figures, OpfCounterFigure, i);
    if (g_str_equal(base->name, event->base) && base->value.mean > 0) {
      OpfMetric metric = {event->rate_key, index, TRUE, misses->value.mean / base->value.mean};
      g_array_append_val(metrics, metric);
      return;
    }
  }
}

GArray *opf_metrics_derive(const GArray *figures, double elapsed, gboolean without_kernel)
{
  g_autofree const OpfGenericEvent **events = g_new0(const OpfGenericEvent *, figures->len + 1);
  for (guint i = 0; i < figures->len; i++) {
    const OpfCounterFigure *figure = &g_array_index(figures, OpfCounterFigure, i);
    if (figure->state == OPF_COUNTER_COUNTED)
      events[i] = opf_generic_for_recorded(figure->name);
  }
  GArray *metrics = g_array_new(FALSE, FALSE, sizeof(OpfMetric));
  for (gsize i = 0; i < G_N_ELEMENTS(ratios); i++)
    derive(metrics, &ratios[i], figures, events, elapsed, without_kernel ? IN_USER_ONLY : IN_BOTH);
  for (guint i = 0; i < figures->len; i++)
    derive_simulated(metrics, figures, i);
  return metrics;
}
