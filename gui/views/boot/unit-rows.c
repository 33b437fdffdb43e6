#include "config.h"

#include "views/boot/unit-rows.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "present/colours/span-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/boot-text.h"
#include "present/messages/span-text.h"
#include "views/timeline/activity.h"
#include "widgets/legend.h"

#define GAP 6
#define LEAST_BAR 2
#define RADIUS 3
/* A step with less of the boot is drawn paler, so that the long ones stand out. */
#define STRONG_SHARE 0.1
#define PALE 0.5

typedef struct {
  double left, right;
} Bar;

static OpfColour starting_colour(const OpfTheme *theme)
{
  return opf_palette_frame(OPF_CATEGORY_LIBRARY, NULL, FALSE, theme->dark);
}

GPtrArray *opf_unit_rows_legend(const OpfTheme *theme)
{
  GPtrArray *legend = opf_legend_new();

  opf_legend_append(legend, opf_palette_late(theme->dark), _("Held up the boot"));
  opf_legend_append(legend, starting_colour(theme), C_("a unit of systemd", "Starting"));
  opf_legend_append(legend, opf_activity_colour(OPF_ACTIVITY_RUNNING, theme), _("CPU time"));
  return legend;
}

static Bar paint_bar(const OpfPlot *plot, cairo_t *cr, guint64 start, guint64 end, OpfColour colour)
{
  double left = floor(opf_plot_x(plot, start));
  Bar bar = {left, MAX(floor(opf_plot_x(plot, end)), left + LEAST_BAR)};

  opf_cairo_set_colour(cr, opf_theme_text_fill(plot->theme, colour));
  opf_theme_fill_box(plot->theme, cr,
                     (cairo_rectangle_t){left, plot->y + 2, bar.right - left, plot->height - 3},
                     MIN(RADIUS, (bar.right - left) / 2));
  return (Bar){CLAMP(bar.left, plot->x, plot->x + plot->width),
               CLAMP(bar.right, plot->x, plot->x + plot->width)};
}

static PangoLayout *lay_out(const OpfPlot *plot, const char *text, int *width)
{
  g_autofree char *plain = opf_text_plain(text);
  PangoLayout *layout = gtk_widget_create_pango_layout(plot->widget, plain);

  pango_layout_get_pixel_size(layout, width, NULL);
  *width += 2 * GAP;
  return layout;
}

static void show_text(const OpfPlot *plot, cairo_t *cr, PangoLayout *layout, double x, double room)
{
  int height;

  pango_layout_set_width(layout, (int)MAX(room - 2 * GAP, 1) * PANGO_SCALE);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  pango_layout_get_pixel_size(layout, NULL, &height);
  cairo_move_to(cr, x + GAP, plot->y + 1 + floor((plot->height - 1 - height) / 2.0));
  pango_cairo_show_layout(cr, layout);
}

/* Returns whether the text fits. */
static gboolean label_inside(const OpfPlot *plot, cairo_t *cr, Bar bar, OpfColour fill,
                             const char *text)
{
  int width;
  g_autoptr(PangoLayout) layout = lay_out(plot, text, &width);

  if (width > bar.right - bar.left)
    return FALSE;
  opf_cairo_set_colour(cr, opf_palette_text(opf_theme_text_fill(plot->theme, fill)));
  show_text(plot, cr, layout, bar.left, width);
  return TRUE;
}

static void label_beside(const OpfPlot *plot, cairo_t *cr, Bar bar, const char *text)
{
  int width;
  g_autoptr(PangoLayout) layout = lay_out(plot, text, &width);
  double after = MIN(plot->x + plot->width - bar.right, width);
  double before = MIN(bar.left - plot->x, width);

  opf_theme_set_ink(plot->theme, cr, 0.8);
  show_text(plot, cr, layout, after >= before ? bar.right : bar.left - before, MAX(after, before));
}

static void paint_stage(const OpfPlot *plot, cairo_t *cr, const OpfSpan *stage, const char *title,
                        OpfCategory hue)
{
  if (!stage)
    return;

  OpfColour colour = opf_palette_frame(hue, NULL, FALSE, plot->theme->dark);
  Bar bar = paint_bar(plot, cr, stage->start, stage->end, colour);
  g_autofree char *time = opf_format_duration(opf_boot_stage_length(stage));
  g_autofree char *text = g_strdup_printf("%s %s", title, time);
  if (!label_inside(plot, cr, bar, colour, text))
    label_inside(plot, cr, bar, colour, title);
}

static char *label_of(const OpfBoot *boot, const OpfUnitRow *row)
{
  const OpfBootStep *step = row->step;
  g_autofree char *time = opf_format_duration(step ? opf_boot_step_length(step)
                                                   : (double)(row->span->end - row->span->start));
  g_autofree char *activity = step ? opf_boot_activity_text(boot, step) : NULL;
  const char *outcome = row->unit ? opf_start_outcome_text(row->span) : NULL;

  return g_strconcat(time, outcome ? "  ·  " : "", outcome ?: "", activity ? "  ·  " : "", activity,
                     NULL);
}

static void paint_unit(const OpfBoot *boot, const OpfUnitRow *row, const OpfPlot *plot, cairo_t *cr)
{
  const OpfTheme *theme = plot->theme;
  const OpfBootStep *step = row->step;
  guint64 start = row->unit ? row->span->start : step->start;
  guint64 end = row->unit ? row->span->end : step->end;
  if (end < plot->from || start > plot->to || (start == end && row->span != boot->target))
    return;

  OpfColour colour = starting_colour(theme);
  Bar whole = {0}, inner = {0};
  if (!step || start < step->start)
    whole = inner = paint_bar(plot, cr, start, end, colour);
  if (step) {
    colour = opf_palette_late(theme->dark);
    if (opf_boot_step_length(step) < STRONG_SHARE * opf_boot_length(boot))
      colour = opf_colour_mix(colour, theme->background, PALE);
    inner = paint_bar(plot, cr, step->start, step->end, colour);
    whole = start < step->start ? whole : inner;
  }
  g_autofree char *label =
      start == end ? g_strdup(boot->is_finished ? _("The boot has finished") : _("Not reached"))
                   : label_of(boot, row);
  if (!label_inside(plot, cr, inner, colour, label))
    label_beside(plot, cr, whole, label);
}

void opf_unit_row_paint(const OpfBoot *boot, const OpfUnitRow *row, const OpfPlot *plot,
                        cairo_t *cr)
{
  if (row->kind == OPF_UNIT_ROW_STAGES) {
    paint_stage(plot, cr, boot->kernel, _("Kernel"), OPF_CATEGORY_KERNEL);
    paint_stage(plot, cr, boot->initrd, "initrd", OPF_CATEGORY_JIT);
    paint_stage(plot, cr, boot->userspace, _("User space"), OPF_CATEGORY_OTHER);
  } else if (row->span || row->step) {
    paint_unit(boot, row, plot, cr);
  }
}

void opf_boot_paint_unrecorded(const OpfBoot *boot, const OpfPlot *plot, cairo_t *cr)
{
  int width;
  g_autoptr(PangoLayout) layout = lay_out(plot, _("Before the recording"), &width);
  double end = boot->recording ? opf_plot_x(plot, boot->recording->start) : plot->x;

  opf_theme_set_ink(plot->theme, cr, 0.55);
  if (end - plot->x >= width)
    show_text(plot, cr, layout, end - width, width);
}

char *opf_unit_row_name(const OpfUnitRow *row)
{
  if (row->kind == OPF_UNIT_ROW_STAGES)
    return g_strdup(_("Stages of the boot"));
  return row->unit ? opf_unit_title(row->unit) : opf_boot_step_title(row->step);
}

static void describe_start(const OpfBoot *boot, const OpfSpan *unit, GPtrArray *lines)
{
  g_autofree char *awaited = opf_unit_title(unit->group);

  if (*unit->detail)
    g_ptr_array_add(lines, g_strdup(unit->detail));
  g_ptr_array_add(lines, opf_start_text(unit));
  g_ptr_array_add(lines, opf_stretch_text(boot->profile, unit->start, unit->end));
  if (*unit->group)
    g_ptr_array_add(lines, g_strdup_printf(_("Had to wait for %s"), awaited));
}

void opf_unit_row_describe(const OpfBoot *boot, const OpfUnitRow *row, GPtrArray *lines)
{
  if (row->kind == OPF_UNIT_ROW_STAGES)
    g_ptr_array_add(lines, opf_boot_summary_text(boot));
  if (row->unit && row->span)
    describe_start(boot, row->span, lines);
  if (row->step)
    g_ptr_array_add(lines, opf_boot_step_text(boot, row->step));
  if (row->step && row->step->activity.process != OPF_NONE)
    g_ptr_array_add(lines, opf_boot_activity_text(boot, row->step));
  if (row->n_processes > 0) {
    g_autofree char *time = opf_format_duration(row->cpu_time);
    g_ptr_array_add(
        lines, g_strdup_printf(ngettext("%'u process, with %s of CPU time",
                                        "%'u processes, with %s of CPU time", row->n_processes),
                               row->n_processes, time));
  }
}
