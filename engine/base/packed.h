/* An array of numbers in which each takes only the bytes of its distance from the least one. */
#pragma once

#include <glib.h>
#include <string.h>

/* Items are read and written as whole words, so this many bytes must follow the last one. */
#define OPF_PACKED_SLACK sizeof(guint64)

typedef struct {
  const guint8 *items;
  guint64 least;
  guint64 mask;
  gsize width; /* of an item, in bytes; 0 if all are equal */
} OpfPacked;

/* Chooses the layout for these values. They will take `width` times `length` bytes. */
OpfPacked opf_packed_plan(const guint64 *values, gsize length);

/* Stores the same values in `memory`, which stays the caller's. Returns the end of the items. */
guint8 *opf_packed_fill(OpfPacked *packed, const guint64 *values, gsize length, guint8 *memory);

static inline guint64 opf_packed_get(const OpfPacked *packed, gsize i)
{
  guint64 word;

  memcpy(&word, packed->items + i * packed->width, sizeof word);
  return packed->least + (GUINT64_FROM_LE(word) & packed->mask);
}
