/* A list of so many rows and no data, as the cells are read from a sheet when they are drawn. */
#pragma once

#include <gtk/gtk.h>

#define OPF_TYPE_SHEET_MODEL (opf_sheet_model_get_type())
G_DECLARE_FINAL_TYPE(OpfSheetModel, opf_sheet_model, OPF, SHEET_MODEL, GObject)

GtkTreeModel *opf_sheet_model_new(guint length);

static inline guint opf_sheet_model_index(const GtkTreeIter *iter)
{
  return GPOINTER_TO_UINT(iter->user_data);
}
