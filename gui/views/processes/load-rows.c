#include "config.h"

#include "views/processes/load-rows.h"

#include <glib/gi18n.h>

#include "base/units.h"
#include "present/messages/amounts.h"
#include "views/timeline/activity.h"

/* Without a floor, a few stray kilobytes would look like a busy disk. */
#define LEAST_DISK_SCALE 1e6

const char *opf_load_row_name(OpfLoadRow row)
{
  const char *const names[] = {_("CPU use (whole machine)"), _("I/O wait"), _("Disk throughput"),
                               _("Memory")};
  return names[row];
}

static double value_of(const OpfLoad *load, OpfLoadRow row)
{
  const double values[] = {load->cpu_busy, load->io_wait,
                           (double)load->read_rate + (double)load->write_rate,
                           (double)load->memory_used};
  return values[row];
}

static const OpfLoad *find_peak(const OpfProfile *profile, OpfLoadRow row)
{
  const OpfLoad *peak = profile->loads;

  for (guint32 i = 1; i < profile->n_loads; i++)
    if (value_of(&profile->loads[i], row) > value_of(peak, row))
      peak = &profile->loads[i];
  return peak;
}

static double full_scale(const OpfProfile *profile, OpfLoadRow row)
{
  const OpfLoad *peak = find_peak(profile, row);

  if (row == OPF_LOAD_DISK)
    return MAX(value_of(peak, row), LEAST_DISK_SCALE);
  return row == OPF_LOAD_MEMORY ? (double)MAX(MAX(peak->memory_size, peak->memory_used), 1) : 1;
}

void opf_load_row_paint(const OpfProcessChart *chart, OpfLoadRow row, const OpfPlot *plot,
                        cairo_t *cr)
{
  static const OpfCategory hues[] = {OPF_CATEGORY_OWN, OPF_CATEGORY_KERNEL, OPF_CATEGORY_JIT,
                                     OPF_CATEGORY_LIBRARY};
  const OpfProfile *profile = chart->tracks->profile;
  g_autofree double *levels = g_new0(double, plot->width);
  double full = full_scale(profile, row);

  /* Where several points share a pixel, or several hosts a time, the highest shows. */
  for (guint32 i = 0; i < profile->n_loads; i++) {
    const OpfLoad *load = &profile->loads[i];
    double level = CLAMP(value_of(load, row) / full, 0, 1);
    if (load->time < plot->from)
      continue;
    int last = MIN((int)opf_plot_x(plot, load->time) - plot->x, plot->width - 1);
    for (int x = MAX((int)opf_plot_x(plot, chart->load_starts[i]) - plot->x, 0); x <= last; x++)
      levels[x] = MAX(levels[x], level);
  }
  opf_cairo_set_colour(cr, opf_theme_mark(plot->theme, opf_palette_frame(hues[row], NULL, FALSE,
                                                                         plot->theme->dark)));
  opf_activity_fill(cr, plot, NULL, levels);
}

static char *format_value(const OpfLoad *load, OpfLoadRow row)
{
  gboolean is_disk = row == OPF_LOAD_DISK;

  if (row == OPF_LOAD_CPU || row == OPF_LOAD_IO_WAIT)
    return opf_format_share(value_of(load, row), 1);
  g_autofree char *first = g_format_size(is_disk ? load->read_rate : load->memory_used);
  g_autofree char *second = g_format_size(is_disk ? load->write_rate : load->memory_size);
  /* Translators: sizes. "%s of %s" is the memory in use, and all memory. */
  return g_strdup_printf(is_disk ? _("%s/s read, %s/s written") : _("%s of %s"), first, second);
}

void opf_load_row_describe(const OpfProcessChart *chart, OpfLoadRow row, GPtrArray *lines)
{
  g_autofree char *peak = format_value(find_peak(chart->tracks->profile, row), row);
  g_ptr_array_add(lines, g_strdup_printf(_("Peak of the whole machine: %s"), peak));
}

char *opf_load_row_describe_moment(const OpfProcessChart *chart, OpfLoadRow row, guint64 time)
{
  const OpfProfile *profile = chart->tracks->profile;

  for (guint32 i = 0; i < profile->n_loads; i++) {
    if (time <= chart->load_starts[i] || time > profile->loads[i].time)
      continue;
    g_autofree char *when = opf_format_instant(time - profile->start, OPF_NS_PER_MS);
    g_autofree char *value = format_value(&profile->loads[i], row);
    return g_strdup_printf(_("At %s: %s"), when, value);
  }
  return NULL;
}
