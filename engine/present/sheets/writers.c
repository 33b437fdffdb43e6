/* A sheet as text for a terminal, CSV and JSON. */
#include "present/sheets/sheet.h"

#include <math.h>

#include "base/text.h"
#include "present/messages/amounts.h"
#include "query/names.h"

#define COLUMN_GAP "  "
#define MAX_INDENT 200

static gboolean is_empty(const OpfSheetColumn *column, OpfSheetValue value)
{
  if (column->kind == OPF_SHEET_FIGURE || opf_sheet_column_is_text(column))
    return !value.text;
  return isnan(value.number);
}

/* Whether programs get the cell as text. */
static gboolean is_text(const OpfSheetColumn *column, OpfSheetValue value)
{
  return opf_sheet_column_is_text(column) ||
         (column->kind == OPF_SHEET_FIGURE && isnan(value.number));
}

gboolean opf_sheet_row_has_values(const OpfSheet *sheet, guint32 row)
{
  for (guint column = 1; column < sheet->columns->len; column++) {
    const OpfSheetColumn *header = opf_sheet_column(sheet, column);
    if ((header->audience & OPF_FOR_PEOPLE) && !is_empty(header, opf_sheet_get(sheet, row, column)))
      return TRUE;
  }
  return FALSE;
}

static char *format_change(const OpfSheetColumn *column, OpfSheetValue value)
{
  g_autofree char *size = opf_format_weight(fabs(value.number), column->unit);
  const char *sign = value.number > 0 ? "+" : value.number < 0 ? "−" : "";
  return g_strdup_printf(value.is_noise && value.number != 0 ? "(%s%s)" : "%s%s", sign, size);
}

char *opf_sheet_format(const OpfSheetColumn *column, OpfSheetValue value)
{
  if (is_empty(column, value))
    return g_strdup("");

  switch (column->kind) {
  case OPF_SHEET_FUNCTION:
    return opf_fitted_name(value.text);
  case OPF_SHEET_TEXT:
  case OPF_SHEET_NOTE:
  case OPF_SHEET_FIGURE:
    return opf_text_plain(value.text);
  case OPF_SHEET_SHARE: {
    g_autofree char *weight = opf_format_weight(value.number, column->unit);
    g_autofree char *share = opf_format_share(value.number, column->whole);
    int padding = MAX((int)opf_share_width() - (int)opf_text_width(share), 0);
    return g_strdup_printf("%s" COLUMN_GAP "%*s%s", weight, padding, "", share);
  }
  case OPF_SHEET_WEIGHT:
    return opf_format_weight(value.number, column->unit);
  case OPF_SHEET_CHANGE:
    return format_change(column, value);
  default:
    return g_strdup_printf("%.0f", value.number);
  }
}

/* Row OPF_NONE is the heading. */
static char *cell_text(const OpfSheet *sheet, guint32 row, guint column)
{
  const OpfSheetColumn *header = opf_sheet_column(sheet, column);
  return row == OPF_NONE ? opf_text_plain(header->title)
                         : opf_sheet_format(header, opf_sheet_get(sheet, row, column));
}

static guint32 row_at(const GArray *rows, guint line)
{
  return line == 0 ? OPF_NONE : g_array_index(rows, guint32, line - 1);
}

typedef struct {
  const char **cells; /* by line */
  gsize width;        /* 0 if the column is not shown */
} TextColumn;

/* Formatting is most of the time of a long report, whose last rows nearly all have one value. */
static gboolean repeats_number(const OpfSheet *sheet, const GArray *rows, guint line, guint column)
{
  if (line < 2 || opf_sheet_column_is_text(opf_sheet_column(sheet, column)))
    return FALSE;
  OpfSheetValue above = opf_sheet_get(sheet, row_at(rows, line - 1), column);
  OpfSheetValue value = opf_sheet_get(sheet, row_at(rows, line), column);
  return value.number == above.number && value.text == above.text &&
         value.is_noise == above.is_noise;
}

static TextColumn format_column(const OpfSheet *sheet, const GArray *rows, guint column,
                                GStringChunk *texts)
{
  const char **cells = g_new(const char *, (gsize)rows->len + 1);
  gsize widest = 0;

  for (guint line = 0; line <= rows->len; line++) {
    if (repeats_number(sheet, rows, line, column)) {
      cells[line] = cells[line - 1];
      continue;
    }
    g_autofree char *text = cell_text(sheet, row_at(rows, line), column);
    cells[line] = g_string_chunk_insert_const(texts, text);
    widest = line > 0 ? MAX(widest, opf_text_width(text)) : 0;
  }
  return (TextColumn){cells, widest > 0 ? MAX(widest, opf_text_width(cells[0])) : 0};
}

void opf_sheet_write_text(const OpfSheet *sheet, const GArray *rows, FILE *stream)
{
  g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
  g_autofree TextColumn *columns = g_new0(TextColumn, sheet->columns->len);

  for (guint column = 1; column < sheet->columns->len; column++)
    if (opf_sheet_column(sheet, column)->audience & OPF_FOR_PEOPLE)
      columns[column] = format_column(sheet, rows, column, texts);
  for (guint line = 0; line <= rows->len && rows->len > 0; line++) {
    for (guint column = 1; column < sheet->columns->len; column++) {
      if (columns[column].width == 0)
        continue;
      const char *text = columns[column].cells[line];
      int padding = (int)(columns[column].width - opf_text_width(text));
      int before = opf_sheet_column_is_text(opf_sheet_column(sheet, column)) ? 0 : padding;
      fprintf(stream, "%*s%s%*s" COLUMN_GAP, before, "", text, padding - before, "");
    }
    g_autofree char *name = cell_text(sheet, row_at(rows, line), 0);
    guint depth = sheet->tree && line > 0 ? sheet->folded[row_at(rows, line)].depth : 0;
    fprintf(stream, "%*s%s\n", (int)MIN(depth, MAX_INDENT), "", name);
  }
  for (guint column = 1; column < sheet->columns->len; column++)
    g_free((gpointer)columns[column].cells);
}

static void append_list_cell(GString *line, const OpfSheet *sheet, guint32 row, guint column,
                             gsize width)
{
  g_autofree char *text = cell_text(sheet, row, column);
  int padding = (int)(width - opf_text_width(text));
  int before = opf_sheet_column_is_text(opf_sheet_column(sheet, column)) ? 0 : padding;

  g_string_append_printf(line, "%*s%s%*s" COLUMN_GAP, before, "", text, padding - before, "");
}

static gsize list_column_width(const OpfSheet *sheet, guint column)
{
  gsize width = opf_sheet_column(sheet, column)->width;

  for (guint32 row = 0; row < sheet->n_rows; row++) {
    g_autofree char *text = cell_text(sheet, row, column);
    if (opf_sheet_row_has_values(sheet, row))
      width = MAX(width, opf_text_width(text));
  }
  return width;
}

void opf_sheet_write_list(const OpfSheet *sheet, FILE *stream)
{
  g_autofree gsize *widths = g_new(gsize, sheet->columns->len);
  g_autoptr(GString) line = g_string_new(NULL);

  for (guint column = 0; column < sheet->columns->len; column++)
    widths[column] = list_column_width(sheet, column);
  for (guint32 row = 0; row < sheet->n_rows; row++) {
    if (!opf_sheet_row_has_values(sheet, row))
      continue;
    g_string_truncate(line, 0);
    for (int are_texts = FALSE; are_texts <= TRUE; are_texts++) {
      for (guint column = 0; column < sheet->columns->len; column++) {
        const OpfSheetColumn *header = opf_sheet_column(sheet, column);
        if ((header->audience & OPF_FOR_PEOPLE) && opf_sheet_column_is_text(header) == are_texts)
          append_list_cell(line, sheet, row, column, widths[column]);
      }
    }
    fprintf(stream, "%s\n", g_strchomp(line->str));
  }
}

void opf_sheet_write_tabs(const OpfSheet *sheet, const GArray *rows, FILE *stream)
{
  for (guint line = 0; line <= rows->len; line++) {
    for (guint column = 0; column < sheet->columns->len; column++) {
      g_autofree char *text = cell_text(sheet, row_at(rows, line), column);
      if (opf_sheet_column(sheet, column)->audience & OPF_FOR_PEOPLE)
        fprintf(stream, "%s%s", column > 0 ? "\t" : "", text);
    }
    fputc('\n', stream);
  }
}

static void append_csv_cell(GString *line, const OpfSheet *sheet, guint32 row, guint column)
{
  const OpfSheetColumn *header = opf_sheet_column(sheet, column);

  if (row == OPF_NONE) {
    opf_text_append_csv(line, header->key);
    return;
  }
  OpfSheetValue value = opf_sheet_get(sheet, row, column);
  if (is_empty(header, value))
    return;
  if (is_text(header, value))
    opf_text_append_csv(line, value.text);
  else
    opf_text_append_number(line, value.number);
}

void opf_sheet_write_csv(const OpfSheet *sheet, const GArray *rows, FILE *stream)
{
  g_autoptr(GString) text = g_string_new(NULL);

  for (guint line = 0; line <= rows->len; line++) {
    g_string_truncate(text, 0);
    for (guint column = 0, n_cells = 0; column < sheet->columns->len; column++) {
      if (opf_sheet_column(sheet, column)->audience & OPF_FOR_CSV) {
        g_string_append(text, n_cells++ > 0 ? "," : "");
        append_csv_cell(text, sheet, row_at(rows, line), column);
      }
    }
    fprintf(stream, "%s\n", text->str);
  }
}

void opf_sheet_write_json_row(const OpfSheet *sheet, guint32 row, OpfJsonWriter *json)
{
  for (guint column = 0; column < sheet->columns->len; column++) {
    const OpfSheetColumn *header = opf_sheet_column(sheet, column);
    if (!(header->audience & OPF_FOR_JSON))
      continue;
    OpfSheetValue value = opf_sheet_get(sheet, row, column);
    if (is_empty(header, value))
      continue;
    if (is_text(header, value))
      opf_json_string(json, header->key, value.text);
    else if (header->kind == OPF_SHEET_BOOLEAN)
      opf_json_boolean(json, header->key, value.number != 0);
    else
      opf_json_number(json, header->key, value.number);
  }
}

void opf_sheet_write_json(const OpfSheet *sheet, const GArray *rows, const char *key,
                          OpfJsonWriter *json)
{
  opf_json_begin_array(json, key);
  for (guint i = 0; i < rows->len; i++) {
    opf_json_begin_object(json, NULL);
    opf_sheet_write_json_row(sheet, g_array_index(rows, guint32, i), json);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}
