/* Remembers what was read of a virtual machine's objects, for as long as they stay where they are.
 * It also serves the last samples of a process that has ended. Private to engine/symbols/jit. */
#pragma once

#include "base/id-map.h"
#include "symbols/jit/remote.h"

#define OPF_PIECE_STAMP_BYTES 32
#define OPF_PIECE_TABLES 3

/* Compiled code, a method or a script. */
typedef struct {
  guint64 start, end;
  guint64 code;  /* where its instructions or bytecodes begin */
  guint64 owner; /* the object that it belongs to */
  guint32 row;   /* its function or its file, or OPF_NONE */
  guint32 code_size;
  guint32 frame_size, frame_complete;
  GBytes *tables[OPF_PIECE_TABLES]; /* each reader has its own names for these */
  OpfIdMap frames;                  /* by a place in it */

  /* Bytes that change when something else takes its place. */
  guint64 stamp_address, checked;
  gsize stamp_size;
  guint8 stamp[OPF_PIECE_STAMP_BYTES];
} OpfPiece;

typedef struct OpfPieces OpfPieces;

OpfPieces *opf_pieces_new(OpfRemote *remote);
void opf_pieces_free(OpfPieces *pieces);

/* The piece at `address`, or NULL. What these two return is valid until either is called again. */
OpfPiece *opf_pieces_find(OpfPieces *pieces, guint64 address);

/* Takes over the tables of `piece`, and reads its stamp. It replaces the pieces that it covers. */
OpfPiece *opf_pieces_add(OpfPieces *pieces, const OpfPiece *piece);
