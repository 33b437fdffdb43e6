#include "query/account/sites.h"

#include "model/own-code.h"
#include "query/names.h"

static gboolean is_own_code(const OpfProfile *profile, OpfFunctionId function)
{
  return opf_function_is_code(profile, function) && opf_function_is_own(profile, function);
}

/* By location: the first one of the same function and line if that is own code, else OPF_NONE. */
static OpfLocationId *find_own_locations(const OpfProfile *profile)
{
  OpfLocationId *keys = opf_line_keys(profile);
  g_auto(OpfIdMap) firsts = {0};

  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    OpfFunctionId function = profile->locations[id].function;
    guint64 key = opf_id_pair(function, keys[id]);

    keys[id] = OPF_NONE;
    if (!is_own_code(profile, function))
      continue;
    if (opf_id_map_get(&firsts, key) == OPF_NONE)
      opf_id_map_set(&firsts, key, id);
    keys[id] = opf_id_map_get(&firsts, key);
  }
  return keys;
}

OpfLocationId *opf_own_sites(const OpfExpandedStacks *stacks)
{
  g_autofree OpfLocationId *own = find_own_locations(stacks->profile);
  OpfLocationId *sites = g_new(OpfLocationId, stacks->n_rows);

  sites[OPF_ROOT] = OPF_NONE;
  for (guint32 i = 1; i < stacks->n_rows; i++) {
    const OpfExpandedStack *row = &stacks->rows[i];
    sites[i] = own[row->location] != OPF_NONE ? own[row->location] : sites[row->parent];
  }
  return sites;
}

OpfLocationId opf_stack_site(const OpfProfile *profile, OpfStackId stack)
{
  OpfLocationId innermost = OPF_NONE;

  for (; stack != OPF_NONE; stack = profile->stacks[stack].parent) {
    for (OpfLocationId id = profile->frames[profile->stacks[stack].frame].location; id != OPF_NONE;
         id = profile->locations[id].inlined_into) {
      OpfFunctionId function = profile->locations[id].function;
      if (is_own_code(profile, function))
        return id;
      if (innermost == OPF_NONE && opf_function_is_code(profile, function))
        innermost = id;
    }
  }
  return innermost;
}
