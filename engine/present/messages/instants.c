#include "config.h"

#include "present/messages/instants.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/units.h"

char *opf_format_instant(guint64 nanoseconds, double step)
{
  gboolean in_seconds = nanoseconds >= OPF_NS_PER_SECOND || step >= 100 * OPF_NS_PER_MS;
  double unit = in_seconds ? (double)OPF_NS_PER_SECOND : OPF_NS_PER_MS;
  int decimals = nanoseconds == 0 ? 0 : (int)CLAMP(ceil(log10(unit / step) - 1e-9), 0, 9);
  g_autofree char *number = g_strdup_printf("%.*f", decimals, (double)nanoseconds / unit);

  return g_strdup_printf(in_seconds ? _("%s s") : _("%s ms"), number);
}

guint64 opf_tick_step(double least)
{
  double power = pow(10, floor(log10(CLAMP(least, 1, 1e18))));
  return (guint64)(power * (least <= power       ? 1
                            : least <= 2 * power ? 2
                            : least <= 5 * power ? 5
                                                 : 10));
}
