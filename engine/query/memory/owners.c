#include "query/memory/owners.h"

#include <string.h>

#include "model/own-code.h"
#include "query/filter/expander.h"
#include "query/names.h"
#include "query/start-up.h"

/* The beginnings of their names. Without debug information, the templates among them would pass for
 * the user's own code. */
static const char *const allocators[] = {
    /* C */
    "xmalloc",
    "xcalloc",
    "xrealloc",
    "xstrdup",
    "xstrndup",
    "xmemdup",
    "sh_xmalloc",
    "strdup",
    "strndup",
    "__strdup",
    "__strndup",
    "__GI___strdup",
    "__GI___strndup",
    "reallocarray",
    "__libc_reallocarray",
    "_obstack_",
    /* C++ and Qt */
    "operator new",
    "std::",
    "__gnu_cxx::",
    "QArrayData::",
    "QTypedArrayData",
    "QListData::",
    "QHashData::",
    "QMapDataBase::",
    "QString::",
    "QByteArray::",
    "QVector",
    "QList",
    "QHash",
    "QMap",
    /* Rust */
    "__rust_alloc",
    "__rust_realloc",
    "__rdl_",
    "__rg_",
    "__rustc::",
    "alloc::",
    "<alloc::",
    "core::",
    "<core::",
    "<std::",
    "<T as alloc::",
    "hashbrown::",
    "<hashbrown::",
    /* GLib */
    "g_malloc",
    "g_realloc",
    "g_try_malloc",
    "g_try_realloc",
    "g_aligned_alloc",
    "g_slice_",
    "g_strdup",
    "g_strndup",
    "g_strconcat",
    "g_vasprintf",
    "g_memdup",
    "g_string_",
    "g_array_",
    "g_ptr_array_",
    "g_byte_array_",
    "g_hash_table_",
    "g_list_",
    "g_slist_",
    "g_queue_",
    "g_rc_box_",
    "g_atomic_rc_box_",
    "g_type_create_instance",
    "g_object_new",
    /* Perl */
    "Perl_safesys",
    /* Python */
    "PyMem_",
    "_PyMem_",
    "PyObject_Malloc",
    "PyObject_Calloc",
    "PyObject_Realloc",
    "_PyObject_",
};

typedef enum {
  UNRATED,
  PLUMBING, /* it allocates for others, or starts a thread */
  NAMELESS,
  LIBRARY,
  OWN,
} Rating;

static gboolean is_allocator(const char *whole_name)
{
  g_autofree char *name = opf_display_name(whole_name);

  for (gsize i = 0; i < G_N_ELEMENTS(allocators); i++)
    if (g_str_has_prefix(name, allocators[i]) ||
        (*allocators[i] == '<' && g_str_has_prefix(whole_name, allocators[i])))
      return TRUE;
  return FALSE;
}

static Rating rate(const OpfProfile *profile, OpfFunctionId function)
{
  const OpfFunction *row = &profile->functions[function];
  gboolean is_own = opf_function_is_own(profile, function);

  /* In the user's own source, only the usual wrappers of malloc() are passed over. */
  if (!opf_function_is_code(profile, function) || opf_function_is_start_up(profile, function) ||
      ((!is_own || row->file == OPF_NONE || *row->name == 'x' || *row->name == '_' ||
        g_str_has_prefix(row->name, "operator new")) &&
       is_allocator(row->name)))
    return PLUMBING;
  return is_own ? OWN : row->flags & OPF_FUNCTION_UNNAMED ? NAMELESS : LIBRARY;
}

/* A library's function is one owner, whatever its lines. */
static guint64 key_of(OpfFunctionId function, Rating rating, OpfLocationId line)
{
  return opf_id_pair(function, rating == OWN ? line : OPF_NONE);
}

guint64 opf_memory_owner_key(const OpfProfile *profile, const OpfLocationId *lines,
                             OpfLocationId owner)
{
  OpfFunctionId function = profile->locations[owner].function;
  return key_of(function, rate(profile, function), lines[owner]);
}

OpfLocationId *opf_memory_owners(const OpfExpandedStacks *stacks)
{
  const OpfProfile *profile = stacks->profile;
  g_autofree OpfLocationId *lines = opf_line_keys(profile);
  g_autofree guint8 *by_function = g_new0(guint8, profile->n_functions);
  g_autofree guint8 *by_row = g_new(guint8, stacks->n_rows);
  OpfLocationId *owners = g_new(OpfLocationId, stacks->n_rows);
  g_auto(OpfIdMap) firsts = {0};

  owners[OPF_ROOT] = OPF_NONE;
  by_row[OPF_ROOT] = UNRATED;
  for (guint32 i = OPF_ROOT + 1; i < stacks->n_rows; i++) {
    const OpfExpandedStack *row = &stacks->rows[i];
    OpfFunctionId function = profile->locations[row->location].function;

    if (by_function[function] == UNRATED)
      by_function[function] = rate(profile, function);
    by_row[i] = MAX(by_function[function], by_row[row->parent]);
    owners[i] = owners[row->parent];
    if (by_function[function] < by_row[i])
      continue;
    guint64 key = key_of(function, by_row[i], lines[row->location]);
    if (opf_id_map_get(&firsts, key) == OPF_NONE)
      opf_id_map_set(&firsts, key, row->location);
    owners[i] = opf_id_map_get(&firsts, key);
  }
  return owners;
}
