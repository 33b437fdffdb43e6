/* Takes over the settings of oprof_start. */
#pragma once

#include "state/state.h"

/* Where OProfile keeps them. The caller frees. */
char *opf_import_usual_path(void);

/* Returns sentences on what was taken and what was not, or NULL with nothing changed. */
char *opf_import_daemonrc(OpfState *state, const char *path, GError **error);
