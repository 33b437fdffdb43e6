#include "present/colours/heap-colours.h"

#include "model/own-code.h"
#include "present/colours/colour.h"

/* For a light background, and for a dark one. */
static const guint32 warm[2][OPF_HEAP_LAYERS] = {
    {0xf79a4a, 0xfbd97a, 0xe9775a, 0xfcc9a0, 0xd9a441, 0xf3b3a6},
    {0xb95f1c, 0xd9b04c, 0x9c4030, 0xdb9a66, 0x86631a, 0xcf8577},
};
static const guint32 cool[2][OPF_HEAP_LAYERS] = {
    {0x74a9e6, 0xa9e0d6, 0xa595dd, 0xbcd7f5, 0x5fb8ae, 0xd5c9f0},
    {0x2f63a3, 0x5cb3a6, 0x5f4fa0, 0x7ba7d9, 0x24736c, 0xa394d1},
};

OpfColour opf_heap_layer_colour(const OpfHeapHistory *history, guint layer, gboolean dark)
{
  const OpfProfile *profile = history->filter->profile;
  guint n_alike = 0;

  if (layer >= history->n_layers)
    return opf_colour_from_hex(dark ? 0x55555b : 0xd3d1ce);
  gboolean is_own =
      opf_function_is_own(profile, profile->locations[history->layers[layer]->owner].function);
  for (guint below = 0; below < layer; below++)
    n_alike += opf_function_is_own(
                   profile, profile->locations[history->layers[below]->owner].function) == is_own;
  return opf_colour_from_hex((is_own ? warm : cool)[dark != FALSE][n_alike]);
}
