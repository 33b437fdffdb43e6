/* gprof's gmon.out: a histogram of the program's code, and counts of calls. Its addresses have the
 * size of the program's own, which the file does not state. */
#pragma once

#include "formats/export.h"
#include "formats/import.h"

#define OPF_GMON_MAGIC "gmon"
#define OPF_GMON_VERSION 1
#define OPF_GMON_HEADER_SIZE 20
/* The name of the histogram's unit. One more byte abbreviates it. */
#define OPF_GMON_UNIT_SIZE 15

typedef enum {
  OPF_GMON_HISTOGRAM,
  OPF_GMON_ARC,
  OPF_GMON_BLOCKS,
} OpfGmonTag;

gboolean opf_gmon_recognise(const guint8 *start, gsize size);

/* Sums `import` and those that follow it. */
OpfProfile *opf_gmon_read(OpfImport *import, GError **error);

gboolean opf_gmon_write(const OpfExport *request, FILE *stream, GError **error);
