/* Tells which functions of two builds are the same. */
#pragma once

#include "model/profile.h"

/* Numbers the functions of `before` as a comparison does: one that `after` has too gets its id
 * there, and any other its own id plus the number of functions in `after`. The caller frees. */
guint32 *opf_match_functions(const OpfProfile *before, const OpfProfile *after);

/* Turns such a number into a function's id in the profile that is returned. */
static inline const OpfProfile *opf_locate_function(const OpfProfile *before,
                                                    const OpfProfile *after, guint32 *id)
{
  if (*id < after->n_functions)
    return after;
  *id -= after->n_functions;
  return before;
}
