#include "present/colours/span-colours.h"

#include "present/colours/colour.h"

OpfColour opf_palette_late(gboolean dark)
{
  return opf_colour_from_hex(dark ? 0xf66151 : 0xd5232e);
}

static OpfColour mark_colour(const char *name, gboolean dark)
{
  double shade = (double)(opf_hash_mix(g_str_hash(name)) >> 32 & 0xff) / 255;

  return opf_colour_mix(opf_colour_from_hex(dark ? 0x4f5a30 : 0xc9d68f),
                        opf_colour_from_hex(dark ? 0x68713a : 0xe6ebb8), shade);
}

OpfColour opf_palette_span(const OpfSpan *span, guint64 frame_budget, gboolean dark)
{
  if (span->kind == OPF_SPAN_STALL || (span->kind == OPF_SPAN_FRAME && span->end > span->start &&
                                       span->end - span->start > frame_budget))
    return opf_palette_late(dark);
  if (span->kind == OPF_SPAN_FRAME)
    return opf_colour_from_hex(dark ? 0x4f9e58 : 0x62bd6a);
  if (span->kind == OPF_SPAN_MARK)
    return mark_colour(span->name, dark);
  if (span->kind == OPF_SPAN_LOG)
    return opf_colour_from_hex(dark ? 0xc0bfbc : 0x5e5c64);
  return opf_palette_frame(OPF_CATEGORY_OTHER, NULL, FALSE, dark);
}

OpfColour opf_palette_chapter(OpfChapter chapter, gboolean dark)
{
  if (chapter == OPF_CHAPTER_IDLE)
    return opf_colour_from_hex(dark ? 0x3a3a3e : 0xeeedeb);
  return opf_colour_from_hex(dark ? 0xc9c7c4 : 0x4a4553);
}

OpfColour opf_palette_curve(OpfSeriesKind kind, gboolean dark)
{
  if (kind == OPF_SERIES_COUNTER)
    return opf_colour_from_hex(dark ? 0xb5c26a : 0x6b7a1e);
  return opf_colour_from_hex(dark ? 0x9df0e0 : 0x0a5c55);
}
