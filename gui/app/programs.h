/* The programs that a window has launched, for as long as they run. Their terminals are part of the
 * window, so it does not close on one without asking. */
#pragma once

#include "app/parts.h"

typedef struct OpfPrograms OpfPrograms;

/* Adds a bar to `bars` for each program that outlives its recording. */
OpfPrograms *opf_programs_new(const OpfParts *parts, GtkContainer *bars);
void opf_programs_free(OpfPrograms *self);

/* Asks the programs to end, and destroys the window when they have, which may be at once. If it is
 * waiting for that already, it destroys the window now. */
void opf_programs_end_and_close(OpfPrograms *self);
