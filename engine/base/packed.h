/* An array of numbers in which each takes only the bytes of its distance from the least one. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
  guint8 *items; /* opf_packed_size() bytes, which belong to the array's maker */
  guint64 least;
  guint64 mask;
  gsize width; /* of an item, in bytes; 0 if all are equal */
} OpfPacked;

/* An array for numbers within these bounds, still without its `items`. */
static inline OpfPacked opf_packed_layout(guint64 least, guint64 most)
{
  OpfPacked packed = {.least = least};

  for (; most - least > packed.mask; packed.width++)
    packed.mask = packed.mask << 8 | G_MAXUINT8;
  return packed;
}

/* Items are read and written as whole words, so a word's room follows the last one. */
static inline gsize opf_packed_size(const OpfPacked *packed, gsize length)
{
  return length * packed->width + sizeof(guint64);
}

/* Sets item `i`, and spoils those after it. */
static inline void opf_packed_append(const OpfPacked *packed, gsize i, guint64 value)
{
  guint64 word = GUINT64_TO_LE(value - packed->least);
  memcpy(packed->items + i * packed->width, &word, sizeof word);
}

static inline guint64 opf_packed_get(const OpfPacked *packed, gsize i)
{
  guint64 word;

  memcpy(&word, packed->items + i * packed->width, sizeof word);
  return packed->least + (GUINT64_FROM_LE(word) & packed->mask);
}
