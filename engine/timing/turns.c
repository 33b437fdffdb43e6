#include "timing/turns.h"

#include "base/limits.h"
#include "model/turn-times.h"

#define MOST_SITES 12
#define MOST_HELD 10000
/* A site that nothing else speaks for is a loop after so many turns, if few of them are slow. */
#define PROVING_TURNS 50
#define PROVING_TURNS_PER_SLOW_ONE 10
/* A poll's system call is at most so far down the stack from the function's entry. */
#define POLL_FRAME_BYTES 512
#define NEARBY_STACK_BYTES (64 * OPF_KIB)
/* A sleep that nobody looked at is the poll's own, if the thread ran for less before it. */
#define POLL_CPU_TIME (300 * OPF_NS_PER_US)
/* Any longer sleep is looked at, if the thread can be. */
#define LONGEST_MISSED_SLEEP (4 * OPF_NS_PER_MS)
/* A turn that began while polls went unseen is taken to have begun this long before sight came
 * back, which is half of the usual blind time. */
#define BLIND_ALLOWANCE (2 * OPF_NS_PER_MS)

/* Of two sites in one thread, the one with the lower rank is taken to be inside the other's turns.
 */
typedef enum {
  RANK_NO_LOOP,
  RANK_UNPROVEN,
  RANK_PLAIN,
  RANK_TOOLKIT,
  RANK_QUEUE,
} Rank;

typedef struct {
  guint64 start, end;
} Turn;

/* A place that polls. */
typedef struct {
  OpfPoll poll; /* `count` is the highest so far */
  guint64 first_seen, last_seen;
  guint64 since; /* the start of its present turn, or 0 */
  guint64 n_turns, n_slow;
  guint64 blind_since; /* while its polls go unseen */
  GArray *held;        /* of Turn: those that may yet turn out to be no loop's */

  /* From looks. */
  guint32 first_fd;
  gboolean watches_no_socket, waits_for_server;
  OpfFrameId loop_frame;

  guint64 idle_before; /* the thread's `idle` at `since` */
  guint64 went_on_until;
} Site;

typedef enum {
  SLEEP_UNSEEN,
  SLEEP_IN_POLL,
  SLEEP_IN_TURN,
} SleepKind;

struct OpfTurns {
  gboolean is_main_thread, is_attached;
  OpfTurnFunc found;
  gpointer data;
  Site sites[MOST_SITES];
  guint n_sites;

  OpfSight sight;
  guint64 watched; /* with OPF_SIGHT_RETURNS */

  /* The thread may still be in a poll: that of `polling`, or with NULL in any. */
  gboolean may_be_polling;
  Site *polling;
  guint64 ran_since_poll;
  guint64 awaited_return; /* of the last poll whose entry is known */

  guint64 running_since, off_cpu_since; /* each 0 in the other state */
  guint64 asleep_since;                 /* or 0 */
  SleepKind sleep;
  gboolean sleep_is_idle;
  Site *sleeps_in_loop; /* the site whose loop frame the present sleep has, or NULL */
  guint64 idle;         /* the sum of waits for work outside polls, as a pool's worker has them */
};

OpfTurns *opf_turns_new(gboolean is_main_thread, gboolean is_attached, OpfTurnFunc found,
                        gpointer data)
{
  OpfTurns *turns = g_new0(OpfTurns, 1);

  turns->is_main_thread = is_main_thread;
  turns->is_attached = is_attached;
  turns->found = found;
  turns->data = data;
  return turns;
}

void opf_turns_free(OpfTurns *turns)
{
  for (guint i = 0; i < turns->n_sites; i++)
    g_array_unref(turns->sites[i].held);
  g_free(turns);
}

/* A client that waits for a reply polls too: Xlib, D-Bus, or a socket with a timeout. It watches
 * one socket. GLib's blocking calls run a loop of their own, which watches one descriptor. */
static Rank rank_of(const Site *site)
{
  const OpfPoll *poll = &site->poll;
  gboolean watches_one = poll->kind != OPF_POLL_EPOLL && poll->count <= 1;

  if (poll->kind == OPF_POLL_QUEUE)
    return RANK_QUEUE;
  if (poll->kind == OPF_POLL_EPOLL || poll->caller == OPF_CALLER_TOOLKIT)
    return watches_one ? RANK_PLAIN : RANK_TOOLKIT;
  if (site->waits_for_server && (watches_one || poll->kind == OPF_POLL_SELECT))
    return RANK_NO_LOOP;
  if (poll->caller == OPF_CALLER_OWN)
    return RANK_PLAIN;
  if (watches_one && !site->watches_no_socket)
    return RANK_NO_LOOP;
  return site->n_turns >= PROVING_TURNS &&
                 site->n_turns >= site->n_slow * PROVING_TURNS_PER_SLOW_ONE
             ? RANK_PLAIN
             : RANK_UNPROVEN;
}

static gboolean outranks(const OpfTurns *turns, const Site *site, const Site *other)
{
  Rank rank = rank_of(site), other_rank = rank_of(other);
  gboolean is_outer = site->poll.sp > other->poll.sp;

  if (site == other || rank < RANK_PLAIN || rank != other_rank)
    return rank >= RANK_PLAIN && rank > other_rank;
  if (site->poll.return_address == other->poll.return_address && site->poll.sp != other->poll.sp)
    return is_outer;
  /* A loop polls before anything in its turns does, but a recording may begin inside a turn. */
  if (turns->is_attached && site->poll.sp != other->poll.sp &&
      is_outer == (site->n_turns > other->n_turns))
    return is_outer;
  return site->first_seen < other->first_seen;
}

static gboolean is_outranked(const OpfTurns *turns, const Site *site, guint64 seen_after)
{
  for (const Site *other = turns->sites; other < turns->sites + turns->n_sites; other++)
    if (other->last_seen >= seen_after && outranks(turns, other, site))
      return TRUE;
  return FALSE;
}

static gboolean is_sure(const Site *site)
{
  return rank_of(site) > RANK_PLAIN ||
         (rank_of(site) == RANK_PLAIN &&
          (site->poll.caller == OPF_CALLER_OWN || site->n_turns >= PROVING_TURNS));
}

/* A site that polled a few times at the start may outrank the loop that came after it. */
static gboolean has_taken_over(const Site *site, const Site *other)
{
  return rank_of(site) == rank_of(other) && other->last_seen < site->first_seen &&
         site->last_seen - site->first_seen > other->last_seen - other->first_seen;
}

/* The loop that runs at present, or NULL. */
static const Site *find_loop(const OpfTurns *turns)
{
  const Site *loop = NULL;

  for (const Site *site = turns->sites; site < turns->sites + turns->n_sites; site++)
    if (rank_of(site) >= RANK_PLAIN &&
        (!loop || has_taken_over(site, loop) ||
         (outranks(turns, site, loop) && !has_taken_over(loop, site))))
      loop = site;
  return loop;
}

static void release(const OpfTurns *turns, Site *site)
{
  for (guint i = 0; i < site->held->len; i++) {
    const Turn *turn = &g_array_index(site->held, Turn, i);
    turns->found(turn->start, turn->end, turns->data);
  }
  g_array_set_size(site->held, 0);
}

static void begin_turn(const OpfTurns *turns, Site *site, guint64 time)
{
  site->since = time;
  site->idle_before = turns->idle;
  site->went_on_until = 0;
}

static gboolean is_in_sight(const Site *site, OpfSight sight, guint64 watched)
{
  return sight == OPF_SIGHT_ALL ||
         (sight == OPF_SIGHT_RETURNS && site->poll.return_address == watched);
}

static void hold_if_slow(const OpfTurns *turns, Site *site, guint64 end)
{
  Turn turn = {site->since, end};

  /* A site that only looks have found may have no trap yet. */
  if (!site->poll.return_address || !is_in_sight(site, turns->sight, turns->watched))
    return;
  if (turn.start == 0 || turn.end <= turn.start + OPF_SLOW_TURN_TIME ||
      turns->idle - site->idle_before > (turn.end - turn.start) / 2)
    return;
  site->n_slow++;
  if (site->held->len < MOST_HELD && !is_outranked(turns, site, turn.start))
    g_array_append_val(site->held, turn);
}

static void end_turn(OpfTurns *turns, Site *site, guint64 time)
{
  site->n_turns++;
  site->last_seen = time;
  hold_if_slow(turns, site, time);
  begin_turn(turns, site, time);

  for (Site *other = turns->sites; other < turns->sites + turns->n_sites; other++)
    if (other->held->len > 0 && outranks(turns, site, other))
      g_array_set_size(other->held, 0);
  if (site->held->len > 0 && is_sure(site) && !is_outranked(turns, site, 0))
    release(turns, site);
}

static Site *add_site(OpfTurns *turns, const OpfPoll *poll, guint64 time)
{
  Site *site = turns->sites;

  if (turns->n_sites < MOST_SITES) {
    site += turns->n_sites++;
  } else {
    for (Site *other = site + 1; other < turns->sites + MOST_SITES; other++)
      if (rank_of(other) != rank_of(site) ? rank_of(other) < rank_of(site)
                                          : other->last_seen < site->last_seen)
        site = other;
    g_array_unref(site->held);
  }
  *site = (Site){*poll, .first_seen = time, .held = g_array_new(FALSE, FALSE, sizeof(Turn)),
                 .first_fd = OPF_NONE, .loop_frame = OPF_NONE};
  return site;
}

static gboolean is_just_below(guint64 sp, guint64 entry_sp)
{
  return entry_sp - sp <= POLL_FRAME_BYTES;
}

static gboolean is_on_stack(const OpfPoll *poll)
{
  return poll->set - poll->sp <= NEARBY_STACK_BYTES;
}

/* A modal dialog enters the loop again, deeper in the stack and with the same set. */
static gboolean is_at(const Site *site, const OpfPoll *poll)
{
  const OpfPoll *known = &site->poll;
  gboolean same_set = known->set == poll->set;

  if (known->kind != poll->kind || poll->kind == OPF_POLL_QUEUE)
    return known->kind == poll->kind;
  /* A look shows no caller, so the set has to tell sites apart. One on the heap may have moved. */
  gboolean may_be_same =
      same_set || (poll->kind != OPF_POLL_EPOLL && !is_on_stack(poll) && !is_on_stack(known));
  if (!poll->return_address)
    return (may_be_same && is_just_below(poll->sp, known->sp)) ||
           (same_set && poll->sp < known->sp && rank_of(site) >= RANK_PLAIN);
  if (!known->return_address)
    return may_be_same && is_just_below(known->sp, poll->sp);
  /* A loop may poll from two lines, but two helpers may have one descriptor in the same place. */
  if (known->return_address != poll->return_address)
    return same_set && poll->sp == known->sp && (poll->count > 1 || !is_on_stack(poll));
  if (poll->sp == known->sp)
    return same_set || poll->kind != OPF_POLL_EPOLL;
  return same_set && poll->sp < known->sp;
}

static Site *find_site(OpfTurns *turns, const OpfPoll *poll, guint64 time)
{
  Site *found = NULL;

  for (Site *site = turns->sites; site < turns->sites + turns->n_sites; site++)
    if (is_at(site, poll) && (!found || outranks(turns, site, found)))
      found = site;
  if (!found)
    return add_site(turns, poll, time);
  guint32 count = MAX(found->poll.count, poll->count);
  if (!found->poll.return_address || (poll->return_address && poll->sp == found->poll.sp))
    found->poll = *poll;
  found->poll.set = poll->set;
  found->poll.count = count;
  return found;
}

static void note_polling(OpfTurns *turns, guint64 time, Site *site, gboolean may_block)
{
  turns->may_be_polling = may_block;
  turns->polling = site;
  turns->ran_since_poll = 0;
  if (turns->running_since)
    turns->running_since = time;
}

/* With nothing to watch, a poll is a way to sleep. */
static gboolean watches_something(const OpfPoll *poll)
{
  return poll->count > 0 || poll->kind == OPF_POLL_EPOLL || poll->kind == OPF_POLL_QUEUE;
}

/* For a call that only a running thread can make. */
static void see_running(OpfTurns *turns, guint64 time)
{
  if (!turns->running_since)
    opf_turns_switch(turns, time, OPF_SWITCH_IN);
}

void opf_turns_enter_poll(OpfTurns *turns, guint64 time, const OpfPoll *poll)
{
  see_running(turns, time);
  turns->awaited_return = poll->return_address;
  /* A library that fetches events may poll for them. */
  if (poll->kind != OPF_POLL_QUEUE && turns->polling && turns->polling->poll.kind == OPF_POLL_QUEUE)
    return;

  Site *site = watches_something(poll) ? find_site(turns, poll, time) : NULL;
  if (site)
    end_turn(turns, site, time);
  note_polling(turns, time, site, site && poll->may_block);
}

void opf_turns_leave_poll(OpfTurns *turns, guint64 time, guint64 return_address, guint64 sp)
{
  see_running(turns, time);
  for (Site *site = turns->sites; site < turns->sites + turns->n_sites; site++) {
    if (site->poll.return_address != return_address || turns->awaited_return == return_address)
      continue;
    /* At another depth it may or may not be this site's loop. */
    if (sp - site->poll.sp <= sizeof return_address)
      end_turn(turns, site, time);
    else if (site->since)
      begin_turn(turns, site, time);
  }
  turns->awaited_return = 0;
  note_polling(turns, time, NULL, FALSE);
}

void opf_turns_set_sight(OpfTurns *turns, guint64 time, OpfSight sight, guint64 watched)
{
  guint64 guess = time - MIN(BLIND_ALLOWANCE, time);

  /* A thread without a CPU cannot have polled. */
  if (turns->off_cpu_since)
    guess = MIN(guess, turns->off_cpu_since);
  for (Site *site = turns->sites; site < turns->sites + turns->n_sites; site++) {
    gboolean was_in_sight = is_in_sight(site, turns->sight, turns->watched);

    if (was_in_sight)
      site->blind_since = time;
    else if (is_in_sight(site, sight, watched) && site->since)
      begin_turn(turns, site, MAX(site->since, MAX(guess, site->blind_since)));
  }
  if (turns->sight == OPF_SIGHT_ALL && turns->running_since)
    turns->awaited_return = 0;
  if (turns->sight == OPF_SIGHT_NONE && turns->sleep != SLEEP_IN_POLL)
    note_polling(turns, time, NULL, TRUE);
  turns->sight = sight;
  turns->watched = watched;
}

static void wake(OpfTurns *turns, guint64 time)
{
  guint64 length = time - MIN(turns->asleep_since, time);
  gboolean is_unseen = turns->sleep == SLEEP_UNSEEN;
  gboolean was_polling = turns->sleep == SLEEP_IN_POLL || (is_unseen && turns->may_be_polling &&
                                                           turns->ran_since_poll < POLL_CPU_TIME);

  if (is_unseen && !was_polling && turns->sight != OPF_SIGHT_ALL && length > LONGEST_MISSED_SLEEP) {
    was_polling = TRUE;
    turns->polling = NULL;
  }
  if (turns->sleep_is_idle)
    turns->idle += length;
  if (turns->sleeps_in_loop)
    turns->sleeps_in_loop->went_on_until = time;
  for (Site *site = turns->sites; was_polling && site < turns->sites + turns->n_sites; site++)
    if (site == turns->polling || (!turns->polling && site->since))
      begin_turn(turns, site, time);
  /* A poll that was woken for nothing goes back to sleep. */
  note_polling(turns, time, turns->polling, was_polling);
  turns->asleep_since = 0;
  turns->sleep = SLEEP_UNSEEN;
  turns->sleep_is_idle = FALSE;
  turns->sleeps_in_loop = NULL;
}

void opf_turns_switch(OpfTurns *turns, guint64 time, OpfSwitch kind)
{
  if (kind == OPF_SWITCH_IN) {
    if (turns->asleep_since || turns->sleep != SLEEP_UNSEEN)
      wake(turns, time);
    turns->running_since = time;
    turns->off_cpu_since = 0;
    return;
  }
  if (turns->running_since)
    turns->ran_since_poll += time - MIN(turns->running_since, time);
  turns->running_since = 0;
  turns->off_cpu_since = time;
  turns->asleep_since = kind == OPF_SWITCH_TO_SLEEP ? time : 0;
}

/* Sites that watch the same are one loop. It polls from two lines, or it was entered again and has
 * moved its set to make room. */
static Site *join_outer_loop(OpfTurns *turns, Site *site)
{
  for (Site *outer = turns->sites; outer < turns->sites + turns->n_sites; outer++) {
    gboolean is_reentered = outer->poll.return_address == site->poll.return_address &&
                            rank_of(outer) == RANK_TOOLKIT && outer->poll.sp > site->poll.sp;

    if (site->first_fd == OPF_NONE || outer->first_fd != site->first_fd ||
        !(is_reentered || outer->poll.sp == site->poll.sp) || !outranks(turns, outer, site))
      continue;
    end_turn(turns, outer,
             site->first_seen > outer->since ? site->first_seen
                                             : MAX(site->last_seen, outer->since));
    outer->poll.set = site->poll.set;
    return outer;
  }
  return site;
}

static void see_poll(OpfTurns *turns, const OpfSeenWait *wait)
{
  /* A thread that was asleep from the start has no switch to tell since when. */
  guint64 start = MAX(turns->asleep_since, 1);
  Site *site = turns->polling;

  if (!site || !turns->may_be_polling || !is_at(site, wait->poll)) {
    site = find_site(turns, wait->poll, start);
    end_turn(turns, site, start);
    turns->awaited_return = site->poll.return_address;
  }
  site->first_fd = wait->first_fd;
  site->watches_no_socket = !wait->may_be_socket;
  site->waits_for_server = wait->cause == OPF_CAUSE_SOCKET;
  if (site->loop_frame == OPF_NONE)
    site->loop_frame = wait->loop_frame;
  turns->polling = join_outer_loop(turns, site);
  turns->sleep = SLEEP_IN_POLL;
}

void opf_turns_see_wait(OpfTurns *turns, const OpfSeenWait *wait)
{
  gboolean follows_queue = turns->polling && turns->polling->poll.kind == OPF_POLL_QUEUE;

  if (turns->running_since || turns->sleep != SLEEP_UNSEEN)
    return;
  if (follows_queue && wait->is_in_queue) {
    turns->sleep = SLEEP_IN_POLL;
  } else if (!follows_queue && wait->poll && watches_something(wait->poll)) {
    see_poll(turns, wait);
  } else {
    turns->sleep = SLEEP_IN_TURN;
    turns->sleep_is_idle = !turns->is_main_thread && wait->cause == OPF_CAUSE_CONDITION;
  }
}

void opf_turns_lose_track(OpfTurns *turns)
{
  for (Site *site = turns->sites; site < turns->sites + turns->n_sites; site++)
    begin_turn(turns, site, 0);
}

gboolean opf_turns_have_loop(const OpfTurns *turns)
{
  const Site *loop = find_loop(turns);
  return loop && loop->poll.return_address && loop->n_turns > 1;
}

guint64 opf_turns_loop_address(const OpfTurns *turns)
{
  const Site *loop = find_loop(turns);
  return loop && loop->poll.kind != OPF_POLL_QUEUE ? loop->poll.return_address : 0;
}

OpfLoopState opf_turns_loop_state(const OpfTurns *turns, guint64 time)
{
  const Site *loop = find_loop(turns);

  if (!loop || !is_sure(loop))
    return (OpfLoopState){.frame = OPF_NONE};

  gboolean is_polling = turns->sleep == SLEEP_IN_POLL && turns->polling == loop;
  return (OpfLoopState){loop->n_turns, loop->poll.caller == OPF_CALLER_OWN, loop->loop_frame,
                        loop->since && !is_polling &&
                            (turns->asleep_since || time > loop->since + OPF_SLOW_TURN_TIME)};
}

void opf_turns_see_inside_loop(OpfTurns *turns, guint64 time)
{
  Site *loop = (Site *)find_loop(turns);

  loop->went_on_until = time;
  if (turns->asleep_since)
    turns->sleeps_in_loop = loop;
}

void opf_turns_finish(OpfTurns *turns, guint64 time)
{
  see_running(turns, time);
  for (Site *site = turns->sites; site < turns->sites + turns->n_sites; site++) {
    hold_if_slow(turns, site, site->went_on_until);
    if (rank_of(site) >= RANK_PLAIN)
      release(turns, site);
  }
}
