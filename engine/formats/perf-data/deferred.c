#include "config.h"

#include "formats/perf-data/deferred.h"

#include <glib/gi18n.h>

#include "base/error.h"
#include "base/limits.h"
#include "perf/skid.h"

#define WORD sizeof(guint64)
/* These are too new for most systems' headers. */
#define RECORD_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((guint64)-640)
/* What the table takes for a chain, beside its addresses. */
#define BYTES_PER_ENTRY 128

/* A walk of its own lets the samples keep their order, which their waits depend on. */
static gboolean collect(OpfDeferredChains *deferred, GError **error)
{
  g_auto(OpfRecordWalk) walk = {deferred->import, deferred->data};
  OpfRawRecord record;
  gsize unpacked = 0;

  deferred->chains =
      g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_bytes_unref);
  deferred->joined = g_byte_array_new();
  while (opf_record_walk_next(&walk, &record)) {
    if (record.type != RECORD_CALLCHAIN_DEFERRED)
      continue;
    OpfCursor body = record.bytes;
    opf_cursor_take(&body, OPF_PERF_HEADER_SIZE);
    guint64 cookie = opf_cursor_u64(&body);
    guint64 length = opf_cursor_u64(&body);
    if (body.failed || length > opf_cursor_left(&body) / WORD)
      continue;
    unpacked += record.block ? BYTES_PER_ENTRY + length * WORD : 0;
    if (unpacked > OPF_MAX_PENDING_BYTES)
      return opf_fail(error, OPF_ERROR_LIMIT,
                      _("Its deferred call chains unpack to more than can be held. Record it "
                        "without compression."));
    g_hash_table_insert(deferred->chains, g_memdup2(&cookie, sizeof cookie),
                        record.block ? g_bytes_new(body.at, length * WORD)
                                     : g_bytes_new_static(body.at, length * WORD));
  }
  return TRUE;
}

gboolean opf_deferred_chains_join(OpfDeferredChains *deferred, OpfPerfRecord *record,
                                  GError **error)
{
  OpfCursor *chain = &record->sample.callchain, rest = *chain;

  if (opf_cursor_left(&rest) < 2 * WORD)
    return TRUE;
  OpfCursor kernel = opf_cursor_slice(&rest, opf_cursor_left(&rest) - 2 * WORD);
  if (opf_cursor_u64(&rest) != CONTEXT_USER_DEFERRED)
    return TRUE;
  if (!deferred->chains && !collect(deferred, error))
    return FALSE;

  guint64 cookie = opf_cursor_u64(&rest);
  GBytes *user = g_hash_table_lookup(deferred->chains, &cookie);
  *chain = kernel;
  if (!user || g_bytes_get_size(user) == 0)
    return TRUE;

  guint64 mark = (guint64)PERF_CONTEXT_USER;
  mark = rest.swapped ? GUINT64_SWAP_LE_BE(mark) : mark;
  GByteArray *joined = g_byte_array_set_size(deferred->joined, 0);
  g_byte_array_append(joined, kernel.at, (guint)opf_cursor_left(&kernel));
  g_byte_array_append(joined, (const guint8 *)&mark, sizeof mark);
  g_byte_array_append(joined, g_bytes_get_data(user, NULL), (guint)g_bytes_get_size(user));
  *chain = opf_cursor(joined->data, joined->len);
  chain->swapped = rest.swapped;
  opf_perf_undo_skid(record);
  return TRUE;
}

void opf_deferred_chains_clear(OpfDeferredChains *deferred)
{
  g_clear_pointer(&deferred->chains, g_hash_table_unref);
  g_clear_pointer(&deferred->joined, g_byte_array_unref);
}
