/* A bounds-checked reader of bytes. A read past the end returns zero and sets `failed`, which
 * stays set: read a whole record, then check once. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
  const guint8 *at;
  const guint8 *end;
  gboolean swapped; /* integers are in the other byte order than this machine's */
  gboolean failed;
} OpfCursor;

static inline OpfCursor opf_cursor(const void *data, gsize size)
{
  const guint8 *start = data ? data : "";
  return (OpfCursor){.at = start, .end = start + size};
}

static inline gsize opf_cursor_left(const OpfCursor *cursor)
{
  return (gsize)(cursor->end - cursor->at);
}

/* Steps over `size` bytes and returns their start, or NULL if there are fewer. */
static inline const guint8 *opf_cursor_take(OpfCursor *cursor, guint64 size)
{
  if (G_UNLIKELY(size > opf_cursor_left(cursor))) {
    cursor->failed = TRUE;
    cursor->at = cursor->end;
    return NULL;
  }
  cursor->at += size;
  return cursor->at - size;
}

/* Steps over `size` bytes and returns a cursor on them alone. */
static inline OpfCursor opf_cursor_slice(OpfCursor *cursor, guint64 size)
{
  const guint8 *start = opf_cursor_take(cursor, size);
  OpfCursor slice = opf_cursor(start, start ? size : 0);
  slice.swapped = cursor->swapped;
  slice.failed = cursor->failed;
  return slice;
}

/* This tests the size and not the pointer. Otherwise GCC 14 follows a path on which the data starts
 * at address 0, and warns of the next read. */
static inline void opf_cursor_copy(OpfCursor *cursor, void *target, gsize size)
{
  if (G_LIKELY(size <= opf_cursor_left(cursor)))
    memcpy(target, cursor->at, size);
  else
    memset(target, 0, size);
  opf_cursor_take(cursor, size);
}

static inline guint8 opf_cursor_u8(OpfCursor *cursor)
{
  const guint8 *start = opf_cursor_take(cursor, 1);
  return start ? *start : 0;
}

static inline guint16 opf_cursor_u16(OpfCursor *cursor)
{
  guint16 value;
  opf_cursor_copy(cursor, &value, sizeof value);
  return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline guint32 opf_cursor_u32(OpfCursor *cursor)
{
  guint32 value;
  opf_cursor_copy(cursor, &value, sizeof value);
  return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline guint64 opf_cursor_u64(OpfCursor *cursor)
{
  guint64 value;
  opf_cursor_copy(cursor, &value, sizeof value);
  return cursor->swapped ? __builtin_bswap64(value) : value;
}

/* An unsigned LEB128 number. */
static inline guint64 opf_cursor_varint(OpfCursor *cursor)
{
  guint64 value = 0;
  for (guint shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
    guint8 byte = *cursor->at++;
    value |= (guint64)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  cursor->failed = TRUE;
  return 0;
}

/* A string that ends in NUL, in place; "" if the NUL is missing. */
static inline const char *opf_cursor_string(OpfCursor *cursor)
{
  const guint8 *nul = memchr(cursor->at, 0, opf_cursor_left(cursor));
  const guint8 *start = opf_cursor_take(cursor, nul ? (gsize)(nul - cursor->at) + 1 : G_MAXUINT64);
  return start ? (const char *)start : "";
}
