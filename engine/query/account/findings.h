/* The few things to say first about a run, ranked by the time that they explain. */
#pragma once

#include "query/account/programs.h"
#include "query/account/waits.h"
#include "query/memory/heap-findings.h"
#include "query/timing/stalls.h"

#define OPF_MAX_FINDINGS 3

/* present/messages/finding-text.c has a sentence for each. */
typedef enum {
  OPF_FINDING_OWN_LINE,     /* with the library code that it calls */
  OPF_FINDING_OWN_FUNCTION, /* no one line has most of it, but `location` may be its hottest */
  OPF_FINDING_FUNCTION,     /* self cost that no code of the user's led to */
  OPF_FINDING_BRANCH,       /* no function stands out, so this is a total of many */
  OPF_FINDING_THREAD,       /* no sample has a frame */
  OPF_FINDING_HEAP,         /* about memory: its `weight` is no part of `whole` */
  OPF_FINDING_INTERPRETED,  /* in scripts whose functions have no names */
  OPF_FINDING_KERNEL,
  OPF_FINDING_NOT_SAMPLED,
  OPF_FINDING_WAITING,
  OPF_FINDING_PREEMPTED,
  OPF_FINDING_PROCESSES,
  OPF_FINDING_STALLS, /* all of `stalls`; the place is that of their heaviest cause */
  OPF_FINDING_BOOT,   /* a step of `boot` that the rest had to wait for */
  OPF_FINDING_NONE,
} OpfFindingKind;

/* An id that the finding has no use for is OPF_NONE. */
typedef struct {
  OpfFindingKind kind;
  double weight; /* a part of the findings' `whole` */
  OpfFunctionId function;
  OpfLocationId location; /* of a line; `file` and `line` repeat it */
  OpfFileId file;
  guint32 line;
  gboolean is_spread; /* that place has the most of it, but not nearly all */
  OpfThreadId thread;
  OpfWait wait;           /* of OPF_FINDING_WAITING */
  OpfProgramTime program; /* of OPF_FINDING_PROCESSES */
  OpfHeapFinding heap;    /* of OPF_FINDING_HEAP */
  const char *language;   /* of OPF_FINDING_INTERPRETED */
  guint32 step;           /* of OPF_FINDING_BOOT: an index into the boot's chain */
} OpfFinding;

typedef struct {
  OpfFilter *filter;
  OpfRunAccount *account;
  OpfWaits *waits;
  OpfStalls *stalls;    /* NULL if they were not asked about */
  struct OpfBoot *boot; /* of query/boot/boot.h, or NULL likewise */

  /* The findings are about the run's wall-clock time if the account is, and the filter's event is
   * a part of it. Else they are about that event. */
  gboolean is_whole_run;
  gboolean leaves_out_idle; /* `whole` does, as there is much of it */
  double whole;

  OpfFinding list[OPF_MAX_FINDINGS]; /* the first is OPF_FINDING_NONE if `length` is 0 */
  guint length;

  /* The hottest code among the filter's own samples, however little it has. */
  OpfFinding hottest;

  gboolean needs_whole_stacks; /* only while they are made: shortened ones show no branches */
} OpfFindings;

OpfFindings *opf_findings_new(const OpfFilter *filter, GCancellable *cancellable, GError **error);
void opf_findings_free(OpfFindings *findings);

/* The same, but quicker if `waits`, which may be NULL, came from a query of the same samples. */
OpfFindings *opf_findings_new_reusing(const OpfFilter *filter, const OpfWaits *waits,
                                      GCancellable *cancellable, GError **error);

/* For scripts: running, kernel, waiting, preempted, processes or stalls. */
const char *opf_finding_kind_name(OpfFindingKind kind);

/* The code to show first: that of the first finding that the filter has samples of. */
const OpfFinding *opf_findings_shown_code(const OpfFindings *findings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfFindings, opf_findings_free)
