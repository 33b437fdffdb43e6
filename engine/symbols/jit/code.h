/* The pieces of code that a JIT has announced, and the files in which it does so. Private to
 * engine/symbols. */
#pragma once

#include "base/column.h"
#include "base/cursor.h"
#include "base/id-map.h"

typedef struct {
  guint32 offset, line;
  const char *file;
} OpfJitLine;

typedef struct {
  guint64 start, size;
  guint64 time; /* from when it is there */
  const char *name;
  guint32 first_line, n_lines;
  guint32 earlier[2]; /* the next piece in each of its two buckets */
} OpfJitPiece;

typedef struct {
  OpfColumn pieces, lines;
  GStringChunk *strings;
  OpfIdMap buckets; /* to the newest piece of each */
  guint32 levels;   /* a bit for each size of bucket that is in use */

  /* Of a jitdump: */
  gboolean has_header, swapped, has_own_clock;
  guint64 lines_address; /* of the code that the last lines are for */
  guint32 first_unclaimed_line;
} OpfJitCode;

void opf_jit_code_clear(OpfJitCode *code);

/* These add the whole lines or records of `bytes`, step over them, and return FALSE for damage.
 * A perf map has no times, so its pieces are there from `time`. */
gboolean opf_jit_code_read_map(OpfJitCode *code, OpfCursor *bytes, guint64 time);
gboolean opf_jit_code_read_dump(OpfJitCode *code, OpfCursor *bytes, guint64 time);

/* The index of the piece that was at `address` at `time`, or else of the first to come there, or
 * OPF_NONE. */
guint32 opf_jit_code_find(const OpfJitCode *code, guint64 address, guint64 time);

/* The length of what V8 puts before a function's name, such as "JS:*", or 0. It tells how the
 * function was compiled this time. */
gsize opf_jit_v8_prefix(const char *name);

/* The line of `address` in a piece, or NULL. */
const OpfJitLine *opf_jit_code_line(const OpfJitCode *code, const OpfJitPiece *piece,
                                    guint64 address);
