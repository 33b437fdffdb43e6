#include "perf/joiner.h"

#include "base/column.h"
#include "base/id-map.h"
#include "base/units.h"

#define N_THREADS 64
#define MOST_HISTORIES 100000
/* A long pause between two sights says little about what happened in it. */
#define LONGEST_WATCH (100 * OPF_NS_PER_MS)
/* Changes that are assumed beside those that were seen, so that a short watch proves nothing. */
#define UNSEEN_CHANGES 0.7
/* The most changes of callers that may be expected between the two sights around a sample. Both
 * agree wrongly only after two changes. */
#define MOST_EXPECTED_CHANGES 0.2
/* The frames on a signal's or Go's system stack come first, and are out of order. */
#define UNORDERED_JOINTS 256

typedef struct {
  guint64 time;     /* 0 if there is none */
  OpfColumn joints; /* OpfJoint */
  gboolean is_distinctive;
} Sight;

typedef struct {
  guint32 tid;
  Sight earlier, later;
} Thread;

/* What has been seen of the callers of one frame. */
typedef struct {
  OpfStackId callers;
  guint32 n_changes;
  guint64 last_time, watched_for;
} History;

struct OpfJoiner {
  Thread threads[N_THREADS];
  OpfIdMap keys;
  OpfColumn histories;
};

OpfJoiner *opf_joiner_new(void)
{
  return g_new0(OpfJoiner, 1);
}

static void forget_histories(OpfJoiner *joiner)
{
  opf_id_map_clear(&joiner->keys);
  opf_column_clear(&joiner->histories);
}

void opf_joiner_free(OpfJoiner *joiner)
{
  for (guint i = 0; i < N_THREADS; i++) {
    opf_column_clear(&joiner->threads[i].earlier.joints);
    opf_column_clear(&joiner->threads[i].later.joints);
  }
  forget_histories(joiner);
  g_free(joiner);
}

static Thread *thread_of(OpfJoiner *joiner, guint32 tid)
{
  Thread *thread = &joiner->threads[tid % N_THREADS];

  if (thread->tid != tid) {
    thread->tid = tid;
    thread->earlier.time = thread->later.time = 0;
  }
  return thread;
}

static gboolean is_same_frame(const OpfJoint *a, const OpfJoint *b)
{
  return a->sp == b->sp && a->address == b->address;
}

static OpfStackId callers_in(const Sight *sight, const OpfJoint *cut)
{
  const OpfJoint *joints = sight->joints.data;
  gsize length = sight->time ? sight->joints.length : 0, low = 0, high = length;

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if (joints[middle].sp < cut->sp)
      low = middle + 1;
    else
      high = middle;
  }
  if (low < length && is_same_frame(&joints[low], cut))
    return joints[low].callers;
  for (gsize i = 0; i < MIN(length, UNORDERED_JOINTS); i++)
    if (is_same_frame(&joints[i], cut))
      return joints[i].callers;
  return OPF_NONE;
}

static guint64 key_of(guint32 tid, const OpfJoint *joint)
{
  return opf_hash_mix(opf_hash_mix(joint->sp + tid) ^ joint->address);
}

/* Notes that a frame had these callers at `time`. */
static const History *note(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *joint)
{
  guint64 key = key_of(tid, joint);

  if (joiner->histories.length == MOST_HISTORIES)
    forget_histories(joiner);
  guint32 index = opf_id_map_get(&joiner->keys, key);
  if (index == OPF_NONE) {
    index = (guint32)joiner->histories.length;
    opf_id_map_set(&joiner->keys, key, index);
    OPF_COLUMN_PUSH(&joiner->histories, History, ((History){joint->callers, 0, time}));
  }
  History *history = (History *)joiner->histories.data + index;
  if (time > history->last_time) {
    history->n_changes += history->callers != joint->callers;
    history->watched_for += MIN(time - history->last_time, LONGEST_WATCH);
    history->callers = joint->callers;
    history->last_time = time;
  }
  return history;
}

void opf_joiner_add(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *joints,
                    guint n_joints, gboolean is_distinctive)
{
  Thread *thread = thread_of(joiner, tid);
  Sight sight = thread->earlier;

  thread->earlier = thread->later;
  sight.time = time;
  sight.is_distinctive = is_distinctive;
  sight.joints.length = 0;
  for (guint i = 0; i < n_joints; i++)
    OPF_COLUMN_PUSH(&sight.joints, OpfJoint, joints[i]);
  thread->later = sight;
}

gboolean opf_joiner_has_seen(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *cut)
{
  const Sight *later = &thread_of(joiner, tid)->later;
  return later->time >= time && callers_in(later, cut) != OPF_NONE;
}

OpfStackId opf_joiner_callers(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *cut)
{
  const Thread *thread = thread_of(joiner, tid);
  OpfJoint before = *cut, after = *cut;

  before.callers = callers_in(&thread->earlier, cut);
  after.callers = thread->later.time >= time ? callers_in(&thread->later, cut) : OPF_NONE;
  if (after.callers == OPF_NONE)
    return OPF_NONE;
  if (before.callers != OPF_NONE)
    note(joiner, tid, thread->earlier.time, &before);
  const History *history = note(joiner, tid, thread->later.time, &after);
  if (before.callers != OPF_NONE && before.callers != after.callers)
    return OPF_NONE;

  /* With one sight, a single change is enough to mislead. */
  gboolean is_between = before.callers != OPF_NONE && thread->earlier.time <= time;
  guint64 gap = thread->later.time - (is_between ? thread->earlier.time : time);
  double changes = history->n_changes + (thread->later.is_distinctive ? 0 : UNSEEN_CHANGES);
  double allowed = is_between ? MOST_EXPECTED_CHANGES : MOST_EXPECTED_CHANGES / 20;
  return changes * (double)gap <= allowed * (double)history->watched_for ? after.callers : OPF_NONE;
}

/* The outer frames are mostly those of the sight before. */
void opf_joiner_note_all(OpfJoiner *joiner, guint32 tid)
{
  const Thread *thread = thread_of(joiner, tid);
  const OpfJoint *joints = thread->later.joints.data, *earlier = thread->earlier.joints.data;
  gsize length = thread->later.joints.length;
  gsize n_earlier = thread->earlier.time ? thread->earlier.joints.length : 0;

  while (length > 0 && n_earlier > 0 &&
         is_same_frame(&joints[length - 1], &earlier[n_earlier - 1]) &&
         joints[length - 1].callers == earlier[n_earlier - 1].callers) {
    length--;
    n_earlier--;
  }
  for (gsize i = 0; i < length; i++)
    note(joiner, tid, thread->later.time, &joints[i]);
}

OpfStackId opf_joiner_only_callers(const OpfJoiner *joiner, guint32 tid, const OpfJoint *cut)
{
  guint32 index = opf_id_map_get(&joiner->keys, key_of(tid, cut));
  const History *history =
      index == OPF_NONE ? NULL : (const History *)joiner->histories.data + index;

  return history && history->n_changes == 0 ? history->callers : OPF_NONE;
}
