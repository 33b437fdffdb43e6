#include "recorder/process/pinned/detour.h"

#include "base/proc.h"

void opf_detour_init(OpfDetour *detour)
{
  if (sched_getaffinity(0, sizeof detour->allowed, &detour->allowed) != 0)
    CPU_ZERO(&detour->allowed);
  detour->used = detour->allowed;
}

static gboolean is_among(guint32 tid, const guint32 *tids, guint n_tids)
{
  for (guint i = 0; i < n_tids; i++)
    if (tids[i] == tid)
      return TRUE;
  return FALSE;
}

void opf_detour_avoid(OpfDetour *detour, const cpu_set_t *busy, const guint32 *staying,
                      guint n_staying)
{
  cpu_set_t left;

  CPU_AND(&left, &detour->allowed, busy);
  CPU_XOR(&left, &left, &detour->allowed);
  if (CPU_COUNT(&left) == 0)
    left = detour->allowed;
  if (CPU_EQUAL(&left, &detour->used))
    return;
  detour->used = left;

  g_autoptr(GArray) tids = opf_proc_list("/proc/self/task");
  for (guint i = 0; i < tids->len; i++)
    if (!is_among(g_array_index(tids, guint32, i), staying, n_staying))
      sched_setaffinity((pid_t)g_array_index(tids, guint32, i), sizeof left, &left);
}
