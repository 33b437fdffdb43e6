/* Writes profiles for other tools. All of it may be called from any thread. */
#pragma once

#include "present/export.h"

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

/* Everything that is made to be shared goes through here, where it loses all but the harmless part
 * of its command lines. A format's own `write` takes the profile as it is. */
gboolean opf_export_to_stream(const OpfExport *request, const OpfExportFormat *format, FILE *stream,
                              GError **error);

/* Writes to `path`, which is replaced only by a whole file. NULL or "-" is standard output. A
 * capture is synced, and unless it is confirmed, replaces only as capture/replace.h says. */
gboolean opf_export(const OpfExport *request, const OpfExportFormat *format, const char *path,
                    GError **error);
