#include "account/crowd.h"

/* So many threads of one process are a pool, as a rule, and do the same. */
#define SMALLEST_CROWD 64
#define FEWEST_TICKS 16

void opf_crowd_add_ticks(OpfCrowd *crowd, OpfStackId stack, guint64 n_ticks)
{
  if (crowd->most_living < SMALLEST_CROWD)
    return;
  if (!crowd->recent)
    crowd->recent = g_new(OpfStackId, OPF_N_RECENT_TICKS);
  for (guint64 i = 0; i < MIN(n_ticks, OPF_N_RECENT_TICKS); i++)
    crowd->recent[crowd->n_ticks++ % OPF_N_RECENT_TICKS] = stack;
}

void opf_crowd_stand_in(OpfCrowd *crowd, OpfCpuTime *time, const OpfCpuOutput *output, guint64 now)
{
  while (crowd->n_ticks >= FEWEST_TICKS && time->lost > 0) {
    OpfStackId stack = crowd->recent[crowd->n_lent++ % MIN(crowd->n_ticks, OPF_N_RECENT_TICKS)];
    opf_cpu_time_pay_lost(time, output, stack, now);
  }
}

void opf_crowd_free(OpfCrowd *crowd)
{
  g_free(crowd->recent);
  g_free(crowd);
}
