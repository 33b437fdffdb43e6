/* Finds one thread's event loop, and its long turns. A turn lasts from the end of one of the loop's
 * polls to the start of the next. It is told what happened in the order of time, on the profile's
 * clock, and knows nothing of where the news comes from. docs/stalls.md explains the rules. */
#pragma once

#include "account/account.h"

typedef enum {
  OPF_POLL_LIST, /* poll() and ppoll() */
  OPF_POLL_SELECT,
  OPF_POLL_EPOLL,
  OPF_POLL_QUEUE, /* a library's function that fetches events, such as SDL_PollEvent() */
} OpfPollKind;

typedef enum {
  OPF_CALLER_OTHER,
  OPF_CALLER_OWN,
  OPF_CALLER_TOOLKIT, /* a library that is known to have an event loop */
} OpfCallerKind;

/* A call that asks for events. */
typedef struct {
  OpfPollKind kind;
  guint64 sp;
  guint64 set;   /* the address of what it watches, or the epoll descriptor */
  guint32 count; /* of descriptors in a list; for select(), the highest plus one */
  gboolean may_block;
  guint64 return_address; /* a look at a sleeping thread gives neither this nor `caller` */
  OpfCallerKind caller;
} OpfPoll;

/* What a look found out about a sleeping thread. */
typedef struct {
  const OpfPoll *poll; /* or NULL for any other wait */
  OpfCauseKind cause;
  guint32 first_fd;       /* of a list, or OPF_NONE */
  gboolean may_be_socket; /* that descriptor */
  OpfFrameId loop_frame;  /* the call into the toolkit that polls, or OPF_NONE */
  gboolean is_in_queue;   /* the last call of the kind OPF_POLL_QUEUE has not returned */
} OpfSeenWait;

/* Which calls are being reported. */
typedef enum {
  OPF_SIGHT_NONE,
  OPF_SIGHT_RETURNS, /* only the returns to one address */
  OPF_SIGHT_ALL,
} OpfSight;

typedef void (*OpfTurnFunc)(guint64 start, guint64 end, gpointer data);

typedef struct OpfTurns OpfTurns;

/* It begins with OPF_SIGHT_NONE. `found` gets each turn of over OPF_SLOW_TURN_TIME, once it is sure
 * to be one. */
OpfTurns *opf_turns_new(gboolean is_main_thread, gboolean is_attached, OpfTurnFunc found,
                        gpointer data);
void opf_turns_free(OpfTurns *turns);

/* `watched` is the return address of OPF_SIGHT_RETURNS. */
void opf_turns_set_sight(OpfTurns *turns, guint64 time, OpfSight sight, guint64 watched);
void opf_turns_enter_poll(OpfTurns *turns, guint64 time, const OpfPoll *poll);
void opf_turns_leave_poll(OpfTurns *turns, guint64 time, guint64 return_address, guint64 sp);
void opf_turns_switch(OpfTurns *turns, guint64 time, OpfSwitch kind);
void opf_turns_see_wait(OpfTurns *turns, const OpfSeenWait *wait);

/* Switches were lost, so the present turn cannot be measured. */
void opf_turns_lose_track(OpfTurns *turns);

/* Whether a loop has been seen to turn, so that a long turn would have been found. */
gboolean opf_turns_have_loop(const OpfTurns *turns);

/* Where the loop's poll returns to, or 0 if no loop is known. */
guint64 opf_turns_loop_address(const OpfTurns *turns);

typedef struct {
  guint64 n_turns;  /* so far; 0 if no loop is known for sure */
  gboolean is_own;  /* the user's code polls */
  OpfFrameId frame; /* that is on the stack as long as a toolkit's loop runs, or OPF_NONE */
  gboolean is_slow; /* the present turn, or it is asleep in it */
} OpfLoopState;

/* No poll ends a loop's last turn, so stacks have to show how long it went on. In a slow turn, call
 * the second whenever a stack is inside the loop. */
OpfLoopState opf_turns_loop_state(const OpfTurns *turns, guint64 time);
void opf_turns_see_inside_loop(OpfTurns *turns, guint64 time);

/* Reports what was held back. Call it last. */
void opf_turns_finish(OpfTurns *turns, guint64 time);
