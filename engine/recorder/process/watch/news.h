/* What the watcher has to tell, on its way to the main thread. It follows the records of switches,
 * and so knows which threads are asleep. The watcher's lock guards all of it. */
#pragma once

#include "recorder/process/rings.h"
#include "recorder/process/watch/look.h"

typedef enum {
  OPF_NEWS_SWITCH,        /* `value` is an OpfSwitch */
  OPF_NEWS_SWITCHES_LOST, /* on `cpu`, for `value` nanoseconds */
  OPF_NEWS_WAIT,          /* `look` is of the thread's present wait */
  OPF_NEWS_GLIMPSE,       /* `look` is of a wait that has ended */
  OPF_NEWS_REFUSED,       /* the thread cannot be looked at */
  OPF_NEWS_HOLDER,        /* `value` is the tid that now holds the lock that it waits for */
  OPF_NEWS_SUMS,          /* `sums` were read just now */
  OPF_NEWS_TIMER_HELD,    /* if `value`, or else let go */
} OpfNewsKind;

typedef struct {
  guint64 time;
  guint32 pid, tid;
  guint16 cpu;
  guint16 kind; /* OpfNewsKind */
  union {
    guint64 value;
    OpfLook *look;
    OpfSchedulerSums *sums;
  };
} OpfNews;

/* A thread as the watcher knows it. A thread id that is used again takes over the entry. */
typedef struct {
  guint32 pid, tid;
  guint64 asleep_since;  /* or 0 */
  guint64 running_since; /* or 0 */
  guint n_wakings;       /* since the watcher's last round */
  gboolean woke_from_long_wait;
  guint64 last_wait_length;
  gboolean is_listed;
  gboolean has_polled;

  /* Of the present wait. */
  gboolean was_looked_at;
  guint n_refusals;
  guint32 holder;
  guint64 holder_address;

  guint64 sums_read_at, last_running;
  OpfSystemCall last_call;
  OpfCauseKind last_kind;
  OpfNetworkSocket last_socket;
  char *last_fifo; /* or NULL */
  guint64 cause_read_at;
  guint64 stack_end; /* or 0 */
  gsize stack_limit; /* or 0 for the usual */
} OpfWatched;

typedef struct {
  OpfRings *rings;
  const OpfPerfDecoder *decoder;
  GArray *items;        /* OpfNews, in the order of time */
  gsize size;           /* of the items and their looks, in bytes */
  guint64 until;        /* all switches up to here are in */
  guint64 preempted_at; /* the last time that a thread was, and where */
  int preempted_on;
  gboolean has_waits; /* a thread fell asleep or woke since this was last cleared */
  GPtrArray *threads;
  OpfIdMap indexes;  /* in `threads`, by tid */
  GPtrArray *listed; /* the threads that may need the watcher's attention */
} OpfNewsQueue;

void opf_news_init(OpfNewsQueue *queue, OpfRings *rings, const OpfPerfDecoder *decoder);
void opf_news_clear(OpfNewsQueue *queue);

/* Takes in the switches up to the present moment, and returns that. */
guint64 opf_news_catch_up(OpfNewsQueue *queue);

/* Adds an item at the moment of the last catching up. */
void opf_news_add(OpfNewsQueue *queue, OpfNewsKind kind, const OpfWatched *thread, guint64 value);
void opf_news_add_look(OpfNewsQueue *queue, OpfNewsKind kind, OpfLook *look);
void opf_news_add_sums(OpfNewsQueue *queue, const OpfWatched *thread, OpfSchedulerSums sums);

/* Moves all items to the end of `items`. */
void opf_news_take(OpfNewsQueue *queue, GArray *items);

OpfWatched *opf_news_thread(OpfNewsQueue *queue, guint32 pid, guint32 tid);
void opf_news_list(OpfNewsQueue *queue, OpfWatched *thread);

/* Frees what an item owns. */
void opf_news_item_clear(const OpfNews *item);
