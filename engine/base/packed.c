#include "base/packed.h"

OpfPacked opf_packed_plan(const guint64 *values, gsize length)
{
  guint64 least = length > 0 ? values[0] : 0, most = least;
  gsize n_equal = 0;

  /* Many arrays hold one value throughout, and this loop is the quicker one. */
  while (n_equal < length && values[n_equal] == least)
    n_equal++;
  for (gsize i = n_equal; i < length; i++) {
    least = MIN(least, values[i]);
    most = MAX(most, values[i]);
  }

  OpfPacked packed = {.least = least};
  for (; most - least > packed.mask; packed.width++)
    packed.mask = packed.mask << 8 | G_MAXUINT8;
  return packed;
}

guint8 *opf_packed_fill(OpfPacked *packed, const guint64 *values, gsize length, guint8 *memory)
{
  const guint64 least = packed->least;
  const gsize width = packed->width;

  packed->items = memory;
  memset(memory + length * width, 0, OPF_PACKED_SLACK);
  for (gsize i = 0; width > 0 && i < length; i++) {
    guint64 word = GUINT64_TO_LE(values[i] - least);
    memcpy(memory + i * width, &word, sizeof word);
  }
  return memory + length * width;
}
