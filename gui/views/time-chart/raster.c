#include "views/time-chart/raster.h"

#include <math.h>

OpfRaster opf_raster_of(cairo_surface_t *image, int scale)
{
  cairo_surface_flush(image);
  return (OpfRaster){cairo_image_surface_get_data(image), cairo_image_surface_get_width(image),
                     cairo_image_surface_get_height(image), cairo_image_surface_get_stride(image),
                     scale};
}

static guint32 pack(OpfColour colour)
{
  return 0xffU << 24 | (guint32)(colour.red * 255 + 0.5) << 16 |
         (guint32)(colour.green * 255 + 0.5) << 8 | (guint32)(colour.blue * 255 + 0.5);
}

/* `share` is from 0 to 256. Red and blue lie far enough apart to be mixed in one product. */
static guint32 blend(guint32 under, guint32 over, guint32 share)
{
  guint32 red_blue = (under & 0xff00ff) * (256 - share) + (over & 0xff00ff) * share;
  guint32 green = (under & 0xff00) * (256 - share) + (over & 0xff00) * share;
  return 0xffU << 24 | (red_blue >> 8 & 0xff00ff) | (green >> 8 & 0xff00);
}

/* How much a round corner covers of the pixel that is so far from its two edges. */
static guint32 coverage(int across, int down, int radius)
{
  double x = radius - across - 0.5, y = radius - down - 0.5;
  double inside = radius + 0.5 - sqrt(x * x + y * y);
  return (guint32)(256 * CLAMP(inside, 0, 1));
}

void opf_raster_fill(const OpfRaster *raster, GdkRectangle box, int radius, OpfColour colour)
{
  int left = box.x * raster->scale, right = (box.x + box.width) * raster->scale;
  int top = box.y * raster->scale, bottom = (box.y + box.height) * raster->scale;
  guint32 pixel = pack(colour);

  radius *= raster->scale;
  for (int y = MAX(top, 0); y < MIN(bottom, raster->height); y++) {
    guint32 *line = (guint32 *)(raster->pixels + (gsize)y * (gsize)raster->stride);
    int down = MIN(y - top, bottom - 1 - y), inset = down < radius ? radius : 0;

    for (int x = MAX(left + inset, 0), end = MIN(right - inset, raster->width); x < end; x++)
      line[x] = pixel;
    for (int across = 0; across < inset; across++) {
      const int ends[] = {left + across, right - 1 - across};
      guint32 share = coverage(across, down, radius);
      for (gsize i = 0; i < G_N_ELEMENTS(ends); i++)
        if (ends[i] >= 0 && ends[i] < raster->width)
          line[ends[i]] = blend(line[ends[i]], pixel, share);
    }
  }
}

void opf_raster_repeat_line(const OpfRaster *raster, int y, int count)
{
  gsize stride = (gsize)raster->stride, first = (gsize)y * (gsize)raster->scale;

  for (int line = (y + 1) * raster->scale;
       line < MIN((y + 1 + count) * raster->scale, raster->height); line++)
    memcpy(raster->pixels + (gsize)line * stride, raster->pixels + first * stride, stride);
}
