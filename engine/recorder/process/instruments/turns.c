/* Warns of sampled events that took turns on the processor's counters. Counts are scaled up for the
 * turns that they missed, but samples are stored before that share is known. */
#include "recorder/process/instruments/instrument.h"

#define NOTABLE_SHARE_RUNNING 0.95

static void stop(gpointer self)
{
  const OpfRunState *run = self;
  const OpfPlan *plan = run->meters->plan;

  for (guint i = 0; i < plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(plan, i);
    if (meter->role != OPF_METER_SAMPLES || !opf_meters_take_turns(run->meters, i))
      continue;
    OpfMeterReading total = opf_meters_read(run->meters, i, NULL, NULL);
    double share = total.enabled > 0 ? (double)total.running / (double)total.enabled : 1;
    if (share < NOTABLE_SHARE_RUNNING)
      opf_builder_warn(run->builder, meter->event->name, "took-turns %u %s",
                       (guint)(100 * share + 0.5), meter->event->name);
  }
}

const OpfInstrument opf_turns_instrument = {.stop = stop};
