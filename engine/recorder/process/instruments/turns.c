/* Warns of sampled events that took turns on the processor's counters. Counts are scaled up for the
 * turns that they missed, but samples are stored before that share is known. */
#include <unistd.h>

#include "recorder/process/instruments/instrument.h"

#define NOTABLE_SHARE_RUNNING 0.95

/* `lost` comes only from newer kernels. */
typedef struct {
  guint64 value, enabled, running, lost;
} Reading;

/* A thread's events on several CPUs are all enabled for the same time, and share the running. */
static double share_running(const OpfMeters *meters, guint meter)
{
  guint64 enabled = 0, running = 0, enabled_for_thread = 0;
  guint32 tid = OPF_NONE;
  Reading reading;

  for (guint i = 0; i < meters->events->len; i++) {
    const OpfOpenEvent *event = opf_meters_event(meters, i);
    if (event->meter != meter ||
        read(event->fd, &reading, sizeof reading) < (gssize)offsetof(Reading, lost))
      continue;
    if (event->tid != tid || tid == OPF_NONE)
      enabled_for_thread = 0;
    tid = event->tid;
    running += reading.running;
    enabled += reading.enabled - MIN(reading.enabled, enabled_for_thread);
    enabled_for_thread = MAX(enabled_for_thread, reading.enabled);
  }
  return enabled > 0 ? (double)running / (double)enabled : 1;
}

/* For a thread, time on a CPU that is left out looks just like a missed turn. */
static gboolean can_tell_turns(const OpfPlan *plan, const OpfMeter *meter)
{
  const OpfParsedEvent *event = meter->event;
  gboolean on_some_cpus = plan->options->cpus || meter->unusable ||
                          (event->n_encodings == 1 && event->encodings[0].cpus);
  return (event->flags & OPF_PARSED_HARDWARE) && (opf_plan_watches_cpus(plan) || !on_some_cpus);
}

static void stop(gpointer self)
{
  const OpfRunState *run = self;
  const OpfPlan *plan = run->meters->plan;

  for (guint i = 0; i < plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    if (meter->role != OPF_METER_SAMPLES || !can_tell_turns(plan, meter))
      continue;
    double share = share_running(run->meters, i);
    if (share < NOTABLE_SHARE_RUNNING)
      opf_builder_warn(run->builder, meter->event->name, "took-turns %u %s",
                       (guint)(100 * share + 0.5), meter->event->name);
  }
}

const OpfInstrument opf_turns_instrument = {.stop = stop};
