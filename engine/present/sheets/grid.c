#include "present/sheets/grid.h"

#include <math.h>

typedef struct {
  const OpfSheet *sheet;
  GArray *cells; /* of OpfSheetValue, row by row */
} Grid;

static OpfSheetValue get_cell(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const Grid *grid = data;
  gsize index = (gsize)(column - opf_sheet_column(grid->sheet, 0));

  return g_array_index(grid->cells, OpfSheetValue, (gsize)row * grid->sheet->columns->len + index);
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 row)
{
  return (OpfSheetSubject){OPF_NONE, OPF_CATEGORY_OTHER, OPF_NONE};
}

static void free_grid(gpointer data)
{
  g_autofree Grid *grid = data;
  g_array_unref(grid->cells);
}

OpfSheet *opf_grid_new(void)
{
  static const OpfSheetClass class = {get_cell, get_subject, free_grid};
  Grid *grid = g_new(Grid, 1);
  OpfSheet *sheet = opf_sheet_new(&class, grid, 0);

  *grid = (Grid){sheet, g_array_new(FALSE, FALSE, sizeof(OpfSheetValue))};
  return sheet;
}

void opf_grid_add_column(OpfSheet *grid, const char *key, const char *title, OpfSheetKind kind)
{
  opf_sheet_add_column(grid,
                       (OpfSheetColumn){key, title, kind, title ? OPF_FOR_ALL : OPF_FOR_PROGRAMS});
}

void opf_grid_add(OpfSheet *grid, OpfSheetValue value)
{
  GArray *cells = ((Grid *)grid->source)->cells;

  value.text =
      value.text && *value.text ? g_string_chunk_insert_const(grid->texts, value.text) : NULL;
  g_array_append_val(cells, value);
  grid->n_rows = cells->len / grid->columns->len;
}

void opf_grid_add_text(OpfSheet *grid, const char *text)
{
  opf_grid_add(grid, (OpfSheetValue){text, NAN});
}

void opf_grid_add_number(OpfSheet *grid, double number)
{
  opf_grid_add(grid, (OpfSheetValue){NULL, number});
}

void opf_grid_take_figure(OpfSheet *grid, char *text, double number)
{
  opf_grid_add(grid, (OpfSheetValue){text, number});
  g_free(text);
}
