#include "config.h"

#include "views/sheet/sheet-private.h"

#include <glib/gi18n.h>

#include "widgets/view.h"

G_DEFINE_FINAL_TYPE(OpfSheetView, opf_sheet_view, GTK_TYPE_SCROLLED_WINDOW)

void opf_sheet_view_set_sheet(OpfSheetView *self, const OpfSheet *sheet)
{
  g_clear_pointer(&self->newest, opf_sheet_unref);
  self->newest = sheet ? opf_sheet_ref(sheet) : NULL;
  if (sheet) {
    self->wants_top |= opf_sheet_view_is_narrow(self);
    opf_sheet_view_rearrange(self);
  } else {
    opf_sheet_view_show_nothing(self);
  }
}

const OpfSheet *opf_sheet_view_get_sheet(OpfSheetView *self)
{
  return self->sheet;
}

guint32 opf_sheet_view_get_cursor(OpfSheetView *self)
{
  return self->cursor;
}

char *opf_sheet_view_describe_rows(OpfSheetView *self)
{
  guint n_rows = self->sheet ? self->sheet->n_rows : 0;

  if (!self->sheet)
    return g_strdup("");
  if (!opf_state_get_search(self->state))
    return g_strdup_printf(ngettext("%'u row", "%'u rows", n_rows), n_rows);
  return g_strdup_printf(ngettext("%'u of %'u row matches", "%'u of %'u rows match", n_rows),
                         self->rows->len, n_rows);
}

static void update(gpointer view, OpfChanges changes)
{
  OpfSheetView *self = view;

  if ((changes & OPF_CHANGED_SEARCH) && self->newest) {
    self->wants_top = !self->newest->tree;
    opf_sheet_view_rearrange(self);
  }
  /* The finding moves during a recording, and must not pull the table along. */
  if ((changes & OPF_CHANGED_SELECTION) && self->sheet && !self->is_busy &&
      !opf_state_get_selection(self->state)->automatic)
    opf_sheet_view_show_row(self, opf_sheet_view_find_selection(self));
}

OpfSheetView *opf_sheet_view_new(OpfState *state, OpfSheetViewStyle style, const char *name,
                                 const char *sort_key)
{
  OpfSheetView *self = g_object_new(OPF_TYPE_SHEET_VIEW, "visible", TRUE, NULL);

  self->state = state;
  self->style = style;
  self->cursor = self->due_cursor = self->due_top = OPF_NONE;
  self->sort_by = opf_sheet_view_sort_by;
  self->list = g_object_new(OPF_TYPE_SHEET_LIST, "visible", TRUE, "fixed-height-mode", TRUE,
                            "show-expanders", FALSE, "has-tooltip", TRUE,
                            "activate-on-single-click", opf_sheet_view_is_narrow(self), NULL);
  opf_widget_set_accessible_name(self->list, name);
  opf_widget_set_class(self, "links", opf_sheet_view_is_narrow(self));
  gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->list));
  opf_sheet_view_set_sort_key(self, sort_key);
  g_signal_connect_data(self->list, "style-updated", G_CALLBACK(opf_sheet_view_fit_columns), self,
                        NULL, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  opf_sheet_view_connect_input(self);
  opf_sheet_view_add_actions(self);
  if (style == OPF_SHEET_VIEW_PAGE)
    opf_view_watch(self, state, OPF_CHANGED_SEARCH | OPF_CHANGED_SELECTION, update);
  return self;
}

static void grab_focus(GtkWidget *widget)
{
  gtk_widget_grab_focus(GTK_WIDGET(OPF_SHEET_VIEW(widget)->list));
}

static void opf_sheet_view_dispose(GObject *object)
{
  OpfSheetView *self = OPF_SHEET_VIEW(object);

  self->is_busy = TRUE;
  opf_sheet_view_forget_sheet(self);
  opf_sheet_view_forget_lines(self);
  g_clear_pointer(&self->newest, opf_sheet_unref);
  g_clear_pointer(&self->sort_key, g_free);
  g_clear_pointer(&self->layout, g_free);
  G_OBJECT_CLASS(opf_sheet_view_parent_class)->dispose(object);
}

static void opf_sheet_view_class_init(OpfSheetViewClass *class)
{
  G_OBJECT_CLASS(class)->dispose = opf_sheet_view_dispose;
  GTK_WIDGET_CLASS(class)->grab_focus = grab_focus;
  g_signal_new("changed", OPF_TYPE_SHEET_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               0);
  g_signal_new("cursor-moved", OPF_TYPE_SHEET_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
  g_signal_new("link-clicked", OPF_TYPE_SHEET_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 1, G_TYPE_UINT);
  g_signal_new("fold-activated", OPF_TYPE_SHEET_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 1, G_TYPE_UINT);
  g_signal_new("toggled", OPF_TYPE_SHEET_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               1, G_TYPE_UINT);
}

static void opf_sheet_view_init(OpfSheetView *self)
{
}
