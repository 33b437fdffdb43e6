#include "present/sheets/sheet.h"

#include <math.h>

OpfSheet *opf_sheet_new(const OpfSheetClass *class, gpointer source, guint32 n_rows)
{
  OpfSheet *sheet = g_atomic_rc_box_new(OpfSheet);

  *sheet = (OpfSheet){g_array_new(FALSE, FALSE, sizeof(OpfSheetColumn)), n_rows, class, source,
                      .texts = g_string_chunk_new(4096)};
  return sheet;
}

OpfSheet *opf_sheet_ref(const OpfSheet *sheet)
{
  return g_atomic_rc_box_acquire((OpfSheet *)sheet);
}

static void clear_sheet(gpointer data)
{
  OpfSheet *sheet = data;

  sheet->class->free_source(sheet->source);
  g_array_unref(sheet->columns);
  g_string_chunk_free(sheet->texts);
}

void opf_sheet_unref(OpfSheet *sheet)
{
  g_atomic_rc_box_release_full(sheet, clear_sheet);
}

void opf_sheet_add_column(OpfSheet *sheet, OpfSheetColumn column)
{
  column.key = g_string_chunk_insert(sheet->texts, column.key);
  column.title = g_string_chunk_insert(sheet->texts, column.title ? column.title : "");
  g_array_append_val(sheet->columns, column);
}

guint opf_sheet_find_column(const OpfSheet *sheet, const char *key)
{
  for (guint column = 0; column < sheet->columns->len; column++)
    if (g_str_equal(opf_sheet_column(sheet, column)->key, key))
      return column;
  return OPF_NONE;
}

GArray *opf_sheet_all_rows(const OpfSheet *sheet)
{
  GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(guint32), sheet->n_rows);

  for (guint32 row = 0; row < sheet->n_rows; row++)
    g_array_append_val(rows, row);
  return rows;
}

typedef struct {
  const char *text;
  double number;
  guint32 row;
} SortKey;

static int compare_keys(const void *a, const void *b, gpointer direction)
{
  const SortKey *first = a, *second = b;
  int order = first->text ? g_ascii_strcasecmp(first->text, second->text)
                          : (first->number > second->number) - (first->number < second->number);
  return order * GPOINTER_TO_INT(direction);
}

static SortKey sort_key(const OpfSheet *sheet, guint32 row, guint column)
{
  const OpfSheetColumn *header = opf_sheet_column(sheet, column);
  OpfSheetValue value = opf_sheet_get(sheet, row, column);

  if (opf_sheet_column_is_text(header))
    return (SortKey){value.text ? value.text : "", 0, row};
  if (isnan(value.number))
    return (SortKey){NULL, -INFINITY, row};
  return (SortKey){NULL, header->kind == OPF_SHEET_CHANGE ? fabs(value.number) : value.number, row};
}

void opf_sheet_sort(const OpfSheet *sheet, GArray *rows, guint column, gboolean descending)
{
  g_autoptr(GArray) keys = g_array_sized_new(FALSE, FALSE, sizeof(SortKey), rows->len);

  for (guint i = 0; i < rows->len; i++) {
    SortKey key = sort_key(sheet, g_array_index(rows, guint32, i), column);
    g_array_append_val(keys, key);
  }
  g_array_sort_with_data(keys, compare_keys, GINT_TO_POINTER(descending ? -1 : 1));
  for (guint i = 0; i < rows->len; i++)
    g_array_index(rows, guint32, i) = g_array_index(keys, SortKey, i).row;
}

GArray *opf_sheet_outline(const OpfSheet *sheet, const guint8 *expanded, guint column,
                          gboolean descending)
{
  const OpfNode *nodes = sheet->tree->nodes;
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint32));
  g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(guint32));
  g_autoptr(GArray) waiting = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint32)), 1);

  while (waiting->len > 0) {
    guint32 node = g_array_index(waiting, guint32, waiting->len - 1);
    g_array_set_size(waiting, waiting->len - 1);
    g_array_append_val(rows, node);
    if (!expanded[node])
      continue;
    g_array_set_size(children, 0);
    for (guint32 child = node + 1; child < nodes[node].end;) {
      gboolean is_folded = sheet->folded[child].first != child;
      if (!is_folded)
        g_array_append_val(children, child);
      child = is_folded ? child + 1 : nodes[child].end;
    }
    opf_sheet_sort(sheet, children, column, descending);
    for (guint i = children->len; i-- > 0;)
      g_array_append_val(waiting, g_array_index(children, guint32, i));
  }
  return rows;
}
