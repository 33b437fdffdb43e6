#include "state/boot-moments.h"

/* `unit` and `program` may be NULL, for any. */
static void show(OpfState *state, const char *unit, const char *program, guint64 start, guint64 end)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(OpfThreadId));

  for (OpfThreadId id = 0; unit && id < profile->n_threads; id++) {
    const OpfProcess *process = &profile->processes[profile->threads[id].process];
    if (g_str_equal(process->unit, unit) && (!program || g_str_equal(process->name, program)))
      g_array_append_val(threads, id);
  }
  /* The waits of a whole system are mostly those of idle daemons. */
  if (threads->len > 0 && opf_has_wall_clock(profile))
    opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  opf_query_set_ids(query, OPF_SET_THREADS, (const guint32 *)threads->data, threads->len);
  query->from = start - MIN(profile->start, start);
  query->to = MAX(end - MIN(profile->start, end), query->from + 1);
  query->separation = program ? OPF_SEPARATE_NONE : OPF_SEPARATE_THREAD_NAME;
  opf_state_set_query(state, query);
  opf_state_select(state, OPF_NONE);
}

void opf_boot_moments_show_unit(OpfState *state, const OpfSpan *unit)
{
  show(state, unit->name, NULL, unit->start, unit->end);
}

gboolean opf_boot_moments_show_step(OpfState *state, const OpfBootStep *step)
{
  OpfProcessId process = step->activity.process;
  gboolean is_explained = process != OPF_NONE;

  show(state, opf_boot_step_unit(step),
       is_explained ? opf_state_get_profile(state)->processes[process].name : NULL, step->start,
       step->end);
  return is_explained;
}
