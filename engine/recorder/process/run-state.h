/* The parts of a run, which run-setup.c puts together, loop.c drives and the instruments use. */
#pragma once

#include "perf/session.h"
#include "recorder/process/command.h"
#include "recorder/process/listeners.h"
#include "recorder/process/local-host.h"
#include "recorder/process/meters.h"
#include "recorder/process/pinned/readers.h"
#include "recorder/process/sink.h"

typedef struct OpfInstruments OpfInstruments;

/* An instrument that can forbid the stacks which a thread has in the present drain. */
typedef struct {
  gboolean (*allows)(gpointer self, guint32 pid, guint32 tid); /* NULL without a guard */
  gpointer self;
} OpfStackGuard;

typedef struct {
  OpfControl *control;
  OpfAccess *access;
  OpfRequest *request;
  const OpfRecordOptions *options;

  OpfBuilder *builder;
  OpfRunId row;
  OpfCommand *command; /* or NULL */
  OpfSink *sink;
  OpfLocalHost *host;
  OpfPlan *plan;
  OpfRings *rings;
  OpfMeters *meters;
  OpfPinnedReaders *pinned;
  OpfReadings *readings; /* theirs */
  OpfPerfSession *session;
  OpfInstruments *instruments;
  OpfListeners listeners;
  OpfStackGuard guard;
  int alarm;      /* an eventfd with which any thread can ask for a drain */
  guint64 origin; /* of the profile's clock */
  guint64 start;  /* when the command was released */
} OpfRunState;

/* The last process that had `pid`, or OPF_NONE. */
OpfProcessId opf_run_find_process(const OpfRunState *run, guint32 pid);

static inline gboolean opf_run_allows_stack(const OpfRunState *run, guint32 pid, guint32 tid)
{
  return !run->guard.allows || run->guard.allows(run->guard.self, pid, tid);
}
