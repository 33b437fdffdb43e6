/* What a writer of any format is asked for. formats/export.h lists the writers. */
#pragma once

#include <stdio.h>

#include "query/filter/filter.h"

#include "present/hand-in.h"

/* What to write. Members after `filter` may be left zero. */
typedef struct {
  const OpfFilter *filter; /* has the profile and the query */
  const char *title;       /* for formats that have one; else the profile's own, or its command */
  gboolean without_source; /* opflame, html: leave out source files and machine code */
  gboolean one_event;      /* opflame: leave out the events that the filter is not about */
  gboolean icicle;         /* svg: the root at the top */
  const char *executable;  /* gmon: the program to write about; else the busiest */
  const OpfProfile *baseline; /* html: an earlier run to compare with */
  const char *author;         /* html */
  const char *notes;          /* html: in place of the profile's own */
  GCancellable *cancellable;
  gboolean with_arguments;  /* keep whole command lines, though they may hold secrets */
  gboolean is_confirmed;    /* opflame: the user has agreed to replace whatever is at the path */
  const OpfHandIn *hand_in; /* html: the report is that of a lab */
} OpfExport;

/* The request's title, or its default. It lives as long as the request. */
const char *opf_export_title(const OpfExport *request);
