/* The main loop of a run: drains the rings, follows the client's requests, and keeps the capture up
 * to date. */
#pragma once

#include "recorder/process/drain.h"
#include "recorder/process/relay.h"
#include "recorder/process/run-state.h"

typedef struct {
  OpfRunState *run;
  GArray *watched;
  OpfDrain *drain;
  OpfRelay *relay;
  OpfRunControls requests;
  OpfRecordStatus status;
  guint64 now, begin, deadline, end, next_tick, status_time;
  guint64 last_thread_end, churn_until;
  guint n_ticks;
  guint32 pause; /* the span of the pause that is going on, or OPF_NONE */
  gboolean enabled;
  gboolean announced;
  gboolean stopped;      /* before the target's own end */
  gboolean ends_command; /* by a stop that the user asked for, and not by a failure */
  gboolean broker_died;
  gboolean lost_tracking;
} OpfLoop;

/* Starts on a run that is set up, and writes the first rows of its capture. */
void opf_loop_begin(OpfLoop *loop, OpfRunState *run);

/* Returns when the target has ended or the run is to stop, with the meters disabled. */
void opf_loop_record(OpfLoop *loop);

/* Takes what the rings hold. */
void opf_loop_drain(OpfLoop *loop);

/* Tells the client of the capture, once that is in place. */
void opf_loop_announce(OpfLoop *loop);

/* Writes the capture and sends the status. */
void opf_loop_update(OpfLoop *loop);

/* The run as it stands, without its outcome. */
OpfRun opf_loop_current_row(const OpfLoop *loop);

/* Queues all that is new, with `row` as the run. */
void opf_loop_write_capture(OpfLoop *loop, const OpfRun *row);

/* Whether reports of tasks or mappings were dropped. */
gboolean opf_loop_has_lost_track(const OpfLoop *loop);

/* The command, and what it started, as far as they are alive. */
GArray *opf_loop_launched_pids(const OpfLoop *loop);

void opf_loop_clear(OpfLoop *loop);
