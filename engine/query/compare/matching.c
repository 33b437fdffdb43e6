#include "query/compare/matching.h"

#include "model/own-code.h"
#include "query/names.h"
#include "symbols/names/short-name.h"

/* Addresses and lines move in a rebuild, so names are what is left. Each pass asks less than the
 * one before, and pairs only those that leave no doubt. */
typedef enum {
  BY_BUILD,
  BY_SOURCE_FILE,
  BY_MODULE,
  BY_NAME,       /* the program was renamed, or the function moved to a library */
  BY_SHORT_NAME, /* the parameters of an own function changed */
  N_PASSES,
} Pass;

#define AMBIGUOUS (OPF_NONE - 1)

typedef struct {
  guint32 sides[2]; /* a function, OPF_NONE or AMBIGUOUS */
} Candidates;

static char *key_for(const OpfProfile *profile, OpfFunctionId id, Pass pass)
{
  const OpfFunction *function = &profile->functions[id];
  const OpfModule *module = &profile->modules[function->module];
  const char *file = function->file == OPF_NONE ? "" : opf_file_name(profile, function->file);
  /* A name that is made of an address means nothing in another build. */
  gboolean is_address = (function->flags & OPF_FUNCTION_UNNAMED) && function->name[0] != '[';

  if (pass == BY_BUILD)
    return g_strjoin("\n", function->name, module->name, module->build_id,
                     function->file == OPF_NONE ? "" : profile->files[function->file].path, NULL);
  if (is_address)
    return NULL;
  if (pass == BY_SOURCE_FILE)
    return g_strjoin("\n", function->name, module->name, file, NULL);
  if (pass == BY_MODULE)
    return g_strjoin("\n", function->name, module->name, NULL);
  if (pass == BY_NAME)
    return g_strdup(function->name);
  return opf_function_is_own(profile, id) ? opf_short_name(function->name, OPF_NAME_NO_ARGUMENTS)
                                          : NULL;
}

static void enter(GHashTable *table, const OpfProfile *profile, guint side, const guint8 *is_paired,
                  Pass pass)
{
  for (OpfFunctionId id = 0; id < profile->n_functions; id++) {
    g_autofree char *key = is_paired[id] ? NULL : key_for(profile, id, pass);
    if (!key)
      continue;
    Candidates *candidates = g_hash_table_lookup(table, key);
    if (!candidates) {
      candidates = g_memdup2(&(Candidates){{OPF_NONE, OPF_NONE}}, sizeof *candidates);
      g_hash_table_insert(table, g_steal_pointer(&key), candidates);
    }
    candidates->sides[side] = candidates->sides[side] == OPF_NONE ? id : AMBIGUOUS;
  }
}

guint32 *opf_match_functions(const OpfProfile *before, const OpfProfile *after)
{
  guint32 *ids = g_new(guint32, before->n_functions);
  g_autofree guint8 *before_paired = g_new0(guint8, before->n_functions);
  g_autofree guint8 *after_paired = g_new0(guint8, after->n_functions);

  for (OpfFunctionId id = 0; id < before->n_functions; id++)
    ids[id] = after->n_functions + id;
  for (Pass pass = 0; pass < N_PASSES; pass++) {
    g_autoptr(GHashTable) table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTableIter iterator;
    gpointer value;

    enter(table, before, 0, before_paired, pass);
    enter(table, after, 1, after_paired, pass);
    for (g_hash_table_iter_init(&iterator, table);
         g_hash_table_iter_next(&iterator, NULL, &value);) {
      const guint32 *pair = ((const Candidates *)value)->sides;
      if (pair[0] < AMBIGUOUS && pair[1] < AMBIGUOUS) {
        ids[pair[0]] = pair[1];
        before_paired[pair[0]] = after_paired[pair[1]] = TRUE;
      }
    }
  }
  return ids;
}
