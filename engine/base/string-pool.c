#include "base/string-pool.h"

#include <string.h>

#include "base/limits.h"

#define ELLIPSIS "…"

struct OpfStringPool {
  GStringChunk *strings;
  GHashTable *blobs;
};

OpfStringPool *opf_string_pool_new(void)
{
  OpfStringPool *pool = g_atomic_rc_box_new0(OpfStringPool);
  pool->strings = g_string_chunk_new(16 * OPF_KIB);
  pool->blobs = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_bytes_unref, NULL);
  return pool;
}

OpfStringPool *opf_string_pool_ref(OpfStringPool *pool)
{
  return g_atomic_rc_box_acquire(pool);
}

static void clear_pool(gpointer data)
{
  OpfStringPool *pool = data;
  g_string_chunk_free(pool->strings);
  g_hash_table_unref(pool->blobs);
}

void opf_string_pool_unref(OpfStringPool *pool)
{
  g_atomic_rc_box_release_full(pool, clear_pool);
}

const char *opf_string_pool_intern(OpfStringPool *pool, const char *bytes)
{
  if (!bytes)
    bytes = "";
  if (strlen(bytes) <= OPF_MAX_NAME_BYTES)
    return g_string_chunk_insert_const(pool->strings, bytes);

  gsize kept = OPF_MAX_NAME_BYTES - strlen(ELLIPSIS);
  while (kept > 0 && (bytes[kept] & 0xc0) == 0x80)
    kept--;
  g_autofree char *cut = g_strdup_printf("%.*s" ELLIPSIS, (int)kept, bytes);
  return g_string_chunk_insert_const(pool->strings, cut);
}

const char *opf_string_pool_intern_utf8(OpfStringPool *pool, const char *bytes)
{
  if (!bytes || g_utf8_validate(bytes, -1, NULL))
    return opf_string_pool_intern(pool, bytes);
  g_autofree char *valid = g_utf8_make_valid(bytes, -1);
  return opf_string_pool_intern(pool, valid);
}

GBytes *opf_string_pool_keep(OpfStringPool *pool, GBytes *bytes)
{
  if (bytes && !g_hash_table_contains(pool->blobs, bytes))
    g_hash_table_add(pool->blobs, g_bytes_ref(bytes));
  return bytes;
}
