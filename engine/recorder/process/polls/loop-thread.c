#include "recorder/process/polls/loop-thread.h"

#include <poll.h>

#include "model/turn-times.h"
#include "timing/loop-body.h"

/* Threads get roomy rings while there are fewer traps than this. */
#define FEW_TRAPS 4

struct OpfLoopThread {
  OpfRunState *run;
  OpfTrapper *trapper;
  guint32 pid, tid;
  OpfThreadId row;
  OpfTurns *turns;
  OpfLoopBody body;

  OpfTraps *traps; /* or NULL */
  /* Each has a bit for each function. `offered` is what `seen` was at the last choice. */
  guint32 seen, offered, chosen;
  OpfPollPlaces places;
  GArray *sightings;
  guint n_told; /* of them */

  OpfIdMap callers;  /* OpfCallerKind by return address */
  OpfHit queue_call; /* the last one of the kind OPF_POLL_QUEUE */
  struct {
    guint32 fd;
    gboolean may_be_socket;
  } described; /* the last descriptor that was asked about */
};

static const void *row_of(const OpfLoopThread *thread, OpfTable table, guint32 index)
{
  return opf_builder_row(thread->run->builder, table, index);
}

static void add_turn(guint64 start, guint64 end, gpointer data)
{
  const OpfLoopThread *thread = data;
  const OpfThread *row = row_of(thread, OPF_TABLE_THREADS, thread->row);
  OpfSpan span = {start,
                  end,
                  thread->run->row,
                  row->process,
                  thread->row,
                  end - start > OPF_STALL_TIME ? OPF_SPAN_STALL : OPF_SPAN_SLOW_TURN};

  opf_builder_add(thread->run->builder, OPF_TABLE_SPANS, &span);
}

OpfLoopThread *opf_loop_thread_new(OpfRunState *run, OpfTrapper *trapper, guint32 pid, guint32 tid)
{
  OpfLoopThread *thread = g_new(OpfLoopThread, 1);
  gboolean is_attached = run->plan->target != OPF_TARGET_COMMAND || run->options->delay > 0;

  *thread = (OpfLoopThread){run,
                            trapper,
                            pid,
                            tid,
                            opf_perf_session_thread(run->session, pid, tid),
                            opf_turns_new(pid == tid, is_attached, add_turn, thread),
                            .sightings = g_array_new(FALSE, FALSE, sizeof(OpfSighting)),
                            .described = {OPF_NONE}};
  return thread;
}

/* The C library may make one function's system call for another, so all of a kind are wanted. */
static guint32 relatives_of(guint32 functions)
{
  guint32 relatives = 0;

  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    for (guint j = 0; functions & 1U << i && j < OPF_N_POLL_FUNCTIONS; j++)
      relatives |= opf_poll_function_kind(i) == opf_poll_function_kind(j) ? 1U << j : 0;
  return relatives;
}

static guint32 choose_functions(const OpfLoopThread *thread, const OpfPollPlaces *places)
{
  guint32 called = thread->pid == thread->tid ? places->called : 0, chosen = 0;
  guint32 queues = called & relatives_of(1U << 0), likely = relatives_of(thread->seen);
  const guint32 ranks[] = {queues, thread->seen & places->called, likely & places->called,
                           thread->seen, called};
  /* Once a queue is known to be the loop, polls would only use up the budget. */
  gsize n_ranks = thread->seen & queues ? 1 : G_N_ELEMENTS(ranks);

  for (gsize rank = 0; rank < n_ranks; rank++)
    for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
      if (ranks[rank] & 1U << i && places->addresses[i] &&
          __builtin_popcount(chosen) < OPF_MOST_TRAPS)
        chosen |= 1U << i;
  return chosen;
}

static guint32 find_watched(const OpfLoopThread *thread)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
      g_mutex_locker_new(opf_trapper_lock(thread->trapper));
  return thread->traps ? opf_traps_watched(thread->traps) : 0;
}

gboolean opf_loop_thread_set_traps(OpfLoopThread *thread, const OpfPollPlaces *places,
                                   GError **error)
{
  guint32 chosen = choose_functions(thread, places);
  gboolean was_blind = (chosen & thread->seen & ~find_watched(thread)) != 0;
  gboolean is_same = chosen == thread->chosen && !was_blind;

  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    is_same &= !(chosen & 1U << i) || places->addresses[i] == thread->places.addresses[i];
  thread->offered = thread->seen;
  thread->chosen = chosen;
  thread->places = *places;
  if (is_same)
    return TRUE;
  opf_trapper_keep_up_with(thread->trapper, thread->tid);
  if (!thread->traps) {
    gboolean is_roomy = opf_trapper_count(thread->trapper) < FEW_TRAPS;
    if (!(thread->traps = opf_traps_new(thread->run->access, thread->tid, is_roomy, error)))
      return FALSE;
    opf_trapper_add(thread->trapper, thread->traps);
  }
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
      g_mutex_locker_new(opf_trapper_lock(thread->trapper));
  return opf_traps_choose(thread->traps, places, chosen, was_blind, error);
}

gboolean opf_loop_thread_needs_other_traps(const OpfLoopThread *thread)
{
  return thread->seen != thread->offered;
}

gboolean opf_loop_thread_has_polled(const OpfLoopThread *thread)
{
  return thread->seen != 0;
}

void opf_loop_thread_begin_drain(OpfLoopThread *thread)
{
  if (!thread->traps)
    return;
  g_array_remove_range(thread->sightings, 0, thread->n_told);
  thread->n_told = 0;

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
      g_mutex_locker_new(opf_trapper_lock(thread->trapper));
  opf_traps_take(thread->traps, thread->sightings);
}

static OpfModuleId module_of(const OpfLoopThread *thread, OpfStackId stack)
{
  const OpfStack *row = row_of(thread, OPF_TABLE_STACKS, stack);
  return ((const OpfFrame *)row_of(thread, OPF_TABLE_FRAMES, row->frame))->module;
}

static OpfStackId parent_of(const OpfLoopThread *thread, OpfStackId stack)
{
  return ((const OpfStack *)row_of(thread, OPF_TABLE_STACKS, stack))->parent;
}

static OpfCallerKind kind_of_code(const OpfLoopThread *thread, OpfStackId stack)
{
  return stack == OPF_NONE
             ? OPF_CALLER_OTHER
             : opf_poll_caller_kind(row_of(thread, OPF_TABLE_MODULES, module_of(thread, stack)));
}

static OpfCallerKind find_caller(OpfLoopThread *thread, const OpfHit *hit)
{
  guint32 kind = opf_id_map_get(&thread->callers, hit->return_address);

  if (kind == OPF_NONE) {
    OpfPerfPlace place = {hit->time, thread->pid,         thread->tid,
                          hit->sp,   hit->return_address, .without_callers = TRUE};
    kind = kind_of_code(thread,
                        opf_perf_session_unwind_place(thread->run->session, &place, &(guint64){0}));
    opf_id_map_set(&thread->callers, hit->return_address, kind);
  }
  return kind;
}

static void tell_entry(OpfLoopThread *thread, guint64 time, const OpfSighting *sighting)
{
  const OpfHit *hit = &sighting->hit;
  OpfPoll poll = opf_poll_of_call(sighting->function, hit->arguments, hit->sp);

  poll.return_address = hit->return_address;
  poll.caller = find_caller(thread, hit);
  if (poll.kind == OPF_POLL_QUEUE)
    thread->queue_call = *hit;
  thread->seen |= 1U << sighting->function;
  opf_turns_enter_poll(thread->turns, time, &poll);
}

static void catch_up(OpfLoopThread *thread, guint64 time)
{
  for (; thread->n_told < thread->sightings->len; thread->n_told++) {
    const OpfSighting *sighting = &g_array_index(thread->sightings, OpfSighting, thread->n_told);
    guint64 moment = sighting->hit.time - thread->run->origin;

    if (moment > time)
      break;
    if (sighting->kind == OPF_SIGHTING_ENTRY)
      tell_entry(thread, moment, sighting);
    else if (sighting->kind == OPF_SIGHTING_RETURN)
      opf_turns_leave_poll(thread->turns, moment, sighting->hit.address, sighting->hit.sp);
    else
      opf_turns_set_sight(thread->turns, moment, sighting->sight, sighting->hit.address);
  }
}

void opf_loop_thread_end_drain(OpfLoopThread *thread, guint64 time)
{
  catch_up(thread, time);
  if (!thread->traps)
    return;

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
      g_mutex_locker_new(opf_trapper_lock(thread->trapper));
  opf_traps_set_loop(thread->traps, opf_turns_loop_address(thread->turns));
}

void opf_loop_thread_hear_switch(OpfLoopThread *thread, guint64 time, OpfSwitch kind)
{
  catch_up(thread, time);
  opf_turns_switch(thread->turns, time, kind);
}

void opf_loop_thread_lose_switches(OpfLoopThread *thread)
{
  opf_turns_lose_track(thread->turns);
}

/* The call by which the stack of a poll enters the toolkit that polls, or OPF_NONE. */
static OpfFrameId find_loop_frame(const OpfLoopThread *thread, OpfStackId stack)
{
  for (guint step = 0; step < 2; step++) {
    if (step > 0 && kind_of_code(thread, stack) != OPF_CALLER_TOOLKIT)
      return OPF_NONE;
    for (OpfStackId first = stack;
         stack != OPF_NONE && module_of(thread, stack) == module_of(thread, first);)
      stack = parent_of(thread, stack);
  }
  return stack == OPF_NONE ? OPF_NONE
                           : ((const OpfStack *)row_of(thread, OPF_TABLE_STACKS, stack))->frame;
}

/* Such a function jumps to code without a name, but its return address stays on the stack. */
static gboolean is_in_queue_call(const OpfLoopThread *thread, const OpfLook *look)
{
  const OpfHit *call = &thread->queue_call;
  guint64 offset = call->sp - look->call.sp, word;

  if (call->sp <= look->call.sp)
    return FALSE;
  if (offset + sizeof word > look->stack_size)
    return TRUE;
#ifdef __aarch64__
  /* There the function saves it, somewhere in its frame. */
  return memmem(look->stack, offset, &call->return_address, sizeof word) != NULL;
#else
  memcpy(&word, look->stack + offset, sizeof word);
  return word == call->return_address;
#endif
}

static void describe_list(OpfLoopThread *thread, const OpfLook *look, OpfSeenWait *wait)
{
  guint64 offset = wait->poll->set - look->call.sp;
  struct pollfd first = {-1};

  /* A list on the stack may be gone by now. */
  if (offset < look->stack_size && look->stack_size - offset >= sizeof first)
    memcpy(&first, look->stack + offset, sizeof first);
  else
    opf_look_read_memory(look->tid, wait->poll->set, &first, sizeof first);
  wait->first_fd = (guint32)first.fd;
  if (wait->poll->count == 1 && thread->described.fd != wait->first_fd) {
    OpfDescriptor described = opf_descriptor_describe(look->pid, look->tid, wait->first_fd);
    thread->described.fd = wait->first_fd;
    thread->described.may_be_socket =
        described.kind == OPF_CAUSE_SOCKET || described.kind == OPF_CAUSE_OTHER;
    g_free(described.name);
  }
  wait->may_be_socket = wait->first_fd == OPF_NONE || thread->described.may_be_socket;
}

void opf_loop_thread_see_wait(OpfLoopThread *thread, guint64 time, const OpfLook *look,
                              OpfStackId stack)
{
  guint function = opf_poll_function_of_system_call(look->call.number);
  OpfSeenWait wait = {NULL, look->kind, OPF_NONE, TRUE, OPF_NONE};
  OpfPoll poll;

  catch_up(thread, time);
  wait.is_in_queue = is_in_queue_call(thread, look);
  if (function != OPF_NONE) {
    poll = opf_poll_of_call(function, look->call.arguments, look->call.sp);
    wait.poll = &poll;
    wait.loop_frame = find_loop_frame(thread, stack);
    if (poll.kind == OPF_POLL_LIST && poll.count > 0)
      describe_list(thread, look, &wait);
    /* select() makes the system call of pselect(), for one. */
    if (thread->places.called & 1U << function || !(thread->chosen & relatives_of(1U << function)))
      thread->seen |= 1U << function;
  }
  opf_turns_see_wait(thread->turns, &wait);
  opf_loop_thread_see_stack(thread, time, stack);
}

static gboolean has_frame(const OpfLoopThread *thread, OpfStackId stack, OpfFrameId frame)
{
  while (stack != OPF_NONE &&
         ((const OpfStack *)row_of(thread, OPF_TABLE_STACKS, stack))->frame != frame)
    stack = parent_of(thread, stack);
  return stack != OPF_NONE;
}

void opf_loop_thread_see_stack(OpfLoopThread *thread, guint64 time, OpfStackId stack)
{
  const OpfBuilder *builder = thread->run->builder;

  catch_up(thread, time);
  OpfLoopState loop = opf_turns_loop_state(thread->turns, time);
  /* In an interpreter, the same calls would run the code after the loop too. */
  if (loop.is_own && loop.frame == OPF_NONE)
    opf_loop_body_learn(&thread->body, builder, stack, loop.n_turns);
  if (loop.is_slow && (loop.frame != OPF_NONE ? has_frame(thread, stack, loop.frame)
                                              : opf_loop_body_holds(&thread->body, builder, stack)))
    opf_turns_see_inside_loop(thread->turns, time);
}

static void count_loop(const OpfLoopThread *thread)
{
  OpfRun row = *(const OpfRun *)row_of(thread, OPF_TABLE_RUNS, thread->run->row);

  row.n_loops++;
  opf_builder_set(thread->run->builder, OPF_TABLE_RUNS, thread->run->row, &row);
}

void opf_loop_thread_finish(OpfLoopThread *thread, guint64 time)
{
  catch_up(thread, time);
  opf_turns_finish(thread->turns, time);
  if (thread->pid == thread->tid && opf_turns_have_loop(thread->turns))
    count_loop(thread);
  if (thread->traps)
    opf_trapper_remove(thread->trapper, thread->traps);
  opf_turns_free(thread->turns);
  opf_loop_body_clear(&thread->body);
  opf_id_map_clear(&thread->callers);
  g_array_unref(thread->sightings);
  g_free(thread);
}
