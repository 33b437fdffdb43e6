#include "python/threads.h"

#include "base/units.h"

#define MOST_INTERPRETERS 256
/* A thread that was not in Python code so many times in a row, such as a worker of a native
 * library, is looked for only among the newest states. Now and then, all are searched again. */
#define MOST_MISSES 4
#define NEWEST_STATES 2
#define SEARCH_INTERVAL (50 * OPF_NS_PER_MS)

typedef struct {
  guint64 address; /* of its state when it was last found, or 0 */
  guint64 searched_at;
  guint n_misses;
} Known;

struct OpfPythonThreads {
  const OpfPythonRuntime *runtime;
  const OpfPythonLayout *layout;
  OpfPythonMemory *memory;
  GHashTable *known; /* by id */
};

OpfPythonThreads *opf_python_threads_new(const OpfPythonRuntime *runtime, OpfPythonMemory *memory)
{
  OpfPythonThreads *threads = g_new(OpfPythonThreads, 1);

  *threads = (OpfPythonThreads){runtime, &runtime->layout, memory,
                                g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  return threads;
}

void opf_python_threads_free(OpfPythonThreads *threads)
{
  g_hash_table_unref(threads->known);
  g_free(threads);
}

/* With a `wanted` id other than 0, it leaves out the frame of any other thread. */
static gboolean read_state(OpfPythonThreads *threads, guint64 address, guint32 wanted,
                           OpfPythonThread *thread)
{
  const OpfPythonLayout *layout = threads->layout;
  guint8 bytes[OPF_PY_THREAD_BYTES];

  if (!opf_python_memory_copy(threads->memory, address, bytes, sizeof bytes))
    return FALSE;
  *thread = (OpfPythonThread){address, opf_python_word(bytes, OPF_PY_THREAD_NEXT),
                              .id = opf_python_int(bytes, layout->thread_native_id)};
  if (wanted && wanted != thread->id)
    return TRUE;
  thread->frame = opf_python_word(bytes, layout->thread_frame);
  if (layout->has_records) {
    const guint8 *record = opf_python_memory_frame(threads->memory, thread->frame);
    thread->record = thread->frame;
    thread->frame = record ? opf_python_word(record, layout->record_frame) : 0;
  }
  return TRUE;
}

/* With a `previous` of 0, the newest. */
static guint64 next_interpreter(OpfPythonThreads *threads, guint64 previous)
{
  return opf_python_memory_pointer(
      threads->memory, previous
                           ? previous + threads->layout->interpreter_next
                           : threads->runtime->address + threads->layout->runtime_interpreters);
}

/* The newest come first. `matches` may be NULL. */
static gboolean search(OpfPythonThreads *threads, guint32 wanted, guint n_states,
                       OpfPythonThreadTest matches, gpointer data, OpfPythonThread *thread)
{
  guint64 interpreter = 0;

  for (guint i = 0; i < MOST_INTERPRETERS && n_states > 0; i++) {
    if (!(interpreter = next_interpreter(threads, interpreter)))
      break;
    guint64 state = opf_python_memory_pointer(threads->memory,
                                              interpreter + threads->layout->interpreter_threads);
    for (; n_states > 0 && read_state(threads, state, wanted, thread); n_states--) {
      if (thread->frame && (!matches || matches(thread, data)))
        return TRUE;
      state = thread->next;
    }
  }
  return FALSE;
}

gboolean opf_python_threads_search(OpfPythonThreads *threads, OpfPythonThreadTest matches,
                                   gpointer data, OpfPythonThread *thread)
{
  return search(threads, 0, OPF_MAX_PYTHON_THREADS, matches, data, thread);
}

gboolean opf_python_threads_find(OpfPythonThreads *threads, guint32 id, guint64 now,
                                 OpfPythonThread *thread)
{
  Known *known = g_hash_table_lookup(threads->known, GUINT_TO_POINTER(id));

  if (!known) {
    if (g_hash_table_size(threads->known) >= OPF_MAX_PYTHON_THREADS)
      g_hash_table_remove_all(threads->known);
    g_hash_table_insert(threads->known, GUINT_TO_POINTER(id), known = g_new0(Known, 1));
  }
  if (!read_state(threads, known->address, id, thread) || !thread->frame) {
    gboolean searches_all =
        known->n_misses < MOST_MISSES || now - known->searched_at >= SEARCH_INTERVAL;
    if (searches_all)
      known->searched_at = now;
    if (!search(threads, id, searches_all ? OPF_MAX_PYTHON_THREADS : NEWEST_STATES, NULL, NULL,
                thread)) {
      known->n_misses += known->n_misses < MOST_MISSES;
      return FALSE;
    }
  }
  known->address = thread->address;
  known->n_misses = 0;
  return TRUE;
}

static gboolean is_in_gil(OpfPythonThreads *threads, guint64 gil, guint64 futex, guint32 *holder)
{
  guint8 bytes[OPF_PY_GIL_LOCKED + sizeof(guint32)];

  if (futex - gil >= OPF_PY_GIL_BYTES)
    return FALSE;
  if (opf_python_memory_copy(threads->memory, gil, bytes, sizeof bytes) &&
      opf_python_int(bytes, OPF_PY_GIL_LOCKED))
    *holder = (guint32)opf_python_memory_pointer(threads->memory,
                                                 opf_python_word(bytes, OPF_PY_GIL_HOLDER) +
                                                     threads->layout->thread_native_id);
  return TRUE;
}

gboolean opf_python_threads_find_gil(OpfPythonThreads *threads, guint64 futex, guint32 *holder)
{
  const OpfPythonLayout *layout = threads->layout;
  guint64 interpreter = 0;

  *holder = 0;
  if (layout->runtime_gil)
    return is_in_gil(threads, threads->runtime->address + layout->runtime_gil, futex, holder);
  for (guint i = 0; i < MOST_INTERPRETERS; i++) {
    if (!(interpreter = next_interpreter(threads, interpreter)))
      break;
    guint64 gil = opf_python_memory_pointer(threads->memory, interpreter + layout->interpreter_gil);
    if (is_in_gil(threads, gil, futex, holder))
      return TRUE;
  }
  return FALSE;
}
