/* Plays made-up threads to timing/turns.h, which must find their long turns and no others. */
#include "timing/turns.h"
#include "model/turn-times.h"

#define MS ((guint64)OPF_NS_PER_MS)
#define SP 0x7000000
#define LOOP_FRAME 7

typedef struct {
  guint64 start, end;
} Turn;

typedef struct {
  OpfTurns *turns;
  guint64 now;
  GArray *found;
  gboolean is_blind, is_unreadable;
} Thread;

static const OpfPoll gtk_loop = {OPF_POLL_LIST, SP, 0x100, 3, TRUE, 0xa1, OPF_CALLER_TOOLKIT};
static const OpfPoll own_loop = {OPF_POLL_LIST, SP, SP + 16, 1, TRUE, 0xa2, OPF_CALLER_OWN};
static const OpfPoll epoll_loop = {OPF_POLL_EPOLL, SP, 4, 0, TRUE, 0xa3, OPF_CALLER_OTHER};
static const OpfPoll bus_call = {OPF_POLL_LIST, SP - 4000,         0x200, 1, TRUE,
                                 0xa1,          OPF_CALLER_TOOLKIT};
static const OpfPoll x_reply = {OPF_POLL_LIST, SP - 2000, SP - 1990, 1, TRUE, 0xb1};
static const OpfPoll own_reply = {OPF_POLL_LIST, SP + 64, SP + 80, 1, TRUE, 0xb2, OPF_CALLER_OWN};
static const OpfPoll pipes = {OPF_POLL_LIST, SP - 900, 0x300, 2, TRUE, 0xb3};

static void note(guint64 start, guint64 end, gpointer found)
{
  if (end - start > OPF_STALL_TIME)
    g_array_append_vals(found, &(Turn){start, end}, 1);
}

static Thread begin(gboolean is_main_thread)
{
  GArray *found = g_array_new(FALSE, FALSE, sizeof(Turn));
  Thread thread = {opf_turns_new(is_main_thread, FALSE, note, found), MS, found};

  opf_turns_set_sight(thread.turns, thread.now, OPF_SIGHT_ALL, 0);
  return thread;
}

static GArray *end(Thread *thread)
{
  opf_turns_finish(thread->turns, thread->now);
  opf_turns_free(thread->turns);
  return thread->found;
}

static void assert_count(Thread *thread, guint count)
{
  g_autoptr(GArray) found = end(thread);
  g_assert_cmpuint(found->len, ==, count);
}

static void wait_in(Thread *thread, const OpfSeenWait *wait, guint64 length)
{
  thread->now += MS / 100;
  opf_turns_switch(thread->turns, thread->now, OPF_SWITCH_TO_SLEEP);
  if (length >= 2 * MS && !thread->is_unreadable)
    opf_turns_see_wait(thread->turns, wait);
  opf_turns_switch(thread->turns, thread->now += length, OPF_SWITCH_IN);
}

static void block(Thread *thread, OpfCauseKind cause, guint64 length)
{
  wait_in(thread, &(OpfSeenWait){NULL, cause, OPF_NONE, TRUE, OPF_NONE}, length);
}

static void call(Thread *thread, const OpfPoll *poll, guint64 sleep)
{
  OpfPoll seen = {poll->kind, poll->sp - 48, poll->set, poll->count, TRUE};

  if (!thread->is_blind)
    opf_turns_enter_poll(thread->turns, thread->now, poll);
  if (sleep > 0)
    wait_in(thread,
            &(OpfSeenWait){&seen, OPF_CAUSE_EVENTS, poll->count > 1 ? 3 : (guint32)poll->set, TRUE,
                           LOOP_FRAME},
            sleep);
  thread->now += MS / 100;
}

static void set_blind(Thread *thread, gboolean is_blind)
{
  thread->is_blind = is_blind;
  opf_turns_set_sight(thread->turns, thread->now, is_blind ? OPF_SIGHT_NONE : OPF_SIGHT_ALL, 0);
}

static guint64 pick(GRand *random, guint64 least, guint64 most)
{
  return (guint64)g_rand_double_range(random, (double)least, (double)most);
}

static void spend(Thread *thread, GRand *random, guint64 length)
{
  static const OpfPoll *const nested[] = {&bus_call, &x_reply, &own_reply, &pipes};
  guint way = (guint)g_rand_int_range(random, 0, 3 + G_N_ELEMENTS(nested));

  if (way == 0 || length < 10 * MS) {
    thread->now += length;
  } else if (way == 1) {
    block(thread, OPF_CAUSE_SLEEP, length);
  } else if (way == 2) {
    opf_turns_switch(thread->turns, thread->now, OPF_SWITCH_PREEMPTED);
    opf_turns_switch(thread->turns, thread->now += length, OPF_SWITCH_IN);
  } else {
    for (guint i = 0; i < 2; i++) {
      call(thread, nested[way - 3], length / 10);
      thread->now += length * 2 / 5;
    }
  }
}

static void test_random_loops(void)
{
  static const OpfPoll *const loops[] = {&gtk_loop, &own_loop, &epoll_loop};

  for (guint32 seed = 0; seed < 300; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) truth = g_array_new(FALSE, FALSE, sizeof(Turn));
    const OpfPoll *loop = loops[seed % G_N_ELEMENTS(loops)];
    Thread thread = begin(TRUE);

    for (guint i = 0; i < 3; i++, thread.now += 90 * MS)
      call(&thread, &x_reply, 3 * MS);
    call(&thread, loop, 3 * MS);
    for (guint i = 0; i < 200; i++) {
      guint way = (guint)g_rand_int_range(random, 0, 10);
      Turn turn = {thread.now};

      spend(&thread, random, way == 0 ? pick(random, 60 * MS, 400 * MS) : pick(random, 1, 40 * MS));
      turn.end = thread.now;
      if (way == 0)
        g_array_append_val(truth, turn);
      call(&thread, loop,
           g_rand_boolean(random) ? 0 : pick(random, 1, 4 * MS) * (way % 2 ? 1 : 50));
      if (way == 1) {
        set_blind(&thread, TRUE);
        thread.now += pick(random, 0, 3 * MS);
        call(&thread, loop, 0);
        set_blind(&thread, FALSE);
      }
    }
    thread.now += 500 * MS;

    g_autoptr(GArray) found = end(&thread);
    g_assert_cmpuint(found->len, ==, truth->len);
    for (guint i = 0; i < found->len; i++) {
      Turn ours = g_array_index(found, Turn, i), real = g_array_index(truth, Turn, i);
      g_assert_cmpfloat_with_epsilon((double)ours.start, (double)real.start, 2.5 * MS);
      g_assert_cmpuint(ours.end, ==, real.end);
    }
  }
}

static void test_clients_have_no_loop(void)
{
  static const OpfPoll *const clients[] = {&x_reply, &pipes};

  for (gsize i = 0; i < G_N_ELEMENTS(clients); i++) {
    Thread thread = begin(TRUE);
    for (guint round = 0; round < 100; round++, thread.now += 100 * MS)
      for (guint reply = 0; reply < 3; reply++)
        call(&thread, clients[i], 3 * MS);
    assert_count(&thread, 0);
  }
}

static void test_an_unknown_caller_proves_itself(void)
{
  Thread thread = begin(TRUE);

  for (guint turn = 0; turn < 100; turn++) {
    call(&thread, &pipes, 5 * MS);
    thread.now += turn % 40 == 2 ? 100 * MS : MS;
  }
  assert_count(&thread, 3);
}

static void test_calls_at_the_start_are_no_turns(void)
{
  Thread thread = begin(TRUE);

  for (guint i = 0; i < 5; i++, thread.now += 100 * MS)
    call(&thread, &bus_call, 3 * MS);
  for (guint i = 0; i < 5; i++)
    call(&thread, &gtk_loop, 3 * MS);
  assert_count(&thread, 0);
}

static void test_a_dialog_is_no_stall(void)
{
  for (guint moves_set = 0; moves_set < 2; moves_set++) {
    Thread thread = begin(TRUE);
    OpfPoll inner = gtk_loop;

    inner.sp -= 3000;
    inner.set += (guint64)moves_set * 0x1000;
    call(&thread, &gtk_loop, 10 * MS);
    for (guint i = 0; i < 20; i++) {
      call(&thread, &inner, 100 * MS);
      thread.now += i == 10 ? 200 * MS : MS;
    }
    inner.sp = gtk_loop.sp;
    call(&thread, &inner, 0);
    assert_count(&thread, 1);
  }
}

static void test_a_worker_that_waits_for_work_is_idle(void)
{
  for (guint is_main = 0; is_main < 2; is_main++) {
    Thread thread = begin(is_main > 0);

    call(&thread, &epoll_loop, 10 * MS);
    block(&thread, OPF_CAUSE_CONDITION, 300 * MS);
    call(&thread, &epoll_loop, 10 * MS);
    assert_count(&thread, is_main);
  }
}

static void test_an_idle_loop_that_cannot_be_looked_at(void)
{
  Thread thread = begin(TRUE);

  thread.is_unreadable = TRUE;
  for (guint i = 0; i < 10; i++) {
    set_blind(&thread, i == 5);
    call(&thread, &gtk_loop, 300 * MS);
    set_blind(&thread, FALSE);
    thread.now += i == 2 ? 100 * MS : MS;
    if (i == 7)
      block(&thread, OPF_CAUSE_PIPE, 100 * MS);
  }
  assert_count(&thread, 2);
}

static void test_the_last_turn_lasts_while_the_loop_is_on_the_stack(void)
{
  Thread thread = begin(TRUE);

  call(&thread, &gtk_loop, 10 * MS);
  guint64 last_seen = thread.now + 200 * MS;
  OpfLoopState state = opf_turns_loop_state(thread.turns, last_seen);
  g_assert_true(state.is_slow && state.frame == LOOP_FRAME);
  opf_turns_see_inside_loop(thread.turns, last_seen);
  thread.now += 900 * MS;

  g_autoptr(GArray) found = end(&thread);
  g_assert_cmpuint(found->len, ==, 1);
  g_assert_cmpuint(g_array_index(found, Turn, 0).end, ==, last_seen);
}

static void test_a_set_that_moves_before_the_traps_are_set(void)
{
  Thread thread = begin(FALSE);
  OpfPoll moved = gtk_loop;

  moved.set += 0x1000;
  set_blind(&thread, TRUE);
  call(&thread, &gtk_loop, 10 * MS);
  opf_turns_switch(thread.turns, thread.now, OPF_SWITCH_TO_SLEEP);
  opf_turns_see_wait(thread.turns,
                     &(OpfSeenWait){&(OpfPoll){moved.kind, moved.sp - 48, moved.set, 3},
                                    OPF_CAUSE_EVENTS, 3, TRUE, OPF_NONE});
  thread.now += 100 * MS;
  set_blind(&thread, FALSE);
  opf_turns_switch(thread.turns, thread.now += 300 * MS, OPF_SWITCH_IN);
  call(&thread, &gtk_loop, 0);
  assert_count(&thread, 0);
}

static void test_a_loop_that_polls_from_two_lines(void)
{
  static const OpfPoll *const loops[] = {&gtk_loop, &own_loop, &epoll_loop};

  for (gsize i = 0; i < G_N_ELEMENTS(loops); i++) {
    Thread thread = begin(TRUE);
    OpfPoll other = *loops[i];

    other.return_address += 40;
    for (guint turn = 0; turn < 9; turn++) {
      call(&thread, turn % 2 ? &other : loops[i], 300 * MS);
      thread.now += turn == 4 || turn == 5 ? 100 * MS : MS;
    }
    assert_count(&thread, 2);
  }
}

/* While another site's returns are watched, the loop is as good as unseen. */
static void test_returns_give_sight_of_one_site(void)
{
  for (guint is_watched = 0; is_watched < 2; is_watched++) {
    Thread thread = begin(TRUE);

    call(&thread, &gtk_loop, 10 * MS);
    opf_turns_set_sight(thread.turns, thread.now, OPF_SIGHT_RETURNS,
                        is_watched ? gtk_loop.return_address : own_reply.return_address);
    opf_turns_set_sight(thread.turns, thread.now += 100 * MS, OPF_SIGHT_ALL, 0);
    call(&thread, &gtk_loop, 0);
    assert_count(&thread, is_watched);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/turns/random-loops", test_random_loops);
  g_test_add_func("/turns/clients", test_clients_have_no_loop);
  g_test_add_func("/turns/unknown-caller", test_an_unknown_caller_proves_itself);
  g_test_add_func("/turns/start", test_calls_at_the_start_are_no_turns);
  g_test_add_func("/turns/dialog", test_a_dialog_is_no_stall);
  g_test_add_func("/turns/worker", test_a_worker_that_waits_for_work_is_idle);
  g_test_add_func("/turns/unreadable", test_an_idle_loop_that_cannot_be_looked_at);
  g_test_add_func("/turns/last", test_the_last_turn_lasts_while_the_loop_is_on_the_stack);
  g_test_add_func("/turns/moving-set", test_a_set_that_moves_before_the_traps_are_set);
  g_test_add_func("/turns/two-lines", test_a_loop_that_polls_from_two_lines);
  g_test_add_func("/turns/returns", test_returns_give_sight_of_one_site);
  return g_test_run();
}
