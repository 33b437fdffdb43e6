#include "recorder/process/drain.h"

#include "base/clock.h"
#include "base/units.h"
#include "perf/lookahead.h"

/* The work is measured over so long, and each thread gets this share of the time at most. */
#define MEASURED_TIME (50 * OPF_NS_PER_MS)
#define BUSY_SHARE 0.4

struct OpfDrain {
  const OpfRunState *run;
  OpfLookahead *lookahead;
  void (*visit)(const OpfPerfRecord *record, gpointer data);
  gpointer data;
  guint n_threads;
  guint64 measured_since, own_time, helped_time;
};

OpfDrain *opf_drain_new(const OpfRunState *run,
                        void (*visit)(const OpfPerfRecord *record, gpointer data), gpointer data)
{
  OpfDrain *drain = g_new(OpfDrain, 1);

  *drain = (OpfDrain){run, opf_lookahead_new(run->session, opf_cursor(NULL, 0), visit, data), visit,
                      data, .measured_since = opf_now()};
  drain->n_threads = opf_lookahead_set_threads(drain->lookahead, 1);
  return drain;
}

void opf_drain_free(OpfDrain *drain)
{
  opf_lookahead_free(drain->lookahead);
  g_free(drain);
}

static void look_ahead(const OpfPerfRecord *record, gpointer lookahead)
{
  opf_lookahead_add(lookahead, record);
}

/* At least half of the allowed CPUs are left to the program. */
static void choose_threads(OpfDrain *drain, guint64 now)
{
  guint64 helped_time = opf_lookahead_helped_time(drain->lookahead);
  double load = (double)(drain->own_time + helped_time - drain->helped_time) /
                (double)(now - drain->measured_since);
  guint n_wanted = 1 + (guint)(load / BUSY_SHARE);
  guint n_cpus =
      opf_pinned_readers_allowed_cpus(drain->run->pinned) ?: drain->run->plan->machine.n_cpus;

  drain->n_threads = opf_lookahead_set_threads(drain->lookahead, MIN(n_wanted, n_cpus / 2));
  drain->measured_since = now;
  drain->own_time = 0;
  drain->helped_time = helped_time;
}

void opf_drain_until(OpfDrain *drain, guint64 now)
{
  const OpfRunState *run = drain->run;
  /* The lookahead takes a sample out of its ring at once, where a pinned reader may yet need it. */
  guint64 fresh_time = opf_pinned_readers_are_on(run->pinned) ? OPF_LONGEST_READING_WAIT : 0;

  if (drain->n_threads > 1) {
    opf_rings_drain(run->rings, OPF_RINGS_OF_LOOP, run->meters->decoder, now - fresh_time,
                    look_ahead, drain->lookahead);
    opf_lookahead_flush(drain->lookahead);
  }
  if (drain->n_threads == 1 || fresh_time > 0)
    opf_rings_drain(run->rings, OPF_RINGS_OF_LOOP, run->meters->decoder, now, drain->visit,
                    drain->data);

  guint64 end = opf_now();
  drain->own_time += end - now;
  if (end - drain->measured_since >= MEASURED_TIME)
    choose_threads(drain, end);
}
