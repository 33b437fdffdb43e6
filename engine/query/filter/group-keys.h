/* Which group of a separation a sample is in. A *key* is a group's id plus one, so that OPF_NONE
 * comes first. Private to engine/query. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  OpfSeparation separation;
  guint32 *by_thread; /* by thread plus one; NULL unless the thread decides */
  gsize length;       /* above every key */
} OpfGroupKeys;

OpfGroupKeys opf_group_keys_new(const OpfProfile *profile, OpfSeparation separation);

static inline void opf_group_keys_clear(OpfGroupKeys *keys)
{
  g_free(keys->by_thread);
}

/* For every separation but that by module. */
static inline guint32 opf_key_of_sample(const OpfGroupKeys *keys, const OpfSource *source, gsize i)
{
  if (keys->by_thread)
    return keys->by_thread[(guint32)(opf_samples_thread(source->samples, i) + 1)];
  return keys->separation == OPF_SEPARATE_CPU ? (guint16)(opf_samples_cpu(source->samples, i) + 1)
                                              : opf_source_state(source, i) + 1;
}

static inline guint32 opf_key_of_module(const OpfExpandedStacks *stacks, OpfStackId stack)
{
  OpfFunctionId function = opf_expanded_function(stacks, opf_expanded_of_stack(stacks, stack));
  return function == OPF_NONE ? 0 : stacks->profile->functions[function].module + 1;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfGroupKeys, opf_group_keys_clear)
