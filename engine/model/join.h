/* Joins whole profiles. */
#pragma once

#include "model/builder.h"

/* Events are chosen by name, so one that shares its name with an earlier one gets its unit added.
 */
void opf_tell_events_apart(OpfBuilder *builder);

/* Runs that took place at the same time, such as the ranks of a job, line up by their dates. The
 * others follow one another. Fails only past a limit. */
OpfProfile *opf_merge_profiles(OpfProfile *const *profiles, gsize n_profiles, GError **error);
