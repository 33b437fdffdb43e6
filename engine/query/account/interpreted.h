/* Time in an interpreter whose frames have no names. Its own functions, such as Perl_pp_add, tell
 * nothing about the script that it runs. */
#pragma once

#include "query/filter/expanded-stacks.h"

typedef struct {
  const char *language; /* that has most of the weight, such as "Perl"; or NULL */
  double weight;        /* of that language */
} OpfInterpreted;

/* Takes all such time out of `weights`, which are self weights by stack plus one. */
OpfInterpreted opf_take_interpreted(const OpfExpandedStacks *stacks, double *weights);

/* Whether some stack of the process has a named function of Python, Java or JavaScript. */
gboolean opf_process_has_scripts(const OpfProfile *profile, OpfProcessId process);
