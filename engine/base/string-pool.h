/* Interned strings and blobs that live as long as the pool. One thread adds; any thread may read
 * what was added, and hold a reference. */
#pragma once

#include <glib.h>

typedef struct OpfStringPool OpfStringPool;

OpfStringPool *opf_string_pool_new(void);
OpfStringPool *opf_string_pool_ref(OpfStringPool *pool);
void opf_string_pool_unref(OpfStringPool *pool);

/* Equal strings give the same pointer. NULL counts as "". Cuts at OPF_MAX_NAME_BYTES. */
const char *opf_string_pool_intern(OpfStringPool *pool, const char *bytes);

/* The same, with invalid UTF-8 replaced. */
const char *opf_string_pool_intern_utf8(OpfStringPool *pool, const char *bytes);

/* Keeps `bytes` (may be NULL) alive, and returns it. */
GBytes *opf_string_pool_keep(OpfStringPool *pool, GBytes *bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfStringPool, opf_string_pool_unref)
