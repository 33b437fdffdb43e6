/* With deferred call chains, a sample's chain ends in a cookie. Its user frames follow in a record
 * of their own, once the thread leaves the kernel, which can be any time later. */
#pragma once

#include "formats/perf-data/records.h"
#include "perf/record.h"

/* Set `import` and `data`, the file's records, and zero the rest. */
typedef struct {
  OpfImport *import;
  OpfCursor data;
  GHashTable *chains; /* by cookie; NULL until a sample needs one */
  GByteArray *joined;
} OpfDeferredChains;

/* Puts the user frames in place of a sample's cookie, if it has one. The chain is valid until the
 * next call. Fails with OPF_ERROR_LIMIT. */
gboolean opf_deferred_chains_join(OpfDeferredChains *deferred, OpfPerfRecord *record,
                                  GError **error);
void opf_deferred_chains_clear(OpfDeferredChains *deferred);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfDeferredChains, opf_deferred_chains_clear)
