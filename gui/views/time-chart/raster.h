/* Fills boxes straight into an image. A time chart has up to 30,000, and cairo takes several times
 * a frame's time for them. */
#pragma once

#include <gtk/gtk.h>

#include "present/colours/palette.h"

typedef struct {
  guint8 *pixels;
  int width, height, stride; /* in the image's own pixels, and in bytes */
  int scale;
} OpfRaster;

/* `image` is CAIRO_FORMAT_RGB24. Call cairo_surface_mark_dirty() when the boxes are done. */
OpfRaster opf_raster_of(cairo_surface_t *image, int scale);

/* `box` and the `radius` of its corners are in the widget's pixels. */
void opf_raster_fill(const OpfRaster *raster, GdkRectangle box, int radius, OpfColour colour);

/* Copies the line at `y` over the `count` lines below it. */
void opf_raster_repeat_line(const OpfRaster *raster, int y, int count);
