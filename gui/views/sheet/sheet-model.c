#include "views/sheet/sheet-model.h"

struct _OpfSheetModel {
  GObject parent;
  guint length;
  GHashTable *read; /* a set of indexes */
};

static void tree_model_init(GtkTreeModelIface *interface);

G_DEFINE_TYPE_WITH_CODE(OpfSheetModel, opf_sheet_model, G_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(GTK_TYPE_TREE_MODEL, tree_model_init))

static GtkTreeModelFlags get_flags(GtkTreeModel *model)
{
  return GTK_TREE_MODEL_LIST_ONLY | GTK_TREE_MODEL_ITERS_PERSIST;
}

static int get_n_columns(GtkTreeModel *model)
{
  return 0;
}

static int iter_n_children(GtkTreeModel *model, GtkTreeIter *parent)
{
  return parent ? 0 : (int)((OpfSheetModel *)model)->length;
}

static gboolean iter_nth_child(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent, int n)
{
  *iter = (GtkTreeIter){.stamp = 1, .user_data = GINT_TO_POINTER(n)};
  return n >= 0 && n < iter_n_children(model, parent);
}

static gboolean get_iter(GtkTreeModel *model, GtkTreeIter *iter, GtkTreePath *path)
{
  return gtk_tree_path_get_depth(path) == 1 &&
         iter_nth_child(model, iter, NULL, gtk_tree_path_get_indices(path)[0]);
}

static GtkTreePath *get_path(GtkTreeModel *model, GtkTreeIter *iter)
{
  return gtk_tree_path_new_from_indices((int)opf_sheet_model_index(iter), -1);
}

static gboolean iter_next(GtkTreeModel *model, GtkTreeIter *iter)
{
  return iter_nth_child(model, iter, NULL, (int)opf_sheet_model_index(iter) + 1);
}

static gboolean iter_children(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent)
{
  return iter_nth_child(model, iter, parent, 0);
}

static gboolean iter_has_child(GtkTreeModel *model, GtkTreeIter *iter)
{
  return FALSE;
}

static gboolean iter_parent(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *child)
{
  return FALSE;
}

static void tree_model_init(GtkTreeModelIface *interface)
{
  interface->get_flags = get_flags;
  interface->get_n_columns = get_n_columns;
  interface->get_iter = get_iter;
  interface->get_path = get_path;
  interface->iter_next = iter_next;
  interface->iter_children = iter_children;
  interface->iter_has_child = iter_has_child;
  interface->iter_n_children = iter_n_children;
  interface->iter_nth_child = iter_nth_child;
  interface->iter_parent = iter_parent;
}

OpfSheetModel *opf_sheet_model_new(guint length)
{
  OpfSheetModel *self = g_object_new(OPF_TYPE_SHEET_MODEL, NULL);
  self->length = length;
  return self;
}

guint opf_sheet_model_get_length(const OpfSheetModel *self)
{
  return self->length;
}

void opf_sheet_model_set_length(OpfSheetModel *self, guint length)
{
  GtkTreeModel *model = GTK_TREE_MODEL(self);
  GtkTreeIter iter;

  while (self->length < length) {
    iter_nth_child(model, &iter, NULL, (int)self->length++);
    g_autoptr(GtkTreePath) path = get_path(model, &iter);
    gtk_tree_model_row_inserted(model, path, &iter);
  }
  while (self->length > length) {
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)--self->length, -1);
    gtk_tree_model_row_deleted(model, path);
  }
}

guint opf_sheet_model_read(OpfSheetModel *self, const GtkTreeIter *iter)
{
  g_hash_table_add(self->read, iter->user_data);
  return opf_sheet_model_index(iter);
}

guint opf_sheet_model_count_read(const OpfSheetModel *self)
{
  return g_hash_table_size(self->read);
}

void opf_sheet_model_renew(OpfSheetModel *self)
{
  GtkTreeModel *model = GTK_TREE_MODEL(self);
  guint n_lines;
  g_autofree gpointer *lines = g_hash_table_get_keys_as_array(self->read, &n_lines);

  /* The lines that someone still keeps are read again at once. */
  g_hash_table_remove_all(self->read);
  for (guint i = 0; i < n_lines; i++) {
    GtkTreeIter iter;
    if (iter_nth_child(model, &iter, NULL, GPOINTER_TO_INT(lines[i]))) {
      g_autoptr(GtkTreePath) path = get_path(model, &iter);
      gtk_tree_model_row_changed(model, path, &iter);
    }
  }
}

static void opf_sheet_model_finalize(GObject *object)
{
  g_hash_table_unref(OPF_SHEET_MODEL(object)->read);
  G_OBJECT_CLASS(opf_sheet_model_parent_class)->finalize(object);
}

static void opf_sheet_model_class_init(OpfSheetModelClass *class)
{
  G_OBJECT_CLASS(class)->finalize = opf_sheet_model_finalize;
}

static void opf_sheet_model_init(OpfSheetModel *self)
{
  self->read = g_hash_table_new(NULL, NULL);
}
