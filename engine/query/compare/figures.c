/* How the whole run changed: its sampled event, its times and its counters. */
#include "config.h"

#include "query/compare/parts.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "events/counters.h"
#include "present/messages/amounts.h"

/* From here on, "3.0 times" reads better than "200%". */
#define LARGE_RATIO 2

static char *describe_multiple(double ratio, gboolean fell, gboolean is_time)
{
  int decimals = ratio < 100;
  gulong n = decimals > 0 ? 2 : (gulong)lrint(fmin(ratio, G_MAXINT));
  /* Translators: below 100 the number has a decimal, as in 12.7, and takes the form for 2. */
  const char *of_time = fell ? ngettext("%.*f times faster", "%.*f times faster", n)
                             : ngettext("%.*f times slower", "%.*f times slower", n);
  const char *of_count = fell ? ngettext("%.*f times fewer", "%.*f times fewer", n)
                              : ngettext("%.*f times as many", "%.*f times as many", n);
  return g_strdup_printf(is_time ? of_time : of_count, decimals, ratio);
}

static char *describe_ratio(double before, double after, gboolean is_time)
{
  double ratio = fmax(before, after) / fmin(before, after);
  gboolean fell = after < before;

  if (ratio >= LARGE_RATIO)
    return describe_multiple(ratio, fell, is_time);
  g_autofree char *share = opf_format_share(fabs(after - before), before);
  /* Translators: %s is a percentage. */
  const char *of_time = fell ? _("%s less time") : _("%s more time");
  /* Translators: %s is a percentage of a count of events. */
  const char *of_count = fell ? _("%s fewer") : _("%s more");
  return g_strdup_printf(is_time ? of_time : of_count, share);
}

static char *format_figure(double value, const char *unit)
{
  return g_str_equal(unit, OPF_UNIT_EVENTS) ? opf_format_count(value)
                                            : opf_format_weight(value, unit);
}

static char *give_verdict(const OpfFigureChange *figure, const char *noise_words)
{
  g_autofree char *before = format_figure(figure->before, figure->unit);
  g_autofree char *after = format_figure(figure->after, figure->unit);
  g_autofree char *remark = NULL;

  if (figure->before == figure->after)
    return g_strdup_printf(_("%s, unchanged"), after);
  if (figure->is_noise)
    remark = g_strdup(noise_words);
  else if (figure->before > 0 && figure->after > 0)
    remark = describe_ratio(figure->before, figure->after, opf_unit_nanoseconds(figure->unit) > 0);
  /* Translators: two amounts, and a remark such as "12.7 times faster". */
  return remark ? g_strdup_printf(_("%s to %s, %s"), before, after, remark)
                : g_strdup_printf(_("%s to %s"), before, after);
}

static void add_figure(GArray *figures, const char *name, const char *title, OpfFigureChange figure,
                       const char *noise_words)
{
  figure.name = g_strdup(name);
  figure.title = opf_text_plain(title);
  figure.verdict = give_verdict(&figure, noise_words);
  g_array_append_val(figures, figure);
}

static void clear_figure(gpointer data)
{
  OpfFigureChange *figure = data;

  g_free(figure->name);
  g_free(figure->title);
  g_free(figure->verdict);
}

typedef struct {
  GArray *figures;
  const OpfCounterSummary *before, *after;
} Counted;

static void add_counted(const Counted *counted, const char *name, const char *title,
                        const char *unit, OpfSpread before, OpfSpread after)
{
  double variance = before.stddev * before.stddev / MAX(counted->before->n_runs, 1) +
                    after.stddev * after.stddev / MAX(counted->after->n_runs, 1);
  OpfFigureChange figure = {.unit = unit, .before = before.mean, .after = after.mean};

  figure.is_noise = fabs(after.mean - before.mean) <= OPF_NOISE_LIMIT * sqrt(variance);
  add_figure(counted->figures, name, title, figure, _("within the spread between runs"));
}

static void add_times(const Counted *counted)
{
  const OpfCounterSummary *before = counted->before, *after = counted->after;
  const char *unit = OPF_UNIT_NANOSECONDS;

  if (before->elapsed.mean > 0 && after->elapsed.mean > 0)
    add_counted(counted, "elapsed", _("Elapsed time"), unit, before->elapsed, after->elapsed);
  if (before->has_cpu_times && after->has_cpu_times) {
    add_counted(counted, "user", _("User time"), unit, before->user, after->user);
    add_counted(counted, "system", _("System time"), unit, before->system, after->system);
  }
}

static void add_counters(const Counted *counted)
{
  const GArray *earlier = counted->before->total.figures, *later = counted->after->total.figures;
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

  for (guint i = 0; i < earlier->len; i++) {
    OpfCounterFigure *before = &g_array_index(earlier, OpfCounterFigure, i);
    if (before->state == OPF_COUNTER_COUNTED)
      g_hash_table_insert(by_name, (gpointer)before->name, before);
  }
  for (guint i = 0; i < later->len; i++) {
    const OpfCounterFigure *after = &g_array_index(later, OpfCounterFigure, i);
    const OpfCounterFigure *before = g_hash_table_lookup(by_name, after->name);
    if (before && after->state == OPF_COUNTER_COUNTED && g_str_equal(before->unit, after->unit))
      add_counted(counted, after->name, after->name, after->unit, before->value, after->value);
  }
}

GArray *opf_compare_figures(const OpfComparison *comparison)
{
  const OpfFilter *filter = comparison->after;
  g_autoptr(OpfCounterSummary) before = opf_counter_summary_new(comparison->before->profile);
  g_autoptr(OpfCounterSummary) after = opf_counter_summary_new(filter->profile);
  Counted counted = {g_array_new(FALSE, FALSE, sizeof(OpfFigureChange)), before, after};

  g_array_set_clear_func(counted.figures, clear_figure);
  if (filter->n_sources > 0) {
    OpfChange change = opf_whole_change(comparison);
    OpfFigureChange sampled = {.unit = filter->unit,
                               .before = change.before.weight,
                               .after = change.after.weight,
                               .is_noise = opf_change_is_noise(change)};
    add_figure(counted.figures, filter->event, filter->event, sampled, _("within sampling noise"));
  }
  add_times(&counted);
  add_counters(&counted);
  return counted.figures;
}
