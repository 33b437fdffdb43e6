/* What the queries' long loops share: giving up when cancelled, and large scratch memory. */
#pragma once

#include <gio/gio.h>

#include "base/memory.h"

/* How many rounds ahead a loop asks for memory that it visits in no order. */
#define OPF_PREFETCH_DISTANCE 48

/* Whether to give up in round `i` of a loop. It looks in the first round, and then now and again.
 */
static inline gboolean opf_should_stop(gsize i, GCancellable *cancellable, GError **error)
{
  return G_UNLIKELY((i & 0xffff) == 0) && g_cancellable_set_error_if_cancelled(cancellable, error);
}

/* g_new() and g_new0(), for arrays with an item for each stack. */
#define OPF_NEW_LARGE(type, n) ((type *)opf_use_huge_pages(g_new(type, n), sizeof(type) * (n)))
#define OPF_NEW0_LARGE(type, n) ((type *)opf_use_huge_pages(g_new0(type, n), sizeof(type) * (n)))
