/* A perf_event record, decoded. It points into the record's bytes and copies none of them. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "model/rows.h"

#define OPF_PERF_HEADER_SIZE sizeof(struct perf_event_header)
#define OPF_PERF_BUILD_ID_SIZE 20

/* The recorder's own type of record, without a source: the ring of `cpu` had no room from `time`
 * on. */
#define OPF_RECORD_RING_FULL G_MAXUINT32

/* What one perf_event_attr produces. */
typedef struct {
  struct perf_event_attr attr;
  OpfEventId event;        /* where its samples go, or OPF_NONE */
  gboolean marks_waits;    /* it samples a thread as that leaves the CPU */
  gboolean is_for_account; /* its samples are weighed by engine/account */
} OpfPerfSource;

typedef struct {
  guint64 start, size, offset;
  const char *path;
  guint64 inode;                                 /* 0 if unknown */
  char build_id[2 * OPF_PERF_BUILD_ID_SIZE + 1]; /* "" if unknown */
  gboolean executable;
  gboolean offset_is_distance; /* in memory, from the file's first mapping */
} OpfPerfMapping;

#define OPF_PERF_DELETED_SUFFIX " (deleted)"

/* The path without the kernel's mark on a deleted file. The caller frees. */
static inline char *opf_perf_mapping_file_path(const OpfPerfMapping *mapping)
{
  gboolean deleted = g_str_has_suffix(mapping->path, OPF_PERF_DELETED_SUFFIX);
  return g_strndup(mapping->path,
                   strlen(mapping->path) - (deleted ? strlen(OPF_PERF_DELETED_SUFFIX) : 0));
}

typedef struct {
  guint64 ip;
  guint64 period;
  gboolean has_ip;
  gboolean hides_stack; /* it counts, but nobody may know where it was */
  OpfCursor counters;   /* PERF_SAMPLE_READ, whole */
  OpfCursor callchain;  /* the addresses */
  OpfCursor branches;   /* the entries */
  guint64 registers_abi;
  OpfCursor registers;
  OpfCursor stack; /* the part that the kernel filled */
  /* NULL, or for a sample of the recorder's own making as in OpfPerfPlace. */
  const struct OpfPythonStack *python;
  const struct OpfScouted *scouted; /* NULL, or what another thread makes of the stack */
} OpfPerfSample;

typedef struct {
  guint32 type; /* PERF_RECORD_* */
  guint16 misc;
  const OpfPerfSource *source;
  guint64 id;
  guint64 time; /* 0 if unknown */
  guint32 pid, tid;
  gboolean has_thread;
  guint16 cpu; /* or OPF_NO_CPU */
  union {
    OpfPerfSample sample;   /* SAMPLE */
    OpfPerfMapping mapping; /* MMAP, MMAP2 */
    const char *name;       /* COMM */
    struct {
      guint32 pid, tid;
    } parent;           /* FORK */
    guint64 lost;       /* LOST, LOST_SAMPLES */
    OpfCursor counters; /* READ */
    guint64 full_until; /* OPF_RECORD_RING_FULL */
  };
} OpfPerfRecord;

/* Copies into `copy` whatever the record points to outside `lasting`, and points it there. */
void opf_perf_record_detach(OpfPerfRecord *record, OpfCursor lasting, GByteArray *copy);

/* Where a sleeping thread was seen from outside. */
typedef struct {
  guint64 time;
  guint32 pid, tid;
  guint64 sp, pc;
  const guint8 *stack;
  gsize stack_size;
  gboolean without_callers;
  const struct OpfPythonStack *python; /* or NULL: see opf_python_processes_read() */
} OpfPerfPlace;
