#include "heap/tally.h"

#include <math.h>

#include "base/units.h"

/* An interval is this part of the time since the first allocation. */
#define INTERVAL_DIVISOR 200
#define SHORTEST_INTERVAL ((guint64)50 * OPF_NS_PER_US)
#define LONGEST_INTERVAL OPF_NS_PER_SECOND

typedef enum {
  ALLOCATED,
  ALLOCATIONS,
  PEAK,
  LEAKED,
  TEMPORARY,
  N_MEASURES
} Measure;

/* The heap's highest level in the whole run, and in the present interval. */
typedef enum {
  OF_RUN,
  OF_INTERVAL,
  N_TIDES
} TideKind;

/* A new high copies nothing. It gets a new number, and each site saves its own level only when it
 * next changes. */
typedef struct {
  guint64 number, bytes, time;
} Tide;

typedef struct {
  guint64 bytes;
  guint32 n_samples;
} Level;

typedef struct {
  OpfThreadId thread;
  OpfStackId stack;
  Level live, saved[N_TIDES];
  guint64 saved_at[N_TIDES]; /* a tide's number */
  guint64 written;           /* in the last picture */

  /* In the present interval. */
  gboolean is_touched;
  double bytes, n_blocks, n_temporary;
  guint32 n_samples, n_temporary_samples;
} Site;

struct OpfHeapTally {
  OpfBuilder *builder;
  OpfEventId events[N_MEASURES];
  GArray *sites, *touched;
  OpfIdMap site_ids;
  guint64 live;
  Tide tides[N_TIDES];
  guint64 now, first, last; /* the last two are of changes */
  guint64 interval_start;
};

OpfHeapTally *opf_heap_tally_new(OpfBuilder *builder, OpfEventFlags flags)
{
  static const OpfEvent events[N_MEASURES] = {
      {OPF_EVENT_ALLOCATED, OPF_UNIT_BYTES}, {OPF_EVENT_ALLOCATIONS, "count"},
      {OPF_EVENT_PEAK, OPF_UNIT_BYTES},      {OPF_EVENT_LEAKED, OPF_UNIT_BYTES},
      {OPF_EVENT_TEMPORARY, "count"},
  };
  OpfHeapTally *tally = g_new(OpfHeapTally, 1);

  *tally = (OpfHeapTally){builder, .sites = g_array_new(FALSE, FALSE, sizeof(Site)),
                          .touched = g_array_new(FALSE, FALSE, sizeof(OpfSiteId)), .now = 1};
  for (Measure measure = 0; measure < N_MEASURES; measure++) {
    OpfEvent row = {events[measure].name, events[measure].unit, 1, 0, flags | OPF_EVENT_OF_HEAP};
    tally->events[measure] = opf_builder_add(builder, OPF_TABLE_EVENTS, &row);
  }
  return tally;
}

void opf_heap_tally_free(OpfHeapTally *tally)
{
  g_array_unref(tally->sites);
  g_array_unref(tally->touched);
  opf_id_map_clear(&tally->site_ids);
  g_free(tally);
}

OpfSiteId opf_heap_tally_site(OpfHeapTally *tally, OpfThreadId thread, OpfStackId stack)
{
  OpfSiteId id = opf_id_map_get(&tally->site_ids, opf_id_pair(thread, stack));

  if (id == OPF_NONE) {
    opf_id_map_set(&tally->site_ids, opf_id_pair(thread, stack), id = tally->sites->len);
    g_array_append_vals(tally->sites, &(Site){thread, stack}, 1);
  }
  return id;
}

static Site *site_at(const OpfHeapTally *tally, OpfSiteId id)
{
  return &g_array_index(tally->sites, Site, id);
}

static Level level_at_tide(const OpfHeapTally *tally, const Site *site, TideKind kind)
{
  return site->saved_at[kind] == tally->tides[kind].number ? site->saved[kind] : site->live;
}

static void add_sample(OpfHeapTally *tally, Measure measure, const Site *site, guint64 time,
                       double weight, guint32 count)
{
  if (count > 0)
    opf_builder_add_sample(
        tally->builder, tally->events[measure],
        &(OpfSample){time, weight, site->stack, site->thread, count, OPF_NO_CPU});
}

static void add_holding(OpfHeapTally *tally, Site *site, guint64 time, guint64 bytes)
{
  if (bytes != site->written)
    opf_builder_add(tally->builder, OPF_TABLE_HOLDINGS,
                    &(OpfHolding){time, site->thread, site->stack, (double)bytes});
  site->written = bytes;
}

void opf_heap_tally_set_period(OpfHeapTally *tally, guint64 period)
{
  for (Measure measure = 0; measure < N_MEASURES; measure++) {
    OpfEvent row = *(const OpfEvent *)opf_builder_row(tally->builder, OPF_TABLE_EVENTS,
                                                      tally->events[measure]);
    if (row.period >= period)
      continue;
    row.period = period;
    opf_builder_set(tally->builder, OPF_TABLE_EVENTS, tally->events[measure], &row);
  }
}

/* There is a picture of the interval's highest moment, so that no spike is missed, and one of its
 * end. */
static void write_interval(OpfHeapTally *tally)
{
  const OpfSiteId *touched = (const OpfSiteId *)tally->touched->data;
  Tide *tide = &tally->tides[OF_INTERVAL];

  for (guint i = 0; i < tally->touched->len && tide->time; i++) {
    Site *site = site_at(tally, touched[i]);
    add_holding(tally, site, tide->time, level_at_tide(tally, site, OF_INTERVAL).bytes);
  }
  for (guint i = 0; i < tally->touched->len; i++) {
    Site *site = site_at(tally, touched[i]);
    add_holding(tally, site, MAX(tally->last, tide->time + 1), site->live.bytes);
    add_sample(tally, ALLOCATED, site, tally->last, site->bytes, site->n_samples);
    add_sample(tally, ALLOCATIONS, site, tally->last, rint(site->n_blocks), site->n_samples);
    add_sample(tally, TEMPORARY, site, tally->last, rint(site->n_temporary),
               site->n_temporary_samples);
    /* Whole numbers read and pack better. The remainders go to the next interval. */
    site->n_blocks -= rint(site->n_blocks);
    site->n_temporary -= rint(site->n_temporary);
    site->bytes = site->n_samples = site->n_temporary_samples = 0;
    site->is_touched = FALSE;
  }
  g_array_set_size(tally->touched, 0);
  tally->now = MAX(tally->now, tally->last + 2);
  *tide = (Tide){tide->number + 1, tally->live};
}

void opf_heap_tally_advance(OpfHeapTally *tally, guint64 time)
{
  guint64 length = CLAMP((tally->interval_start - tally->first) / INTERVAL_DIVISOR,
                         SHORTEST_INTERVAL, LONGEST_INTERVAL);

  tally->now = MAX(tally->now, time);
  if (tally->touched->len > 0 && tally->now - tally->interval_start >= length)
    write_interval(tally);
}

guint64 opf_heap_tally_interval(const OpfHeapTally *tally)
{
  return tally->interval_start;
}

static Site *touch(OpfHeapTally *tally, OpfSiteId id)
{
  Site *site = site_at(tally, id);

  if (!tally->first)
    tally->first = tally->now;
  if (tally->touched->len == 0)
    tally->interval_start = tally->now;
  if (!site->is_touched)
    g_array_append_val(tally->touched, id);
  site->is_touched = TRUE;
  tally->last = tally->now;
  return site;
}

void opf_heap_tally_allocation(OpfHeapTally *tally, OpfSiteId id, guint64 bytes, double n_blocks)
{
  Site *site = touch(tally, id);

  site->bytes += (double)bytes;
  site->n_blocks += n_blocks;
  site->n_samples++;
}

void opf_heap_tally_temporary(OpfHeapTally *tally, OpfSiteId id, double n_blocks)
{
  Site *site = touch(tally, id);

  site->n_temporary += n_blocks;
  site->n_temporary_samples++;
}

void opf_heap_tally_change(OpfHeapTally *tally, OpfSiteId id, gint64 bytes, int n_samples)
{
  Site *site = touch(tally, id);

  for (TideKind kind = 0; kind < N_TIDES; kind++) {
    site->saved[kind] = level_at_tide(tally, site, kind);
    site->saved_at[kind] = tally->tides[kind].number;
  }
  site->live.bytes += (guint64)bytes;
  site->live.n_samples += (guint32)n_samples;
  tally->live += (guint64)bytes;
  for (TideKind kind = 0; kind < N_TIDES; kind++)
    if (tally->live > tally->tides[kind].bytes)
      tally->tides[kind] = (Tide){tally->tides[kind].number + 1, tally->live, tally->now};
}

void opf_heap_tally_leak(OpfHeapTally *tally, OpfSiteId site, guint64 time, guint64 bytes,
                         guint32 n_samples)
{
  add_sample(tally, LEAKED, site_at(tally, site), time, (double)bytes, n_samples);
}

void opf_heap_tally_finish(OpfHeapTally *tally)
{
  write_interval(tally);
  for (OpfSiteId id = 0; id < tally->sites->len; id++) {
    Level level = level_at_tide(tally, site_at(tally, id), OF_RUN);
    add_sample(tally, PEAK, site_at(tally, id), tally->tides[OF_RUN].time, (double)level.bytes,
               level.n_samples);
  }
}
