#include "config.h"

#include "present/messages/amounts.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "base/message.h"
#include "base/text.h"

typedef struct {
  double size;
  const char *format;
} Scale;

static char *format_scaled(double value, const Scale *scales, gsize n_scales)
{
  gsize i = 0;
  /* 999.6 rounds to 1000, which belongs to the next scale. */
  while (i + 1 < n_scales && fabs(value) >= scales[i + 1].size * 0.9995)
    i++;

  double scaled = value / scales[i].size;
  int decimals = fabs(scaled) >= 99.95 ? 0 : fabs(scaled) >= 9.995 ? 1 : 2;
  if (i == 0 && scaled == floor(scaled))
    decimals = 0;
  g_autofree char *number = g_strdup_printf("%.*f", decimals, scaled);
  return g_strdup_printf(scales[i].format, number);
}

char *opf_format_duration(double nanoseconds)
{
  const Scale scales[] = {
      {1, _("%s ns")},
      {OPF_NS_PER_US, _("%s µs")},
      {OPF_NS_PER_MS, _("%s ms")},
      {OPF_NS_PER_SECOND, _("%s s")},
  };
  if (nanoseconds == 0)
    return g_strdup_printf(_("%s s"), "0");
  return format_scaled(nanoseconds, scales, G_N_ELEMENTS(scales));
}

char *opf_format_date(guint64 microseconds)
{
  g_autoptr(GDateTime) date =
      microseconds ? g_date_time_new_from_unix_local((gint64)(microseconds / G_USEC_PER_SEC))
                   : NULL;
  /* Translators: a format of g_date_time_format(), for a date and a time. */
  /* xgettext:no-c-format */
  return date ? g_date_time_format(date, _("%F %T")) : NULL;
}

char *opf_format_count(double count)
{
  const Scale scales[] = {
      {1, "%s"},
      {1e3, C_("thousands", "%s k")},
      {1e6, C_("millions", "%s M")},
      {1e9, C_("billions", "%s G")},
      {1e12, C_("trillions", "%s T")},
  };
  return format_scaled(count, scales, G_N_ELEMENTS(scales));
}

gulong opf_count_plural(double count)
{
  double size = fabs(count);

  /* "1.00 k" takes the form of a thousand, and "1.50" that of two. */
  if (size >= 999.5 || isnan(size))
    return 1000;
  return size >= 99.95 || size == floor(size) ? (gulong)lrint(size) : 2;
}

char *opf_format_share(double part, double whole)
{
  double percent = whole > 0 ? 100 * part / whole : 0;

  if (percent > 0 && percent < 0.05)
    /* Translators: add a no-break space before the percent sign if your language has one. */
    return g_strdup_printf(_("<%.1f%%"), 0.1);
  return g_strdup_printf(_("%.*f%%"), percent == 0 || percent >= 99.95 ? 0 : 1, percent);
}

gsize opf_share_width(void)
{
  g_autofree char *widest = opf_format_share(1, 2);
  return opf_text_width(widest);
}

static const struct {
  const char *unit, *one, *many;
} counted[] = {
    /* Translators: here and below, %s is a count such as "812" or "3.20 M". */
    {OPF_UNIT_EVENTS, NP_("%s event", "%s events")},
    {"samples", NP_("%s sample", "%s samples")},
    {"accesses", NP_("%s access", "%s accesses")},
    {"branches", NP_("%s branch", "%s branches")},
    {"cycles", NP_("%s cycle", "%s cycles")},
    {"faults", NP_("%s fault", "%s faults")},
    {"instructions", NP_("%s instruction", "%s instructions")},
    {"misses", NP_("%s miss", "%s misses")},
    {"switches", NP_("%s switch", "%s switches")},
};

/* The kernel's generic events end in what they count, and so do the simulated ones. */
const char *opf_shown_unit(const char *event, const char *unit)
{
  const char *hyphen = strrchr(event, '-');
  const char *word = hyphen ? hyphen + 1 : event;
  g_autofree char *without_modifiers = g_strndup(word, strcspn(word, ":"));

  for (gsize i = 0; i < G_N_ELEMENTS(counted) && g_str_equal(unit, OPF_UNIT_EVENTS); i++)
    if (g_str_equal(without_modifiers, counted[i].unit))
      return counted[i].unit;
  return unit;
}

char *opf_format_cost(const OpfFilter *filter, double weight)
{
  return opf_format_weight(weight, opf_shown_unit(filter->event, filter->unit));
}

char *opf_format_weight(double weight, const char *unit)
{
  double nanoseconds = opf_unit_nanoseconds(unit);
  if (nanoseconds > 0)
    return opf_format_duration(weight * nanoseconds);
  if (g_str_equal(unit, "bytes") && weight >= 0 && weight < (double)G_MAXINT64)
    return g_format_size((guint64)weight);

  g_autofree char *count = opf_format_count(weight);
  for (gsize i = 0; i < G_N_ELEMENTS(counted); i++)
    if (g_str_equal(unit, counted[i].unit))
      return g_strdup_printf(ngettext(counted[i].one, counted[i].many, opf_count_plural(weight)),
                             count);
  if (!*unit || g_str_equal(unit, "none") || g_str_equal(unit, "count"))
    return g_steal_pointer(&count);
  g_autofree char *plain_unit = opf_text_plain(unit);
  return g_strdup_printf("%s %s", count, plain_unit);
}
