#include "recorder/process/watch/dither.h"

#include "base/units.h"
#include "recorder/process/proc.h"

#define INTERVAL (25 * OPF_NS_PER_MS)
/* With many threads the steps are dear, and are then taken in this part of the time. */
#define COST_DIVISOR 500
/* Steps of the golden section spread over a circle more evenly than any others. */
#define SHIFT 0.382

OpfDither opf_dither_new(OpfMeters *meters, guint meter, guint64 now)
{
  guint64 period = opf_meter_clock_period(opf_plan_meter(meters->plan, meter));
  return (OpfDither){meters, meter, period, now + INTERVAL};
}

void opf_dither_step(OpfDither *dither)
{
  gboolean holds = dither->held_since == 0;
  guint64 before = opf_now();

  opf_meters_hold(dither->meters, dither->meter, holds);
  guint64 now = opf_now(), period = dither->period;
  if (holds) {
    dither->held_since = now;
    dither->cost = now - before;
    dither->owed = (dither->owed + (guint64)(SHIFT * (double)period)) % period;
    dither->due = now + dither->owed;
  } else {
    /* Waking is never quite on time, and the next shift makes up for that. */
    dither->owed = (dither->owed + period - (now - dither->held_since) % period) % period;
    dither->due = now + MAX(INTERVAL, MIN(dither->cost, now - before) * COST_DIVISOR);
    dither->held_since = 0;
  }
  dither->is_unconfirmed = !holds;
}

void opf_dither_postpone(OpfDither *dither, guint64 now)
{
  if (dither->held_since == 0)
    dither->due = MAX(dither->due, now + INTERVAL);
}

/* A thread that was being made just then may have been left out. */
void opf_dither_confirm(OpfDither *dither)
{
  if (dither->is_unconfirmed)
    opf_meters_hold(dither->meters, dither->meter, FALSE);
  dither->is_unconfirmed = FALSE;
}
