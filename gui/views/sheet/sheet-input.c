/* The sheet view's mouse, keyboard and tooltips. */
#include "config.h"

#include "views/sheet/sheet-private.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "query/plain-name.h"
#include "widgets/drawing.h"
#include "widgets/function-menu.h"
#include "widgets/menu.h"

static guint32 row_at_path(const OpfSheetView *self, GtkTreePath *path)
{
  return path ? opf_sheet_view_row_at(self, (guint)gtk_tree_path_get_indices(path)[0]) : OPF_NONE;
}

static void follow_cursor(OpfSheetView *self, guint32 row)
{
  self->cursor = row;
  if (self->sheet->tree)
    opf_sheet_view_make_room(self, row);
  if (self->style == OPF_SHEET_VIEW_PAGE)
    opf_sheet_view_choose(self);
  g_signal_emit_by_name(self, "cursor-moved");
}

static void on_cursor_changed(OpfSheetView *self)
{
  g_autoptr(GtkTreePath) path = NULL;

  if (self->is_busy)
    return;
  /* Taking the focus puts the cursor on the first row without selecting it. */
  gtk_tree_view_get_cursor(self->list, &path, NULL);
  if (row_at_path(self, path) == OPF_NONE ||
      !gtk_tree_selection_path_is_selected(gtk_tree_view_get_selection(self->list), path))
    return;
  self->due_cursor = self->due_top = OPF_NONE;
  self->reveals_cursor = FALSE;
  follow_cursor(self, row_at_path(self, path));
}

/* The End key goes to the last row, even if that has no line yet. */
static gboolean on_move_cursor(OpfSheetView *self, GtkMovementStep step, int count)
{
  if (step != GTK_MOVEMENT_BUFFER_ENDS || count < 0 || !self->adding_lines || !self->rows ||
      self->rows->len == 0 || !gtk_widget_has_focus(GTK_WIDGET(self->list)))
    return FALSE;
  g_signal_stop_emission_by_name(self->list, "move-cursor");
  follow_cursor(self, opf_sheet_view_row_at(self, self->rows->len - 1));
  opf_sheet_view_reveal_cursor(self);
  return TRUE;
}

static void on_activated(OpfSheetView *self, GtkTreePath *path)
{
  self->cursor = row_at_path(self, path);
  if (self->cursor == OPF_NONE)
    return;
  if (self->sheet->tree && self->sheet->folded[self->cursor].n_folded > 0) {
    opf_sheet_view_set_expanded(self, self->cursor, TRUE);
    g_signal_emit_by_name(self, "fold-activated", self->cursor);
  } else if (self->sheet->tree) {
    opf_sheet_view_set_expanded(self, self->cursor, !self->expanded[self->cursor]);
  } else {
    opf_sheet_view_choose(self);
  }
}

static void show_menu(OpfSheetView *self, const GdkRectangle *area)
{
  g_autoptr(GMenu) menu = g_menu_new();

  g_menu_append(menu, _("Copy _Table"), "table.copy");
  g_menu_append(menu, _("E_xport as CSV…"), "table.export");
  if (self->style != OPF_SHEET_VIEW_PAGE || self->cursor == OPF_NONE ||
      opf_sheet_subject(self->sheet, self->cursor).function == OPF_NONE) {
    opf_menu_popup(self->list, G_MENU_MODEL(menu), area);
    return;
  }
  opf_sheet_view_choose(self);
  opf_function_menu_popup(self->list, G_MENU_MODEL(menu), area);
}

static gboolean on_popup_menu(OpfSheetView *self)
{
  g_autoptr(GtkTreePath) path = NULL;
  GdkRectangle area;

  gtk_tree_view_get_cursor(self->list, &path, NULL);
  gtk_tree_view_get_cell_area(self->list, path, gtk_tree_view_get_column(self->list, 0), &area);
  gtk_tree_view_convert_bin_window_to_widget_coords(self->list, area.x, area.y, &area.x, &area.y);
  show_menu(self, &area);
  return TRUE;
}

static gboolean on_button_press(OpfSheetView *self, GdkEventButton *event)
{
  g_autoptr(GtkTreePath) path = NULL;
  GtkTreeViewColumn *column;
  int x;

  if (event->window != gtk_tree_view_get_bin_window(self->list) ||
      !gtk_tree_view_get_path_at_pos(self->list, (int)event->x, (int)event->y, &path, &column, &x,
                                     NULL))
    return GDK_EVENT_PROPAGATE;

  guint32 row = row_at_path(self, path);
  if (gdk_event_triggers_context_menu((GdkEvent *)event)) {
    gtk_widget_grab_focus(GTK_WIDGET(self->list));
    gtk_tree_view_set_cursor(self->list, path, NULL, FALSE);
    show_menu(self, NULL);
    return GDK_EVENT_STOP;
  }
  if (opf_sheet_view_is_link(self, row, column)) {
    g_signal_emit_by_name(self, "link-clicked", row);
    return GDK_EVENT_STOP;
  }
  if (column != gtk_tree_view_get_column(self->list, 0) ||
      !opf_sheet_view_is_on_expander(self, row, x))
    return GDK_EVENT_PROPAGATE;
  if (event->type == GDK_BUTTON_PRESS)
    opf_sheet_view_set_expanded(self, row, !self->expanded[row]);
  return GDK_EVENT_STOP;
}

static void move_to(OpfSheetView *self, guint32 row)
{
  if (row != OPF_NONE) {
    opf_sheet_view_show_row(self, row);
    opf_sheet_view_choose(self);
  }
}

static guint32 heaviest_row_under(const OpfSheetView *self, guint32 row)
{
  const OpfNode *nodes = self->sheet->tree->nodes;
  guint32 heaviest = OPF_NONE;

  for (guint32 node = row + 1; node < nodes[row].end;) {
    gboolean is_folded = opf_sheet_view_row_of_node(self, node) == row;
    if (!is_folded && (heaviest == OPF_NONE || nodes[node].total > nodes[heaviest].total))
      heaviest = node;
    node = is_folded ? node + 1 : nodes[node].end;
  }
  return heaviest;
}

static gboolean on_key_press(OpfSheetView *self, GdkEventKey *event)
{
  const OpfTree *tree = self->sheet ? self->sheet->tree : NULL;
  guint32 row = self->cursor;

  if (!tree || row == OPF_NONE || (event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK)) ||
      !gtk_widget_has_focus(GTK_WIDGET(self->list)))
    return GDK_EVENT_PROPAGATE;

  gboolean is_open = self->expanded[row] && opf_sheet_view_is_branch(self, row);
  switch (event->keyval) {
  case GDK_KEY_Right:
    if (is_open)
      move_to(self, heaviest_row_under(self, row));
    else
      opf_sheet_view_set_expanded(self, row, TRUE);
    return GDK_EVENT_STOP;
  case GDK_KEY_Left:
    if (is_open)
      opf_sheet_view_set_expanded(self, row, FALSE);
    else
      move_to(self, tree->nodes[row].parent);
    return GDK_EVENT_STOP;
  case GDK_KEY_asterisk:
  case GDK_KEY_KP_Multiply:
    opf_sheet_view_expand_hot_path(self);
    return GDK_EVENT_STOP;
  default:
    return GDK_EVENT_PROPAGATE;
  }
}

static char *describe_row(const OpfSheetView *self, guint32 row)
{
  g_autofree char *whole = opf_plain_name(opf_sheet_get(self->sheet, row, 0).text, OPF_NAME_WHOLE);
  g_autofree char *name = opf_text_brief(whole);
  GString *text = g_string_new(NULL);

  g_string_append(text, name);
  /* A narrow pane has no room for these in its cells, and a note may be cut anywhere. */
  for (guint i = 1; i < self->sheet->columns->len; i++) {
    const OpfSheetColumn *header = opf_sheet_column(self->sheet, i);
    if (!opf_sheet_view_is_narrow(self) && header->kind != OPF_SHEET_NOTE)
      continue;
    g_autofree char *cell = opf_sheet_format(header, opf_sheet_get(self->sheet, row, i));
    g_autofree char *title = opf_text_brief(header->title), *value = opf_text_brief(cell);
    if (*value)
      g_string_append_printf(g_string_append_c(text, '\n'), _("%s: %s"), title, value);
  }
  return g_string_free(text, FALSE);
}

static gboolean on_tooltip(OpfSheetView *self, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
  g_autoptr(GtkTreePath) path = NULL;

  if (!gtk_tree_view_get_tooltip_context(self->list, &x, &y, by_key, NULL, &path, NULL) ||
      row_at_path(self, path) == OPF_NONE)
    return FALSE;
  guint32 row = row_at_path(self, path);
  g_autofree char *text = describe_row(self, row);
  if (!opf_sheet_view_is_narrow(self) && !strchr(text, '\n') &&
      opf_string_width(self->list, text) <= opf_sheet_view_name_room(self, row))
    return FALSE;
  gtk_tooltip_set_text(tooltip, text);
  gtk_tree_view_set_tooltip_row(self->list, tooltip, path);
  return TRUE;
}

/* As GTK wants it, FALSE means a match. */
static gboolean differs_from_typed(GtkTreeModel *model, int column, const char *typed,
                                   GtkTreeIter *iter, gpointer view)
{
  const OpfSheetView *self = view;
  guint32 row = opf_sheet_view_row_at(self, opf_sheet_model_index(iter));
  const char *name = row != OPF_NONE ? opf_sheet_get(self->sheet, row, 0).text : NULL;

  return !name || g_ascii_strncasecmp(name, typed, strlen(typed)) != 0;
}

void opf_sheet_view_connect_input(OpfSheetView *self)
{
  gtk_tree_view_set_enable_search(self->list, self->style == OPF_SHEET_VIEW_TABLE);
  gtk_tree_view_set_search_equal_func(self->list, differs_from_typed, self, NULL);
  g_signal_connect_swapped(self->list, "cursor-changed", G_CALLBACK(on_cursor_changed), self);
  g_signal_connect_swapped(self->list, "move-cursor", G_CALLBACK(on_move_cursor), self);
  g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_activated), self);
  g_signal_connect_swapped(self->list, "popup-menu", G_CALLBACK(on_popup_menu), self);
  g_signal_connect_swapped(self->list, "button-press-event", G_CALLBACK(on_button_press), self);
  g_signal_connect_swapped(self->list, "key-press-event", G_CALLBACK(on_key_press), self);
  g_signal_connect_swapped(self->list, "query-tooltip", G_CALLBACK(on_tooltip), self);
}
