/* The colours of the chart of the heap, the same in the window and in reports. */
#pragma once

#include "present/colours/palette.h"
#include "query/memory/heap-history.h"

/* Own code is warm and libraries are cool, as elsewhere, and neighbours differ in lightness. The
 * layer after the last stands for all other owners. */
OpfColour opf_heap_layer_colour(const OpfHeapHistory *history, guint layer, gboolean dark);
