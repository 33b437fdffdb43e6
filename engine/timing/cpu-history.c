#include "timing/cpu-history.h"

/* The share that a stretch has of the time since it began. */
static double importance(const OpfCpuHistory *history, guint index, guint64 now)
{
  guint64 start = history->past[index].start;
  return now > start ? (double)(history->past[index].end - start) / (double)(now - start) : 0;
}

void opf_cpu_history_switch(OpfCpuHistory *history, guint64 time, guint32 previous, guint32 tid)
{
  guint least = 0;

  /* Records were lost, or this is the first. */
  if (!history->since || history->tid != previous)
    *history = (OpfCpuHistory){.since = 1};
  for (guint i = 1; i < OPF_N_STRETCHES; i++)
    if (importance(history, i, time) < importance(history, least, time))
      least = i;
  history->past[least].start = history->since;
  history->past[least].end = history->since = MAX(time, history->since);
  history->past[least].tid = previous;
  history->tid = tid;
}

guint32 opf_cpu_history_occupant(const OpfCpuHistory *history, guint64 from)
{
  guint64 longest = 0;
  guint32 occupant = OPF_NONE;

  for (guint i = 0; i < OPF_N_STRETCHES; i++) {
    guint64 length = 0;

    for (guint k = 0; k < OPF_N_STRETCHES; k++)
      if (history->past[k].tid == history->past[i].tid && history->past[k].end > from)
        length += history->past[k].end - MAX(history->past[k].start, from);
    if (length > longest) {
      longest = length;
      occupant = history->past[i].tid;
    }
  }
  return occupant;
}
