/* The one thing to say first about a profile: its hottest line of own code, with the time in
 * libraries charged to the line that called them. */
#pragma once

#include "query/filter/filter.h"

/* The first of these that applies. present/messages/finding-text.c has a sentence for each. */
typedef enum {
  OPF_FINDING_OWN_LINE,
  OPF_FINDING_OWN_FUNCTION, /* own lines have next to no cost */
  OPF_FINDING_FUNCTION,     /* nor do own functions, so this is the hottest of all, by self cost */
  OPF_FINDING_THREAD,       /* no sample has a frame */
  OPF_FINDING_NONE,
} OpfFindingKind;

/* An id that the kind has no use for is OPF_NONE. */
typedef struct {
  OpfFindingKind kind;
  double weight;
  OpfFunctionId function;
  OpfLocationId location; /* of the line; `file` and `line` repeat it */
  OpfFileId file;
  guint32 line;
  OpfThreadId thread;
} OpfFinding;

OpfFinding *opf_finding_new(const OpfFilter *filter, GCancellable *cancellable, GError **error);
void opf_finding_free(OpfFinding *finding);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfFinding, opf_finding_free)
