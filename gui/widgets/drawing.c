#include "widgets/drawing.h"

#include "widgets/layouts.h"

/* WCAG's ratios: the enhanced one for text, and the one for graphics. */
#define TEXT_CONTRAST 7
#define MARK_CONTRAST 3
/* What is fainter than this is a line or a tint, and not text. */
#define LEAST_TEXT_ALPHA 0.5

static GdkRGBA look_up(GtkWidget *widget, const char *name, GdkRGBA fallback)
{
  GdkRGBA colour;
  return gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), name, &colour)
             ? colour
             : fallback;
}

static OpfColour opaque(GdkRGBA colour)
{
  return (OpfColour){colour.red, colour.green, colour.blue};
}

/* The window's style sheets define "accent" and "outline". */
OpfTheme opf_theme_of(gpointer widget)
{
  GdkRGBA text = look_up(widget, "theme_text_color", (GdkRGBA){0, 0, 0, 1});

  return (OpfTheme){
      .dark = text.red + text.green + text.blue > 1.5,
      .high_contrast = look_up(widget, "outline", (GdkRGBA){0}).alpha > 0,
      .background = opaque(look_up(widget, "theme_base_color", (GdkRGBA){1, 1, 1, 1})),
      .text = opaque(text),
      .accent = opaque(look_up(widget, "accent", text)),
  };
}

OpfColour opf_theme_text_fill(const OpfTheme *theme, OpfColour fill)
{
  return theme->high_contrast ? opf_colour_set_apart(fill, opf_palette_text(fill), TEXT_CONTRAST)
                              : fill;
}

OpfColour opf_theme_mark(const OpfTheme *theme, OpfColour colour)
{
  return theme->high_contrast ? opf_colour_set_apart(colour, theme->background, MARK_CONTRAST)
                              : colour;
}

void opf_theme_set_ink(const OpfTheme *theme, cairo_t *cr, double alpha)
{
  if (theme->high_contrast)
    alpha = alpha < LEAST_TEXT_ALPHA ? LEAST_TEXT_ALPHA : 1;
  opf_cairo_set_tint(cr, theme->text, alpha);
}

void opf_theme_fill_box(const OpfTheme *theme, cairo_t *cr, cairo_rectangle_t box, double radius)
{
  /* Square boxes are much quicker to fill, and a narrow one shows no corners. */
  if (box.width > 4 * radius)
    opf_cairo_rounded_rectangle(cr, box.x, box.y, box.width, box.height, radius);
  else
    cairo_rectangle(cr, box.x, box.y, box.width, box.height);
  cairo_fill(cr);
  if (!theme->high_contrast)
    return;
  opf_cairo_set_colour(cr, theme->text);
  cairo_set_line_width(cr, MIN(box.width, 1));
  opf_cairo_rounded_rectangle(cr, box.x + 0.5, box.y + 0.5, MAX(box.width - 1, 0), box.height - 1,
                              radius);
  cairo_stroke(cr);
}

void opf_theme_fill_bar(const OpfTheme *theme, cairo_t *cr, cairo_rectangle_t bar)
{
  opf_cairo_rounded_rectangle(cr, bar.x, bar.y, bar.width, bar.height,
                              theme->high_contrast ? 0 : 3);
  cairo_fill(cr);
  if (!theme->high_contrast)
    return;
  opf_cairo_set_colour(cr, theme->text);
  cairo_rectangle(cr, bar.x, bar.y + bar.height - 1, bar.width, 2);
  cairo_fill(cr);
}

void opf_cairo_set_colour(cairo_t *cr, OpfColour colour)
{
  opf_cairo_set_tint(cr, colour, 1);
}

void opf_cairo_set_tint(cairo_t *cr, OpfColour colour, double alpha)
{
  cairo_set_source_rgba(cr, colour.red, colour.green, colour.blue, alpha);
}

void opf_cairo_fill_area(cairo_t *cr, OpfColour colour, double alpha, cairo_rectangle_t area)
{
  opf_cairo_set_tint(cr, colour, alpha);
  cairo_rectangle(cr, area.x, area.y, area.width, area.height);
  cairo_fill(cr);
}

void opf_cairo_rounded_rectangle(cairo_t *cr, double x, double y, double width, double height,
                                 double radius)
{
  radius = MIN(radius, MIN(width, height) / 2);
  cairo_new_sub_path(cr);
  cairo_arc(cr, x + width - radius, y + radius, radius, -G_PI_2, 0);
  cairo_arc(cr, x + width - radius, y + height - radius, radius, 0, G_PI_2);
  cairo_arc(cr, x + radius, y + height - radius, radius, G_PI_2, G_PI);
  cairo_arc(cr, x + radius, y + radius, radius, G_PI, 3 * G_PI_2);
  cairo_close_path(cr);
}

static PangoRectangle measure(GtkWidget *widget, const char *text)
{
  g_autoptr(PangoLayout) layout = opf_layout_of_text(widget, text);
  PangoRectangle size;

  pango_layout_get_pixel_extents(layout, NULL, &size);
  return size;
}

int opf_string_width(gpointer widget, const char *text)
{
  return measure(widget, text).width;
}

int opf_line_height(gpointer widget)
{
  return measure(widget, "0").height;
}
