/* What the phases of a compiler or a toolkit are called. */
#pragma once

#include "query/account/phases.h"

/* A finding's sentence, whose two %s are a share and a total. NULL for OPF_PHASE_NONE. */
const char *opf_phase_format(OpfPhase phase);
