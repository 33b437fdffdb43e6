/* The well-known stages of compilers and toolkits. Their functions' names mean little to one who
 * only runs them, so a finding says what they do. */
#pragma once

#include "model/profile.h"

typedef enum {
  OPF_PHASE_NONE,
  OPF_PHASE_PARSING,
  OPF_PHASE_TEMPLATES,
  OPF_PHASE_CODE_GENERATION,
  OPF_PHASE_BUILDING_WIDGETS,
  OPF_PHASE_LAYOUT,
  OPF_PHASE_DRAWING,
  OPF_PHASE_IMPORTING,
  OPF_N_PHASES,
} OpfPhase;

/* The phase that a function carries out, with all that it calls. Own functions have none. */
OpfPhase opf_function_phase(const OpfProfile *profile, OpfFunctionId function);
