/* The colours of a tree's nodes. */
#pragma once

#include "present/colours/palette.h"
#include "query/tree/tree.h"

OpfCategory opf_tree_category(const OpfTree *tree, guint32 node);

/* By category and name, or by change in a differential tree. */
OpfColour opf_tree_colour(const OpfTree *tree, guint32 node, gboolean dark);
