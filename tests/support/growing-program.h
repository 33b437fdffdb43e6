/* A seeded profile that grows as a recording does, for the tests of live filters. */
#pragma once

#include "model/builder.h"

typedef struct {
  OpfBuilder *builder;
  GRand *random;
  gboolean is_calm; /* nothing changes but what is recent */
  gboolean has_heap;
  OpfEventId waits, allocated;
  guint64 now;
  OpfFrameId newest_frame;
  guint32 last_stall, last_period; /* spans, or OPF_NONE */
} Program;

Program program_new(guint32 seed, gboolean is_calm);
void program_clear(Program *program);

/* Adds about three quarters of a second. As in a recording, a new frame gets its name in the next
 * snapshot, and samples are a bit late. */
OpfProfile *program_grow(Program *program, guint n_samples);

/* A random number below `bound`. */
guint32 program_pick(Program *program, guint32 bound);

/* Seldom true, and never if the program is calm. */
gboolean program_is_upset(Program *program);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)
