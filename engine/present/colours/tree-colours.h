/* The colours of a tree's nodes. */
#pragma once

#include "present/colours/palette.h"
#include "query/tree/tree.h"

#define OPF_MAX_SHADED_BRANCHES 32

typedef struct {
  /* The libraries that have a hue of their own, largest first; then OPF_NONE. They depend on the
   * profile alone, so a filter changes no hue. */
  OpfModuleId modules[OPF_N_LIBRARY_HUES];
  gboolean first_dominates;
  /* If so, the big branches that it forks into, in the tree's order. */
  struct {
    guint32 node, shade;
  } branches[OPF_MAX_SHADED_BRANCHES];
  guint n_branches;
} OpfLibraryHues;

typedef struct {
  char *title; /* may have control characters */
  OpfColour light, dark;
} OpfLegendKey;

OpfLibraryHues opf_library_hues(const OpfTree *tree);

/* Fits the hues to another tree of the same profile, which is quicker than making new ones. */
void opf_library_hues_fit(OpfLibraryHues *hues, const OpfTree *tree);

/* The shade of the innermost big branch that a node is in, or 0. */
guint opf_tree_shade(const OpfTree *tree, const OpfLibraryHues *hues, guint32 node);

OpfCategory opf_tree_category(const OpfTree *tree, guint32 node);

/* By category, library and name, or by change in a differential tree. */
OpfColour opf_tree_colour(const OpfTree *tree, const OpfLibraryHues *hues, guint32 node,
                          gboolean dark);

/* The OpfLegendKey of each colour that the tree has. It reads every node. */
GArray *opf_tree_legend(const OpfTree *tree, const OpfLibraryHues *hues);
