/* What there is to say about a heap: who has the most of a measure, and what leaks. */
#pragma once

#include "query/filter/filter.h"

#define OPF_MAX_HEAP_FINDINGS 3

typedef struct {
  const char *event;    /* one of the heap's; NULL in a finding about something else */
  OpfLocationId owner;  /* see query/memory/owners.h */
  double weight, whole; /* for `peak` and `leaked`, of one run */
  gboolean is_leak;     /* it was never freed, and it kept growing */
} OpfHeapFinding;

/* Fills `list`, the most important first, and returns its length. If the filter's event is one of
 * the heap's, they are about that. If its query names no event, they are the peak and the worst
 * leak. Returns -1 with `error` if it was cancelled. */
int opf_heap_findings(const OpfFilter *filter, OpfHeapFinding list[OPF_MAX_HEAP_FINDINGS],
                      GCancellable *cancellable, GError **error);

gboolean opf_filter_is_of_heap(const OpfFilter *filter);
