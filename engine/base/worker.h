/* One thread that takes items in turn. */
#pragma once

#include <glib.h>

/* A pool with a thread of its own, or NULL if none can be started. GLib gives the threads of its
 * shared pools the priority of whoever made the first pool: that would raise a helper above the
 * program that is measured, or fail loudly on a thread that has lowered its own. */
static inline GThreadPool *opf_worker_new(GFunc work, gpointer data)
{
  g_autoptr(GError) error = NULL;
  GThreadPool *pool = g_thread_pool_new(work, data, 1, TRUE, &error);

  if (error && pool)
    g_thread_pool_free(g_steal_pointer(&pool), TRUE, FALSE);
  return pool;
}
