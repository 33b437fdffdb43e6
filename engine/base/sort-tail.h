/* Keeps a long array sorted while a few items at a time are appended to it. */
#pragma once

#include <glib.h>

/* As g_array_sort(), for an array whose first `n_sorted` items are in order already. Returns how
 * many of those have kept their places. */
guint opf_array_sort_tail(GArray *array, guint n_sorted, GCompareFunc compare);
