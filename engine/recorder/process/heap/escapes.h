/* Says why the preloaded library cannot see a program's allocations. */
#pragma once

#include "recorder/process/run-state.h"

typedef struct OpfEscapes OpfEscapes;

OpfEscapes *opf_escapes_new(OpfRunState *run);
void opf_escapes_free(OpfEscapes *escapes);

/* Whether loading the library into this program would be of no use, or would disturb it. */
gboolean opf_escapes_is_sanitized(const char *path);

/* A process has executed the program at `path`. A reason that its file shows is given at once. */
void opf_escapes_add_program(OpfEscapes *escapes, guint32 pid, const char *path);

/* The library has reported from that process. */
void opf_escapes_note_report(OpfEscapes *escapes, guint32 pid);

/* The program has ended, or has executed another. */
void opf_escapes_end_program(OpfEscapes *escapes, guint32 pid);

/* The recording ends, and some programs may still run. */
void opf_escapes_finish(OpfEscapes *escapes);
