/* The records that a program sends through Sysprof's rings, and that a .syscap file is made of. */
#pragma once

#include "base/cursor.h"

#define OPF_SYSPROF_HEADER_BYTES 24
#define OPF_SYSPROF_ALIGNMENT 8
/* An id of a counter with this as its highest byte is an unused place: see ring.h. */
#define OPF_SYSPROF_SPOILT_BYTE 0xffU

typedef enum {
  OPF_SYSPROF_SAMPLE = 2,
  OPF_SYSPROF_MAP = 3,
  OPF_SYSPROF_PROCESS = 4,
  OPF_SYSPROF_FORK = 5,
  OPF_SYSPROF_EXIT = 6,
  OPF_SYSPROF_JIT_MAP = 7,
  OPF_SYSPROF_DEFINE_COUNTERS = 8,
  OPF_SYSPROF_SET_COUNTERS = 9,
  OPF_SYSPROF_MARK = 10,
  OPF_SYSPROF_METADATA = 11,
  OPF_SYSPROF_LOG = 12,
  OPF_SYSPROF_FILE_CHUNK = 13,
  OPF_SYSPROF_ALLOCATION = 14,
} OpfSysprofType;

typedef struct {
  guint8 type; /* OpfSysprofType, or another that is of no use here */
  gint16 cpu;  /* negative if unknown */
  guint32 pid; /* G_MAXUINT32 if unknown */
  gint64 time; /* CLOCK_MONOTONIC */
  OpfCursor body;
} OpfSysprofRecord;

/* Takes the next record. Returns FALSE at the end, and at an impossible length, which sets `failed`
 * and leaves the cursor at that record. */
gboolean opf_sysprof_next_record(OpfCursor *records, OpfSysprofRecord *record);

/* Takes a field of `size` bytes, and copies the text in it to `text`, which has room for one more.
 */
void opf_sysprof_take_text(OpfCursor *body, gsize size, char *text);
