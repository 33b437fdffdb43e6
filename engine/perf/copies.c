#include "perf/copies.h"

#include "base/limits.h"
#include "base/units.h"
#include "perf/joiner.h"
#include "perf/live-memory.h"
#include "perf/stack-reader.h"

#define FIRST_CAPACITY 4096
#define N_THREADS 64
/* If so many of a copy's last frames are still on the running program's stack, and so many of them
 * differ, it is taken to be the same call. */
#define OVERLAP 8
#define DISTINCTIVE_OVERLAP 5
/* In a file, so many must be as in an earlier sample. */
#define JOINED_OVERLAP 4
/* While stacks outgrow their copies, records are asked for this often, and for this long. */
#define SHORTEST_PAUSE OPF_NS_PER_MS
#define HURRIED_FOR (30 * OPF_NS_PER_MS)
/* The first samples are asked for early, at growing intervals. */
#define HURRIED_START (50 * OPF_NS_PER_MS)
/* Reading running programs gets one part in so many of the time, and may save up this much. */
#define TIME_SHARE 4
#define MOST_SAVED_TIME (50 * OPF_NS_PER_MS)
/* The kernel shortens the largest copies by up to this much, to fit them into a record. */
#define RECORD_OVERHEAD (2 * OPF_KIB)
/* A stack that fills one part in so many of its copy may soon outgrow it. */
#define NEARLY_DEEP_DIVISOR 2
/* The saved registers lie within this much of the frame that a signal has pushed. */
#define LARGEST_SIGNAL_FRAME OPF_KIB

typedef struct {
  guint32 tid;
  guint64 root_sp;    /* 0 if no whole stack has been seen */
  guint64 touched_at; /* when its unwritten pages were last read */
  gboolean was_cut;   /* in a file; its whole stacks are remembered from then on */
} Thread;

struct OpfCopies {
  OpfDraft *draft;
  OpfUnwoundFrame *frames;
  guint capacity;
  Thread threads[N_THREADS];
  OpfJoiner *joiner;
  GArray *joints;

  /* Only for live recordings. */
  OpfLiveMemory *memory;
  GHashTable *deep_programs; /* the names of those whose stacks have outgrown their copies */
  guint64 started, hurried_until;
  guint64 paid_until; /* the moment at which the reading so far has been earned */
};

/* Where unwinding a copy stopped. */
typedef struct {
  OpfUnwindEnd end;
  guint64 unread;
  guint room, n_frames, n_overlapping;
  OpfUnwoundFrame overlap[OVERLAP]; /* the last frames */
} Stop;

OpfCopies *opf_copies_new(OpfDraft *draft)
{
  OpfCopies *copies = g_new0(OpfCopies, 1);

  copies->draft = draft;
  copies->capacity = FIRST_CAPACITY;
  copies->frames = g_new(OpfUnwoundFrame, copies->capacity);
  copies->joiner = opf_joiner_new();
  copies->joints = g_array_new(FALSE, FALSE, sizeof(OpfJoint));
  copies->deep_programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  if (draft->host->read_memory) {
    copies->memory = opf_live_memory_new(draft->host);
    copies->started = opf_live_memory_now();
  }
  return copies;
}

void opf_copies_free(OpfCopies *copies)
{
  g_clear_pointer(&copies->memory, opf_live_memory_free);
  opf_joiner_free(copies->joiner);
  g_array_unref(copies->joints);
  g_hash_table_unref(copies->deep_programs);
  g_free(copies->frames);
  g_free(copies);
}

guint64 opf_copies_due(const OpfCopies *copies)
{
  guint64 now = opf_live_memory_now();

  if (now < copies->hurried_until)
    return MAX(now + SHORTEST_PAUSE, copies->paid_until);
  return copies->memory && now - copies->started < HURRIED_START
             ? now + MAX((now - copies->started) / 2, 2 * SHORTEST_PAUSE)
             : G_MAXUINT64;
}

static Thread *thread_of(OpfCopies *copies)
{
  guint32 tid = copies->draft->tid;
  Thread *thread = &copies->threads[tid % N_THREADS];

  if (thread->tid != tid)
    *thread = (Thread){tid};
  return thread;
}

static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer data)
{
  OpfCopies *copies = data;
  OpfDraft *draft = copies->draft;
  OpfMap *map = opf_draft_find_map(draft, address);

  if (!map)
    return FALSE;
  opf_images_range(draft->images, map, range);
  if (!range->table && copies->memory) {
    range->table = opf_live_memory_code(copies->memory, draft->process, draft->tid, draft->time);
    range->bias = 0;
  }
  return TRUE;
}

static OpfUnwindEnd unwind(OpfCopies *copies, OpfUnwinder *unwinder, const OpfStackCopy *copy,
                           gsize size, guint room)
{
  unwinder->find_code = find_code;
  unwinder->data = copies;
  unwinder->with_tail_calls = copies->draft->host->live;
  for (;;) {
    unwinder->frames = copies->frames;
    unwinder->capacity = MIN(copies->capacity, room);
    OpfUnwindEnd end = opf_unwind(unwinder, &copy->registers, copy->bytes, size);
    if (end != OPF_UNWIND_TOO_DEEP || copies->capacity >= room)
      return end;
    copies->capacity = MIN(copies->capacity * 8, room);
    copies->frames = g_renew(OpfUnwoundFrame, copies->frames, copies->capacity);
  }
}

static OpfFrameId frame_of(OpfCopies *copies, guint index)
{
  const OpfUnwoundFrame *frame = &copies->frames[index];
  return opf_draft_user_frame(copies->draft, frame->owner, frame->address, frame->key);
}

/* Tells the joiner of the frames from `first` outwards. */
static void add_sight(OpfCopies *copies, guint64 time, guint first, guint n_frames,
                      gboolean is_distinctive)
{
  OpfStackId callers = OPF_NONE;

  g_array_set_size(copies->joints, n_frames - first);
  for (guint i = n_frames; i-- > first;) {
    g_array_index(copies->joints, OpfJoint, i - first) =
        (OpfJoint){copies->frames[i].sp, copies->frames[i].address, callers};
    if (i > first)
      callers =
          opf_draft_intern_frame(copies->draft, callers, frame_of(copies, i), n_frames - 1 - i);
  }
  opf_joiner_add(copies->joiner, copies->draft->tid, time, (OpfJoint *)copies->joints->data,
                 copies->joints->len, is_distinctive);
}

static gboolean is_distinctive(const Stop *stop)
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

/* Unwinds again, with the last `n_checked` frames of the copy and all beyond them taken from the
 * program as `unwinder` reads it, which is as it was at `time`. */
static gboolean look_at_stack(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop,
                              OpfUnwinder unwinder, guint64 time, guint n_checked)
{
  const OpfUnwoundFrame *checked = &stop->overlap[stop->n_overlapping - n_checked];
  guint64 sp = opf_registers_sp(&copy->registers);
  gsize trusted =
      stop->end == OPF_UNWIND_OUT_OF_STACK ? MIN(checked->sp - sp, copy->size) : copy->size;
  guint first = stop->n_frames - n_checked;

  if (unwind(copies, &unwinder, copy, trusted, stop->room) != OPF_UNWIND_ROOT ||
      unwinder.n_frames <= stop->n_frames)
    return FALSE;
  for (guint i = 0; i < n_checked; i++)
    if (copies->frames[first + i].address != checked[i].address)
      return FALSE;
  thread_of(copies)->root_sp = unwinder.last_sp;
  add_sight(copies, time, first, unwinder.n_frames, n_checked > 1 && is_distinctive(stop));
  return TRUE;
}

static gboolean look_at_later_stack(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop,
                                    OpfReadMemory read, gpointer data, guint64 time)
{
  OpfUnwinder unwinder = {.read_stack = read, .stack_data = data};

  return (is_distinctive(stop) &&
          look_at_stack(copies, copy, stop, unwinder, time, stop->n_overlapping)) ||
         look_at_stack(copies, copy, stop, unwinder, time, 1);
}

static OpfJoint cut_of(const Stop *stop)
{
  const OpfUnwoundFrame *last = &stop->overlap[stop->n_overlapping - 1];
  return (OpfJoint){last->sp, last->address};
}

static gboolean met_unwritten_page(const OpfStackCopy *copy, OpfUnwindEnd end)
{
  return end == OPF_UNWIND_OUT_OF_STACK && copy->size < copy->asked_size &&
         copy->size < OPF_MAX_STACK_COPY_BYTES - RECORD_OVERHEAD;
}

static guint64 thread_cpu_time(void)
{
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (guint64)time.tv_sec * OPF_NS_PER_SECOND + (guint64)time.tv_nsec;
}

/* The callers of the last frame, as the running program shows them; or OPF_NONE. */
static OpfStackId find_live_callers(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop)
{
  const OpfDraft *draft = copies->draft;
  OpfJoint cut = cut_of(stop);
  Thread *thread = thread_of(copies);
  guint64 now = opf_live_memory_now(), sp = opf_registers_sp(&copy->registers);

  if (!draft->host->read_memory(draft->tid, sp, &(guint8){0}, 1))
    return OPF_NONE;
  copies->hurried_until = now + HURRIED_FOR;
  if (met_unwritten_page(copy, stop->end) && draft->time > thread->touched_at) {
    opf_live_memory_touch_stack(copies->memory, draft->tid, sp);
    thread->touched_at = now;
  }
  if (!opf_joiner_has_seen(copies->joiner, draft->tid, draft->time, &cut) &&
      copies->paid_until < now + MOST_SAVED_TIME) {
    guint64 before = thread_cpu_time();
    opf_live_memory_begin_stack(copies->memory, draft->tid);
    look_at_later_stack(copies, copy, stop, opf_live_memory_read_stack, copies->memory, now);
    copies->paid_until = MAX(copies->paid_until, now) + (thread_cpu_time() - before) * TIME_SHARE;
  }
  return opf_joiner_callers(copies->joiner, draft->tid, draft->time, &cut);
}

/* A recursion looks the same under any caller, so only varied frames are joined. */
static OpfStackId find_earlier_callers(OpfCopies *copies, const Stop *stop)
{
  OpfStackId callers = OPF_NONE;

  thread_of(copies)->was_cut = TRUE;
  if (!is_distinctive(stop))
    return OPF_NONE;
  for (guint i = stop->n_overlapping - JOINED_OVERLAP; i < stop->n_overlapping; i++) {
    OpfJoint joint = {stop->overlap[i].sp, stop->overlap[i].address};
    callers = opf_joiner_only_callers(copies->joiner, copies->draft->tid, &joint);
    if (callers == OPF_NONE)
      return OPF_NONE;
  }
  return callers;
}

static OpfCut cause_of(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop)
{
  const OpfUnwoundFrame *last = &stop->overlap[stop->n_overlapping - 1];
  guint64 sp = opf_registers_sp(&copy->registers), root_sp = thread_of(copies)->root_sp;

  switch (stop->end) {
  case OPF_UNWIND_TOO_DEEP:
    return OPF_CUT_DEPTH_LIMIT;
  case OPF_UNWIND_OTHER_STACK:
    return OPF_CUT_OTHER_STACK;
  case OPF_UNWIND_AMBIGUOUS:
    return copy->asked_size == 0 ? OPF_CUT_VARYING_FRAME : OPF_CUT_NO_TABLES;
  case OPF_UNWIND_LOST:
    return last->key == OPF_NONE ? OPF_CUT_NO_CODE : OPF_CUT_NO_TABLES;
  default:
    if (met_unwritten_page(copy, stop->end))
      return OPF_CUT_UNWRITTEN_PAGE;
    return copy->asked_size == 0 || copy->size >= OPF_MAX_STACK_COPY_BYTES - RECORD_OVERHEAD ||
                   MAX(MAX(root_sp, stop->unread), sp) - sp > OPF_MAX_STACK_COPY_BYTES
               ? OPF_CUT_DEEP_STACK
               : OPF_CUT_SHORT_COPY;
  }
}

/* The innermost frame is not part of the overlap where that can be helped: it has moved on. */
static Stop stop_of(const OpfCopies *copies, const OpfUnwinder *unwinder, OpfUnwindEnd end,
                    guint room)
{
  Stop stop = {end, unwinder->unread, room, unwinder->n_frames,
               CLAMP(unwinder->n_frames - 1, 1, OVERLAP)};

  memcpy(stop.overlap, &copies->frames[stop.n_frames - stop.n_overlapping],
         stop.n_overlapping * sizeof *stop.overlap);
  return stop;
}

static gboolean may_go_on(OpfUnwindEnd end)
{
  return end == OPF_UNWIND_OUT_OF_STACK || end == OPF_UNWIND_OTHER_STACK;
}

/* The callers of the last frame, as a reading that came late shows them; or OPF_NONE. */
static OpfStackId find_read_callers(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop,
                                    const OpfStillReading *reading)
{
  const OpfDraft *draft = copies->draft;
  OpfJoint cut = cut_of(stop);

  if (!look_at_later_stack(copies, copy, stop, opf_stack_reader_read, (gpointer)reading,
                           reading->time))
    return OPF_NONE;
  return opf_joiner_callers(copies->joiner, draft->tid, draft->time, &cut);
}

static void infer_callers(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop,
                          const OpfStillReading *reading)
{
  OpfDraft *draft = copies->draft;

  if (reading)
    draft->root = find_read_callers(copies, copy, stop, reading);
  if (draft->root == OPF_NONE && may_go_on(stop->end) && copies->memory &&
      (copy->asked_size > 0 || stop->end == OPF_UNWIND_OTHER_STACK))
    draft->root = find_live_callers(copies, copy, stop);
  else if (!draft->host->live)
    draft->root = find_earlier_callers(copies, stop);
  if (draft->root != OPF_NONE)
    opf_draft_push(draft, opf_marks_inferred(&draft->marks));
  else
    opf_draft_cut(draft, cause_of(copies, copy, stop));
}

static void remember_whole(OpfCopies *copies, const OpfUnwinder *unwinder)
{
  Thread *thread = thread_of(copies);

  thread->root_sp = unwinder->last_sp;
  if (thread->was_cut && unwinder->first_inferred == G_MAXUINT) {
    add_sight(copies, copies->draft->time, 0, unwinder->n_frames, FALSE);
    opf_joiner_note_all(copies->joiner, copies->draft->tid);
  }
}

/* For the samples whose readings will come too late, the joiner must know how often callers change.
 */
static void remember_proven(OpfCopies *copies, const OpfUnwinder *unwinder, const Stop *stop)
{
  const OpfDraft *draft = copies->draft;
  OpfJoint cut = cut_of(stop);

  if (unwinder->n_frames <= stop->n_frames || unwinder->first_inferred != G_MAXUINT)
    return;
  add_sight(copies, draft->time, stop->n_frames - stop->n_overlapping, unwinder->n_frames, FALSE);
  opf_joiner_callers(copies->joiner, draft->tid, draft->time, &cut);
}

/* Where the copy holds the last frame's address on its other stack, or 0. The outermost place
 * changes least from sample to sample. */
static guint64 find_link(const OpfStackCopy *copy, const OpfUnwoundFrame *frames, guint n_frames)
{
  guint64 sp = opf_registers_sp(&copy->registers), other_sp = frames[n_frames - 1].sp;
  gsize end = n_frames > 1 ? frames[n_frames - 2].sp - sp + LARGEST_SIGNAL_FRAME : 0;

  for (gsize at = MIN(end, copy->size) / sizeof other_sp; at-- > 0;)
    if (memcmp(copy->bytes + at * sizeof other_sp, &other_sp, sizeof other_sp) == 0)
      return sp + at * sizeof other_sp;
  return 0;
}

static const char *program_of(const OpfCopies *copies, const OpfLiveProcess *process)
{
  return ((const OpfProcess *)opf_builder_row(copies->draft->builder, OPF_TABLE_PROCESSES,
                                              process->row))
      ->name;
}

static void teach_reader(OpfCopies *copies, const OpfStackCopy *copy, OpfUnwindEnd end,
                         OpfStackLesson *lesson)
{
  const OpfDraft *draft = copies->draft;
  guint64 depth = thread_of(copies)->root_sp - opf_registers_sp(&copy->registers);

  lesson->pid = draft->process->pid;
  lesson->tid = draft->tid;
  lesson->time = draft->time;
  lesson->root_sp = thread_of(copies)->root_sp;
  lesson->switched = end == OPF_UNWIND_OTHER_STACK;
  lesson->is_deep =
      end == OPF_UNWIND_OUT_OF_STACK || (end == OPF_UNWIND_ROOT && depth <= copy->size &&
                                         depth > copy->asked_size / NEARLY_DEEP_DIVISOR);
  opf_stack_reader_learn(draft->host, lesson);
  if (end == OPF_UNWIND_OUT_OF_STACK &&
      !g_hash_table_contains(copies->deep_programs, program_of(copies, draft->process)))
    g_hash_table_add(copies->deep_programs, g_strdup(program_of(copies, draft->process)));
}

void opf_copies_begin_program(OpfCopies *copies, const OpfLiveProcess *process, guint64 time)
{
  const OpfPerfHost *host = copies->draft->host;

  copies->threads[process->pid % N_THREADS].tid = 0;
  if (host->readings && g_hash_table_contains(copies->deep_programs, program_of(copies, process)))
    opf_stack_reader_learn(host,
                           &(OpfStackLesson){process->pid, process->pid, time, .is_deep = TRUE});
}

static void push_frames(OpfCopies *copies, const OpfUnwinder *unwinder)
{
  OpfDraft *draft = copies->draft;

  for (guint i = 0; i < unwinder->n_frames; i++) {
    if (G_UNLIKELY(i == unwinder->first_inferred))
      opf_draft_push(draft, opf_marks_inferred(&draft->marks));
    opf_draft_push_at(draft, frame_of(copies, i), copies->frames[i].sp);
  }
}

/* Unwinds the copy together with what was read while the thread stood still. Returns FALSE if that
 * ends too soon as well, and leaves the copy's own frames then. */
static gboolean unwind_proven(OpfCopies *copies, const OpfStackCopy *copy, const Stop *stop,
                              const OpfStillReading *reading)
{
  OpfUnwinder unwinder = {.read_stack = opf_stack_reader_read,
                          .stack_data = (gpointer)reading,
                          .is_read_exactly = TRUE};
  OpfUnwindEnd end = unwind(copies, &unwinder, copy, copy->size, stop->room);

  if (may_go_on(end)) {
    unwind(copies, &(OpfUnwinder){0}, copy, copy->size, stop->room);
    return FALSE;
  }
  push_frames(copies, &unwinder);
  if (end == OPF_UNWIND_ROOT) {
    thread_of(copies)->root_sp = unwinder.last_sp;
    remember_proven(copies, &unwinder, stop);
  } else if (copies->draft->root == OPF_NONE) {
    Stop further = stop_of(copies, &unwinder, end, stop->room);
    opf_draft_cut(copies->draft, cause_of(copies, copy, &further));
  }
  return TRUE;
}

static void go_beyond(OpfCopies *copies, const OpfStackCopy *copy, const OpfUnwinder *unwinder,
                      const Stop *stop, OpfStackLesson *lesson)
{
  const OpfDraft *draft = copies->draft;
  const OpfStillReading *reading = may_go_on(stop->end) && copy->sample && draft->host->readings
                                       ? opf_stack_reader_find(draft->host, copy->sample)
                                       : NULL;

  if (stop->end == OPF_UNWIND_OTHER_STACK)
    lesson->link = find_link(copy, copies->frames, stop->n_frames);
  if (reading && reading->is_proven) {
    if (unwind_proven(copies, copy, stop, reading))
      return;
    OpfJoint cut = cut_of(stop);
    lesson->needed_more = opf_stack_reader_read(cut.sp, &(gsize){0}, (gpointer)reading) != NULL;
    reading = NULL;
  }
  push_frames(copies, unwinder);
  if (draft->root == OPF_NONE)
    infer_callers(copies, copy, stop, reading);
}

OpfUnwindEnd opf_copies_unwind(OpfCopies *copies, const OpfStackCopy *copy, guint64 *last_sp)
{
  OpfDraft *draft = copies->draft;
  guint room = opf_draft_room(draft);
  OpfUnwinder unwinder = {0};
  OpfStackLesson lesson = {0};

  if (room == 0) {
    opf_draft_cut(draft, OPF_CUT_DEPTH_LIMIT);
    return OPF_UNWIND_TOO_DEEP;
  }
  OpfUnwindEnd end = unwind(copies, &unwinder, copy, copy->size, room);
  *last_sp = unwinder.last_sp;
  if (end == OPF_UNWIND_ROOT) {
    push_frames(copies, &unwinder);
    remember_whole(copies, &unwinder);
  } else {
    Stop stop = stop_of(copies, &unwinder, end, room);
    go_beyond(copies, copy, &unwinder, &stop, &lesson);
  }
  if (copy->sample && draft->process && draft->host->readings)
    teach_reader(copies, copy, end, &lesson);
  return end;
}
