/* Unwinds a sample before its turn, on another thread. A scout has unwind tables of its own, and
 * gives up wherever the answer could depend on more than the sample and its process's files. So
 * what it finds is what the session would have found. Private to engine/perf. */
#pragma once

#include "perf/address-space.h"
#include "perf/host.h"
#include "unwind/unwind.h"

#define OPF_MOST_SCOUTED_FRAMES 2048U

/* What a scout is given, and what it finds. */
typedef struct OpfScouted {
  OpfAddressSpace *space; /* a reference, which keeps it as it was */
  gint is_found;          /* set atomically, after the rest */
  OpfUnwindEnd end;
  OpfUnwinder unwinder; /* its frames' keys are of the scout's tables */
  guint n_allocated;    /* of `unwinder.frames`, which the owner frees */
} OpfScouted;

typedef struct OpfScout OpfScout;

/* `host` must outlive it. One thread at a time uses a scout. */
OpfScout *opf_scout_new(const OpfPerfHost *host);
void opf_scout_free(OpfScout *scout);

void opf_scout_unwind(OpfScout *scout, const OpfPerfRecord *sample, OpfScouted *scouted);

/* Brings the frames, if they are there, into this processor's cache. */
void opf_scouted_prefetch(const OpfScouted *scouted);

/* Whether the frames are there, and are right for a stack in `space` with room for so many. */
gboolean opf_scouted_fits(const OpfScouted *scouted, const OpfAddressSpace *space, guint room);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfScout, opf_scout_free)
