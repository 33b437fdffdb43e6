/* A few cells as a tree of their own, which is then poured into a growing tree or shown beside it.
 * Private to engine/query. */
#pragma once

#include "base/column.h"
#include "query/live/group-cells.h"
#include "query/tree/tree.h"

/* How to read the stacks of the cells, and which nodes are wanted. */
typedef struct {
  const OpfProfile *profile;
  const OpfQuery *query; /* for its transforms alone */
  double least_share;
  const char *const *zoom;
  OpfSeparation separation;
  gboolean inverted;
} OpfTreeView;

/* Tells a node from its siblings. */
typedef struct {
  guint32 kind : 2; /* OpfNodeKind */
  guint32 id : 30;  /* of a function or a state; of a group, plus one */
} OpfNodeKey;

static inline guint64 opf_child_key(guint32 parent, OpfNodeKey key)
{
  return opf_id_pair(parent, (guint32)key.id << 2 | key.kind);
}

/* Each twig comes after its parent. As the root is no child, OPF_ROOT ends a list of those. */
typedef struct {
  OpfCost total;
  double self;
  guint32 parent, first_child, next_sibling;
  OpfNodeKey key;
  gboolean is_inlined; /* wherever it was seen */
} OpfTwig;

typedef struct {
  OpfColumn twigs;
  guint32 *ends; /* by cell: its last twig */
} OpfSprig;

/* Separating and inverting can make a tree far larger than its stacks. No person sees this error.
 */
static inline gboolean opf_fail_as_overgrown(GError **error)
{
  g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NO_SPACE, "overgrown");
  return FALSE;
}

gboolean opf_sprig_init(OpfSprig *sprig, const OpfTreeView *view, const OpfGroupCell *cells,
                        guint length, GError **error);
void opf_sprig_clear(OpfSprig *sprig);

static inline OpfTwig *opf_sprig_twig(const OpfSprig *sprig, guint32 twig)
{
  return (OpfTwig *)sprig->twigs.data + twig;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfSprig, opf_sprig_clear)
