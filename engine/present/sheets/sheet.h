/* A result laid out in rows and columns. The window's tables, their copies and exports, and the
 * command line's reports are all written from one of these. Immutable once filled, and reference
 * counted. */
#pragma once

#include <stdio.h>

#include "base/json-writer.h"
#include "present/colours/palette.h"
#include "query/tree/folds.h"

typedef enum {
  OPF_SHEET_FUNCTION, /* text, which people see shortened */
  OPF_SHEET_TEXT,
  OPF_SHEET_NOTE, /* long text, which gets the room that the other columns leave */
  OPF_SHEET_INTEGER,
  OPF_SHEET_SHARE,  /* a weight, which people see with its share of the column's `whole` */
  OPF_SHEET_WEIGHT, /* a weight alone */
  OPF_SHEET_CHANGE, /* a weight with a sign */
  OPF_SHEET_BOOLEAN,
  OPF_SHEET_FIGURE, /* a number, which people see as the cell's text, over a bar if `whole` is set
                     */
} OpfSheetKind;

typedef enum {
  OPF_FOR_PEOPLE = 1 << 0,
  OPF_FOR_CSV = 1 << 1,
  OPF_FOR_JSON = 1 << 2,
  OPF_FOR_PROGRAMS = OPF_FOR_CSV | OPF_FOR_JSON,
  OPF_FOR_ALL = OPF_FOR_PEOPLE | OPF_FOR_PROGRAMS,
} OpfSheetAudience;

/* Where people will see a sheet, for those sheets whose rows or notes depend on it. */
typedef enum {
  OPF_IN_TERMINAL,
  OPF_IN_REPORT,
  OPF_IN_WINDOW,
  OPF_N_MEDIA,
} OpfMedium;

typedef struct {
  const char *key;   /* for programs */
  const char *title; /* for people */
  OpfSheetKind kind;
  OpfSheetAudience audience;
  guint field; /* for the sheet's `get` */
  const char *unit;
  double whole;
  guint argument;   /* for `get` too */
  guint width;      /* the least that it takes in a terminal's list */
  gboolean is_link; /* in the window, a click on a cell leads somewhere */
} OpfSheetColumn;

/* A cell is empty if its text is NULL, or its number is NAN. A figure may have a text such as "not
 * counted" without a number. */
typedef struct {
  const char *text; /* lives as long as the sheet */
  double number;
  gboolean is_noise; /* of a change */
  gboolean is_dim;   /* it tells of something that is missing */
} OpfSheetValue;

/* What a row stands for, beyond its cells. */
typedef struct {
  OpfFunctionId function; /* in the profile shown, or OPF_NONE */
  OpfCategory category;
  OpfLocationId location; /* of a line, or OPF_NONE */
} OpfSheetSubject;

typedef struct {
  OpfSheetValue (*get)(gconstpointer source, guint32 row, const OpfSheetColumn *column);
  OpfSheetSubject (*subject)(gconstpointer source, guint32 row);
  GDestroyNotify free_source;
} OpfSheetClass;

typedef struct {
  GArray *columns; /* of OpfSheetColumn; the first has the rows' names */
  guint32 n_rows;
  const OpfSheetClass *class;
  gpointer source;
  const OpfTree *tree;         /* if the rows are its nodes, else NULL */
  const OpfFoldedNode *folded; /* by row, with a tree */
  GStringChunk *texts;
  gboolean may_hold_secrets;
} OpfSheet;

/* Takes `source`. */
OpfSheet *opf_sheet_new(const OpfSheetClass *class, gpointer source, guint32 n_rows);
OpfSheet *opf_sheet_ref(const OpfSheet *sheet);
void opf_sheet_unref(OpfSheet *sheet);

/* Copies the key and the title. */
void opf_sheet_add_column(OpfSheet *sheet, OpfSheetColumn column);

static inline const OpfSheetColumn *opf_sheet_column(const OpfSheet *sheet, guint column)
{
  return &g_array_index(sheet->columns, OpfSheetColumn, column);
}

static inline gboolean opf_sheet_column_is_text(const OpfSheetColumn *column)
{
  return column->kind == OPF_SHEET_FUNCTION || column->kind == OPF_SHEET_TEXT ||
         column->kind == OPF_SHEET_NOTE;
}

static inline OpfSheetValue opf_sheet_get(const OpfSheet *sheet, guint32 row, guint column)
{
  return sheet->class->get(sheet->source, row, opf_sheet_column(sheet, column));
}

static inline OpfSheetSubject opf_sheet_subject(const OpfSheet *sheet, guint32 row)
{
  return sheet->class->subject(sheet->source, row);
}

/* The index of the column with this key, or OPF_NONE. */
guint opf_sheet_find_column(const OpfSheet *sheet, const char *key);

/* Whether people would see more in a row than its name. */
gboolean opf_sheet_row_has_values(const OpfSheet *sheet, guint32 row);

/* All rows in their own order, as guint32 items. The functions below take such lists. */
GArray *opf_sheet_all_rows(const OpfSheet *sheet);

/* Equal cells keep their order. Changes go by their size, whatever their sign. */
void opf_sheet_sort(const OpfSheet *sheet, GArray *rows, guint column, gboolean descending);

/* The rows of a tree's sheet that show when those marked in `expanded` are open: each after its
 * parent, with siblings sorted. A fold is one row, and has the children of all its nodes. */
GArray *opf_sheet_outline(const OpfSheet *sheet, const guint8 *expanded, guint column,
                          gboolean descending);

/* A cell as people see it, in plain text, with any share. The caller frees. */
char *opf_sheet_format(const OpfSheetColumn *column, OpfSheetValue value);

/* Aligned columns for a fixed-width font, with the names last, as they can be long. */
void opf_sheet_write_text(const OpfSheet *sheet, const GArray *rows, FILE *stream);

/* All rows of a short sheet, without headings: the figures, then the name, then the texts. Rows
 * that have nothing but a name are left out. */
void opf_sheet_write_list(const OpfSheet *sheet, FILE *stream);

/* With tabs between the columns, to paste into a spreadsheet. */
void opf_sheet_write_tabs(const OpfSheet *sheet, const GArray *rows, FILE *stream);
void opf_sheet_write_csv(const OpfSheet *sheet, const GArray *rows, FILE *stream);

/* An array with an object for each row. */
void opf_sheet_write_json(const OpfSheet *sheet, const GArray *rows, const char *key,
                          OpfJsonWriter *json);

/* Writes a row's cells as members of the object that is open. */
void opf_sheet_write_json_row(const OpfSheet *sheet, guint32 row, OpfJsonWriter *json);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSheet, opf_sheet_unref)
