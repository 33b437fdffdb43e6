#include "perf/inference.h"

#include "base/clock.h"
#include "base/proc.h"
#include "base/units.h"
#include "perf/stack-reader.h"

#define N_THREADS 64
/* If a copy's last frames are still on the running program's stack, and so many of them differ, it
 * is taken to be the same call. */
#define DISTINCTIVE_OVERLAP 5
/* In a file, so many must be as in an earlier sample. */
#define JOINED_OVERLAP 4
/* While stacks lack their readings, records are asked for this often, and for this long. */
#define SHORTEST_PAUSE OPF_NS_PER_MS
#define HURRIED_FOR (30 * OPF_NS_PER_MS)
/* The first samples are asked for early, at growing intervals. */
#define HURRIED_START (50 * OPF_NS_PER_MS)
/* Reading running programs is paced to take one part in so many of the time. */
#define USUAL_TIME_SHARE 4
/* A small ring forces drains to come sooner. It then gets this part, and may save up this much. */
#define TIME_SHARE 2
#define MOST_SAVED_TIME (50 * OPF_NS_PER_MS)

typedef struct {
  guint32 tid;
  guint64 root_sp;    /* 0 if no whole stack has been seen */
  guint64 touched_at; /* when its unwritten pages were last read */
  gboolean was_cut;   /* in a file; its whole stacks are remembered from then on */
} Thread;

struct OpfInference {
  OpfUnwound *unwound;
  OpfDraft *draft;
  Thread threads[N_THREADS];
  OpfJoiner *joiner;
  GArray *joints;

  /* Only for live recordings. */
  guint64 started, hurried_until;
  guint64 next_look;
  guint64 paid_until; /* the moment at which the reading so far has been earned */
};

/* A way to read the program as it was some time after the sample. */
typedef struct {
  OpfReadMemory read;
  gpointer data;
  guint64 from, until; /* 0 for as long as the reading takes */
} LaterMemory;

OpfInference *opf_inference_new(OpfUnwound *unwound)
{
  OpfInference *inference = g_new(OpfInference, 1);

  *inference =
      (OpfInference){unwound, unwound->draft, .joiner = opf_joiner_new(),
                     .joints = g_array_new(FALSE, FALSE, sizeof(OpfJoint)), .started = opf_now()};
  return inference;
}

void opf_inference_free(OpfInference *inference)
{
  opf_joiner_free(inference->joiner);
  g_array_unref(inference->joints);
  g_free(inference);
}

guint64 opf_inference_due(const OpfInference *inference)
{
  guint64 now = opf_now();

  if (now < inference->hurried_until)
    return MAX(now + SHORTEST_PAUSE, MAX(inference->next_look, inference->paid_until));
  return inference->unwound->memory && now - inference->started < HURRIED_START
             ? now + MAX((now - inference->started) / 2, 2 * SHORTEST_PAUSE)
             : G_MAXUINT64;
}

static Thread *thread_of(OpfInference *inference)
{
  guint32 tid = inference->draft->tid;
  Thread *thread = &inference->threads[tid % N_THREADS];

  if (thread->tid != tid)
    *thread = (Thread){tid};
  return thread;
}

guint64 opf_inference_root_sp(OpfInference *inference)
{
  return thread_of(inference)->root_sp;
}

void opf_inference_forget_thread(OpfInference *inference, guint32 tid)
{
  if (inference->threads[tid % N_THREADS].tid == tid)
    inference->threads[tid % N_THREADS] = (Thread){tid};
}

/* Tells the joiner of the last attempt's frames, from `first` outwards. */
static void add_sight(OpfInference *inference, OpfSight sight, guint first)
{
  const OpfUnwound *unwound = inference->unwound;
  OpfStackId callers = OPF_NONE;

  g_array_set_size(inference->joints, unwound->n_frames - first);
  for (guint i = unwound->n_frames; i-- > first;) {
    g_array_index(inference->joints, OpfJoint, i - first) =
        (OpfJoint){unwound->frames[i].sp, unwound->frames[i].address, callers};
    if (i > first)
      callers = opf_draft_intern_frame(inference->draft, callers, opf_unwound_frame(unwound, i),
                                       unwound->n_frames - 1 - i);
  }
  opf_joiner_add(inference->joiner, inference->draft->tid, &sight,
                 (OpfJoint *)inference->joints->data, inference->joints->len);
}

static OpfJoint cut_of(const OpfStop *stop)
{
  return (OpfJoint){opf_stop_last_frame(stop)->sp, opf_stop_last_frame(stop)->address};
}

void opf_inference_note_whole(OpfInference *inference, const OpfUnwinder *unwinder,
                              const OpfStop *stop)
{
  const OpfDraft *draft = inference->draft;
  Thread *thread = thread_of(inference);

  thread->root_sp = unwinder->last_sp;
  if (unwinder->first_inferred != G_MAXUINT)
    return;
  if (thread->was_cut) {
    add_sight(inference, (OpfSight){draft->time, draft->time}, 0);
    opf_joiner_note_all(inference->joiner, draft->tid);
  } else if (stop && unwinder->n_frames > stop->n_frames) {
    OpfJoint cut = cut_of(stop);
    add_sight(inference, (OpfSight){draft->time, draft->time},
              stop->n_frames - stop->n_overlapping);
    opf_joiner_note(inference->joiner, draft->tid, &cut);
  }
}

static gboolean is_distinctive(const OpfStop *stop)
{
  guint n_distinct = 0;

  for (guint i = 0; i < stop->n_overlapping; i++) {
    guint twin = 0;
    while (stop->overlap[twin].address != stop->overlap[i].address)
      twin++;
    n_distinct += twin == i;
  }
  return n_distinct >= DISTINCTIVE_OVERLAP && stop->end == OPF_UNWIND_OUT_OF_STACK;
}

/* Unwinds again, with the last `n_checked` frames of the copy and all beyond them taken from
 * `memory`. */
static gboolean try_sight(OpfInference *inference, const OpfStackCopy *copy, const OpfStop *stop,
                          const LaterMemory *memory, guint n_checked)
{
  OpfUnwinder unwinder = {.read_stack = memory->read, .stack_data = memory->data};
  const OpfUnwoundFrame *checked = &stop->overlap[stop->n_overlapping - n_checked];
  guint64 sp = opf_registers_sp(&copy->registers);
  gsize trusted =
      stop->end == OPF_UNWIND_OUT_OF_STACK ? MIN(checked->sp - sp, copy->size) : copy->size;
  guint first = stop->n_frames - n_checked;

  if (opf_unwound_attempt(inference->unwound, &unwinder, copy, trusted, stop->room) !=
          OPF_UNWIND_ROOT ||
      unwinder.n_frames <= stop->n_frames)
    return FALSE;
  for (guint i = 0; i < n_checked; i++)
    if (unwinder.frames[first + i].address != checked[i].address)
      return FALSE;
  thread_of(inference)->root_sp = unwinder.last_sp;
  add_sight(
      inference,
      (OpfSight){memory->from, memory->until ?: opf_now(), n_checked > 1 && is_distinctive(stop)},
      first);
  return TRUE;
}

/* The more frames a sight has, the more of the samples around it can use it. */
static gboolean look(OpfInference *inference, const OpfStackCopy *copy, const OpfStop *stop,
                     const LaterMemory *memory)
{
  return try_sight(inference, copy, stop, memory, stop->n_overlapping) ||
         (stop->n_overlapping > 1 && try_sight(inference, copy, stop, memory, 1));
}

/* Returns FALSE if the thread cannot be read, as when it has ended. */
static gboolean look_at_running_program(OpfInference *inference, const OpfStackCopy *copy,
                                        const OpfStop *stop)
{
  const OpfDraft *draft = inference->draft;
  OpfLiveMemory *memory = inference->unwound->memory;
  OpfJoint cut = cut_of(stop);
  Thread *thread = thread_of(inference);
  guint64 now = opf_now(), sp = opf_registers_sp(&copy->registers);

  if (!draft->host->read_memory(draft->tid, sp, &(guint8){0}, 1))
    return FALSE;
  inference->hurried_until = now + HURRIED_FOR;
  if (opf_stack_copy_met_unwritten_page(copy, stop->end) && draft->time > thread->touched_at) {
    opf_live_memory_touch_stack(memory, draft->tid, sp);
    thread->touched_at = now;
  }
  if (!opf_joiner_has_seen(inference->joiner, draft->tid, draft->time, &cut) &&
      inference->paid_until < now + MOST_SAVED_TIME) {
    guint64 before = opf_read_clock(CLOCK_THREAD_CPUTIME_ID);
    opf_live_memory_begin_stack(memory, draft->tid);
    look(inference, copy, stop, &(LaterMemory){opf_live_memory_read_stack, memory, now});
    guint64 cost = opf_read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    inference->paid_until = MAX(inference->paid_until, now) + cost * TIME_SHARE;
    inference->next_look = now + cost * USUAL_TIME_SHARE;
  }
  return TRUE;
}

static OpfStackId find_live_callers(OpfInference *inference, const OpfStackCopy *copy,
                                    const OpfStop *stop, const OpfStillReading *reading)
{
  const OpfDraft *draft = inference->draft;
  OpfJoint cut = cut_of(stop);
  OpfStackEnd end;

  /* A reading that came late is still the closest look that there will be. */
  if (reading && !reading->is_proven &&
      opf_stack_reader_read(cut.sp, &(gsize){0}, (gpointer)reading))
    return look(
               inference, copy, stop,
               &(LaterMemory){opf_stack_reader_read, (gpointer)reading, draft->time, reading->time})
               ? opf_joiner_callers(inference->joiner, draft->tid, draft->time, &cut)
               : OPF_NONE;

  gboolean is_running = look_at_running_program(inference, copy, stop);
  if (reading && reading->is_proven &&
      opf_stack_reader_end(reading, thread_of(inference)->root_sp, &end))
    return opf_joiner_callers_above(inference->joiner, draft->tid, draft->time, &cut, &end,
                                    !is_running);
  return opf_joiner_callers(inference->joiner, draft->tid, draft->time, &cut);
}

/* A recursion looks the same under any caller, so only varied frames are joined. */
static OpfStackId find_earlier_callers(OpfInference *inference, const OpfStop *stop)
{
  OpfStackId callers = OPF_NONE;

  thread_of(inference)->was_cut = TRUE;
  if (!is_distinctive(stop))
    return OPF_NONE;
  for (guint i = stop->n_overlapping - JOINED_OVERLAP; i < stop->n_overlapping; i++) {
    OpfJoint joint = {stop->overlap[i].sp, stop->overlap[i].address};
    callers = opf_joiner_only_callers(inference->joiner, inference->draft->tid, &joint);
    if (callers == OPF_NONE)
      return OPF_NONE;
  }
  return callers;
}

OpfStackId opf_inference_callers(OpfInference *inference, const OpfStackCopy *copy,
                                 const OpfStop *stop, const OpfStillReading *reading)
{
  if (opf_unwind_may_go_on(stop->end) && inference->unwound->memory &&
      (copy->asked_size > 0 || stop->end == OPF_UNWIND_OTHER_STACK))
    return find_live_callers(inference, copy, stop, reading);
  return inference->draft->host->live ? OPF_NONE : find_earlier_callers(inference, stop);
}
