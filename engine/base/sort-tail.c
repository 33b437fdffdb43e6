#include "base/sort-tail.h"

#include <string.h>

static guint count_up_to(GArray *array, guint length, gconstpointer item, GCompareFunc compare)
{
  gsize size = g_array_get_element_size(array);
  guint low = 0, high = length;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (compare(array->data + middle * size, item) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

guint opf_array_sort_tail(GArray *array, guint n_sorted, GCompareFunc compare)
{
  gsize size = g_array_get_element_size(array);

  if (n_sorted == 0) {
    g_array_sort(array, compare);
    return 0;
  }

  g_autoptr(GArray) tail = g_array_new(FALSE, FALSE, (guint)size);
  g_array_append_vals(tail, array->data + n_sorted * size, array->len - n_sorted);
  g_array_sort(tail, compare);
  for (guint left = tail->len; left > 0; left--) {
    const char *item = tail->data + (left - 1) * size;
    guint place = count_up_to(array, n_sorted, item, compare);

    memmove(array->data + (place + left) * size, array->data + place * size,
            (n_sorted - place) * size);
    memcpy(array->data + (place + left - 1) * size, item, size);
    n_sorted = place;
  }
  return n_sorted;
}
