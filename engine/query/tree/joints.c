#include "query/tree/joints.h"

#include "model/shortener.h"
#include "query/work.h"

#define DIGIT_BITS 11
#define N_DIGITS (1U << DIGIT_BITS)

static GArray *find_runs(const OpfProfile *profile)
{
  GArray *runs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OpfStackRun)), 1);

  for (OpfStackId stack = 0; stack < profile->n_stacks; stack++)
    if (profile->stacks[stack].parent + 1 != stack)
      g_array_append_vals(runs, &(OpfStackRun){stack + 1}, 1);
  return runs;
}

static gsize list_samples(const OpfFilter *filter, OpfJoint *joints)
{
  const OpfProfile *whole = opf_profile_whole(filter->profile);
  gsize length = 0;

  for (const OpfSource *source = filter->sources; source < filter->sources + filter->n_sources;
       source++) {
    const OpfSamples *samples = &whole->samples[source->event];
    for (gsize i = source->first; i < source->end; i++)
      if (opf_filter_passes(filter, source, i))
        joints[length++] =
            (OpfJoint){opf_samples_stack(samples, i) + 1,
                       opf_source_state(source, i),
                       {opf_filter_weight(filter, source, i), opf_samples_count(samples, i)}};
  }
  return length;
}

/* A radix sort, which takes `joints`. */
static OpfJoint *sort_joints(OpfJoint *joints, gsize length, guint64 last_place)
{
  g_autofree OpfJoint *spare = OPF_NEW_LARGE(OpfJoint, length);

  for (guint shift = 0; last_place >> shift > 0; shift += DIGIT_BITS) {
    gsize starts[N_DIGITS + 1] = {0};
    OpfJoint *sorted = spare;

    for (gsize i = 0; i < length; i++)
      starts[(joints[i].place >> shift) % N_DIGITS + 1]++;
    for (guint digit = 0; digit < N_DIGITS; digit++)
      starts[digit + 1] += starts[digit];
    for (gsize i = 0; i < length; i++)
      sorted[starts[(joints[i].place >> shift) % N_DIGITS]++] = joints[i];
    spare = joints;
    joints = sorted;
  }
  return joints;
}

static OpfCost total_of_run(const OpfJointSums *sums, guint32 index)
{
  const OpfStackRun *run = &sums->runs[index];
  return run->first_joint < run[1].first_joint ? sums->totals[run->first_joint] : (OpfCost){0};
}

/* Goes backward, as a run starts from an earlier one. */
static void add_up(OpfJointSums *sums, guint32 n_runs)
{
  guint32 next = sums->runs[n_runs].first_joint;

  for (guint32 run = n_runs; run-- > 0;) {
    OpfCost total = {0};
    while (next > 0 && sums->joints[next - 1].place >= sums->runs[run].start) {
      OpfJoint *joint = &sums->joints[--next];
      if (joint->what >= OPF_N_THREAD_STATES)
        joint->cost = total_of_run(sums, joint->what - OPF_N_THREAD_STATES);
      opf_cost_add(&total, joint->cost);
      sums->totals[next] = total;
    }
    sums->runs[run].first_joint = next;
  }
}

OpfJointSums opf_joint_sums(const OpfFilter *filter)
{
  const OpfProfile *whole = opf_profile_whole(filter->profile);
  GArray *runs = find_runs(whole);
  guint32 n_runs = runs->len;
  gsize room = n_runs;

  for (guint i = 0; i < filter->n_sources; i++)
    room += filter->sources[i].end - filter->sources[i].first;

  OpfJoint *joints = OPF_NEW_LARGE(OpfJoint, room);
  gsize n_joints = list_samples(filter, joints);
  for (guint32 run = 1; run < n_runs; run++) {
    OpfStackId first = g_array_index(runs, OpfStackRun, run).start - 1;
    joints[n_joints++] = (OpfJoint){whole->stacks[first].parent + 1, OPF_N_THREAD_STATES + run};
  }
  g_array_append_vals(runs, &(OpfStackRun){whole->n_stacks + 1, (guint32)n_joints}, 1);

  OpfJointSums sums = {(OpfStackRun *)g_array_free(runs, FALSE),
                       sort_joints(joints, n_joints, whole->n_stacks)};
  sums.totals = OPF_NEW_LARGE(OpfCost, n_joints);
  add_up(&sums, n_runs);
  return sums;
}

void opf_joint_sums_clear(OpfJointSums *sums)
{
  g_free(sums->runs);
  g_free(sums->joints);
  g_free(sums->totals);
}
