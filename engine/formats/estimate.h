/* Guesses stacks for profiles that know only where samples fell and who calls whom. As in gprof, a
 * function's cost is shared among its callers in the proportions of its arcs. */
#pragma once

#include "model/builder.h"

/* Samples at one address. */
typedef struct {
  OpfFrameId frame;
  OpfSample sample; /* but for its stack */
} OpfHit;

/* Adds `hits` to `event`, under the stacks that the builder's arcs of `arc_event` suggest, and
 * marks the event accordingly. Frames must have their names. Each function's own cost stays exact,
 * and whole weights stay whole. Sorts `hits`. */
void opf_estimate_stacks(OpfBuilder *builder, OpfEventId event, OpfEventId arc_event, GArray *hits);
