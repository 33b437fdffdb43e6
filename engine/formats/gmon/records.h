/* Walks the records of a gmon.out, and finds the program that they are about. */
#pragma once

#include "formats/gmon/gmon.h"
#include "symbols/elf/binary.h"

typedef struct {
  OpfCursor data;
  guint address_size;
} OpfGmonWalk;

typedef struct {
  OpfGmonTag tag;
  guint64 low, high; /* of a histogram */
  guint32 rate;
  char unit[OPF_GMON_UNIT_SIZE + 1];
  OpfCursor bins;
  guint64 caller, callee; /* of an arc */
  guint32 n_calls;
} OpfGmonRecord;

OpfGmonWalk opf_gmon_walk(const OpfImport *import, const OpfBinary *program);

/* Returns FALSE, and leaves the walk alone, at the end or at what is no whole record. */
gboolean opf_gmon_next(OpfGmonWalk *walk, OpfGmonRecord *record);

/* Whether the histogram ends where the program's code does, as it does if the program wrote it.
 * `bias` is what to subtract from the file's addresses. */
gboolean opf_gmon_fits(const OpfImport *import, OpfBinary *program, guint64 *bias);

/* The options' executable, or else the one program beside the file that fits it. */
OpfBinary *opf_gmon_find_program(const OpfImport *import, GError **error);
