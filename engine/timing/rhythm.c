#include "timing/rhythm.h"

#include <stdlib.h>

#include "base/units.h"

/* A thread is periodic once three quarters of so many periods are near their median. One that ends
 * sooner needs at least half as many. */
#define WINDOW 16
#define NEAR_DIVISOR 5
/* Threads that hand work to and fro are quicker than this, and may be just as regular. */
#define SHORTEST_PERIOD (40 * OPF_NS_PER_US)
#define MOST_HELD 256
/* Odd periods count only between regular ones, so a thread's start and end are none. */
#define REGULAR_IN_A_ROW 2
#define SURE_VOTES 4
#define MOST_VOTES 64

static gboolean is_near(guint64 length, guint64 usual)
{
  return MAX(length, usual) - MIN(length, usual) <= usual / NEAR_DIVISOR;
}

static int compare_lengths(const void *a, const void *b)
{
  guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
  return (first > second) - (first < second);
}

static guint64 held_at(const OpfRhythm *rhythm, guint index)
{
  return g_array_index(rhythm->held, guint64, index);
}

/* The period that the last `n` of those held agree on, or 0. */
static guint64 find_period(const OpfRhythm *rhythm, guint n)
{
  guint64 sorted[WINDOW];
  guint n_long = 0, n_near = 0;

  for (guint i = 0; i < n; i++) {
    sorted[i] = held_at(rhythm, rhythm->held->len - n + i);
    n_long += sorted[i] >= SHORTEST_PERIOD;
  }
  if (n_long <= n / 2)
    return 0;
  qsort(sorted, n, sizeof *sorted, compare_lengths);
  for (guint i = 0; i < n; i++)
    n_near += is_near(sorted[i], sorted[n / 2]);
  return n_near * 4 >= n * 3 ? sorted[n / 2] : 0;
}

/* Takes up a period, and drops what came before the thread fell into step with it. */
static void adopt(OpfRhythm *rhythm, guint64 usual)
{
  guint n_dropped = 0, n_near = 0;

  for (guint i = 0; i < rhythm->held->len && n_near < REGULAR_IN_A_ROW; i++) {
    n_near = is_near(held_at(rhythm, i), usual) ? n_near + 1 : 0;
    n_dropped = n_near == 0 ? i + 1 : n_dropped;
  }
  g_array_remove_range(rhythm->held, 0, n_dropped);
  rhythm->usual = usual;
}

/* Hands on those that are held, up to the last regular one. */
static void release(OpfRhythm *rhythm, OpfPeriodFunc found, gpointer data)
{
  guint64 start = rhythm->last_waking;
  guint n_sure = 0;

  for (guint i = 0; i < rhythm->held->len; i++) {
    start -= held_at(rhythm, i);
    n_sure = is_near(held_at(rhythm, i), rhythm->usual) ? i + 1 : n_sure;
  }
  for (guint i = 0; i < n_sure; start += held_at(rhythm, i++))
    found(start, start + held_at(rhythm, i), data);
  g_array_remove_range(rhythm->held, 0, n_sure);
}

void opf_rhythm_see_sleep(OpfRhythm *rhythm, guint64 place)
{
  if (rhythm->votes == 0)
    rhythm->usual_place = place;
  rhythm->is_elsewhere = place != rhythm->usual_place && rhythm->votes >= SURE_VOTES;
  rhythm->is_at_usual_place = place == rhythm->usual_place && rhythm->votes >= SURE_VOTES;
  rhythm->votes =
      place == rhythm->usual_place ? MIN(rhythm->votes + 1, MOST_VOTES) : rhythm->votes - 1;
}

/* A wait inside a cycle, as for a lock, begins no period. A short one may have had no look. It
 * differs from a cycle that catches up in that the period before it was not long. */
static gboolean is_inside_cycle(const OpfRhythm *rhythm, guint64 length)
{
  return rhythm->is_elsewhere ||
         (!rhythm->is_at_usual_place && rhythm->n_regular > 0 && length < rhythm->usual / 2);
}

void opf_rhythm_wake(OpfRhythm *rhythm, guint64 time, OpfPeriodFunc found, gpointer data)
{
  guint64 length = time - MIN(rhythm->last_waking, time);
  gboolean is_first = rhythm->last_waking == 0, is_skipped = is_inside_cycle(rhythm, length);

  rhythm->is_elsewhere = rhythm->is_at_usual_place = FALSE;
  if (is_skipped)
    return;
  rhythm->last_waking += length;
  if (is_first)
    return;
  if (!rhythm->held)
    rhythm->held = g_array_new(FALSE, FALSE, sizeof length);
  if (rhythm->held->len == MOST_HELD)
    g_array_remove_range(rhythm->held, 0, MOST_HELD / 2);
  g_array_append_val(rhythm->held, length);
  rhythm->n_regular = rhythm->usual && is_near(length, rhythm->usual) ? rhythm->n_regular + 1 : 0;

  /* A thread that has been out of step for long may have taken up another period. */
  guint64 usual = rhythm->held->len % WINDOW == 0 ? find_period(rhythm, WINDOW) : 0;
  if (usual && !is_near(usual, rhythm->usual))
    adopt(rhythm, usual);
  if (usual || rhythm->n_regular >= REGULAR_IN_A_ROW)
    release(rhythm, found, data);
}

void opf_rhythm_break(OpfRhythm *rhythm, OpfPeriodFunc found, gpointer data)
{
  guint n_held = rhythm->held ? rhythm->held->len : 0;
  guint64 usual =
      !rhythm->usual && n_held >= WINDOW / 2 ? find_period(rhythm, MIN(n_held, WINDOW)) : 0;

  if (usual)
    adopt(rhythm, usual);
  if (n_held > 0 && rhythm->usual)
    release(rhythm, found, data);
  g_clear_pointer(&rhythm->held, g_array_unref);
  rhythm->last_waking = 0;
  rhythm->n_regular = 0;
}

void opf_rhythm_clear(OpfRhythm *rhythm)
{
  g_clear_pointer(&rhythm->held, g_array_unref);
}
