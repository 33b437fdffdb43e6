#include "query/account/hot-code.h"

#include "model/own-code.h"
#include "query/account/ballot.h"

static int compare_hot_code(gconstpointer a, gconstpointer b)
{
  const OpfHotCode *first = a, *second = b;
  return (first->weight < second->weight) - (first->weight > second->weight);
}

GArray *opf_keep_heaviest_code(GArray *found, guint limit)
{
  g_array_sort(found, compare_hot_code);
  return g_array_set_size(found, MIN(found->len, limit));
}

GArray *opf_hot_functions(const OpfProfile *profile, const GArray *weights, guint limit)
{
  g_autofree double *by_location = g_new0(double, profile->n_locations);
  g_autofree double *by_function = g_new0(double, profile->n_functions);
  g_autoptr(OpfBallot) lines = opf_ballot_new();
  GArray *found = g_array_new(FALSE, FALSE, sizeof(OpfHotCode));

  for (guint i = 0; i < weights->len; i++) {
    const OpfCodeWeight *code = &g_array_index(weights, OpfCodeWeight, i);
    if (code->kind.site != OPF_NONE)
      by_location[code->kind.site] += code->weight;
  }
  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    const OpfLocation *location = &profile->locations[id];
    by_function[location->function] += by_location[id];
    if (by_location[id] > 0 && opf_location_is_own_line(profile, location))
      opf_ballot_add(lines, location->function, id, by_location[id]);
  }
  for (OpfFunctionId function = 0; function < profile->n_functions; function++) {
    OpfWinner line = opf_ballot_winner(lines, function);
    OpfHotCode code = {function, by_function[function], line.candidate, line.weight};
    if (code.weight > 0)
      g_array_append_val(found, code);
  }
  return opf_keep_heaviest_code(found, limit);
}
