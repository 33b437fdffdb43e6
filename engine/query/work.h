/* How the queries' long loops learn that they were cancelled. */
#pragma once

#include <gio/gio.h>

/* Whether to give up in round `i` of a loop. It looks in the first round, and then now and again.
 */
static inline gboolean opf_should_stop(gsize i, GCancellable *cancellable, GError **error)
{
  return G_UNLIKELY((i & 0xffff) == 0) && g_cancellable_set_error_if_cancelled(cancellable, error);
}
