/* The tables of one thread in the Firefox Profiler's format. */
#pragma once

#include "base/json-writer.h"
#include "present/colours/palette.h"
#include "query/filter/filter.h"

/* The file's categories are those of OpfCategory, and this one. */
#define OPF_FIREFOX_MARKER_CATEGORY OPF_N_CATEGORIES

/* Times are milliseconds from the profile's start. */
typedef struct {
  double time, weight;
  double cpu_time; /* the part of the weight that is known to be CPU time */
  guint32 expanded;
} OpfFirefoxSample;

typedef struct {
  double start, end;
  const char *name;
  const OpfSpan *span;       /* or NULL, */
  const OpfReading *reading; /* for one of these */
} OpfFirefoxMarker;

/* Whether the filter's samples that are no waits add up to CPU time. */
gboolean opf_firefox_has_cpu_time(const OpfFilter *filter);

/* Writes the members of the thread's object that hold its samples, stacks, markers and strings.
 * Both arrays are sorted by time. */
void opf_firefox_write_tables(OpfJsonWriter *json, const OpfFilter *filter, const GArray *samples,
                              const char *weight_type, const GArray *markers);

/* The kinds of marker that the above writes, as the member "markerSchema". */
void opf_firefox_write_marker_schema(OpfJsonWriter *json);
