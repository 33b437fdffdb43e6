/* Reads functions and scripts from V8's heap. An object is given by its tagged pointer: its address
 * plus one. Private to engine/symbols/jit. */
#pragma once

#include "symbols/jit/pieces.h"
#include "symbols/jit/rows.h"
#include "symbols/jit/v8-layout.h"

typedef struct {
  OpfV8Layout layout;
  OpfBuilder *builder;
  OpfRemote *remote;
  gboolean keeps_source;
  OpfPieces *functions, *scripts;
} OpfV8Heap;

static inline gboolean opf_v8_is_object(guint64 word)
{
  return word % sizeof word == 1 && word > G_MAXUINT16 && word >> 48 == 0;
}

/* A small integer is in the upper half of its word. */
static inline gboolean opf_v8_is_integer(guint64 word)
{
  return (guint32)word == 0;
}

/* The word at `offset` in an object, or 0. */
guint64 opf_v8_field(const OpfV8Heap *heap, guint64 object, gint64 offset);

/* -1 for what is no object. */
gint64 opf_v8_type(const OpfV8Heap *heap, guint64 object);

/* The contents of an array whose items have `item_size` bytes. Never NULL. */
GBytes *opf_v8_array(const OpfV8Heap *heap, guint64 array, gsize item_size);

/* The function of a SharedFunctionInfo, which is OPF_NONE if it has no script, and the line of the
 * character at `position` in that script. A negative position has no line. */
OpfVmPlace opf_v8_place(OpfV8Heap *heap, guint64 shared, gint64 position);
