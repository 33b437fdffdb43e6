#include "recorder/process/polls/traps.h"

#include <sys/ioctl.h>

#include "base/limits.h"
#include "recorder/process/proc.h"
#include "recorder/process/small-ring.h"

#define ROOMY_RING (64 * OPF_KIB)
#define SMALL_RING (8 * OPF_KIB)
/* The budget grows by a hit in so much time, up to a limit. */
#define TIME_PER_HIT (500 * (gint64)OPF_NS_PER_US)
#define LARGEST_BUDGET (64 * TIME_PER_HIT)
/* A turn that begins during a rest is measured to within half of this. */
#define REST (3 * OPF_NS_PER_MS)
/* Where hits come faster, waiting on the spot for the first one is cheaper for the program than to
 * be woken after many. */
#define SPINNING_TIME (25 * OPF_NS_PER_US)
#define SKIPPED_SPINS 15
/* On a crowded machine the next rest may come late. So in a loop whose hits come that fast, the
 * kernel itself turns the trap off after this many. */
#define CAP (3 * OPF_HITS_TO_WAKE_AT)

typedef struct {
  OpfFd fd; /* or -1 */
  guint64 address;
  gboolean is_on, was_hit, is_capped;
  guint allowance; /* the hits that are left to a capped one */
  guint n_hits;    /* since the last rest, or since it last had a budget to spare */
} Trap;

struct OpfTraps {
  OpfAccess *access;
  guint32 tid;
  OpfSmallRing ring;
  Trap entries[OPF_N_POLL_FUNCTIONS], loop;
  guint64 loop_address;
  GArray *sightings;

  OpfSight sight;
  gboolean is_incomplete; /* a chosen trap could not be opened */
  gint64 budget;          /* in nanoseconds */
  guint64 budget_time, rests_until, last_hit;
  guint n_spins_to_skip;
  gboolean is_busy_loop;     /* the loop's own polls brought the last rest about */
  gboolean needs_rest;       /* a capped trap is running out */
  gboolean is_hot;           /* the last two hits were closer than SPINNING_TIME */
  guint n_hits, n_loop_hits; /* counted as in a trap: of all, and of the loop's polls */
};

static void close_trap(Trap *trap)
{
  opf_fd_clear(&trap->fd);
  *trap = (Trap){-1};
}

OpfTraps *opf_traps_new(OpfAccess *access, guint32 tid, gboolean is_roomy, GError **error)
{
  int owner = opf_breakpoints_open_owner(access, tid, error);
  OpfSmallRing ring;

  if (owner < 0 || !opf_small_ring_open(&ring, owner, is_roomy ? ROOMY_RING : SMALL_RING))
    return NULL;
  OpfTraps *traps = g_new(OpfTraps, 1);
  *traps = (OpfTraps){access,
                      tid,
                      ring,
                      .loop = {-1},
                      .sightings = g_array_new(FALSE, FALSE, sizeof(OpfSighting)),
                      .budget = LARGEST_BUDGET};
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    traps->entries[i].fd = -1;
  return traps;
}

void opf_traps_free(OpfTraps *traps)
{
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    close_trap(&traps->entries[i]);
  close_trap(&traps->loop);
  opf_small_ring_close(&traps->ring);
  g_array_unref(traps->sightings);
  g_free(traps);
}

int opf_traps_fd(const OpfTraps *traps)
{
  return traps->ring.fd;
}

static void turn(Trap *trap, gboolean is_on)
{
  if (trap->fd >= 0 && trap->is_on != is_on)
    ioctl(trap->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  trap->is_on = trap->fd >= 0 && is_on;
}

static void add_sight(OpfTraps *traps, guint64 time, OpfSight sight)
{
  OpfSighting sighting = {OPF_SIGHTING_SIGHT, {time, traps->loop.address}, .sight = sight};
  g_array_append_val(traps->sightings, sighting);
}

static void take_hit(const void *record, gsize size, gpointer data)
{
  OpfTraps *traps = data;
  OpfSighting sighting = {OPF_SIGHTING_RETURN};
  Trap *trap = &traps->loop;

  if (!opf_breakpoint_read_hit(record, size, &sighting.hit))
    return;
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++) {
    if (traps->entries[i].address == sighting.hit.address) {
      trap = &traps->entries[i];
      sighting.kind = OPF_SIGHTING_ENTRY;
      sighting.function = i;
    }
  }
  if (trap->address != sighting.hit.address)
    return;
  trap->n_hits++;
  trap->was_hit = TRUE;
  traps->n_hits++;
  traps->n_loop_hits += trap == &traps->loop || sighting.hit.return_address == traps->loop_address;
  traps->budget -= TIME_PER_HIT;
  traps->is_hot = sighting.hit.time - traps->last_hit < SPINNING_TIME;
  traps->last_hit = sighting.hit.time;
  g_array_append_val(traps->sightings, sighting);
  if (trap->allowance > 0 && --trap->allowance == 0)
    add_sight(traps, sighting.hit.time, traps->sight = OPF_SIGHT_NONE);
  traps->needs_rest |= trap->is_capped && trap->allowance < CAP / 2;
}

static void drain(OpfTraps *traps)
{
  if (opf_small_ring_drain(&traps->ring, take_hit, traps))
    return;
  add_sight(traps, traps->last_hit, OPF_SIGHT_NONE);
  add_sight(traps, opf_now(), traps->sight);
}

/* Call it before breakpoints go off, and after they have gone on. */
static void set_sight(OpfTraps *traps, OpfSight sight)
{
  guint64 now = opf_now();

  drain(traps);
  if (sight != traps->sight || sight == OPF_SIGHT_RETURNS)
    add_sight(traps, MAX(now, traps->last_hit), sight);
  traps->sight = sight;
}

static void forget_hits(OpfTraps *traps)
{
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    traps->entries[i].n_hits = 0;
  traps->loop.n_hits = 0;
  traps->n_hits = traps->n_loop_hits = 0;
}

/* A cap cannot be taken off, and some kernels never revive a trap that has reached it. So either
 * takes a new one. Returns whether the trap works. */
static gboolean wake_trap(const OpfTraps *traps, Trap *trap)
{
  gboolean wants_cap = traps->is_hot && traps->is_busy_loop && trap->was_hit;

  if (trap->is_capped && (trap->allowance == 0 || !wants_cap)) {
    opf_fd_clear(&trap->fd);
    trap->fd = opf_breakpoint_open(traps->access, traps->tid, trap->address, traps->ring.fd, NULL);
    trap->allowance = 0;
    if ((trap->is_capped = trap->fd < 0))
      return FALSE;
  }
  if (wants_cap && trap->allowance < CAP) {
    trap->is_capped = trap->is_on =
        ioctl(trap->fd, PERF_EVENT_IOC_REFRESH, CAP - trap->allowance) == 0;
    trap->allowance = trap->is_capped ? CAP : 0;
  }
  turn(trap, TRUE);
  return TRUE;
}

static void resume(OpfTraps *traps)
{
  gboolean sees_all = !traps->is_incomplete;

  traps->needs_rest = FALSE;
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    if (!traps->entries[i].is_on)
      sees_all &= wake_trap(traps, &traps->entries[i]);
  /* The first hits may reach a cap at once, so the sight has to come before them. */
  if (traps->sight != OPF_SIGHT_ALL || !sees_all)
    add_sight(traps, opf_now(), traps->sight = sees_all ? OPF_SIGHT_ALL : OPF_SIGHT_NONE);
  traps->rests_until = 0;
}

gboolean opf_traps_choose(OpfTraps *traps, const OpfPollPlaces *places, guint32 chosen,
                          gboolean was_blind, GError **error)
{
  gboolean is_done = TRUE;

  set_sight(traps, was_blind || traps->sight != OPF_SIGHT_ALL ? OPF_SIGHT_NONE : OPF_SIGHT_ALL);
  close_trap(&traps->loop);
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    if (!(chosen & 1U << i) || traps->entries[i].address != places->addresses[i])
      close_trap(&traps->entries[i]);
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS && is_done; i++) {
    Trap *trap = &traps->entries[i];
    if (!(chosen & 1U << i) || trap->fd >= 0)
      continue;
    trap->address = places->addresses[i];
    trap->fd = opf_breakpoint_open(traps->access, traps->tid, trap->address, traps->ring.fd, error);
    is_done = trap->fd >= 0;
  }
  traps->is_incomplete = !is_done;
  resume(traps);
  return is_done;
}

guint32 opf_traps_watched(const OpfTraps *traps)
{
  guint32 watched = 0;

  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    watched |= traps->entries[i].fd >= 0 ? 1U << i : 0;
  return watched;
}

void opf_traps_set_loop(OpfTraps *traps, guint64 return_address)
{
  traps->loop_address = return_address;
}

static void make_room(OpfTraps *traps)
{
  Trap *spare = NULL;
  guint n_open = 0;

  for (Trap *trap = traps->entries; trap < traps->entries + OPF_N_POLL_FUNCTIONS; trap++) {
    n_open += trap->fd >= 0;
    spare = trap->fd >= 0 && !trap->was_hit ? trap : spare;
  }
  if (n_open == OPF_MOST_TRAPS && spare)
    close_trap(spare);
}

/* Few programs need this breakpoint, so it is opened late. */
static gboolean watch_loop(OpfTraps *traps)
{
  Trap *trap = &traps->loop;

  if (trap->address != traps->loop_address) {
    close_trap(trap);
    make_room(traps);
    trap->address = traps->loop_address;
    if (trap->address)
      trap->fd =
          opf_breakpoint_open(traps->access, traps->tid, trap->address, traps->ring.fd, NULL);
  }
  turn(trap, TRUE);
  return trap->is_on;
}

static void rest(OpfTraps *traps, guint64 now)
{
  traps->is_busy_loop = traps->n_loop_hits * 2 >= traps->n_hits || !traps->loop_address;
  gboolean watches_loop = !traps->is_busy_loop && watch_loop(traps);

  set_sight(traps, watches_loop ? OPF_SIGHT_RETURNS : OPF_SIGHT_NONE);
  for (guint i = 0; i < OPF_N_POLL_FUNCTIONS; i++)
    if (traps->entries[i].n_hits > 0 || traps->entries[i].is_capped)
      turn(&traps->entries[i], FALSE);
  turn(&traps->loop, watches_loop);
  drain(traps);
  forget_hits(traps);
  traps->budget = 0;
  traps->rests_until = now + REST;
}

static void await_hit(OpfTraps *traps)
{
  for (guint64 end = opf_now() + SPINNING_TIME;
       opf_small_ring_is_empty(&traps->ring) && opf_now() < end;)
    continue;
  /* The thread may be waiting for this very CPU. */
  if (opf_small_ring_is_empty(&traps->ring))
    traps->n_spins_to_skip = SKIPPED_SPINS;
  drain(traps);
}

guint64 opf_traps_tend(OpfTraps *traps)
{
  guint64 now = opf_now();

  if (!traps->rests_until)
    traps->budget += (gint64)MIN(now - traps->budget_time, LARGEST_BUDGET);
  traps->budget = MIN(traps->budget, LARGEST_BUDGET);
  traps->budget_time = now;
  drain(traps);

  if (traps->rests_until && now >= traps->rests_until) {
    gboolean was_hot = traps->is_hot;
    traps->budget = 0;
    resume(traps);
    if (was_hot && traps->n_spins_to_skip == 0)
      await_hit(traps);
    else if (was_hot)
      traps->n_spins_to_skip--;
    traps->is_hot |= was_hot && traps->budget < 0;
  }
  if (traps->rests_until ? traps->loop.n_hits >= OPF_HITS_TO_WAKE_AT
                         : traps->budget < 0 || traps->needs_rest) {
    rest(traps, now);
  } else if (!traps->rests_until && traps->budget > LARGEST_BUDGET / 2) {
    turn(&traps->loop, traps->loop.is_on && traps->n_loop_hits == 0);
    forget_hits(traps);
  }
  return traps->rests_until ? traps->rests_until : G_MAXUINT64;
}

void opf_traps_take(OpfTraps *traps, GArray *sightings)
{
  drain(traps);
  g_array_append_vals(sightings, traps->sightings->data, traps->sightings->len);
  g_array_set_size(traps->sightings, 0);
}
