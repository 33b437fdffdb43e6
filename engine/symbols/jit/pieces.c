#include "symbols/jit/pieces.h"

#include "base/limits.h"
#include "base/proc.h"
#include "base/units.h"

/* A machine frees code only in a collection, and takes longer than this to reuse its place. */
#define TRUSTED_TIME (5 * OPF_NS_PER_MS)

struct OpfPieces {
  OpfRemote *remote;
  GTree *tree; /* each piece is its own key */
  gsize size;  /* of all that was added since it was last empty */
};

static int compare_starts(gconstpointer a, gconstpointer b, gpointer data)
{
  const OpfPiece *first = a, *second = b;
  return (first->start > second->start) - (first->start < second->start);
}

static void free_piece(gpointer data)
{
  OpfPiece *piece = data;

  for (guint i = 0; i < OPF_PIECE_TABLES; i++)
    g_clear_pointer(&piece->tables[i], g_bytes_unref);
  opf_id_map_clear(&piece->frames);
  g_free(piece);
}

OpfPieces *opf_pieces_new(OpfRemote *remote)
{
  OpfPieces *pieces = g_new(OpfPieces, 1);
  *pieces = (OpfPieces){remote, g_tree_new_full(compare_starts, NULL, free_piece, NULL)};
  return pieces;
}

void opf_pieces_free(OpfPieces *pieces)
{
  g_tree_unref(pieces->tree);
  g_free(pieces);
}

/* The last piece that starts at `address` or before it. */
static OpfPiece *last_up_to(const OpfPieces *pieces, guint64 address)
{
  GTreeNode *after = g_tree_upper_bound(pieces->tree, &(OpfPiece){.start = address});
  GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(pieces->tree);
  return node ? g_tree_node_key(node) : NULL;
}

OpfPiece *opf_pieces_find(OpfPieces *pieces, guint64 address)
{
  OpfPiece *piece = last_up_to(pieces, address);
  guint8 stamp[OPF_PIECE_STAMP_BYTES];

  if (!piece || address >= piece->end)
    return NULL;
  if (pieces->remote->time <= piece->checked + TRUSTED_TIME)
    return piece;
  piece->checked = opf_read_clock(CLOCK_MONOTONIC);
  gsize size = opf_remote_read(pieces->remote, piece->stamp_address, stamp, piece->stamp_size);
  if (memcmp(stamp, piece->stamp, size) == 0)
    return piece;
  g_tree_remove(pieces->tree, piece);
  return NULL;
}

OpfPiece *opf_pieces_add(OpfPieces *pieces, const OpfPiece *piece)
{
  OpfPiece *added = g_memdup2(piece, sizeof *piece), *old;

  if (pieces->size > OPF_MAX_VM_KEPT_BYTES) {
    g_tree_remove_all(pieces->tree);
    pieces->size = 0;
  }
  added->end = MAX(added->end, added->start + 1);
  while ((old = last_up_to(pieces, added->end - 1)) && old->end > added->start)
    g_tree_remove(pieces->tree, old);
  g_tree_remove(pieces->tree, added);

  pieces->size += sizeof *added;
  for (guint i = 0; i < OPF_PIECE_TABLES; i++)
    pieces->size += added->tables[i] ? g_bytes_get_size(added->tables[i]) : 0;
  added->checked = opf_read_clock(CLOCK_MONOTONIC);
  opf_remote_read(pieces->remote, added->stamp_address, added->stamp, added->stamp_size);
  g_tree_insert(pieces->tree, added, NULL);
  return added;
}
