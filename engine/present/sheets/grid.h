/* A sheet that holds its own cells, for results that are short enough to word at once. */
#pragma once

#include "present/sheets/sheet.h"

OpfSheet *opf_grid_new(void);

/* A column for people and programs alike, or without a title for programs alone. Add all columns
 * before the first cell. */
void opf_grid_add_column(OpfSheet *grid, const char *key, const char *title, OpfSheetKind kind);

/* These add the next cell, row by row. They copy the text, which may be NULL or "" for none. */
void opf_grid_add(OpfSheet *grid, OpfSheetValue value);
void opf_grid_add_text(OpfSheet *grid, const char *text);
void opf_grid_add_number(OpfSheet *grid, double number);

/* The same for a figure, but it takes `text`. */
void opf_grid_take_figure(OpfSheet *grid, char *text, double number);
