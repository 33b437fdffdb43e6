/* Learns from a thread's stacks which calls lie inside its event loop, for a loop that is no
 * toolkit's. Such a call is one that the thread has left, and has made again in a later turn. The
 * code before the loop and after it runs only once. */
#pragma once

#include "model/builder.h"

/* All zeros has seen nothing. */
typedef struct {
  OpfIdMap first_turns; /* by stack */
  OpfIdMap inside;      /* the stacks that end in such a call */
  guint32 last_stack;   /* plus one */
} OpfLoopBody;

/* `turn` is any number that changes from turn to turn. */
void opf_loop_body_learn(OpfLoopBody *body, const OpfBuilder *builder, OpfStackId stack,
                         guint64 turn);

/* Whether the stack is known to be inside the loop. */
gboolean opf_loop_body_holds(const OpfLoopBody *body, const OpfBuilder *builder, OpfStackId stack);

void opf_loop_body_clear(OpfLoopBody *body);
