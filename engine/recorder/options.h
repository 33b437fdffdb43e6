/* What to record and how. */
#pragma once

#include <glib.h>

#include "events/simulated.h"
#include "recorder/option-words.h"

#define OPF_DEFAULT_FREQUENCY 999
#define OPF_DEFAULT_STACK_BYTES 32768

/* Besides these, `allocations` may be 0 for none, or the mean bytes between two samples. */
#define OPF_ALLOCATIONS_ALL 1
#define OPF_ALLOCATIONS_AUTOMATIC G_MAXUINT64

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
#define OPTION(type, member, ...) type member;
#define SPELLING(...)
#include "recorder/option-list.h"
#undef OPTION
#undef SPELLING
} OpfRecordOptions;

OpfRecordOptions *opf_record_options_new(void);
OpfRecordOptions *opf_record_options_copy(const OpfRecordOptions *options);
void opf_record_options_free(OpfRecordOptions *options);

/* Copies the members that have any of `uses`, which are OpfOptionUses. */
void opf_record_options_take(OpfRecordOptions *to, const OpfRecordOptions *from, guint uses);

/* The target, which if unknown follows from `pids` and `command`. */
OpfTarget opf_record_options_target(const OpfRecordOptions *options);

/* The event that a simulation opens on: the first of `events` that it has, else the instructions.
 */
const OpfSimulatedEvent *opf_record_options_simulated_event(const OpfRecordOptions *options);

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
