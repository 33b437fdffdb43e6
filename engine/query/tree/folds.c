#include "query/tree/folds.h"

#include "query/start-up.h"

/* An unnamed callee with less of its caller's cost is a branch, whose width is worth seeing. */
#define CHAIN_SHARE 0.75

OpfFolds *opf_folds_new(void)
{
  OpfFolds *folds = g_new0(OpfFolds, 1);
  folds->nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
  return folds;
}

void opf_folds_free(OpfFolds *folds)
{
  opf_id_map_clear(&folds->opened);
  g_array_unref(folds->nodes);
  g_free(folds);
}

static gboolean may_fold(const OpfFolds *folds, const OpfTree *tree, guint32 node)
{
  return folds && tree->nodes[node].kind == OPF_NODE_FUNCTION &&
         opf_id_map_get(&folds->opened, tree->nodes[node].id) == OPF_NONE;
}

static gboolean is_start_up(const OpfTree *tree, guint32 node)
{
  OpfFunctionId function;
  const OpfProfile *profile = opf_tree_locate(tree, node, &function);
  return opf_function_is_start_up(profile, function);
}

static gboolean is_unnamed(const OpfTree *tree, guint32 node)
{
  OpfFunctionId function;
  const OpfProfile *profile = opf_tree_locate(tree, node, &function);
  return (profile->functions[function].flags & OPF_FUNCTION_UNNAMED) != 0;
}

OpfFoldKind opf_fold_begun_by(const OpfFolds *folds, const OpfTree *tree, guint32 node)
{
  if (!may_fold(folds, tree, node))
    return OPF_FOLD_NONE;

  gboolean is_outermost =
      !tree->inverted && tree->nodes[tree->nodes[node].parent].kind != OPF_NODE_FUNCTION;
  guint32 callee = is_outermost ? opf_tree_heaviest_child(tree, node) : OPF_NONE;
  /* A stripped program's _start has no name, and is known by what it calls. */
  if (is_outermost && (is_start_up(tree, node) ||
                       (is_unnamed(tree, node) && callee != OPF_NONE &&
                        g_str_has_prefix(opf_tree_name(tree, callee), "__libc_start_main"))))
    return OPF_FOLD_START_UP;
  return is_unnamed(tree, node) ? OPF_FOLD_UNNAMED : OPF_FOLD_NONE;
}

gboolean opf_fold_takes(const OpfFolds *folds, const OpfTree *tree, OpfFoldKind kind, guint32 node)
{
  guint32 parent = tree->nodes[node].parent;

  if (kind == OPF_FOLD_NONE || !may_fold(folds, tree, node))
    return FALSE;
  if (kind == OPF_FOLD_START_UP)
    return is_start_up(tree, node);
  return is_unnamed(tree, node) &&
         tree->nodes[node].total >= CHAIN_SHARE * tree->nodes[parent].total &&
         g_str_equal(opf_tree_module_name(tree, node), opf_tree_module_name(tree, parent));
}

OpfFoldedNode *opf_fold_tree(const OpfFolds *folds, const OpfTree *tree)
{
  OpfFoldedNode *folded = g_new0(OpfFoldedNode, tree->n_nodes);

  for (guint32 node = 1; node < tree->n_nodes; node++) {
    OpfFoldedNode *above = &folded[folded[tree->nodes[node].parent].first];

    if (opf_fold_takes(folds, tree, above->kind, node)) {
      folded[node] = (OpfFoldedNode){above->first, above->depth};
      above->n_folded++;
    } else {
      folded[node] =
          (OpfFoldedNode){node, above->depth + 1, 0, opf_fold_begun_by(folds, tree, node)};
    }
  }
  return folded;
}
