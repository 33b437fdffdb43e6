/* GLib locks with futexes and atomics that ThreadSanitizer cannot see inside the library. With
 * -Db_sanitize=thread the linker sends the engine's calls here, to say what each one orders. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(result, name, parameters)                                                             \
  result real_##name parameters __asm__("__real_" #name);                                          \
  result wrap_##name parameters __asm__("__wrap_" #name);                                          \
  result wrap_##name parameters

typedef struct {
  GFunc run;
  gpointer data;
} Pool;

static _Thread_local GDestroyNotify pending_clear;

/* What GLib itself copies and frees is guarded by locks that are just as invisible. */
const char *suppressions(void) __asm__("__tsan_default_suppressions");
const char *suppressions(void)
{
  return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgio-2.0.so\n";
}

WRAP(gboolean, g_mutex_trylock, (GMutex * mutex))
{
  gboolean is_locked = real_g_mutex_trylock(mutex);
  if (is_locked)
    __tsan_acquire(mutex);
  return is_locked;
}

WRAP(void, g_mutex_lock, (GMutex * mutex))
{
  real_g_mutex_lock(mutex);
  __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, (GMutex * mutex))
{
  __tsan_release(mutex);
  real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, (GCond * condition, GMutex *mutex))
{
  __tsan_release(mutex);
  real_g_cond_wait(condition, mutex);
  __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, (GCond * condition, GMutex *mutex, gint64 end))
{
  __tsan_release(mutex);
  gboolean was_signalled = real_g_cond_wait_until(condition, mutex, end);
  __tsan_acquire(mutex);
  return was_signalled;
}

WRAP(gboolean, g_once_init_enter, (void *location))
{
  gboolean is_first = real_g_once_init_enter(location);
  __tsan_acquire(location);
  return is_first;
}

WRAP(void, g_once_init_leave, (void *location, gsize result))
{
  __tsan_release(location);
  real_g_once_init_leave(location, result);
}

static gpointer run_once(gpointer data)
{
  gpointer *call = data;
  gpointer result = ((GThreadFunc)call[1])(call[2]);
  __tsan_release(call[0]);
  return result;
}

WRAP(gpointer, g_once_impl, (GOnce * once, GThreadFunc run, gpointer data))
{
  gpointer result = real_g_once_impl(once, run_once, (gpointer[]){once, (gpointer)run, data});
  __tsan_acquire(once);
  return result;
}

WRAP(gboolean, g_atomic_ref_count_dec, (gatomicrefcount * count))
{
  __tsan_release(count);
  gboolean is_last = real_g_atomic_ref_count_dec(count);
  if (is_last)
    __tsan_acquire(count);
  return is_last;
}

WRAP(gboolean, g_atomic_ref_count_compare, (gatomicrefcount * count, int value))
{
  gboolean is_equal = real_g_atomic_ref_count_compare(count, value);
  __tsan_acquire(count);
  return is_equal;
}

static void clear_box(gpointer box)
{
  __tsan_acquire(box);
  pending_clear(box);
}

WRAP(void, g_atomic_rc_box_release_full, (gpointer box, GDestroyNotify clear))
{
  __tsan_release(box);
  pending_clear = clear;
  real_g_atomic_rc_box_release_full(box, clear_box);
}

static void run_item(gpointer item, gpointer data)
{
  Pool *pool = data;
  __tsan_acquire(pool);
  pool->run(item, pool->data);
  __tsan_release(pool);
}

WRAP(GThreadPool *, g_thread_pool_new,
     (GFunc run, gpointer data, int n_threads, gboolean exclusive, GError **error))
{
  return real_g_thread_pool_new(run_item, g_memdup2(&(Pool){run, data}, sizeof(Pool)), n_threads,
                                exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, (GThreadPool * pool, gpointer item, GError **error))
{
  __tsan_release(pool->user_data);
  return real_g_thread_pool_push(pool, item, error);
}

WRAP(void, g_thread_pool_free, (GThreadPool * pool, gboolean at_once, gboolean wait))
{
  gpointer own = pool->user_data;
  real_g_thread_pool_free(pool, at_once, wait);
  __tsan_acquire(own);
  if (wait)
    g_free(own);
}
