#include "symbols/jit/remote.h"

#include "base/limits.h"

/* A read takes time however short it is, so each counts as at least this much. */
#define LEAST_CHARGE 512
#define LONGEST_STRING 128

void opf_remote_begin(OpfRemote *remote, guint32 tid, guint64 time)
{
  *remote = (OpfRemote){remote->read, tid, time, OPF_MAX_VM_READ_BYTES};
}

gsize opf_remote_read(OpfRemote *remote, guint64 address, void *bytes, gsize size)
{
  gsize charge = MAX(size, LEAST_CHARGE);

  if (size == 0 || charge > remote->bytes_left)
    return 0;
  remote->bytes_left -= charge;
  return remote->read(remote->tid, address, bytes, size);
}

guint64 opf_remote_number(OpfRemote *remote, guint64 address, gsize size)
{
  guint64 number = 0;
  return opf_remote_read(remote, address, &number, size) == size ? number : 0;
}

GBytes *opf_remote_bytes(OpfRemote *remote, guint64 address, guint64 size)
{
  g_autofree guint8 *bytes = size <= remote->bytes_left ? g_malloc(size) : NULL;

  return bytes && opf_remote_read(remote, address, bytes, size) == size
             ? g_bytes_new_take(g_steal_pointer(&bytes), size)
             : g_bytes_new(NULL, 0);
}

char *opf_remote_string(OpfRemote *remote, guint64 address)
{
  char text[LONGEST_STRING + 1];

  text[opf_remote_read(remote, address, text, LONGEST_STRING)] = '\0';
  return g_utf8_make_valid(text, -1);
}
