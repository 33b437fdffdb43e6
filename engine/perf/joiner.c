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
#define MOST_EXPECTED_CHANGES 0.1
/* With one sight, a single change is enough to mislead. */
#define MOST_EXPECTED_CHANGES_AFTER 0.003
/* Where the stack's end is known, two sights may be this much further apart than its other callers
 * have been watched. */
#define FIRST_GAP (10 * OPF_NS_PER_MS)
/* The frames on a signal's or Go's system stack come first, and are out of order. */
#define UNORDERED_JOINTS 256

typedef struct {
  guint64 time; /* at which it began; 0 if there is none */
  guint64 until;
  OpfColumn joints; /* OpfJoint */
  gboolean is_distinctive;
  guint64 noted; /* the key of the last frame whose history it was added to */
} Sight;

typedef struct {
  guint32 tid;
  Sight earlier, later;
  Sight ahead; /* one of the running program, while those of older samples are still coming in */
  gboolean changes_within; /* callers have been seen to change while the stack's end did not */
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
    opf_column_clear(&joiner->threads[i].ahead.joints);
  }
  forget_histories(joiner);
  g_free(joiner);
}

static Thread *thread_of(OpfJoiner *joiner, guint32 tid)
{
  Thread *thread = &joiner->threads[tid % N_THREADS];

  if (thread->tid != tid) {
    thread->tid = tid;
    thread->earlier.time = thread->later.time = thread->ahead.time = 0;
    thread->changes_within = FALSE;
  }
  return thread;
}

static void swap_sights(Sight *a, Sight *b)
{
  Sight kept = *a;

  *a = *b;
  *b = kept;
}

/* The thread, with a later sight from `time` or after if there is any. */
static Thread *thread_at(OpfJoiner *joiner, guint32 tid, guint64 time)
{
  Thread *thread = thread_of(joiner, tid);

  if (thread->later.time < time && thread->ahead.time >= time) {
    swap_sights(&thread->earlier, &thread->later);
    swap_sights(&thread->later, &thread->ahead);
    thread->ahead.time = 0;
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

/* The history of a frame, which begins with `joint` at `time` if it has none. */
static History *history_of(OpfJoiner *joiner, guint64 key, guint64 time, const OpfJoint *joint)
{
  if (joiner->histories.length == MOST_HISTORIES)
    forget_histories(joiner);
  guint32 index = opf_id_map_get(&joiner->keys, key);
  if (index == OPF_NONE) {
    index = (guint32)joiner->histories.length;
    opf_id_map_set(&joiner->keys, key, index);
    OPF_COLUMN_PUSH(&joiner->histories, History, ((History){joint->callers, 0, time}));
  }
  return (History *)joiner->histories.data + index;
}

/* Notes that a frame had these callers in `sight`. */
static const History *note(OpfJoiner *joiner, guint32 tid, Sight *sight, const OpfJoint *joint)
{
  guint64 key = key_of(tid, joint);
  History *history = history_of(joiner, key, sight->time, joint);

  if (sight->noted != key) {
    history->n_changes += history->callers != joint->callers;
    if (sight->time > history->last_time)
      history->watched_for += MIN(sight->time - history->last_time, LONGEST_WATCH);
    history->callers = joint->callers;
    history->last_time = MAX(history->last_time, sight->time);
  }
  sight->noted = key;
  return history;
}

void opf_joiner_add(OpfJoiner *joiner, guint32 tid, const OpfSight *seen, const OpfJoint *joints,
                    guint n_joints)
{
  Thread *thread = thread_of(joiner, tid);
  Sight *sight = &thread->later;

  swap_sights(sight, seen->from < sight->time ? &thread->ahead : &thread->earlier);
  *sight = (Sight){seen->from, seen->until, sight->joints, seen->is_distinctive};
  sight->joints.length = 0;
  for (guint i = 0; i < n_joints; i++)
    OPF_COLUMN_PUSH(&sight->joints, OpfJoint, joints[i]);
}

gboolean opf_joiner_has_seen(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *cut)
{
  const Sight *later = &thread_at(joiner, tid, time)->later;
  return later->time >= time && callers_in(later, cut) != OPF_NONE;
}

/* Returns the frame's history, or NULL if the later sight lacks it. */
static const History *note_sights(OpfJoiner *joiner, Thread *thread, const OpfJoint *cut)
{
  OpfJoint before = {cut->sp, cut->address, callers_in(&thread->earlier, cut)};
  OpfJoint after = {cut->sp, cut->address, callers_in(&thread->later, cut)};

  if (before.callers != OPF_NONE)
    note(joiner, thread->tid, &thread->earlier, &before);
  return after.callers == OPF_NONE ? NULL : note(joiner, thread->tid, &thread->later, &after);
}

/* Whether the two sights differ only further in than a reader's look at the stack's end reaches. */
static gboolean differ_only_within(const Thread *thread, const OpfJoint *cut)
{
  OpfStackId before = callers_in(&thread->earlier, cut), after = callers_in(&thread->later, cut);
  const OpfJoint *joints = thread->later.joints.data;

  if (before == OPF_NONE || after == OPF_NONE || before == after)
    return FALSE;
  gsize last = thread->later.joints.length - 1, index = last;
  while (index > 0 && joints[last].sp - joints[index].sp < OPF_STACK_END_BYTES / 2)
    index--;
  return callers_in(&thread->earlier, &joints[index]) == joints[index].callers;
}

void opf_joiner_note(OpfJoiner *joiner, guint32 tid, const OpfJoint *cut)
{
  Thread *thread = thread_of(joiner, tid);

  thread->changes_within |= differ_only_within(thread, cut);
  note_sights(joiner, thread, cut);
}

OpfStackId opf_joiner_callers(OpfJoiner *joiner, guint32 tid, guint64 time, const OpfJoint *cut)
{
  Thread *thread = thread_at(joiner, tid, time);
  const History *history = thread->later.time >= time ? note_sights(joiner, thread, cut) : NULL;
  OpfStackId before = callers_in(&thread->earlier, cut), after = callers_in(&thread->later, cut);

  if (!history || (before != OPF_NONE && before != after))
    return OPF_NONE;
  gboolean is_between = before != OPF_NONE && thread->earlier.until <= time;
  guint64 gap = thread->later.until - (is_between ? thread->earlier.time : time);
  double changes = history->n_changes + (thread->later.is_distinctive ? 0 : UNSEEN_CHANGES);
  double allowed = is_between ? MOST_EXPECTED_CHANGES : MOST_EXPECTED_CHANGES_AFTER;
  return changes * (double)gap <= allowed * (double)history->watched_for ? after : OPF_NONE;
}

/* On every machine the low half of a return address is somewhere in the frame that was called. A
 * signal leaves the address itself, and not the one after. */
static gboolean holds_return(const OpfStackEnd *end, guint64 callee_sp, const OpfJoint *caller)
{
  guint32 word;

  for (guint64 at = MIN(caller->sp - end->address, end->size);
       at >= callee_sp - end->address + sizeof word; at -= sizeof word) {
    memcpy(&word, end->bytes + at - sizeof word, sizeof word);
    if (word - (guint32)caller->address <= 1)
      return TRUE;
  }
  return FALSE;
}

static OpfStackId callers_if_end_fits(const Sight *sight, const OpfJoint *cut,
                                      const OpfStackEnd *end)
{
  OpfStackId callers = callers_in(sight, cut);
  const OpfJoint *joints = sight->joints.data;

  if (callers == OPF_NONE)
    return OPF_NONE;
  const OpfJoint *caller = &joints[sight->joints.length - 1];
  if (caller->sp - end->address > end->size)
    return OPF_NONE;
  for (gsize i = sight->joints.length - 1; i-- > 0 && joints[i].sp - end->address <= end->size;) {
    /* A function that left by a jump has no frame, and is given an odd place. */
    if (joints[i].sp % 2 != 0)
      continue;
    if (!holds_return(end, joints[i].sp, caller))
      return OPF_NONE;
    caller = &joints[i];
  }
  return callers;
}

OpfStackId opf_joiner_callers_above(OpfJoiner *joiner, guint32 tid, guint64 time,
                                    const OpfJoint *cut, const OpfStackEnd *end, gboolean is_last)
{
  Thread *thread = thread_at(joiner, tid, time);
  OpfStackId before = callers_if_end_fits(&thread->earlier, cut, end);
  OpfStackId after = callers_if_end_fits(&thread->later, cut, end);
  const History *history = note_sights(joiner, thread, cut);

  thread->changes_within |= differ_only_within(thread, cut);
  if (thread->changes_within)
    return after == OPF_NONE ? OPF_NONE : opf_joiner_callers(joiner, tid, time, cut);
  if (!history || (thread->later.time < time && !is_last))
    return OPF_NONE;
  guint64 gap = MAX(thread->later.until, time) - MIN(thread->earlier.time ?: time, time);
  return gap > history->watched_for + FIRST_GAP ? OPF_NONE : after != OPF_NONE ? after : before;
}

/* The outer frames are mostly those of the sight before. */
void opf_joiner_note_all(OpfJoiner *joiner, guint32 tid)
{
  Thread *thread = thread_of(joiner, tid);
  const OpfJoint *joints = thread->later.joints.data, *earlier = thread->earlier.joints.data;
  gsize length = thread->later.joints.length;
  gsize n_earlier = thread->earlier.time ? thread->earlier.joints.length : 0;

  while (length > 0 && n_earlier > 0 &&
         is_same_frame(&joints[length - 1], &earlier[n_earlier - 1]) &&
         joints[length - 1].callers == earlier[n_earlier - 1].callers) {
    length--;
    n_earlier--;
  }
  for (gsize i = 0; i < length && joiner->keys.slots; i++)
    __builtin_prefetch(
        &joiner->keys.slots[opf_hash_mix(key_of(tid, &joints[i])) & joiner->keys.mask]);
  for (gsize i = 0; i < length; i++)
    note(joiner, tid, &thread->later, &joints[i]);
}

OpfStackId opf_joiner_only_callers(const OpfJoiner *joiner, guint32 tid, const OpfJoint *cut)
{
  guint32 index = opf_id_map_get(&joiner->keys, key_of(tid, cut));
  const History *history =
      index == OPF_NONE ? NULL : (const History *)joiner->histories.data + index;

  return history && history->n_changes == 0 ? history->callers : OPF_NONE;
}
