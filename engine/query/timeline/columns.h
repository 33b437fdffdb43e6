/* The times that a picture shows, and how many columns of pixels it has for them. */
#pragma once

#include <glib.h>

typedef struct {
  guint64 from, to; /* on the profile's clock; `to` is left out */
  guint n_columns;
} OpfColumns;

/* The nanoseconds in one column, rounded up. */
static inline guint64 opf_column_length(OpfColumns columns)
{
  return columns.to > columns.from ? (columns.to - columns.from - 1) / MAX(columns.n_columns, 1) + 1
                                   : 1;
}
