/* The part of a profile that a filter lets pass, as a profile of its own. */
#pragma once

#include "query/filter/filter.h"

typedef enum {
  OPF_EXCERPT_WITHOUT_SOURCE = 1 << 0, /* leave out source files and machine code */
  OPF_EXCERPT_ONE_EVENT = 1 << 1,      /* leave out the events that the filter is not about */
} OpfExcerptFlags;

OpfProfile *opf_excerpt_new(const OpfFilter *filter, OpfExcerptFlags flags,
                            GCancellable *cancellable, GError **error);
