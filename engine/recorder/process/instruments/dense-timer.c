#include "recorder/process/instruments/dense-timer.h"

#define SHORTEST_PERIOD (OPF_DENSE_PERIOD * 2 / 3)
#define LONGEST_PERIOD (OPF_DENSE_PERIOD * 4 / 3)
#define JUDGING_TIME (200 * OPF_NS_PER_MS)
#define VARYING_TIME (10 * OPF_NS_PER_MS)
#define RESTING_TIME (100 * OPF_NS_PER_MS)
#define FEWEST_THREADS 6
/* Short threads' part of the CPU time, above which it is turned on and below which off. */
#define WORTH_IT 0.2
#define NO_LONGER_WORTH_IT 0.08
/* Threads that were there before it was turned on gain nothing, and the recorder is starved. */
#define MOST_THREADS_A_CPU 16

OpfDenseTimer opf_dense_timer_new(OpfMeters *meters, OpfAccount *account)
{
  return (OpfDenseTimer){meters, account};
}

/* A thread keeps the period that it was born with. If all had the same one, threads that are alike
 * would all be sampled at the same few places. */
static void vary(OpfDenseTimer *timer, guint64 now)
{
  guint64 period = (guint64)g_random_int_range(SHORTEST_PERIOD, LONGEST_PERIOD);

  opf_meters_set_period(timer->meters, timer->meters->plan->dense_clock, period);
  timer->varied_at = now;
}

static void set_on(OpfDenseTimer *timer, gboolean is_on, guint64 now)
{
  if (is_on == timer->is_on)
    return;
  timer->is_on = is_on;
  opf_account_set_dense_period(timer->account, is_on ? LONGEST_PERIOD : 0);
  if (is_on)
    vary(timer, now);
  opf_meters_hold(timer->meters, timer->meters->plan->dense_clock, !is_on);
}

void opf_dense_timer_adjust(OpfDenseTimer *timer, guint64 now)
{
  const OpfPlan *plan = timer->meters->plan;
  OpfAccountTotals totals = opf_account_totals(timer->account);
  double share = (double)(totals.short_time - timer->before.short_time) /
                 (double)MAX(totals.cpu_time - timer->before.cpu_time, 1);
  gboolean is_due = now - timer->judged_at >= JUDGING_TIME;

  if (plan->dense_clock == OPF_NONE)
    return;
  if (now < timer->resting_until || totals.n_living > MOST_THREADS_A_CPU * plan->cpus->len ||
      (is_due && share < NO_LONGER_WORTH_IT))
    set_on(timer, FALSE, now);
  else if (totals.n_short - timer->before.n_short >= FEWEST_THREADS && share >= WORTH_IT)
    set_on(timer, TRUE, now);
  if (timer->is_on && now - timer->varied_at >= VARYING_TIME) {
    vary(timer, now);
    /* A thread that was being made when it was turned on may have been left out, and passes that
     * on. */
    opf_meters_hold(timer->meters, plan->dense_clock, FALSE);
  }
  if (is_due) {
    timer->before = totals;
    timer->judged_at = now;
  }
}

void opf_dense_timer_back_off(OpfDenseTimer *timer, guint64 now)
{
  timer->resting_until = now + RESTING_TIME;
}
