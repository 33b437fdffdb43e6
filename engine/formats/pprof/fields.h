/* Walks the fields of a pprof file's outermost message. protobuf-c unpacks them one at a time, so
 * that a large file is never in memory twice and a damaged one keeps what is whole. */
#pragma once

#include "base/cursor.h"

/* As in profile.proto. */
typedef enum {
  OPF_PPROF_SAMPLE_TYPE = 1,
  OPF_PPROF_SAMPLE = 2,
  OPF_PPROF_MAPPING = 3,
  OPF_PPROF_LOCATION = 4,
  OPF_PPROF_FUNCTION = 5,
  OPF_PPROF_STRING = 6,
  OPF_PPROF_TIME = 9,
  OPF_PPROF_PERIOD_TYPE = 11,
  OPF_PPROF_PERIOD = 12,
  OPF_PPROF_DEFAULT_SAMPLE_TYPE = 14,
} OpfPprofFieldNumber;

typedef struct {
  guint64 number;
  gboolean has_bytes;
  OpfCursor bytes;
  guint64 value; /* unless it has bytes */
} OpfPprofField;

/* Returns FALSE, and leaves `data` alone, at the end or at what is no whole field. */
gboolean opf_pprof_next_field(OpfCursor *data, OpfPprofField *field);
