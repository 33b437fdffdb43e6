#include "config.h"

#include "present/colours/tree-colours.h"

#include <glib/gi18n.h>

#include "query/names.h"

/* A library whose frames are all narrower than this share is left out of the legend. */
#define NOTABLE_SHARE 0.01
/* With this share of all libraries' addresses, one hue would fill the graph. */
#define DOMINANT_SHARE 0.67
/* Of the whole tree. */
#define BIG_BRANCH_SHARE 0.05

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

static guint hue_of(const OpfTree *tree, const OpfLibraryHues *hues, guint32 node)
{
  OpfModuleId module = tree->filter->profile->functions[tree->nodes[node].id].module;
  guint hue = 0;

  while (hue < OPF_N_LIBRARY_HUES && hues->modules[hue] != module)
    hue++;
  return hue;
}

guint opf_tree_shade(const OpfTree *tree, const OpfLibraryHues *hues, guint32 node)
{
  for (guint i = hues->n_branches; i-- > 0;)
    if (node >= hues->branches[i].node && node < tree->nodes[hues->branches[i].node].end)
      return hues->branches[i].shade;
  return 0;
}

static gboolean is_big(const OpfTree *tree, guint32 node)
{
  return tree->nodes[node].total > BIG_BRANCH_SHARE * tree->nodes[OPF_ROOT].total;
}

static gboolean has_big_sibling(const OpfTree *tree, guint32 node)
{
  guint32 parent = tree->nodes[node].parent;

  for (guint32 other = parent + 1; other < tree->nodes[parent].end; other = tree->nodes[other].end)
    if (other != node && is_big(tree, other))
      return TRUE;
  return FALSE;
}

/* A branch differs from what it stands on, and from the branch on its left. */
static void add_branch(OpfLibraryHues *hues, const OpfTree *tree, guint32 node)
{
  guint below = opf_tree_shade(tree, hues, tree->nodes[node].parent), left = below, shade = 0;

  for (guint i = 0; i < hues->n_branches; i++)
    if (tree->nodes[hues->branches[i].node].parent == tree->nodes[node].parent)
      left = hues->branches[i].shade;
  while (shade == below || shade == left)
    shade++;
  hues->branches[hues->n_branches].node = node;
  hues->branches[hues->n_branches++].shade = shade;
}

void opf_library_hues_fit(OpfLibraryHues *hues, const OpfTree *tree)
{
  hues->n_branches = 0;
  if (!hues->first_dominates || tree->changes)
    return;
  for (guint32 node = 1; node < tree->n_nodes && hues->n_branches < OPF_MAX_SHADED_BRANCHES;
       node = is_big(tree, node) ? node + 1 : tree->nodes[node].end)
    if (is_big(tree, node) && opf_tree_category(tree, node) == OPF_CATEGORY_LIBRARY &&
        hue_of(tree, hues, node) == 0 && has_big_sibling(tree, node))
      add_branch(hues, tree, node);
}

/* A library is as large as the number of its addresses that were seen. */
OpfLibraryHues opf_library_hues(const OpfTree *tree)
{
  const OpfProfile *profile = tree->filter->profile;
  g_autofree guint32 *sizes = g_new0(guint32, profile->n_modules + 1);
  OpfLibraryHues hues = {0};
  guint32 sum = 0;

  for (OpfFrameId frame = 0; frame < profile->n_frames; frame++) {
    OpfFunctionId function = profile->locations[profile->frames[frame].location].function;
    if (opf_function_category(profile, function) == OPF_CATEGORY_LIBRARY) {
      sizes[profile->functions[function].module]++;
      sum++;
    }
  }
  for (guint hue = 0; hue < OPF_N_LIBRARY_HUES; hue++) {
    OpfModuleId largest = 0;
    for (OpfModuleId module = 1; module < profile->n_modules; module++)
      largest = sizes[module] > sizes[largest] ? module : largest;
    hues.modules[hue] = sizes[largest] > 0 ? largest : OPF_NONE;
    hues.first_dominates |= sizes[largest] > DOMINANT_SHARE * sum;
    sizes[largest] = 0;
  }
  /* The last hue is a blue too, and would pass for a shade of the first. */
  if (hues.first_dominates)
    hues.modules[OPF_N_LIBRARY_HUES - 1] = OPF_NONE;
  opf_library_hues_fit(&hues, tree);
  return hues;
}

OpfColour opf_tree_colour(const OpfTree *tree, const OpfLibraryHues *hues, guint32 node,
                          gboolean dark)
{
  if (tree->changes)
    return opf_palette_change(opf_change_strength(tree->changes[node]), dark);

  OpfCategory category = opf_tree_category(tree, node);
  const char *name = opf_tree_name(tree, node);
  gboolean inlined = tree->nodes[node].flags & OPF_NODE_INLINED;
  if (category != OPF_CATEGORY_LIBRARY)
    return opf_palette_frame(category, name, inlined, dark);

  /* Frames without a name recede, so that those of a stripped library that have one stand out. */
  guint32 flags = tree->filter->profile->functions[tree->nodes[node].id].flags;
  gboolean recedes = inlined || (flags & OPF_FUNCTION_UNNAMED);
  guint hue = hue_of(tree, hues, node);
  if (hue == 0 && hues->n_branches > 0)
    return opf_palette_branch(opf_tree_shade(tree, hues, node), name, recedes, dark);
  return opf_palette_library(hue, name, recedes, dark);
}

static const char *library_title(const OpfProfile *profile, const OpfLibraryHues *hues, guint hue)
{
  if (hue == OPF_N_LIBRARY_HUES)
    return _("Other libraries");
  if (g_str_equal(profile->modules[hues->modules[hue]].name, "node:"))
    return _("Node’s modules");
  /* Templates and inline functions are compiled into the program itself. */
  return profile->modules[hues->modules[hue]].flags & OPF_MODULE_OWN
             ? _("Library headers")
             : opf_module_name(profile, hues->modules[hue]);
}

static void add_key(GArray *legend, const char *title, OpfColour light, OpfColour dark)
{
  OpfLegendKey key = {opf_library_stem(title), light, dark};
  g_array_append_val(legend, key);
}

static void clear_key(gpointer key)
{
  g_free(((OpfLegendKey *)key)->title);
}

/* It goes by the time that threads ran, or some idle ones would leave no library a key. */
static double least_notable_weight(const OpfTree *tree)
{
  double running = tree->filter->running_weight;
  return NOTABLE_SHARE * (running > 0 ? running : tree->nodes[OPF_ROOT].total);
}

/* A program's own _start is library code too, but lies folded away. */
static gboolean is_notable(const OpfTree *tree, guint32 node, double least)
{
  return tree->nodes[node].total >= least && !g_str_equal(opf_tree_name(tree, node), "_start");
}

/* `known` is by function, and holds a category plus one. A function may have thousands of nodes. */
static OpfCategory recall_category(const OpfTree *tree, guint32 node, guint8 *known)
{
  OpfFunctionId function = opf_tree_function(tree, node);

  if (function == OPF_NONE)
    return opf_tree_category(tree, node);
  if (known[function] == 0)
    known[function] = (guint8)(opf_tree_category(tree, node) + 1);
  return known[function] - 1;
}

static void add_category_keys(GArray *legend, const OpfTree *tree, const OpfLibraryHues *hues)
{
  gboolean has_hue[OPF_N_LIBRARY_HUES + 1] = {0};
  double areas[OPF_N_CATEGORIES] = {0}, least = least_notable_weight(tree);
  g_autofree guint8 *known = g_new0(guint8, tree->filter->profile->n_functions);

  for (guint32 node = 0; node < tree->n_nodes; node++) {
    OpfCategory category = recall_category(tree, node, known);
    if (category != OPF_CATEGORY_LIBRARY)
      areas[category] += tree->nodes[node].total;
    else if (is_notable(tree, node, least))
      has_hue[hue_of(tree, hues, node)] = TRUE;
  }
  for (OpfCategory category = 0; category < OPF_CATEGORY_OTHER; category++) {
    if (areas[category] > least)
      add_key(legend, opf_category_title(category), opf_palette_frame(category, NULL, FALSE, FALSE),
              opf_palette_frame(category, NULL, FALSE, TRUE));
    for (guint hue = 0; category == OPF_CATEGORY_LIBRARY && hue <= OPF_N_LIBRARY_HUES; hue++)
      if (has_hue[hue])
        add_key(legend, library_title(tree->filter->profile, hues, hue),
                opf_palette_library(hue, NULL, FALSE, FALSE),
                opf_palette_library(hue, NULL, FALSE, TRUE));
  }
}

GArray *opf_tree_legend(const OpfTree *tree, const OpfLibraryHues *hues)
{
  const char *changes[] = {_("Less than before"), _("Unchanged"), _("More than before")};
  GArray *legend = g_array_new(FALSE, FALSE, sizeof(OpfLegendKey));

  g_array_set_clear_func(legend, clear_key);
  for (int change = -1; change <= 1 && tree->changes; change++)
    add_key(legend, changes[change + 1], opf_palette_change(change, FALSE),
            opf_palette_change(change, TRUE));
  if (!tree->changes)
    add_category_keys(legend, tree, hues);
  return legend;
}
