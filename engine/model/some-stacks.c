#include "model/some-stacks.h"

#include "model/storage.h"

OpfProfile *opf_profile_with_some_stacks(const OpfProfile *profile, OpfStackId *stacks,
                                         gsize n_stacks)
{
  g_auto(OpfIdMap) copies = {0};
  OpfColumn rows = {0}, path = {0};

  for (gsize i = 0; i < n_stacks; i++) {
    OpfStackId copy = OPF_NONE;

    for (OpfStackId stack = stacks[i];
         stack != OPF_NONE && (copy = opf_id_map_get(&copies, stack)) == OPF_NONE;
         stack = profile->stacks[stack].parent)
      OPF_COLUMN_PUSH(&path, OpfStackId, stack);
    while (path.length > 0) {
      OpfStackId stack = ((const OpfStackId *)path.data)[--path.length];
      OPF_COLUMN_PUSH(&rows, OpfStack, ((OpfStack){copy, profile->stacks[stack].frame}));
      copy = (OpfStackId)rows.length - 1;
      opf_id_map_set(&copies, stack, copy);
    }
    stacks[i] = copy;
  }

  OpfProfile *narrow =
      opf_profile_with_stacks(profile, &rows, g_new0(OpfSamples, profile->n_events));
  opf_column_clear(&rows);
  opf_column_clear(&path);
  return narrow;
}
