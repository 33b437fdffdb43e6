/* Call trees, top-down or bottom-up, as flat arrays. Immutable and reference counted. */
#pragma once

#include "query/compare/noise.h"
#include "query/filter/groups.h"

typedef enum {
  OPF_NODE_ROOT,
  OPF_NODE_GROUP,    /* a child of the root in a separated tree; `id` indexes the groups */
  OPF_NODE_FUNCTION, /* see opf_tree_function() */
  OPF_NODE_WAIT,     /* "[sleeping]" or "[preempted]", innermost; `id` is the OpfThreadState */
} OpfNodeKind;

typedef enum {
  OPF_NODE_INLINED = 1 << 0,
  OPF_NODE_PRUNED = 1 << 1, /* the tree was too large, and light children are left out */
} OpfNodeFlags;

/* Nodes are in preorder from OPF_ROOT, with siblings by name. So the children of node `n` are:
 *   for (guint32 child = n + 1; child < nodes[n].end; child = nodes[child].end) */
typedef struct {
  guint32 parent; /* OPF_NONE in the root */
  guint32 end;
  guint32 id;
  guint32 depth : 24; /* 0 in the root */
  guint32 kind : 4;   /* OpfNodeKind */
  guint32 flags : 4;  /* OpfNodeFlags */
  double total;
  double self;    /* of the stacks that end here; bottom-up, of those that begin here */
  double samples; /* behind `total` */
} OpfNode;

typedef struct {
  OpfFilter *filter; /* has the profile, the query and the unit */
  OpfGroups *groups;
  const OpfNode *nodes; /* the root is always there; all others have samples */
  guint32 n_nodes;
  guint32 max_depth;
  gboolean inverted;

  /* Only in the differential tree of query/compare/compare.h, else NULL. A node's `total` is then
   * only its width: show its change instead. */
  const OpfChange *changes;
} OpfTree;

/* The tree that the filter's query asks for. While an earlier tree of the same profile and
 * transforms is alive, this costs little more than adding up. */
OpfTree *opf_tree_new(const OpfFilter *filter, GCancellable *cancellable, GError **error);
OpfTree *opf_tree_ref(const OpfTree *tree);
void opf_tree_unref(OpfTree *tree);

/* Half a pixel on the widest of screens. */
#define OPF_LEAST_DRAWN_SHARE (1.0 / 16384)

/* A tree to draw with the node at the path `zoom`, or NULL for the root, in full width. Where
 * opf_tree_depends_on_zoom(), nodes under `least_share` of that width are OPF_NODE_PRUNED and have
 * no children. That spares making millions of nodes. A live filter's inverted tree is also
 * pruned at OPF_MAX_LIVE_INVERTED_DEPTH. */
OpfTree *opf_tree_new_for_drawing(const OpfFilter *filter, const char *const *zoom,
                                  double least_share, GCancellable *cancellable, GError **error);
gboolean opf_tree_depends_on_zoom(const OpfFilter *filter);

/* The profile that has a function node's function, and its id there. */
const OpfProfile *opf_tree_locate(const OpfTree *tree, guint32 node, OpfFunctionId *function);

/* The same in every language; people see opf_tree_title(). It lives as long as the tree. */
const char *opf_tree_name(const OpfTree *tree, guint32 node);

/* The module's name, or "". */
const char *opf_tree_module_name(const OpfTree *tree, guint32 node);

/* The function in the filter's profile. OPF_NONE for other kinds of node, and for a function that
 * only a comparison's baseline has. */
OpfFunctionId opf_tree_function(const OpfTree *tree, guint32 node);

/* OPF_NONE for a leaf. */
guint32 opf_tree_heaviest_child(const OpfTree *tree, guint32 node);

/* The heaviest node of a function, or OPF_NONE. */
guint32 opf_tree_find_function(const OpfTree *tree, OpfFunctionId function);

/* The child of `node` that stands for the same as `other_node` of another tree, or OPF_NONE. */
guint32 opf_tree_find_like(const OpfTree *tree, guint32 node, const OpfTree *other,
                           guint32 other_node);

/* Names a node so that it can be found in another snapshot's, filter's or run's tree. Copy, compare
 * and free it as any GStrv, but do not look inside. */
GStrv opf_tree_path(const OpfTree *tree, guint32 node);

/* The node at `path`, or else its deepest ancestor that is there. `whole`, which may be NULL,
 * tells which. */
guint32 opf_tree_find_path(const OpfTree *tree, const char *const *path, gboolean *whole);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfTree, opf_tree_unref)
