#include "present/colours/colour.h"

#include <math.h>

#define APART_STEPS 20

OpfColour opf_colour_from_hex(guint32 hex)
{
  return (OpfColour){(hex >> 16) / 255.0, (hex >> 8 & 0xff) / 255.0, (hex & 0xff) / 255.0};
}

OpfColour opf_colour_mix(OpfColour from, OpfColour to, double share)
{
  return (OpfColour){from.red + (to.red - from.red) * share,
                     from.green + (to.green - from.green) * share,
                     from.blue + (to.blue - from.blue) * share};
}

static double linear(double channel)
{
  return channel <= 0.04045 ? channel / 12.92 : pow((channel + 0.055) / 1.055, 2.4);
}

static double luminance(OpfColour colour)
{
  return 0.2126 * linear(colour.red) + 0.7152 * linear(colour.green) + 0.0722 * linear(colour.blue);
}

/* WCAG's ratio, from 1 for equal lightness to 21 for black and white. */
static double contrast_of(OpfColour first, OpfColour second)
{
  double a = luminance(first) + 0.05, b = luminance(second) + 0.05;
  return a > b ? a / b : b / a;
}

OpfColour opf_palette_text(OpfColour fill)
{
  /* At this level black and white have the same contrast, 4.58. */
  return opf_colour_from_hex(luminance(fill) > 0.179 ? 0x000000 : 0xffffff);
}

OpfColour opf_colour_set_apart(OpfColour colour, OpfColour other, double contrast)
{
  OpfColour farthest = opf_palette_text(other);

  for (int step = 0; step < APART_STEPS; step++) {
    OpfColour tried = opf_colour_mix(colour, farthest, (double)step / APART_STEPS);
    if (contrast_of(tried, other) >= contrast)
      return tried;
  }
  return farthest;
}
