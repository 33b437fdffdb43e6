/* The one thing to say first about a profile: its hottest line of own code, with the time in
 * libraries charged to the line that called them. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  /* Where own lines have next to no cost, the hottest own function, or else the hottest of all.
   * OPF_NONE if no sample has a frame. */
  OpfFunctionId function;
  OpfFileId file; /* OPF_NONE unless an own line was found */
  guint32 line;
  double weight;
  char *sentence; /* plain text, translated */
} OpfFinding;

OpfFinding *opf_finding_new(const OpfFilter *filter, GCancellable *cancellable, GError **error);
void opf_finding_free(OpfFinding *finding);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfFinding, opf_finding_free)
