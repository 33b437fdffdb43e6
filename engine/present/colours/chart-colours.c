#include "present/colours/chart-colours.h"

/* Which branches are big depends on the event, and the chart's tree has the waits as well. */
static void copy_branches(OpfLibraryHues *hues, const OpfTree *tree, const OpfTree *flame)
{
  OpfLibraryHues theirs = *hues;

  opf_library_hues_fit(&theirs, flame);
  hues->n_branches = 0;
  for (guint i = 0; i < theirs.n_branches; i++) {
    g_auto(GStrv) path = opf_tree_path(flame, theirs.branches[i].node);
    gboolean is_found;

    hues->branches[hues->n_branches].node =
        opf_tree_find_path(tree, (const char *const *)path, &is_found);
    hues->branches[hues->n_branches].shade = theirs.branches[i].shade;
    hues->n_branches += is_found ? 1 : 0;
  }
}

static guint32 find_pair(OpfChartColours *colours, OpfIdMap *known, const OpfTree *tree,
                         guint32 node)
{
  const OpfNode *row = &tree->nodes[node];
  guint32 shade = opf_tree_shade(tree, &colours->hues, node);
  guint64 key = opf_id_pair(row->id, shade << 8 | (guint32)row->flags << 4 | row->kind);
  guint32 index = opf_id_map_get(known, key);

  if (index == OPF_NONE) {
    OpfColour pair[] = {opf_tree_colour(tree, &colours->hues, node, FALSE),
                        opf_tree_colour(tree, &colours->hues, node, TRUE)};
    index = colours->pairs->len;
    g_array_append_vals(colours->pairs, pair, 1);
    opf_id_map_set(known, key, index);
  }
  return index;
}

OpfChartColours *opf_chart_colours_new(const OpfTimeChart *chart, const OpfFilter *filter,
                                       GCancellable *cancellable, GError **error)
{
  const OpfTree *tree = chart->tree;
  OpfLibraryHues hues = opf_library_hues(tree);
  g_auto(OpfIdMap) known = {0};

  if (hues.first_dominates && filter != tree->filter) {
    g_autoptr(OpfTree) flame = opf_time_chart_plain_tree(filter, cancellable, error);
    if (!flame)
      return NULL;
    copy_branches(&hues, tree, flame);
  }

  OpfChartColours *colours = g_new(OpfChartColours, 1);
  *colours = (OpfChartColours){hues, g_new(guint32, tree->n_nodes),
                               g_array_new(FALSE, FALSE, 2 * sizeof(OpfColour))};
  for (guint32 node = 0; node < tree->n_nodes; node++) {
    /* Start-up code is as quiet as the root. */
    gboolean is_start_up =
        chart->nodes[node].n_folded > 0 && chart->nodes[node].fold == OPF_FOLD_START_UP;
    colours->indexes[node] = find_pair(colours, &known, tree, is_start_up ? OPF_ROOT : node);
  }
  return colours;
}

void opf_chart_colours_free(OpfChartColours *colours)
{
  g_free(colours->indexes);
  g_array_unref(colours->pairs);
  g_free(colours);
}
