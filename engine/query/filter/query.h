/* What the user asks of a profile: a plain value, to copy, compare and keep for undo. It names
 * events and functions by text, so it applies to later snapshots and to other runs as well. */
#pragma once

#include "model/profile.h"

/* Stands for CPU time and off-cpu together, wherever an event is named. */
#define OPF_EVENT_WALL_CLOCK "wall-clock"

/* What a thread was doing. Only off-cpu samples are not running. */
typedef enum {
  OPF_THREAD_RUNNING,
  OPF_THREAD_SLEEPING,
  OPF_THREAD_PREEMPTED,
  OPF_N_THREAD_STATES,
} OpfThreadState;

typedef enum {
  OPF_SEPARATE_NONE,
  OPF_SEPARATE_PROCESS,
  OPF_SEPARATE_THREAD,
  OPF_SEPARATE_THREAD_NAME,
  OPF_SEPARATE_CPU,
  OPF_SEPARATE_MODULE, /* of the innermost frame */
  OPF_SEPARATE_RUN,
  OPF_SEPARATE_RANK,
  OPF_SEPARATE_HOST,
  OPF_SEPARATE_STATE, /* OpfThreadState */
  OPF_N_SEPARATIONS,
} OpfSeparation;

/* Focus and drop look at the whole stack, hidden frames included. The cost of a hidden frame goes
 * to its caller. */
typedef enum {
  OPF_TRANSFORM_FOCUS,       /* keeps the samples under a function, and makes it the root */
  OPF_TRANSFORM_DROP,        /* drops the samples under a function */
  OPF_TRANSFORM_MERGE,       /* hides a function */
  OPF_TRANSFORM_FOLD_MODULE, /* hides a module's frames, but for the one it was entered by */
  OPF_TRANSFORM_HIDE_KERNEL,
  OPF_TRANSFORM_HIDE_INLINED,
  OPF_TRANSFORM_OWN_CODE,
  OPF_TRANSFORM_COLLAPSE_RECURSION, /* of functions that call themselves or each other */
  OPF_TRANSFORM_SHOW_INTERPRETER,   /* its frames are otherwise hidden: see model/folding.h */
} OpfTransformKind;

/* Without a module, `function` was typed, and matches shortened names too. */
typedef struct {
  OpfTransformKind kind;
  char *function; /* or NULL */
  char *module;   /* a module's name, or NULL */
} OpfTransform;

/* A sample must be in each set that is not empty. */
typedef enum {
  OPF_SET_PIDS,
  OPF_SET_TIDS,
  OPF_SET_THREADS, /* OpfThreadId: the one part that belongs to a single profile */
  OPF_SET_CPUS,
  OPF_SET_STATES,        /* OpfThreadState */
  OPF_SET_ACCOUNT_PARTS, /* OpfAccountPart */
  OPF_N_SETS,
} OpfSet;

/* Keeps only the time inside some of the profile's spans: see query/filter/span-cover.h. */
typedef struct {
  guint32 kind;             /* OpfSpanKind, or OPF_NONE to keep all time */
  const char *group, *name; /* each may be NULL, for any */
  guint64 longer_than;
} OpfSpanChoice;

/* Change the plain members directly, and the others through the functions below. */
typedef struct {
  char *event;              /* NULL for the profile's default */
  GArray *sets[OPF_N_SETS]; /* of guint32, ascending */
  GArray *transforms;       /* of OpfTransform */
  guint64 from, to;         /* nanoseconds after the profile's start; `to` is left out */
  OpfSpanChoice inside;
  OpfSeparation separation;
  gboolean inverted; /* trees are bottom-up */
} OpfQuery;

/* `to` when the time range has no end. */
#define OPF_TIME_END G_MAXUINT64

/* Asks for all samples of the default event. */
OpfQuery *opf_query_new(void);
OpfQuery *opf_query_copy(const OpfQuery *query);
void opf_query_free(OpfQuery *query);
gboolean opf_query_equal(const OpfQuery *a, const OpfQuery *b);
gboolean opf_query_transforms_equal(const OpfQuery *a, const OpfQuery *b);
gboolean opf_span_choices_equal(const OpfSpanChoice *a, const OpfSpanChoice *b);

void opf_query_set_event(OpfQuery *query, const char *event);

/* Copies `choice`. NULL keeps all time. */
void opf_query_set_inside(OpfQuery *query, const OpfSpanChoice *choice);

/* Replaces a set. `ids` may be in any order. */
void opf_query_set_ids(OpfQuery *query, OpfSet set, const guint32 *ids, guint n_ids);

/* Whether `id` is in the set, or the set is empty. */
gboolean opf_query_allows(const OpfQuery *query, OpfSet set, guint32 id);

/* Adds a transform, unless it is there. The names are NULL where its kind has no use for them. */
void opf_query_add_transform(OpfQuery *query, OpfTransformKind kind, const char *function,
                             const char *module);

/* The same, aimed at one of a profile's functions, or at its module. */
void opf_query_add_function_transform(OpfQuery *query, OpfTransformKind kind,
                                      const OpfProfile *profile, OpfFunctionId function);

/* A copy that hides the mark "[read late]", whose share says more of the machine's load than of the
 * program. It would split each function's subtree in two. */
OpfQuery *opf_query_without_late_mark(const OpfQuery *query, const OpfProfile *profile);

gboolean opf_query_has_transform(const OpfQuery *query, OpfTransformKind kind);
void opf_query_remove_transforms(OpfQuery *query, OpfTransformKind kind);

/* The parts are what chips show: the time range, the spans, each set in use, and each transform. */
typedef struct {
  enum {
    OPF_PART_TIME,
    OPF_PART_SPANS,
    OPF_PART_SET,
    OPF_PART_TRANSFORM
  } kind;
  OpfSet set;
  const OpfTransform *transform; /* stays the query's */
} OpfQueryPart;

guint opf_query_n_parts(const OpfQuery *query);
OpfQueryPart opf_query_get_part(const OpfQuery *query, guint part);
void opf_query_remove_part(OpfQuery *query, guint part);
void opf_query_remove_all_parts(OpfQuery *query);

/* Whether `typed` is a function's whole name or one of its shortened forms. */
gboolean opf_name_matches(const char *typed, const char *name);

/* Whether a transform that names a function or a module means this function. */
gboolean opf_transform_matches(const OpfTransform *transform, const OpfProfile *profile,
                               OpfFunctionId function);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfQuery, opf_query_free)
