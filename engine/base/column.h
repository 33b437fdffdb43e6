/* A growing array whose copies share memory. Appending leaves copies alone without copying
 * anything, so a snapshot of a growing table is cheap. A copy may be read and cleared on another
 * thread while the original grows. */
#pragma once

#include <glib.h>

typedef struct OpfColumnBlock OpfColumnBlock;

/* All zeros is an empty column. */
typedef struct {
  void *data;
  gsize length;
  gsize capacity; /* 0 in a copy, which must not append to the shared block */
  OpfColumnBlock *block;
} OpfColumn;

void opf_column_grow(OpfColumn *column, gsize item_size);

/* Returns room for one more item, not yet filled. */
static inline void *opf_column_append(OpfColumn *column, gsize item_size)
{
  if (G_UNLIKELY(column->length >= column->capacity))
    opf_column_grow(column, item_size);
  return (char *)column->data + column->length++ * item_size;
}

#define OPF_COLUMN_PUSH(column, type, value)                                                       \
  (*(type *)opf_column_append((column), sizeof(type)) = (value))

/* Returns the items for changing in place, after parting from any copy. */
void *opf_column_edit(OpfColumn *column, gsize item_size);

/* Returns a copy, to be released with opf_column_clear(). */
OpfColumn opf_column_share(const OpfColumn *column);

void opf_column_clear(OpfColumn *column);
