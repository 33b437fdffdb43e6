#include "account/crowd.h"

#include "perf/marks.h"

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

static OpfStackId mark_as_inferred(OpfBuilder *builder, OpfStackId stack)
{
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(OpfFrameId));
  OpfMarks marks;

  while (stack != OPF_NONE) {
    const OpfStack *row = opf_builder_row(builder, OPF_TABLE_STACKS, stack);
    g_array_append_val(frames, row->frame);
    stack = row->parent;
  }
  opf_marks_init(&marks, builder);
  stack = opf_builder_stack(builder, OPF_NONE, opf_marks_inferred(&marks));
  for (guint i = frames->len; i-- > 0;)
    stack = opf_builder_stack(builder, stack, g_array_index(frames, OpfFrameId, i));
  return stack;
}

void opf_crowd_stand_in(OpfCrowd *crowd, OpfCpuTime *time, const OpfCpuOutput *output, guint64 now)
{
  while (crowd->n_ticks >= FEWEST_TICKS && time->lost > 0) {
    OpfStackId stack = crowd->recent[crowd->n_lent++ % MIN(crowd->n_ticks, OPF_N_RECENT_TICKS)];
    opf_cpu_time_pay_lost(
        time, output, stack == OPF_NONE ? stack : mark_as_inferred(output->builder, stack), now);
  }
}

void opf_crowd_free(OpfCrowd *crowd)
{
  g_free(crowd->recent);
  g_free(crowd);
}
