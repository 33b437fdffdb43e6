/* A profile's spans, sorted into rows to be drawn. */
#pragma once

#include "query/filter/filter.h"
#include "query/timeline/columns.h"

typedef struct {
  guint64 start, end;
  guint64 reach; /* the latest end up to here, as spans may overlap */
  guint32 span;  /* an index into the profile's */
} OpfRowSpan;

typedef struct {
  OpfSpanKind kind;
  guint32 owner; /* see opf_stall_rows() */
  GArray *spans; /* of OpfRowSpan, by start; never empty */
} OpfSpanRow;

/* One span, or several that cannot be told apart in a picture. */
typedef struct {
  guint64 start, end;
  guint32 span; /* the longest */
  guint32 count;
} OpfSpanBox;

/* OpfSpanRow items for the time chart: pauses, stalls, frames, marks and log lines of the filter's
 * threads. A span that overlaps another goes to a later row, unless its kind has many already. */
GArray *opf_span_rows_stacked(const OpfFilter *filter);

/* An OpfSpanRow for each thread that has stalls, or each process that has frames, in the order of
 * their ids. Spans without such an owner come last, under OPF_NONE. The filter's query plays no
 * part. With a live filter they copy the previous rows, and add the spans that are new. */
GArray *opf_stall_rows(const OpfFilter *filter);
GArray *opf_frame_rows(const OpfFilter *filter);

/* The row of an owner among those, or NULL. */
const OpfSpanRow *opf_span_rows_find(const GArray *rows, guint32 owner);

/* The OpfSpanBox items that reach into the columns, in their order and without overlap. */
GArray *opf_span_row_lay_out(const OpfSpanRow *row, OpfColumns columns);

/* The span that is nearest to `time`, if it is within `slack`; else NULL. */
const OpfRowSpan *opf_span_row_at(const OpfSpanRow *row, guint64 time, guint64 slack);

/* The first span that starts after `time`, or the last that starts before it; else NULL. */
const OpfRowSpan *opf_span_row_step(const OpfSpanRow *row, guint64 time, gboolean backward);
