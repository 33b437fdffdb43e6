/* The causes of stalls that were found in earlier snapshots of a growing profile, for as long as
 * they hold. Private to engine/query/timing. */
#pragma once

#include "query/timing/stalls.h"

typedef struct OpfKnownStalls OpfKnownStalls;

OpfKnownStalls *opf_known_stalls_new(void);
void opf_known_stalls_free(OpfKnownStalls *known);

/* Moves on to the snapshot of `parts`, whose event of CPU time is `running`. It forgets the stalls
 * that a new sample may reach into, and those whose stacks have changed. */
void opf_known_stalls_update(OpfKnownStalls *known, const OpfAccountParts *parts,
                             OpfEventId running);

/* Fills in a stall that has only its span. FALSE if it is not known. */
gboolean opf_known_stalls_recall(const OpfKnownStalls *known, OpfStall *stall);

void opf_known_stalls_keep(OpfKnownStalls *known, const OpfStall *stall);
