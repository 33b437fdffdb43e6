#include "query/account/interpreted.h"

#include "model/folding.h"
#include "model/own-code.h"

/* The names of their programs and libraries, without "lib" and a version. */
static const struct {
  const char *file, *language;
} interpreters[] = {
    {"perl", "Perl"},   {"ruby", "Ruby"},        {"php", "PHP"},    {"php-fpm", "PHP"},
    {"php-cgi", "PHP"}, {"lua", "Lua"},          {"luajit", "Lua"}, {"python", "Python"},
    {"pypy", "Python"}, {"tcl", "Tcl"},          {"tclsh", "Tcl"},  {"R", "R"},
    {"guile", "Guile"}, {"mozjs", "JavaScript"},
};

/* What a row is under. The values before these are indexes of `interpreters`. */
enum {
  NATIVE = G_N_ELEMENTS(interpreters),
  NAMED
};

static guint8 interpreter_of(const OpfModule *module)
{
  const char *name = module->name + (g_str_has_prefix(module->name, "lib") ? strlen("lib") : 0);

  if (module->kind != OPF_MODULE_BINARY || (module->flags & OPF_MODULE_INTERPRETER))
    return NATIVE;
  for (guint i = 0; i < G_N_ELEMENTS(interpreters); i++) {
    if (!g_str_has_prefix(name, interpreters[i].file))
      continue;
    const char *rest = name + strlen(interpreters[i].file);
    rest += *rest == '-';
    if (!*rest || g_ascii_isdigit(*rest) || g_str_has_prefix(rest, ".so"))
      return (guint8)i;
  }
  return NATIVE;
}

static guint8 descend(const OpfProfile *profile, const guint8 *by_module, guint8 outer,
                      OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];
  guint32 kind = profile->modules[function->module].kind;
  gboolean is_own = opf_function_is_own(profile, id);

  /* Some interpreters can be told to publish their scripts' names in a perf map. */
  if (outer == NAMED || kind == OPF_MODULE_SCRIPT ||
      (kind == OPF_MODULE_JIT && !(function->flags & OPF_FUNCTION_UNNAMED) &&
       *function->name != '['))
    return NAMED;
  /* One who has the interpreter's source at hand is working on it. */
  if (by_module[function->module] != NATIVE &&
      !(is_own && function->file != OPF_NONE && profile->files[function->file].text))
    return by_module[function->module];
  return is_own ? NATIVE : outer;
}

guint8 *opf_find_interpreters(const OpfExpandedStacks *stacks)
{
  const OpfProfile *profile = stacks->profile;
  g_autofree guint8 *by_module = g_new(guint8, profile->n_modules);
  gboolean has_any = FALSE;

  for (OpfModuleId id = 0; id < profile->n_modules; id++) {
    by_module[id] = interpreter_of(&profile->modules[id]);
    has_any |= by_module[id] != NATIVE;
  }
  if (!has_any)
    return NULL;

  guint8 *by_row = g_new(guint8, stacks->n_rows);
  by_row[OPF_ROOT] = NATIVE;
  for (guint32 row = 1; row < stacks->n_rows; row++)
    by_row[row] = descend(profile, by_module, by_row[stacks->rows[row].parent],
                          opf_expanded_function(stacks, row));
  for (guint32 row = 0; row < stacks->n_rows; row++)
    by_row[row] = by_row[row] < NATIVE ? by_row[row] + 1 : 0;
  return by_row;
}

OpfInterpreted opf_take_interpreted(GArray *weights)
{
  double sums[G_N_ELEMENTS(interpreters)] = {0};
  OpfInterpreted most = {0};

  for (guint i = 0; i < weights->len; i++) {
    OpfCodeWeight *code = &g_array_index(weights, OpfCodeWeight, i);
    if (code->kind.interpreter == 0)
      continue;
    guint index = code->kind.interpreter - 1U;
    sums[index] += code->weight;
    code->weight = 0;
    if (sums[index] > most.weight)
      most = (OpfInterpreted){interpreters[index].language, sums[index]};
  }
  return most;
}

gboolean opf_process_has_scripts(const OpfProfile *profile, OpfProcessId process)
{
  if (!opf_profile_has_scripts(profile))
    return FALSE;

  g_autofree guint8 *has_script = g_new0(guint8, (gsize)profile->n_stacks + 1);
  for (OpfStackId id = 0; id < profile->n_stacks; id++)
    has_script[id + 1] = has_script[(guint32)(profile->stacks[id].parent + 1)] ||
                         opf_frame_is_script(profile, profile->stacks[id].frame);
  for (const OpfSamples *samples = profile->samples; samples < profile->samples + profile->n_events;
       samples++)
    for (gsize i = 0; i < samples->length; i++)
      if (has_script[(guint32)(opf_samples_stack(samples, i) + 1)] &&
          opf_samples_thread(samples, i) != OPF_NONE &&
          profile->threads[opf_samples_thread(samples, i)].process == process)
        return TRUE;
  return FALSE;
}
