/* Builds a profile from decoded records, live or from perf.data: it follows processes and their
 * mappings, unwinds samples, and measures waits. One thread at a time uses a session. */
#pragma once

#include "perf/address-space.h"
#include "perf/decoder.h"
#include "perf/host.h"
#include "perf/python-processes.h"
#include "python/waits.h"

typedef struct OpfPerfSession OpfPerfSession;

typedef struct {
  guint64 samples;
  guint64 lost_samples;
  guint64 throttles;
  guint n_living;    /* threads */
  guint64 n_scouted; /* samples whose frames were taken from a scout */
} OpfPerfTotals;

/* The builder and the decoder must outlive the session; the host is copied. `run` may be OPF_NONE.
 */
OpfPerfSession *opf_perf_session_new(OpfBuilder *builder, const OpfPerfDecoder *decoder,
                                     const OpfPerfHost *host, OpfRunId run);
void opf_perf_session_free(OpfPerfSession *session);

/* Takes records in the order of their times. Frames get their names from the namer, later. Switch
 * records give an "off-cpu" event. A FORK with PERF_RECORD_MISC_FORK_EXEC describes a task that
 * was there before. */
void opf_perf_session_add(OpfPerfSession *session, const OpfPerfRecord *record);

OpfNamer *opf_perf_session_namer(OpfPerfSession *session);
OpfPerfTotals opf_perf_session_totals(const OpfPerfSession *session);

/* Charges the waits that are still going on up to `time`, and forgets them. */
void opf_perf_session_end_waits(OpfPerfSession *session, guint64 time);

/* For a lookahead: a reference to the mappings with which a sample would be unwound if its turn
 * came now. NULL for a record that a scout can do nothing with. */
OpfAddressSpace *opf_perf_session_space_to_scout(const OpfPerfSession *session,
                                                 const OpfPerfRecord *record);
const OpfPerfHost *opf_perf_session_host(const OpfPerfSession *session);

/* The rest is for live recording. */

/* Reads what JIT compilers have published by `now`. */
void opf_perf_session_refresh(OpfPerfSession *session, guint64 now);

/* When the records should next be added, or G_MAXUINT64 if there is no hurry. Stacks that outgrow
 * their copies are read from the running program, which must not have moved on too far. */
guint64 opf_perf_session_due(const OpfPerfSession *session);

void opf_perf_session_set_command(OpfPerfSession *session, guint32 pid, const char *command);

/* The stack of a sample that the caller adds to the builder itself. */
OpfStackId opf_perf_session_unwind(OpfPerfSession *session, const OpfPerfRecord *sample);

/* The stack of a sleeping thread. `stack_end` is set to the address up to which a copy is of use,
 * or to G_MAXUINT64 if this one was too short. */
OpfStackId opf_perf_session_unwind_place(OpfPerfSession *session, const OpfPerfPlace *place,
                                         guint64 *stack_end);

/* Valid as long as the session. */
OpfPythonProcesses *opf_perf_session_pythons(const OpfPerfSession *session);

/* As opf_python_waits_explain(). */
gboolean opf_perf_session_explain_python_wait(OpfPerfSession *session, const OpfPerfPlace *place,
                                              OpfCauseKind seen, OpfPythonWait *wait);

/* The name of the global variable that holds a lock at `address`, or NULL. `is_container` says that
 * it holds more than that. The session owns it. */
const char *opf_perf_session_variable(OpfPerfSession *session, guint32 pid, guint64 address,
                                      gboolean *is_container);

/* Calls `visit` for each file with code in a process. `bias` is as in opf_binary_mapping_bias(). */
void opf_perf_session_foreach_binary(OpfPerfSession *session, guint32 pid,
                                     void (*visit)(OpfBinary *binary, guint64 bias, gpointer data),
                                     gpointer data);

/* The last thread that had `tid`, or OPF_NONE. `is_living` may be NULL. */
OpfThreadId opf_perf_session_find_thread(const OpfPerfSession *session, guint32 tid,
                                         gboolean *is_living);

/* Calls `visit` for each living thread. */
void opf_perf_session_foreach_thread(const OpfPerfSession *session,
                                     void (*visit)(guint32 pid, guint32 tid, gpointer data),
                                     gpointer data);

/* The thread that has `tid` at present. */
OpfThreadId opf_perf_session_thread(OpfPerfSession *session, guint32 pid, guint32 tid);

/* A new array of the pids, as guint32, that have not exited. */
GArray *opf_perf_session_living(const OpfPerfSession *session);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfPerfSession, opf_perf_session_free)
