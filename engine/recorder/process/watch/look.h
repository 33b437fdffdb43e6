/* Looks at a sleeping thread from outside, through /proc and its memory. The thread is neither
 * stopped nor signalled, so it cannot tell. Its memory is untrusted. */
#pragma once

#include "account/account.h"
#include "python/reader.h"
#include "recorder/process/watch/descriptors.h"

typedef enum {
  OPF_LOOK_ASLEEP,
  OPF_LOOK_AWAKE, /* or gone */
  OPF_LOOK_REFUSED,
} OpfLookResult;

typedef struct {
  guint64 number; /* G_MAXUINT64 in a page fault */
  guint64 arguments[6];
  guint64 sp, pc;
} OpfSystemCall;

typedef struct {
  guint32 pid, tid;
  OpfSystemCall call;
  guint8 *stack;
  gsize stack_size;
  gboolean stack_may_go_on;
  OpfPythonStack *python; /* or NULL */

  OpfCauseKind kind;
  char *name;             /* or NULL */
  guint32 other;          /* the tid of a lock's holder, or of what is joined; or 0 */
  guint64 futex;          /* its address, or 0 */
  guint64 holder_address; /* where a lock keeps `other`, or 0 */
  OpfNetworkSocket socket;
  gboolean name_is_from_memory;
  gboolean cause_is_reused; /* from the thread's last look */
} OpfLook;

OpfLookResult opf_look_read_call(guint32 pid, guint32 tid, OpfSystemCall *call);

/* Returns the number of bytes that could be read. */
gsize opf_look_read_memory(guint32 tid, guint64 address, void *bytes, gsize size);

/* Copies up to `size` bytes from the stack pointer. */
OpfLookResult opf_look_copy_stack(OpfLook *look, gsize size);

/* They are 0 if the kernel does not tell. */
OpfSchedulerSums opf_look_read_sums(guint32 pid, guint32 tid);

void opf_look_free(OpfLook *look);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLook, opf_look_free)
