/* Finds functions by text or by a regular expression. Usable from any thread. */
#pragma once

#include "query/tree/tree.h"

/* Letter case is ignored. A bad expression is OPF_ERROR_USAGE, with a message for the user. */
GRegex *opf_search_new(const char *text, gboolean is_expression, GError **error);
gboolean opf_search_matches(const GRegex *search, const char *name);

/* Whether each of the profile's functions matches. The caller frees. */
guint8 *opf_search_functions(const GRegex *search, const OpfProfile *profile);

/* Sets the `weight` that opf_matches_new() would find, for a live filter and without its tree. */
gboolean opf_search_weigh(const GRegex *search, const OpfFilter *filter, double *weight,
                          GCancellable *cancellable, GError **error);

typedef struct {
  guint8 *matched; /* for each node, whether it matches */
  guint32 n_nodes;
  guint32 n_matched;
  double weight; /* of the samples with a matching frame, each counted once */
} OpfMatches;

OpfMatches *opf_matches_new(const OpfTree *tree, const GRegex *search, GCancellable *cancellable,
                            GError **error);
void opf_matches_free(OpfMatches *matches);

/* The next match after `node`, or the one before it, going round; OPF_NONE if there is none. */
guint32 opf_matches_step(const OpfMatches *matches, guint32 node, gboolean backward);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMatches, opf_matches_free)
