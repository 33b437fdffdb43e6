/* Walks the records of a perf.data in the order in which they were written, unpacking those that
 * are compressed. */
#pragma once

#include <zstd.h>

#include "formats/import.h"

/* Unpacked records, in memory from g_rc_box_alloc(). */
typedef struct OpfRecordBlock OpfRecordBlock;

typedef struct {
  guint32 type;
  OpfCursor bytes;       /* whole, with any payload that follows its stated size */
  OpfRecordBlock *block; /* that holds the bytes until the next call, or NULL if the file does */
} OpfRawRecord;

/* Start with `import` and `data`. */
typedef struct {
  OpfImport *import;
  OpfCursor data;
  gboolean is_cut;        /* the data ended within a record */
  gboolean is_past_limit; /* the compressed records unpack to too much */

  const guint8 *last_in_file;         /* the record that was taken from `data` last */
  guint64 n_unpacked, unpacked_bytes; /* of records */
  ZSTD_DStream *unpacker;
  ZSTD_inBuffer packed;
  gboolean may_have_more; /* the unpacker may hold output back */
  OpfRecordBlock *block;
  OpfCursor unpacked;           /* what is left in the block */
  gboolean has_no_more_records; /* a search after damage found none */
} OpfRecordWalk;

/* Returns FALSE at the end, past the limit, or after noting damage. */
gboolean opf_record_walk_next(OpfRecordWalk *walk, OpfRawRecord *record);
void opf_record_walk_clear(OpfRecordWalk *walk);

/* The record at the start of `data`, as it stands. Returns FALSE, and leaves `data` alone, if it is
 * not whole or its size is impossible. */
gboolean opf_record_take(OpfCursor *data, OpfRawRecord *record);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfRecordWalk, opf_record_walk_clear)
