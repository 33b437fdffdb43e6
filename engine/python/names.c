#include "python/names.h"

#include "base/limits.h"

struct OpfPythonNames {
  GMutex lock;
  GHashTable *functions; /* a set, which owns them */
  GStringChunk *strings;
  gsize size;
};

static guint hash_function(gconstpointer data)
{
  const OpfPythonFunction *function = data;
  return (g_str_hash(function->name) * 31 + g_str_hash(function->path)) * 31 + function->line;
}

static gboolean functions_equal(gconstpointer a, gconstpointer b)
{
  const OpfPythonFunction *first = a, *second = b;
  return first->line == second->line && g_str_equal(first->name, second->name) &&
         g_str_equal(first->path, second->path);
}

OpfPythonNames *opf_python_names_new(void)
{
  OpfPythonNames *names = g_atomic_rc_box_new0(OpfPythonNames);

  g_mutex_init(&names->lock);
  names->functions = g_hash_table_new_full(hash_function, functions_equal, g_free, NULL);
  names->strings = g_string_chunk_new(4 * OPF_KIB);
  return names;
}

OpfPythonNames *opf_python_names_ref(OpfPythonNames *names)
{
  return g_atomic_rc_box_acquire(names);
}

static void clear_names(gpointer data)
{
  OpfPythonNames *names = data;

  g_hash_table_unref(names->functions);
  g_string_chunk_free(names->strings);
  g_mutex_clear(&names->lock);
}

void opf_python_names_unref(OpfPythonNames *names)
{
  g_atomic_rc_box_release_full(names, clear_names);
}

const OpfPythonFunction *opf_python_names_add(OpfPythonNames *names, const char *name,
                                              const char *path, guint32 line)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&names->lock);
  OpfPythonFunction wanted = {name, path, line};
  OpfPythonFunction *function = g_hash_table_lookup(names->functions, &wanted);

  if (!function && names->size >= OPF_MAX_PYTHON_NAMES_BYTES) {
    wanted = (OpfPythonFunction){"[unknown]", "<unknown>"};
    function = g_hash_table_lookup(names->functions, &wanted);
  }
  if (!function) {
    function = g_new(OpfPythonFunction, 1);
    *function = (OpfPythonFunction){g_string_chunk_insert_const(names->strings, wanted.name),
                                    g_string_chunk_insert_const(names->strings, wanted.path),
                                    wanted.line, g_hash_table_size(names->functions)};
    g_hash_table_add(names->functions, function);
    names->size += sizeof *function + strlen(wanted.name) + strlen(wanted.path);
  }
  return function;
}
