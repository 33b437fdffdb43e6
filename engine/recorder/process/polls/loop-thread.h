/* A thread that may run an event loop. This puts its sightings, switches and looks into one order
 * for timing/turns.h, and adds the slow turns to the profile. */
#pragma once

#include "recorder/process/polls/trapper.h"
#include "recorder/process/run-state.h"

typedef struct OpfLoopThread OpfLoopThread;

/* `run` and `trapper` must outlive it. */
OpfLoopThread *opf_loop_thread_new(OpfRunState *run, OpfTrapper *trapper, guint32 pid, guint32 tid);

/* Adds its last spans, up to `time` on the profile's clock, and frees it. */
void opf_loop_thread_finish(OpfLoopThread *thread, guint64 time);

/* Sets traps on the functions that it was seen in, and for a main thread on those that its process
 * may call. Fails without `error` if locked memory is short. */
gboolean opf_loop_thread_set_traps(OpfLoopThread *thread, const OpfPollPlaces *places,
                                   GError **error);

/* Whether it has been seen in a new function since its traps were set. */
gboolean opf_loop_thread_needs_other_traps(const OpfLoopThread *thread);

/* Whether it has polled at all. */
gboolean opf_loop_thread_has_polled(const OpfLoopThread *thread);

/* Call the first before the news of a drain, and the second after it. */
void opf_loop_thread_begin_drain(OpfLoopThread *thread);
void opf_loop_thread_end_drain(OpfLoopThread *thread, guint64 time);

void opf_loop_thread_hear_switch(OpfLoopThread *thread, guint64 time, OpfSwitch kind);
void opf_loop_thread_lose_switches(OpfLoopThread *thread);
void opf_loop_thread_see_wait(OpfLoopThread *thread, guint64 time, const OpfLook *look,
                              OpfStackId stack);
void opf_loop_thread_see_stack(OpfLoopThread *thread, guint64 time, OpfStackId stack);
