/* The parts of a run, which run-setup.c puts together and loop.c drives. */
#pragma once

#include "recorder/process/command.h"
#include "recorder/process/counters.h"
#include "recorder/process/local-host.h"
#include "recorder/process/sink.h"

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
  OpfPerfSession *session;
  OpfCounters *counters;
  guint64 origin; /* of the profile's clock */
  guint64 start;  /* when the command was released */
} OpfRunState;

/* Fills in all but the first four members, and releases the command. The meters are then enabled,
 * unless there is a delay. */
gboolean opf_run_set_up(OpfRunState *run, GError **error);

/* Frees whatever was set up, and the request. */
void opf_run_tear_down(OpfRunState *run);

/* Has attached JVMs write their names, with a notice if one does not. */
void opf_run_ask_jvms(OpfRunState *run);
