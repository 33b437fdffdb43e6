#include "config.h"

#include "present/messages/phase-text.h"

#include <glib/gi18n.h>

const char *opf_phase_format(OpfPhase phase)
{
  static const char *const formats[OPF_N_PHASES] = {
      /* Translators: here and below, a share, of a total such as "2.41 s". */
      [OPF_PHASE_PARSING] = N_("%s of %s goes to parsing"),
      [OPF_PHASE_TEMPLATES] = N_("%s of %s goes to instantiating templates"),
      [OPF_PHASE_CODE_GENERATION] = N_("%s of %s goes to optimising and generating code"),
      [OPF_PHASE_BUILDING_WIDGETS] = N_("%s of %s goes to building widgets"),
      [OPF_PHASE_LAYOUT] = N_("%s of %s goes to laying out widgets"),
      [OPF_PHASE_DRAWING] = N_("%s of %s goes to drawing widgets"),
      [OPF_PHASE_IMPORTING] = N_("%s of %s goes to importing modules"),
  };
  return formats[phase] ? _(formats[phase]) : NULL;
}
