/* Time in an interpreter whose frames have no names. Its own functions, such as Perl_pp_add, tell
 * nothing about the script that it runs. */
#pragma once

#include "query/account/code-weights.h"

typedef struct {
  const char *language; /* that has most of the weight, such as "Perl"; or NULL */
  double weight;        /* of that language */
} OpfInterpreted;

/* By row: a number for the interpreter that it is in, or 0. NULL if the profile has no such
 * interpreter. The caller frees. */
guint8 *opf_find_interpreters(const OpfExpandedStacks *stacks);

/* Takes all such time out of `weights`, which are of OpfCodeWeight. */
OpfInterpreted opf_take_interpreted(GArray *weights);

/* Whether some stack of the process has a named function of Python, Java or JavaScript. */
gboolean opf_process_has_scripts(const OpfProfile *profile, OpfProcessId process);
