#include "query/filter/recursion.h"

#include "model/own-code.h"
#include "query/names.h"
#include "query/preorder.h"

/* One walk through the tree, which keeps the collapsed stack of the node that it is at. */
typedef struct {
  const OpfProfile *profile;
  const OpfLocationId *locations;
  guint32 *stack;  /* nodes, from the root at depth 0 */
  guint32 *depths; /* by function: where it was last put in `stack` */
} Walk;

/* What entering a node overwrote, to be put back on leaving it. */
typedef struct {
  guint32 end; /* the position after its subtree */
  OpfFunctionId function;
  guint32 depth;
  guint32 old_node, old_depth;
} Visit;

static OpfFunctionId function_of(const Walk *walk, guint32 node)
{
  return walk->profile->locations[walk->locations[node]].function;
}

/* Two marks, or two unknown frames, may stand for different code. */
static gboolean is_one_function(const OpfProfile *profile, OpfFunctionId function)
{
  return opf_function_is_code(profile, function) &&
         !g_str_equal(profile->functions[function].name, OPF_UNKNOWN_NAME);
}

static guint32 choose_depth(const Walk *walk, OpfFunctionId function, guint32 caller_depth)
{
  guint32 depth = is_one_function(walk->profile, function) ? walk->depths[function] : caller_depth;
  gboolean is_running =
      depth > 0 && depth <= caller_depth && function_of(walk, walk->stack[depth]) == function;

  return is_running ? depth : caller_depth + 1;
}

void opf_collapse_recursion(const OpfProfile *profile, guint32 *parents,
                            const OpfLocationId *locations, guint32 n_nodes)
{
  g_auto(OpfPreorder) order = opf_preorder(parents, NULL, n_nodes);
  g_autofree guint32 *nodes = g_new0(guint32, n_nodes);
  g_autofree guint32 *stack = g_new0(guint32, n_nodes);
  g_autofree guint32 *depths = g_new0(guint32, profile->n_functions);
  g_autofree Visit *visits = g_new0(Visit, n_nodes);
  Walk walk = {profile, locations, stack, depths};
  Visit *visit = visits;

  for (guint32 node = 0; node < n_nodes; node++)
    nodes[order.position[node]] = node;
  visit->end = n_nodes;
  for (guint32 position = 1; position < n_nodes; position++) {
    for (; visit->end <= position; visit--) {
      stack[visit->depth] = visit->old_node;
      depths[visit->function] = visit->old_depth;
    }
    guint32 node = nodes[position];
    OpfFunctionId function = function_of(&walk, node);
    guint32 depth = choose_depth(&walk, function, visit->depth);

    *++visit =
        (Visit){position + order.size[node], function, depth, stack[depth], depths[function]};
    stack[depth] = node;
    depths[function] = depth;
    parents[node] = stack[depth - 1];
  }
}
