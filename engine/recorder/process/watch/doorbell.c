#include "recorder/process/watch/doorbell.h"

#include "recorder/process/proc.h"

#define QUIET_TIME (20 * OPF_NS_PER_MS)
/* With many threads arming is dear, and then takes at most one part in so many of the time. */
#define COST_DIVISOR 200
/* Preemptions ring it too. On a busy CPU the watcher's own waking is one. */
#define MOST_FALSE_ALARMS 8
#define COUNTING_TIME (10 * OPF_NS_PER_MS)
#define RESTING_TIME (200 * OPF_NS_PER_MS)

static void set_armed(OpfDoorbell *bell, gboolean is_armed)
{
  guint64 before = opf_now();

  bell->is_armed = is_armed;
  opf_meters_hold(bell->meters, bell->meters->plan->doorbell, !is_armed);
  bell->cost = opf_now() - before;
}

gboolean opf_doorbell_update(OpfDoorbell *bell, gboolean is_quiet, guint64 now)
{
  if (now - bell->counted_since >= COUNTING_TIME) {
    bell->counted_since = now;
    bell->n_false_alarms = 0;
  }
  bell->n_false_alarms += bell->is_armed && opf_rings_discard(bell->rings, OPF_RINGS_OF_DOORBELL);

  gboolean is_noisy = bell->n_false_alarms > MOST_FALSE_ALARMS;
  if (!is_quiet || is_noisy || bell->arms_at == 0) {
    if (bell->is_armed)
      set_armed(bell, FALSE);
    guint64 pause = MAX(is_noisy ? RESTING_TIME : QUIET_TIME,
                        MIN(bell->cost * COST_DIVISOR, OPF_NS_PER_SECOND));
    bell->arms_at = MAX(bell->arms_at, now + pause);
  }
  if (bell->is_armed || now < bell->arms_at)
    return FALSE;
  opf_rings_discard(bell->rings, OPF_RINGS_OF_DOORBELL);
  set_armed(bell, TRUE);
  return TRUE;
}
