#include "present/colours/tree-colours.h"

OpfCategory opf_tree_category(const OpfTree *tree, guint32 node)
{
  OpfFunctionId function;

  if (tree->nodes[node].kind == OPF_NODE_WAIT && tree->nodes[node].id == OPF_THREAD_PREEMPTED)
    return OPF_CATEGORY_PREEMPTED;
  if (tree->nodes[node].kind != OPF_NODE_FUNCTION)
    return tree->nodes[node].kind == OPF_NODE_WAIT ? OPF_CATEGORY_WAITING : OPF_CATEGORY_OTHER;
  const OpfProfile *profile = opf_tree_locate(tree, node, &function);
  return opf_function_category(profile, function);
}

OpfColour opf_tree_colour(const OpfTree *tree, guint32 node, gboolean dark)
{
  if (tree->changes)
    return opf_palette_change(opf_change_strength(tree->changes[node]), dark);
  return opf_palette_frame(opf_tree_category(tree, node), opf_tree_name(tree, node),
                           tree->nodes[node].flags & OPF_NODE_INLINED, dark);
}
