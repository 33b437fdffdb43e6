/* A list of so many rows and no data, as the cells are read from a sheet when they are drawn. */
#pragma once

#include <gtk/gtk.h>

#define OPF_TYPE_SHEET_MODEL (opf_sheet_model_get_type())
G_DECLARE_FINAL_TYPE(OpfSheetModel, opf_sheet_model, OPF, SHEET_MODEL, GObject)

OpfSheetModel *opf_sheet_model_new(guint length);

guint opf_sheet_model_get_length(const OpfSheetModel *self);

/* Adds or removes lines at the end, with a signal for each. */
void opf_sheet_model_set_length(OpfSheetModel *self, guint length);

/* The index of a line whose cells are being filled. A screen reader may keep what they show, so
 * the model remembers the line. */
guint opf_sheet_model_read(OpfSheetModel *self, const GtkTreeIter *iter);
guint opf_sheet_model_count_read(const OpfSheetModel *self);

/* Signals that the lines which were read have changed. */
void opf_sheet_model_renew(OpfSheetModel *self);

static inline guint opf_sheet_model_index(const GtkTreeIter *iter)
{
  return GPOINTER_TO_UINT(iter->user_data);
}
