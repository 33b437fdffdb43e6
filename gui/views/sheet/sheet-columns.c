/* The sheet view's columns, and what their cells show. */
#include "views/sheet/sheet-private.h"

#include <math.h>

#include "base/brief.h"
#include "present/messages/amounts.h"
#include "present/search.h"
#include "widgets/cells.h"
#include "widgets/drawing.h"
#include "widgets/view.h"

/* In pixels. */
#define INDENT 12
#define EXPANDER_WIDTH 20
#define CELL_PADDING 16
#define HEADER_PADDING 34
#define PAGE_NAME_WIDTH 180
#define PANE_NAME_WIDTH 30
/* In heights of a line. */
#define MAX_COLUMN_LINES 11

/* Text columns are as wide as their first so many cells need. */
#define MEASURED_ROWS 40
/* As wide as a digit, so that the shares of a column line up. */
#define FIGURE_SPACE "\u2007"
#define SHARE_DIGITS 5

#define REMARK_KEY "remark"
#define INDEX_KEY "opf-sheet-column"

static guint index_of(gpointer column)
{
  return GPOINTER_TO_UINT(g_object_get_data(column, INDEX_KEY));
}

static guint32 row_of(const OpfSheetView *self, GtkTreeModel *model, const GtkTreeIter *iter)
{
  return opf_sheet_view_row_at(self, opf_sheet_model_read(OPF_SHEET_MODEL(model), iter));
}

static int indent_of(const OpfSheetView *self, guint32 row)
{
  guint32 depth = self->sheet->folded[row].depth;
  return INDENT * (int)MIN(depth - MIN(depth, self->first_indent), 200);
}

gboolean opf_sheet_view_is_on_expander(OpfSheetView *self, guint32 row, int x)
{
  int width = gtk_tree_view_column_get_width(gtk_tree_view_get_column(self->list, 0));
  int from_start = gtk_widget_get_direction(GTK_WIDGET(self)) == GTK_TEXT_DIR_RTL ? width - x : x;
  return self->sheet->tree && from_start < indent_of(self, row) + EXPANDER_WIDTH + 2;
}

gboolean opf_sheet_view_is_link(OpfSheetView *self, guint32 row, GtkTreeViewColumn *column)
{
  return row != OPF_NONE && opf_sheet_column(self->sheet, index_of(column))->is_link &&
         opf_sheet_get(self->sheet, row, index_of(column)).text;
}

int opf_sheet_view_name_room(OpfSheetView *self, guint32 row)
{
  int width = gtk_tree_view_column_get_width(gtk_tree_view_get_column(self->list, 0));
  return width - HEADER_PADDING - (self->sheet->tree ? indent_of(self, row) + EXPANDER_WIDTH : 0);
}

void opf_sheet_view_make_room(OpfSheetView *self, guint32 row)
{
  int width = gtk_tree_view_column_get_width(gtk_tree_view_get_column(self->list, 0));
  guint32 levels = (guint32)MAX(width, 2 * PAGE_NAME_WIDTH) / 2 / INDENT;
  guint32 depth = self->sheet->folded[row].depth;

  if (depth > self->first_indent + levels || (depth <= self->first_indent + 1 && depth > 0)) {
    self->first_indent = depth <= levels ? 0 : depth - levels / 2;
    gtk_widget_queue_draw(GTK_WIDGET(self->list));
  }
}

static void fill_indent(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                        GtkTreeIter *iter, gpointer view)
{
  OpfSheetView *self = view;
  guint32 row = row_of(self, model, iter);
  if (row == OPF_NONE)
    return;

  gboolean is_leaf = !opf_sheet_view_is_branch(self, row);
  const char *icon = self->expanded[row] ? "pan-down-symbolic" : "pan-end-symbolic";
  g_object_set(cell, "icon-name", is_leaf ? NULL : icon, "width",
               indent_of(self, row) + EXPANDER_WIDTH, NULL);
}

static void fill_name(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                      GtkTreeIter *iter, gpointer view)
{
  OpfSheetView *self = view;
  guint32 row = row_of(self, model, iter);
  if (row == OPF_NONE)
    return;

  const char *name = opf_sheet_get(self->sheet, row, 0).text;
  const GRegex *search = self->sheet->tree ? opf_state_get_search(self->state) : NULL;
  gboolean has_dot = self->style == OPF_SHEET_VIEW_PAGE &&
                     opf_sheet_column(self->sheet, 0)->kind == OPF_SHEET_FUNCTION;
  OpfColour mark = opf_palette_match(FALSE);
  GdkRGBA tint = {mark.red, mark.green, mark.blue, 0.25};

  g_object_set(cell, "name", name, "category",
               has_dot ? (int)opf_sheet_subject(self->sheet, row).category : -1,
               "cell-background-rgba", search && opf_search_matches(search, name) ? &tint : NULL,
               NULL);
}

/* Few rows of a tree have a remark, so it follows the name, and has no column. */
static void fill_remark(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                        GtkTreeIter *iter, gpointer view)
{
  OpfSheetView *self = view;
  guint32 row = row_of(self, model, iter);
  const char *remark =
      row == OPF_NONE
          ? NULL
          : opf_sheet_get(self->sheet, row, opf_sheet_find_column(self->sheet, REMARK_KEY)).text;

  g_object_set(cell, "text", remark, "visible", remark != NULL, NULL);
}

static char *format_cell(const OpfSheetView *self, const OpfSheetColumn *header,
                         OpfSheetValue value)
{
  if (opf_sheet_column_is_text(header)) {
    g_autofree char *whole = opf_sheet_format(header, value);
    return opf_text_brief(whole);
  }
  if (header->kind != OPF_SHEET_SHARE || isnan(value.number))
    return opf_sheet_format(header, value);

  g_autofree char *share = opf_format_share(value.number, header->whole);
  if (opf_sheet_view_is_narrow(self))
    return g_steal_pointer(&share);

  g_autofree char *weight = opf_format_weight(value.number, header->unit);
  GString *text = g_string_new(weight);
  for (glong i = MIN(g_utf8_strlen(share, -1), SHARE_DIGITS); i <= SHARE_DIGITS; i++)
    g_string_append(text, FIGURE_SPACE);
  return g_string_free(g_string_append(text, share), FALSE);
}

static void fill_cell(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                      GtkTreeIter *iter, gpointer view)
{
  OpfSheetView *self = view;
  guint32 row = row_of(self, model, iter);
  if (row == OPF_NONE)
    return;

  const OpfSheetColumn *header = opf_sheet_column(self->sheet, index_of(column));
  OpfSheetValue value = opf_sheet_get(self->sheet, row, index_of(column));
  g_autofree char *text = format_cell(self, header, value);
  double share = value.is_noise ? 0 : value.number / header->whole;

  g_object_set(cell, "text", text, "sensitive", !value.is_dim, NULL);
  if (OPF_IS_COST_CELL(cell))
    g_object_set(cell, "share", isfinite(share) ? CLAMP(share, -1, 1) : 0, NULL);
}

static void fill_check_box(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                           GtkTreeIter *iter, gpointer view)
{
  OpfSheetView *self = view;
  guint32 row = row_of(self, model, iter);

  if (row != OPF_NONE)
    g_object_set(cell, "active", opf_sheet_get(self->sheet, row, index_of(column)).number > 0,
                 NULL);
}

static void on_toggled(OpfSheetView *self, const char *path)
{
  guint32 row = opf_sheet_view_row_at(self, (guint)g_ascii_strtoull(path, NULL, 10));

  if (row != OPF_NONE)
    g_signal_emit_by_name(self, "toggled", row);
}

/* A narrow pane has shares alone, and needs its room for the names. The caller frees. */
static char *heading_of(const OpfSheetView *self, const OpfSheetColumn *header)
{
  gboolean is_brief = opf_sheet_view_is_narrow(self) && header->kind == OPF_SHEET_SHARE;
  return opf_text_brief(is_brief ? "%" : header->title);
}

static gboolean has_figures(const OpfSheet *sheet)
{
  return sheet->columns->len > 1 && opf_sheet_column(sheet, 1)->kind == OPF_SHEET_FIGURE;
}

static int natural_width(OpfSheetView *self, guint index)
{
  const OpfSheetColumn *header = opf_sheet_column(self->sheet, index);
  g_autofree char *title = heading_of(self, header);
  int width = opf_string_width(self->list, title) +
              (!opf_sheet_view_is_narrow(self) ? HEADER_PADDING : CELL_PADDING);

  for (guint line = 0; line < MIN(self->rows->len, MEASURED_ROWS); line++) {
    g_autofree char *text = format_cell(
        self, header, opf_sheet_get(self->sheet, opf_sheet_view_row_at(self, line), index));
    width = MAX(width, opf_string_width(self->list, text) + CELL_PADDING);
  }
  if (!opf_sheet_column_is_text(header)) {
    /* As long as any weight gets: three digits, a prefix and the unit. */
    g_autofree char *text = format_cell(self, header, (OpfSheetValue){NULL, 88.8e6, TRUE});
    if (header->kind != OPF_SHEET_INTEGER && !opf_sheet_view_is_narrow(self))
      width = MAX(width, opf_string_width(self->list, text) + CELL_PADDING);
  }
  /* A figure that is cut short would be misread, and the names of counters differ at their ends. */
  return header->kind == OPF_SHEET_FIGURE || (index == 0 && has_figures(self->sheet))
             ? width
             : MIN(width,
                   (header->is_link ? 2 : 1) * MAX_COLUMN_LINES * opf_line_height(self->list));
}

static void pack(OpfSheetView *self, GtkTreeViewColumn *column, GtkCellRenderer *cell,
                 GtkTreeCellDataFunc fill)
{
  gtk_tree_view_column_pack_start(column, cell, fill != fill_indent && fill != fill_remark);
  /* Otherwise every row would get the widest indent. */
  gtk_cell_area_cell_set(gtk_cell_layout_get_area(GTK_CELL_LAYOUT(column)), cell, "fixed-size",
                         FALSE, NULL);
  gtk_tree_view_column_set_cell_data_func(column, cell, fill, self, NULL);
}

static void pack_cells(OpfSheetView *self, GtkTreeViewColumn *column, guint index)
{
  const OpfSheetColumn *header = opf_sheet_column(self->sheet, index);

  if (index == 0 && self->style != OPF_SHEET_VIEW_TABLE) {
    if (self->sheet->tree)
      pack(self, column, g_object_new(GTK_TYPE_CELL_RENDERER_PIXBUF, "xalign", 1.0, NULL),
           fill_indent);
    pack(self, column, opf_name_cell_new(), fill_name);
    if (self->sheet->tree)
      pack(self, column,
           g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "style", PANGO_STYLE_ITALIC, "scale",
                        PANGO_SCALE_SMALL, "xpad", 6, NULL),
           fill_remark);
  } else if (opf_sheet_column_is_text(header)) {
    pack(self, column,
         g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize", PANGO_ELLIPSIZE_END, "xpad", 6,
                      "underline", header->is_link ? PANGO_UNDERLINE_SINGLE : PANGO_UNDERLINE_NONE,
                      NULL),
         fill_cell);
  } else if (header->kind == OPF_SHEET_BOOLEAN) {
    GtkCellRenderer *cell = gtk_cell_renderer_toggle_new();
    g_signal_connect_swapped(cell, "toggled", G_CALLBACK(on_toggled), self);
    pack(self, column, cell, fill_check_box);
  } else {
    GtkCellRenderer *cell = opf_cost_cell_new();
    g_object_set(cell, "signed", header->kind == OPF_SHEET_CHANGE, NULL);
    pack(self, column, cell, fill_cell);
    gtk_tree_view_column_set_alignment(column, 1);
  }
}

static void on_header_clicked(GtkTreeViewColumn *column, OpfSheetView *self)
{
  self->sort_by(self, index_of(column));
}

/* The column that gets the spare room: a note's, or else that of the names. */
static guint widest_column(const OpfSheet *sheet)
{
  for (guint i = 1; i < sheet->columns->len; i++)
    if (opf_sheet_column(sheet, i)->kind == OPF_SHEET_NOTE)
      return i;
  return 0;
}

static void add_column(OpfSheetView *self, guint index)
{
  gboolean is_page = !opf_sheet_view_is_narrow(self);
  g_autofree char *title = opf_text_brief(opf_sheet_column(self->sheet, index)->title);
  g_autofree char *heading = heading_of(self, opf_sheet_column(self->sheet, index));
  /* A title of the column's own would take the underscore in a thread's name for a mnemonic. */
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", heading, "visible", TRUE, "ellipsize",
                                  index == 0 ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE, NULL);
  GtkTreeViewColumn *column =
      g_object_new(GTK_TYPE_TREE_VIEW_COLUMN, "title", title, "widget", label, "sizing",
                   GTK_TREE_VIEW_COLUMN_FIXED, "resizable", is_page, "clickable", is_page, "expand",
                   index == widest_column(self->sheet), "fixed-width",
                   index > 0 ? 1
                   : is_page ? PAGE_NAME_WIDTH
                             : PANE_NAME_WIDTH,
                   NULL);

  g_object_set_data(G_OBJECT(column), INDEX_KEY, GUINT_TO_POINTER(index));
  g_signal_connect(column, "clicked", G_CALLBACK(on_header_clicked), self);
  pack_cells(self, column, index);
  gtk_tree_view_append_column(self->list, column);
  opf_widget_set_accessible_name(gtk_tree_view_column_get_button(column), title);
}

static gboolean is_shown(const OpfSheetView *self, const OpfSheetColumn *header)
{
  if (self->sheet->tree && g_str_equal(header->key, REMARK_KEY))
    return FALSE;
  return (header->audience & OPF_FOR_PEOPLE) ||
         (self->style == OPF_SHEET_VIEW_LINE_LINKS && g_str_equal(header->key, "site"));
}

static char *describe_layout(const OpfSheetView *self)
{
  GString *layout = g_string_new(NULL);

  for (guint i = 0; i < self->sheet->columns->len; i++) {
    const OpfSheetColumn *header = opf_sheet_column(self->sheet, i);
    g_string_append_printf(layout, "%s\n%s\n%d %d\n", header->key, header->title, header->kind,
                           is_shown(self, header));
  }
  return g_string_free(layout, FALSE);
}

guint opf_sheet_view_sort_column(const OpfSheetView *self, const OpfSheet *sheet)
{
  if (!self->sort_key)
    return OPF_NONE;

  guint column = opf_sheet_find_column(sheet, self->sort_key);

  if (column != OPF_NONE && (opf_sheet_column(sheet, column)->audience & OPF_FOR_PEOPLE))
    return column;
  for (column = 1; column < sheet->columns->len; column++)
    if (opf_sheet_column(sheet, column)->audience & OPF_FOR_PEOPLE)
      return column;
  return 0;
}

gboolean opf_sheet_view_has_columns(const OpfSheetView *self)
{
  g_autofree char *layout = describe_layout(self);
  return g_strcmp0(layout, self->layout) == 0;
}

void opf_sheet_view_fit_columns(OpfSheetView *self)
{
  if (!self->rows)
    return;

  guint sort_column = opf_sheet_view_sort_column(self, self->sheet);
  g_autofree char *earlier = g_steal_pointer(&self->layout);
  GtkTreeViewColumn *column;

  self->layout = describe_layout(self);
  if (g_strcmp0(earlier, self->layout) != 0) {
    while ((column = gtk_tree_view_get_column(self->list, 0)))
      gtk_tree_view_remove_column(self->list, column);
    for (guint i = 0; i < self->sheet->columns->len; i++)
      if (is_shown(self, opf_sheet_column(self->sheet, i)))
        add_column(self, i);
  }

  g_autoptr(GList) columns = gtk_tree_view_get_columns(self->list);
  for (GList *each = columns; each; each = each->next) {
    guint index = index_of(each->data);
    /* Columns only grow, so that they do not tremble during a recording. */
    if (index > 0 || widest_column(self->sheet) > 0 || has_figures(self->sheet))
      gtk_tree_view_column_set_fixed_width(
          each->data,
          MAX(gtk_tree_view_column_get_fixed_width(each->data), natural_width(self, index)));
    g_object_set(each->data, "sort-indicator",
                 !opf_sheet_view_is_narrow(self) && index == sort_column, "sort-order",
                 self->descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING, NULL);
  }
}
