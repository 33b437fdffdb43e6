/* The memory of a virtual machine. It is untrusted, and may change at any time. Private to
 * engine/symbols/jit. */
#pragma once

#include "base/cursor.h"
#include "symbols/jit/vm.h"

typedef struct {
  OpfVmRead read;
  guint32 tid;
  guint64 time;     /* of the stack that is being followed */
  gsize bytes_left; /* for that stack */
} OpfRemote;

/* Reads fail once they add up to OPF_MAX_VM_READ_BYTES. */
void opf_remote_begin(OpfRemote *remote, guint32 tid, guint64 time);

/* Returns how many bytes it could read. */
gsize opf_remote_read(OpfRemote *remote, guint64 address, void *bytes, gsize size);

/* The unsigned number of up to eight bytes at `address`, or 0. */
guint64 opf_remote_number(OpfRemote *remote, guint64 address, gsize size);

static inline guint64 opf_remote_word(OpfRemote *remote, guint64 address)
{
  return opf_remote_number(remote, address, sizeof(guint64));
}

/* All `size` bytes, or none. Never NULL. */
GBytes *opf_remote_bytes(OpfRemote *remote, guint64 address, guint64 size);

/* The start of a C string, as UTF-8, or "". The caller frees. */
char *opf_remote_string(OpfRemote *remote, guint64 address);

static inline OpfCursor opf_bytes_cursor(GBytes *bytes)
{
  return bytes && g_bytes_get_size(bytes) > 0
             ? opf_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
             : opf_cursor("", 0);
}
