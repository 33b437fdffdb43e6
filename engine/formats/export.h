/* Writes profiles for other tools. All of it may be called from any thread. */
#pragma once

#include <stdio.h>

#include "query/filter/filter.h"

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
} OpfExport;

typedef struct {
  const char *name;      /* for --format */
  const char *title;     /* to pass through _() */
  const char *extension; /* such as ".folded" */
  int mode;              /* of a new file, for opf_output_open() */
  gboolean is_binary;    /* not for a terminal */
  gboolean (*write)(const OpfExport *request, FILE *stream, GError **error);
} OpfExportFormat;

/* The formats, in the order to offer them in, up to one whose name is NULL. */
extern const OpfExportFormat opf_export_formats[];

/* The format of that name, or NULL. */
const OpfExportFormat *opf_export_format_named(const char *name);

/* The format that a file's name suggests, or NULL. */
const OpfExportFormat *opf_export_format_for_path(const char *path);

/* Writes to `path`, which is replaced only by a whole file. NULL or "-" is standard output. */
gboolean opf_export(const OpfExport *request, const OpfExportFormat *format, const char *path,
                    GError **error);
