#include "recorder/process/multiplexing.h"

#include "recorder/process/proc.h"

#define NOTABLE_SHARE_MISSED 0.05
/* A turn lasts a few milliseconds, so the share is taken over at least this much enabled time. */
#define SHORTEST_WINDOW (100 * OPF_NS_PER_MS)
/* Reading interrupts the program, and takes long if it has many threads. */
#define SHORTEST_REST (10 * OPF_NS_PER_MS)
#define REST_PER_READING 100
#define PAIRS_OF_ROUNDS 2

typedef struct {
  guint64 enabled, missed;
} Times;

typedef struct {
  guint meter;
  Times window_start, next_window_start, last;
  guint64 read_again; /* for samples after this time */
  double scale;
} Turn;

struct OpfMultiplexing {
  const OpfMeters *meters;
  GArray *turns;
};

OpfMultiplexing *opf_multiplexing_new(const OpfMeters *meters)
{
  OpfMultiplexing *multiplexing = g_new(OpfMultiplexing, 1);

  *multiplexing = (OpfMultiplexing){meters, g_array_new(FALSE, FALSE, sizeof(Turn))};
  for (guint i = 0; i < meters->plan->meters->len; i++) {
    const OpfMeter *meter = opf_plan_meter(meters->plan, i);
    if (meter->role == OPF_METER_SAMPLES && opf_meters_take_turns(meters, i))
      g_array_append_vals(multiplexing->turns, &(Turn){i, .scale = 1}, 1);
  }
  return multiplexing;
}

void opf_multiplexing_free(OpfMultiplexing *multiplexing)
{
  g_array_unref(multiplexing->turns);
  g_free(multiplexing);
}

/* The program runs on between the readings of two CPUs. Taking the running time from the next round
 * keeps that from looking like a missed turn. A pause between two rounds hides missed time instead,
 * so the pair that shows most is the best. */
static Times read_times(const OpfMeters *meters, guint meter)
{
  guint64 enabled = opf_meters_read(meters, meter, NULL, NULL).enabled;
  Times best = {enabled};

  for (guint pair = 0; pair < PAIRS_OF_ROUNDS; pair++) {
    OpfMeterReading next = opf_meters_read(meters, meter, NULL, NULL);
    if (enabled > next.running + best.missed)
      best = (Times){enabled, enabled - next.running};
    enabled = next.enabled;
  }
  return best;
}

static void update(const OpfMeters *meters, Turn *turn)
{
  guint64 before = opf_read_clock(CLOCK_THREAD_CPUTIME_ID);
  Times times = read_times(meters, turn->meter);
  guint64 cost = opf_read_clock(CLOCK_THREAD_CPUTIME_ID) - before;

  turn->read_again = opf_now() + MAX(SHORTEST_REST, cost * REST_PER_READING);
  turn->last =
      (Times){MAX(times.enabled, turn->last.enabled), MAX(times.missed, turn->last.missed)};
  if (turn->last.enabled - turn->next_window_start.enabled >= SHORTEST_WINDOW) {
    turn->window_start = turn->next_window_start;
    turn->next_window_start = turn->last;
  }
  guint64 enabled = turn->last.enabled - turn->window_start.enabled;
  guint64 missed = turn->last.missed - turn->window_start.missed;
  if (missed < enabled)
    turn->scale = (double)enabled / (double)(enabled - missed);
}

double opf_multiplexing_scale(OpfMultiplexing *multiplexing, const OpfPerfRecord *sample)
{
  for (guint i = 0; i < multiplexing->turns->len; i++) {
    Turn *turn = &g_array_index(multiplexing->turns, Turn, i);
    if (opf_plan_meter(multiplexing->meters->plan, turn->meter)->row != sample->source->event)
      continue;
    if (sample->time > turn->read_again)
      update(multiplexing->meters, turn);
    return turn->scale;
  }
  return 1;
}

void opf_multiplexing_warn(OpfMultiplexing *multiplexing, OpfBuilder *builder)
{
  for (guint i = 0; i < multiplexing->turns->len; i++) {
    guint meter = g_array_index(multiplexing->turns, Turn, i).meter;
    const char *name = opf_plan_meter(multiplexing->meters->plan, meter)->event->name;
    Times times = read_times(multiplexing->meters, meter);
    double missed = (double)times.missed / (double)MAX(times.enabled, 1);

    if (missed > NOTABLE_SHARE_MISSED)
      opf_builder_warn(builder, name, "took-turns %u %s", (guint)(100 * (1 - missed) + 0.5), name);
  }
}
