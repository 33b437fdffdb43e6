#include "config.h"

#include "views/processes/process-rows.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "base/redact.h"
#include "base/text.h"
#include "present/messages/amounts.h"
#include "views/timeline/activity.h"

#define GAP 5
#define LEAST_BAR 2
#define SHOWN_CHARACTERS 300

static void paint_bar(const OpfChartRow *row, const OpfPlot *plot, cairo_t *cr, double left,
                      double right)
{
  const OpfTheme *theme = plot->theme;

  cairo_save(cr);
  cairo_rectangle(cr, left, plot->y + 2, right - left, plot->height - 2);
  cairo_clip(cr);
  opf_cairo_set_colour(cr, theme->high_contrast
                               ? theme->background
                               : opf_activity_colour(OPF_ACTIVITY_SLEEPING, theme));
  cairo_paint(cr);
  if (row->running) {
    g_autofree double *levels = opf_activity_levels(row->running, NULL, plot);
    /* Faint enough for the command to be read over it. */
    opf_cairo_set_tint(cr, opf_activity_colour(OPF_ACTIVITY_RUNNING, theme),
                       theme->high_contrast ? 0.3 : 0.65);
    opf_activity_fill(cr, plot, NULL, levels);
  }
  cairo_restore(cr);
  opf_theme_set_ink(theme, cr, 0.2);
  cairo_set_line_width(cr, 1);
  cairo_rectangle(cr, left + 0.5, plot->y + 2.5, right - left - 1, plot->height - 3);
  cairo_stroke(cr);
}

/* Without the program's folder, and with one mark for neighbouring words that were cut short. */
static char *abridge(const char *command)
{
  g_autofree char *start =
      g_utf8_substring(command, 0, MIN(g_utf8_strlen(command, -1), SHOWN_CHARACTERS));
  g_auto(GStrv) words = g_strsplit(start, " ", -1);
  const char *slash = words[0] && *words[0] == '/' ? strrchr(words[0], '/') : NULL;
  GString *text = g_string_new(slash ? slash + 1 : words[0]);

  for (guint i = 1; words[0] && words[i]; i++) {
    gboolean is_cut = g_str_has_suffix(words[i], OPF_REDACTED);
    if (!is_cut || !g_str_has_suffix(text->str, OPF_REDACTED))
      g_string_append_printf(text, " %s", is_cut ? OPF_REDACTED : words[i]);
  }
  return g_string_free(text, FALSE);
}

/* The command goes in the bar if it fits, else wherever there is most room. */
static void paint_command(const OpfProcess *process, const OpfPlot *plot, cairo_t *cr, double left,
                          double right)
{
  g_autofree char *command = abridge(*process->command ? process->command : process->name);
  g_autofree char *plain = opf_text_plain(command);
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(plot->widget, plain);
  double end = plot->x + plot->width;
  int width, height;

  left = CLAMP(left, plot->x, end);
  right = CLAMP(right, plot->x, end);
  pango_layout_get_pixel_size(layout, &width, &height);
  double needed = width + 2 * GAP;
  double inside = MIN(right - left, needed), after = MIN(end - right, needed);
  double before = MIN(left - plot->x, needed), room = MAX(inside, MAX(after, before));
  double x = room == inside ? left : room == after ? right : left - room;

  pango_layout_set_width(layout, (int)MAX(room - 2 * GAP, 1) * PANGO_SCALE);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
  opf_theme_set_ink(plot->theme, cr, room == inside ? 1 : 0.7);
  cairo_move_to(cr, x + GAP, plot->y + 1 + floor((plot->height - height) / 2.0));
  pango_cairo_show_layout(cr, layout);
}

void opf_process_row_paint(const OpfProcessChart *chart, guint32 index, const OpfPlot *plot,
                           cairo_t *cr)
{
  const OpfChartRow *row = &chart->rows[index];
  double left = floor(opf_plot_x(plot, row->start));
  double right = MAX(ceil(opf_plot_x(plot, row->end)), left + LEAST_BAR);

  if (row->end < plot->from || row->start > plot->to)
    return;
  paint_bar(row, plot, cr, left, right);
  paint_command(&chart->tracks->profile->processes[row->process], plot, cr, left, right);
}

void opf_process_row_describe(const OpfProcessChart *chart, guint32 index, GPtrArray *lines)
{
  const OpfProfile *profile = chart->tracks->profile;
  const OpfChartRow *row = &chart->rows[index];
  const OpfProcess *process = &profile->processes[row->process];
  g_autofree char *start = opf_format_duration((double)(row->start - profile->start));
  g_autofree char *length = opf_format_duration((double)(row->end - row->start));
  gboolean is_whole = process->start != 0 && process->end != 0;

  g_ptr_array_add(
      lines, g_strdup_printf(is_whole ? _("Lived for %s from %s") : _("Recorded for %s from %s"),
                             length, start));
  if (row->running)
    g_ptr_array_add(lines, opf_activity_describe_running(chart->tracks, row->running));
  if (process->parent != OPF_NONE)
    g_ptr_array_add(lines, g_strdup_printf(_("Started by %s (%u)"),
                                           profile->processes[process->parent].name,
                                           profile->processes[process->parent].pid));
  if (*process->command)
    g_ptr_array_add(lines, g_strdup(process->command));
}
