/* Which frames share one row of a flame graph or a call tree: start-up code, and chains of unnamed
 * frames. */
#pragma once

#include "query/tree/tree.h"

typedef enum {
  OPF_FOLD_NONE,
  OPF_FOLD_START_UP,
  OPF_FOLD_UNNAMED,
} OpfFoldKind;

/* What the user has unfolded, and what the latest layout folded. */
typedef struct {
  OpfIdMap opened; /* by a function node's id */
  GArray *nodes;   /* of guint32: the nodes inside folds, but for each fold's first */
} OpfFolds;

OpfFolds *opf_folds_new(void);
void opf_folds_free(OpfFolds *folds);

/* The kind of fold that `node` can begin. With NULL for `folds` nothing is folded. */
OpfFoldKind opf_fold_begun_by(const OpfFolds *folds, const OpfTree *tree, guint32 node);

/* Whether `node` joins the fold of this kind that its parent is in. */
gboolean opf_fold_takes(const OpfFolds *folds, const OpfTree *tree, OpfFoldKind kind, guint32 node);

/* Where a node is in a tree whose folds are closed. */
typedef struct {
  guint32 first;    /* the node that its row stands for: itself, unless it is inside a fold */
  guint32 depth;    /* of that row */
  guint32 n_folded; /* in a fold's first node, the number of its others; else 0 */
  OpfFoldKind kind; /* that it can begin */
} OpfFoldedNode;

/* One for each of the tree's nodes. The caller frees. */
OpfFoldedNode *opf_fold_tree(const OpfFolds *folds, const OpfTree *tree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfFolds, opf_folds_free)
