/* The colours of a tree's nodes. */
#pragma once

#include "present/colours/palette.h"
#include "query/tree/tree.h"

/* The libraries that have a hue of their own, largest first; then OPF_NONE. They depend on the
 * profile alone, so a filter changes no colour. */
typedef struct {
  OpfModuleId modules[OPF_N_LIBRARY_HUES];
} OpfLibraryHues;

typedef struct {
  char *title; /* may have control characters */
  OpfColour light, dark;
} OpfLegendKey;

OpfLibraryHues opf_library_hues(const OpfProfile *profile);

OpfCategory opf_tree_category(const OpfTree *tree, guint32 node);

/* By category, library and name, or by change in a differential tree. */
OpfColour opf_tree_colour(const OpfTree *tree, const OpfLibraryHues *hues, guint32 node,
                          gboolean dark);

/* The OpfLegendKey of each colour that the tree has. It reads every node. */
GArray *opf_tree_legend(const OpfTree *tree, const OpfLibraryHues *hues);
