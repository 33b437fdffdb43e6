/* What the two ways of growing only a tree's wide nodes share. Private to engine/query. */
#pragma once

#include "query/tree/builder.h"

/* A node whose children are still to be made. */
typedef struct {
  guint32 node;
  guint32 first, length;   /* of what they are made from */
  const char *const *path; /* the rest of the way to the zoom; NULL if that lies elsewhere */
  double least;            /* lighter nodes get no children */
} OpfBud;

/* Marks its node as pruned if it is too light to get children, and returns whether it is. */
gboolean opf_bud_prune(const OpfBud *bud, GArray *nodes);

/* Passes the way to the zoom on to the parent's children. The zoom is at the end of its path, or
 * at the last node of it that is there. */
void opf_buds_follow_path(OpfBud *children, guint n_children, const OpfBud *parent,
                          const GArray *nodes, const OpfProfile *profile, double least_share);

/* Gives a node its own weight, or children for its waits. `selves` is by state. */
void opf_write_selves(GArray *nodes, const OpfProfile *profile, guint32 node,
                      const OpfCost *selves);
