#include "base/column.h"

#include <string.h>

#define FIRST_CAPACITY 16

struct OpfColumnBlock {
  gatomicrefcount references;
  guint64 items[];
};

static gboolean is_shared(const OpfColumn *column)
{
  return column->block && !g_atomic_ref_count_compare(&column->block->references, 1);
}

static void release(OpfColumnBlock *block)
{
  if (block && g_atomic_ref_count_dec(&block->references))
    g_free(block);
}

static void reallocate(OpfColumn *column, gsize item_size, gsize capacity)
{
  gsize size = sizeof(OpfColumnBlock) + capacity * item_size;
  OpfColumnBlock *block;

  if (is_shared(column)) {
    block = g_malloc(size);
    memcpy(block->items, column->data, column->length * item_size);
    release(column->block);
  } else {
    block = g_realloc(column->block, size);
  }
  g_atomic_ref_count_init(&block->references);
  column->block = block;
  column->data = block->items;
  column->capacity = capacity;
}

void opf_column_grow(OpfColumn *column, gsize item_size)
{
  reallocate(column, item_size, MAX(FIRST_CAPACITY, column->length * 2));
}

void *opf_column_edit(OpfColumn *column, gsize item_size)
{
  if (is_shared(column))
    reallocate(column, item_size, MAX(column->capacity, column->length));
  return column->data;
}

OpfColumn opf_column_share(const OpfColumn *column)
{
  if (column->block)
    g_atomic_ref_count_inc(&column->block->references);
  return (OpfColumn){.data = column->data, .length = column->length, .block = column->block};
}

void opf_column_clear(OpfColumn *column)
{
  release(column->block);
  *column = (OpfColumn){0};
}
