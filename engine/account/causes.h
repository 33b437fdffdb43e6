/* Gives each cause of a wait its frame and its row. */
#pragma once

#include "base/units.h"
#include "model/builder.h"

/* The mean time between two looks at the threads. It is as long as it can be, if any wait of 2 ms
 * is to meet one. */
#define OPF_LOOK_INTERVAL (1350 * OPF_NS_PER_US)

/* What a look found. */
typedef struct {
  OpfCauseKind kind;
  const char *name;              /* or NULL */
  OpfThreadId thread;            /* or OPF_NONE */
  guint64 address;               /* of a futex, or 0 */
  gboolean name_is_of_container; /* `name` is that of a struct or array with the futex in it */
} OpfSeenCause;

typedef struct OpfCauses OpfCauses;

/* `builder` must outlive it. */
OpfCauses *opf_causes_new(OpfBuilder *builder);
void opf_causes_free(OpfCauses *causes);

/* `place`, which may be OPF_NONE, with the cause as its last frame. */
OpfStackId opf_causes_stack(OpfCauses *causes, OpfStackId place, const OpfSeenCause *cause);

/* The same for a cause of which only the kind is known. */
OpfStackId opf_causes_plain_stack(OpfCauses *causes, OpfStackId place, OpfCauseKind kind);

/* Reads the kinds and names of futexes from the functions and lines that waited for them, as far as
 * those have been named. `is_last` says that all have. */
void opf_causes_name_futexes(OpfCauses *causes, gboolean is_last);
