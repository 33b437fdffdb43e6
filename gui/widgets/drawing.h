/* For widgets that paint themselves: the theme's colours, and text that fits. */
#pragma once

#include <gtk/gtk.h>

#include "present/colours/colour.h"

typedef struct {
  gboolean dark, high_contrast;
  OpfColour background, text;
  OpfColour accent; /* for lines that mark a selection */
} OpfTheme;

/* The theme as it is now. Widgets are redrawn when it changes. */
OpfTheme opf_theme_of(gpointer widget);

/* `fill`, changed as far as high contrast needs for opf_palette_text() to read on it. */
OpfColour opf_theme_text_fill(const OpfTheme *theme, OpfColour fill);

/* `colour`, changed as far as high contrast needs for it to show on the background. */
OpfColour opf_theme_mark(const OpfTheme *theme, OpfColour colour);

/* Sets the text's colour, made fainter by `alpha`. High contrast has no faint text or lines. */
void opf_theme_set_ink(const OpfTheme *theme, cairo_t *cr, double alpha);

/* Fills a rectangle with round corners. In high contrast it also gets an outline. */
void opf_theme_fill_box(const OpfTheme *theme, cairo_t *cr, cairo_rectangle_t box, double radius);

/* Fills a bar that a number is written over. In high contrast it is also underlined, as an outline
 * would cross the digits. */
void opf_theme_fill_bar(const OpfTheme *theme, cairo_t *cr, cairo_rectangle_t bar);

void opf_cairo_set_colour(cairo_t *cr, OpfColour colour);
void opf_cairo_set_tint(cairo_t *cr, OpfColour colour, double alpha);
void opf_cairo_fill_area(cairo_t *cr, OpfColour colour, double alpha, cairo_rectangle_t area);

/* Adds a rectangle with round corners to the path. */
void opf_cairo_rounded_rectangle(cairo_t *cr, double x, double y, double width, double height,
                                 double radius);

/* The pixels that `text` takes in the widget's font. Lengths that go with text are measured in
 * these, so that they grow with it. */
int opf_string_width(gpointer widget, const char *text);
int opf_line_height(gpointer widget);
