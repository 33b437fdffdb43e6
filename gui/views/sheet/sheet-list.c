/* The sheet view's GtkTreeView. Its model is flat even for a tree, so this tells screen readers
 * what GTK cannot: which rows are open, and which row each one branches from. */
#include <gtk/gtk-a11y.h>

#include "views/sheet/sheet-private.h"

/* GTK declares no clean-up for its accessibles, which G_DECLARE_FINAL_TYPE would need. */
typedef GtkTreeViewAccessible OpfSheetAccessible;
typedef GtkTreeViewAccessibleClass OpfSheetAccessibleClass;

static void init_cell_parent(GtkCellAccessibleParentIface *interface);

GType opf_sheet_accessible_get_type(void);
G_DEFINE_TYPE_WITH_CODE(OpfSheetAccessible, opf_sheet_accessible, GTK_TYPE_TREE_VIEW_ACCESSIBLE,
                        G_IMPLEMENT_INTERFACE(GTK_TYPE_CELL_ACCESSIBLE_PARENT, init_cell_parent))

static const GtkCellAccessibleParentIface *inherited;

/* NULL unless a tree is shown. */
static OpfSheetView *tree_view_of(gpointer accessible)
{
  GtkWidget *list = gtk_accessible_get_widget(accessible);
  OpfSheetView *view = list ? (OpfSheetView *)gtk_widget_get_parent(list) : NULL;

  return view && view->sheet && view->sheet->tree ? view : NULL;
}

/* The line of a cell that holds a name in a tree, or OPF_NONE. */
static guint line_of(GtkCellAccessibleParent *accessible, GtkCellAccessible *cell)
{
  OpfSheetView *view = tree_view_of(accessible);
  int line = -1, column = -1;

  if (view)
    inherited->get_cell_position(accessible, cell, &line, &column);
  return column == 0 && opf_sheet_view_row_at(view, (guint)line) != OPF_NONE ? (guint)line
                                                                             : OPF_NONE;
}

/* The row of such a cell if it has rows under it, or OPF_NONE. */
static guint32 branch_of(GtkCellAccessibleParent *accessible, GtkCellAccessible *cell)
{
  guint line = line_of(accessible, cell);
  if (line == OPF_NONE)
    return OPF_NONE;

  OpfSheetView *view = tree_view_of(accessible);
  guint32 row = opf_sheet_view_row_at(view, line);
  return opf_sheet_view_is_branch(view, row) ? row : OPF_NONE;
}

static GtkCellRendererState get_cell_state(GtkCellAccessibleParent *accessible,
                                           GtkCellAccessible *cell)
{
  GtkCellRendererState state = inherited->get_renderer_state(accessible, cell);
  guint32 row = branch_of(accessible, cell);

  if (row == OPF_NONE)
    return state;
  return state | GTK_CELL_RENDERER_EXPANDABLE |
         (tree_view_of(accessible)->expanded[row] ? GTK_CELL_RENDERER_EXPANDED : 0);
}

static void expand_or_collapse(GtkCellAccessibleParent *accessible, GtkCellAccessible *cell)
{
  OpfSheetView *view = tree_view_of(accessible);
  guint32 row = branch_of(accessible, cell);

  if (row != OPF_NONE)
    opf_sheet_view_set_expanded(view, row, !view->expanded[row]);
}

static void add_relations(GtkCellAccessibleParent *accessible, GtkCellAccessible *cell,
                          AtkRelationSet *relations)
{
  OpfSheetView *view = tree_view_of(accessible);
  guint line = line_of(accessible, cell);
  if (line == OPF_NONE)
    return;

  guint32 parent = opf_sheet_view_parent_row(view, opf_sheet_view_row_at(view, line));
  while (line > 0 && opf_sheet_view_row_at(view, line) != parent)
    line--;
  g_autoptr(AtkObject) target = opf_sheet_view_row_at(view, line) == parent
                                    ? atk_table_ref_at(ATK_TABLE(accessible), (int)line, 0)
                                    : g_object_ref(ATK_OBJECT(accessible));
  if (target)
    atk_relation_set_add_relation_by_type(relations, ATK_RELATION_NODE_CHILD_OF, target);
}

static void init_cell_parent(GtkCellAccessibleParentIface *interface)
{
  inherited = g_type_interface_peek_parent(interface);
  interface->get_renderer_state = get_cell_state;
  interface->expand_collapse = expand_or_collapse;
  interface->update_relationset = add_relations;
}

static AtkRole get_role(AtkObject *accessible)
{
  return tree_view_of(accessible) ? ATK_ROLE_TREE_TABLE : ATK_ROLE_TABLE;
}

static void opf_sheet_accessible_class_init(OpfSheetAccessibleClass *class)
{
  ATK_OBJECT_CLASS(class)->get_role = get_role;
}

static void opf_sheet_accessible_init(OpfSheetAccessible *self)
{
}

struct _OpfSheetList {
  GtkTreeView parent;
};

G_DEFINE_FINAL_TYPE(OpfSheetList, opf_sheet_list, GTK_TYPE_TREE_VIEW)

static void opf_sheet_list_class_init(OpfSheetListClass *class)
{
  gtk_widget_class_set_accessible_type(GTK_WIDGET_CLASS(class), opf_sheet_accessible_get_type());
}

static void opf_sheet_list_init(OpfSheetList *self)
{
}
