#include "query/timing/stall-sites.h"

#include "model/own-code.h"
#include "query/account/ballot.h"
#include "query/names.h"

typedef enum {
  CODE_NONE, /* nothing that a person would look for: no name, the kernel or the C library */
  CODE_LIBRARY,
  CODE_OWN,
  N_CODE_KINDS,
} CodeKind;

typedef struct {
  CodeKind kind;
  guint64 counted_in; /* the number of the last stack that was added to `weight` */
  double weight;
} Function;

struct OpfSiteFinder {
  const OpfProfile *profile;
  Function *functions;
  OpfLocationId *line_keys;
  guint64 n_stacks;
  GArray *path; /* the locations of one stack, the innermost first */
};

static CodeKind kind_of(const OpfProfile *profile, OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];
  const OpfModule *module = &profile->modules[function->module];

  if (!opf_function_is_code(profile, id))
    return CODE_NONE;
  if (opf_function_is_own(profile, id))
    return CODE_OWN;
  return function->flags & OPF_FUNCTION_UNNAMED || module->kind == OPF_MODULE_KERNEL ||
                 g_str_has_prefix(module->name, "libc.so") || *module->name == '[' ||
                 opf_function_is_interpreter(profile, id)
             ? CODE_NONE
             : CODE_LIBRARY;
}

OpfSiteFinder *opf_site_finder_new(const OpfProfile *profile)
{
  OpfSiteFinder *finder = g_new(OpfSiteFinder, 1);

  *finder = (OpfSiteFinder){profile, g_new0(Function, profile->n_functions), opf_line_keys(profile),
                            .path = g_array_new(FALSE, FALSE, sizeof(OpfLocationId))};
  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    finder->functions[id].kind = kind_of(profile, id);
  return finder;
}

void opf_site_finder_free(OpfSiteFinder *finder)
{
  g_free(finder->functions);
  g_free(finder->line_keys);
  g_array_unref(finder->path);
  g_free(finder);
}

static void follow(OpfSiteFinder *finder, OpfStackId stack)
{
  const OpfProfile *profile = finder->profile;

  g_array_set_size(finder->path, 0);
  for (; stack != OPF_NONE; stack = profile->stacks[stack].parent)
    for (OpfLocationId id = profile->frames[profile->stacks[stack].frame].location; id != OPF_NONE;
         id = profile->locations[id].inlined_into)
      g_array_append_val(finder->path, id);
}

static OpfFunctionId function_at(const OpfSiteFinder *finder, guint depth)
{
  return finder->profile->locations[g_array_index(finder->path, OpfLocationId, depth)].function;
}

/* Returns the weight of the stacks that show any code. */
static double add_up(OpfSiteFinder *finder, const OpfWeighedStack *stacks, guint n_stacks)
{
  guint64 before = finder->n_stacks;
  double total = 0;

  for (guint i = 0; i < n_stacks; i++) {
    gboolean shows_code = FALSE;

    follow(finder, stacks[i].stack);
    finder->n_stacks++;
    for (guint depth = 0; depth < finder->path->len; depth++) {
      Function *function = &finder->functions[function_at(finder, depth)];
      if (function->counted_in <= before)
        function->weight = 0;
      if (function->counted_in < finder->n_stacks)
        function->weight += stacks[i].weight;
      function->counted_in = finder->n_stacks;
      shows_code |= function->kind != CODE_NONE;
    }
    total += shows_code ? stacks[i].weight : 0;
  }
  return total;
}

OpfLocationId opf_site_finder_find(OpfSiteFinder *finder, const OpfWeighedStack *stacks,
                                   guint n_stacks, OpfFunctionId *callee)
{
  double half = add_up(finder, stacks, n_stacks) / 2;
  /* Its groups are kinds of code, and after those the functions, whose lines it weighs. */
  g_autoptr(OpfBallot) ballot = opf_ballot_new();
  g_auto(OpfIdMap) groups = {0};
  g_auto(OpfIdMap) lines = {0};
  guint32 n_groups = N_CODE_KINDS;

  for (guint i = 0; i < n_stacks; i++) {
    gboolean has_voted[N_CODE_KINDS] = {[CODE_NONE] = TRUE};

    follow(finder, stacks[i].stack);
    for (guint depth = 0; depth < finder->path->len && !has_voted[CODE_OWN]; depth++) {
      OpfLocationId location = g_array_index(finder->path, OpfLocationId, depth);
      OpfFunctionId id = function_at(finder, depth);
      const Function *function = &finder->functions[id];
      guint64 line = opf_id_pair(id, finder->line_keys[location]);

      if (has_voted[function->kind] || function->weight <= half)
        continue;
      has_voted[function->kind] = TRUE;
      if (opf_id_map_get(&groups, id) == OPF_NONE)
        opf_id_map_set(&groups, id, n_groups++);
      if (opf_id_map_get(&lines, line) == OPF_NONE)
        opf_id_map_set(&lines, line, location);
      opf_ballot_add(ballot, function->kind, id, stacks[i].weight);
      opf_ballot_add(ballot, opf_id_map_get(&groups, id), opf_id_map_get(&lines, line),
                     stacks[i].weight);
    }
  }

  OpfWinner own = opf_ballot_winner(ballot, CODE_OWN);
  OpfWinner library = opf_ballot_winner(ballot, CODE_LIBRARY);
  OpfFunctionId chosen = own.candidate != OPF_NONE ? own.candidate : library.candidate;

  *callee = own.candidate != OPF_NONE && library.weight > half ? library.candidate : OPF_NONE;
  return chosen == OPF_NONE ? OPF_NONE
                            : opf_ballot_winner(ballot, opf_id_map_get(&groups, chosen)).candidate;
}
