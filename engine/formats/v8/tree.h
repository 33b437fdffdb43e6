/* The call tree of a .cpuprofile file, whose nodes the samples refer to. */
#pragma once

#include "formats/import.h"
#include "formats/json-reader.h"

typedef struct OpfV8Tree OpfV8Tree;

/* Reads the array of nodes, and notes any damage in the import. */
OpfV8Tree *opf_v8_tree_new(OpfImport *import, OpfJsonReader *json, GError **error);
void opf_v8_tree_free(OpfV8Tree *tree);

guint32 opf_v8_tree_length(const OpfV8Tree *tree);

/* The index of the node with this id, or OPF_NONE. */
guint32 opf_v8_tree_find(const OpfV8Tree *tree, double id);

/* The number of samples that a node says it has. */
guint32 opf_v8_tree_hits(const OpfV8Tree *tree, guint32 index);

gboolean opf_v8_tree_is_idle(const OpfV8Tree *tree, guint32 index);

/* The stack for `count` more of a node's samples, which it may lower. A node says how many of its
 * samples each line had, but not which, so they are dealt out to the lines in turn. */
OpfStackId opf_v8_tree_take_stack(OpfV8Tree *tree, guint32 index, guint32 *count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfV8Tree, opf_v8_tree_free)
