/* What to record and how. */
#pragma once

#include <glib.h>

#include "model/rows.h"

#define OPF_DEFAULT_FREQUENCY 999
#define OPF_DEFAULT_STACK_BYTES 32768

typedef enum {
  OPF_CALL_GRAPH_DWARF,
  OPF_CALL_GRAPH_FRAME_POINTERS,
  OPF_CALL_GRAPH_NONE,
} OpfCallGraph;

typedef enum {
  OPF_KERNEL_IF_ALLOWED, /* never a reason to ask for a password */
  OPF_KERNEL_REQUIRED,
  OPF_KERNEL_NEVER,
} OpfKernelMode;

typedef enum {
  OPF_COUNT_TOTAL,
  OPF_COUNT_PER_THREAD, /* the totals are there too */
  OPF_COUNT_PER_CPU,
} OpfCountSplit;

/* Zero and NULL are the defaults. The struct owns its strings and arrays. */
typedef struct {
  OpfTarget target;
  GStrv command;     /* with another target, a command that only decides how long to record */
  char *directory;   /* of the command; NULL for the client's */
  GStrv environment; /* of the command; NULL for the client's */
  GArray *pids;      /* guint32, for OPF_TARGET_PROCESSES */
  char *cpus;        /* such as "0,2-3" */
  double duration;   /* seconds */
  double delay;      /* seconds before sampling starts */

  GStrv events;      /* specifications; by default cycles, else cpu-clock */
  guint64 frequency; /* these two apply to events that name neither */
  guint64 period;
  gboolean off_cpu;
  gboolean count_only; /* `events` are counted and not sampled; by default the usual counters */
  OpfCountSplit count_split;

  OpfCallGraph call_graph;
  guint32 stack_bytes;
  guint32 max_depth;
  guint32 ring_kib;
  guint32 wakeup_kib;
  OpfKernelMode kernel;
  char *vmlinux;
  GStrv debug_dirs;
  gboolean include_idle;
  gboolean jit_options; /* tell a launched JVM or Node to publish its names */

  char *output;          /* the capture's path */
  gboolean append;       /* add a run to `output` */
  gboolean keep_others;  /* if `output` exists, take a free name beside it */
  gboolean is_scratch;   /* the client removes `output`, which is then not to be saved again */
  gboolean no_privilege; /* fail with OPF_ERROR_PERMISSION instead of asking polkit */
} OpfRecordOptions;

OpfRecordOptions *opf_record_options_new(void);
OpfRecordOptions *opf_record_options_copy(const OpfRecordOptions *options);
void opf_record_options_free(OpfRecordOptions *options);

/* The target, which if unknown follows from `pids` and `command`. */
OpfTarget opf_record_options_target(const OpfRecordOptions *options);

/* Refuses impossible values and combinations with OPF_ERROR_USAGE. */
gboolean opf_record_options_check(const OpfRecordOptions *options, GError **error);

/* A floating a{sv} without the members that have their default, and back. Unknown keys are ignored.
 * Saved settings hold these. */
GVariant *opf_record_options_to_variant(const OpfRecordOptions *options);
OpfRecordOptions *opf_record_options_from_variant(GVariant *dictionary);

/* The `opflame-cli` command line that does the same. */
char *opf_record_options_to_command(const OpfRecordOptions *options);

/* "NAME-DATE-TIME.opflame", for the present moment. */
char *opf_record_options_default_name(const OpfRecordOptions *options);

/* This process's rank under Open MPI, MPICH or Slurm, or NULL. */
const char *opf_record_rank(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRecordOptions, opf_record_options_free)
