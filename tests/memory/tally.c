/* Plays made-up allocations to the tally, and holds what the queries say against plain sums. */
#include "base/units.h"
#include "heap/blocks.h"
#include "query/live/live-filter.h"
#include "query/memory/gap.h"
#include "query/memory/heap-findings.h"
#include "query/memory/owners.h"
#include "support/made-runs.h"

#define N_SITES 5
#define N_PLACES 64
#define PAGE 4096
#define MB 1000000
#define LENGTH OPF_NS_PER_SECOND

typedef struct {
  OpfBuilder *builder;
  OpfHeapTally *tally;
  OpfBlocks *blocks;
  OpfSiteId sites[N_SITES];
  guint64 sequence;
} Run;

/* Site i is main > site_i > std::vector<int>::push_back > operator new, and has location i + 1. */
static Run begin_run(void)
{
  OpfBuilder *builder = opf_builder_new();
  OpfModuleId app = opf_builder_module(builder, "/home/u/app", NULL, OPF_MODULE_BINARY);
  OpfStackId root =
      opf_builder_stack(builder, OPF_NONE, opf_builder_named_frame(builder, app, 1, "main"));
  Run run = {builder, opf_heap_tally_new(builder, 0)};
  OpfStackId stacks[N_SITES];

  opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){.start = 1, .end = LENGTH});
  opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){.parent = OPF_NONE});
  opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){0});
  for (guint i = 0; i < N_SITES; i++) {
    g_autofree char *name = g_strdup_printf("site_%u", i);
    stacks[i] =
        opf_builder_stack(builder, root, opf_builder_named_frame(builder, app, 2 + i, name));
  }
  OpfFrameId vector =
      opf_builder_named_frame(builder, app, 20, "void std::vector<int>::push_back(int)");
  OpfFrameId new = opf_builder_named_frame(builder, app, 21, "operator new(unsigned long)");
  for (guint i = 0; i < N_SITES; i++)
    run.sites[i] = opf_heap_tally_site(
        run.tally, 0,
        opf_builder_stack(builder, opf_builder_stack(builder, stacks[i], vector), new));
  run.blocks = opf_blocks_new(run.tally);
  return run;
}

static OpfFilter *end_run(Run *run, const char *event)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_blocks_report_leaks(run->blocks);
  opf_heap_tally_finish(run->tally);
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(run->builder);
  opf_blocks_free(run->blocks);
  opf_heap_tally_free(run->tally);
  opf_builder_free(run->builder);
  opf_query_set_event(query, event);
  return opf_filter_new(profile, query, NULL, NULL);
}

static void allocate(Run *run, guint site, guint64 address, guint64 size, guint64 weight)
{
  opf_blocks_allocate(
      run->blocks,
      &(OpfHeapRecord){
          .sequence = run->sequence++, .address = address, .size = size, .weight = weight},
      run->sites[site]);
}

static void release(Run *run, guint64 address)
{
  opf_blocks_release(run->blocks,
                     &(OpfHeapRecord){.address = address, .released_at = run->sequence++});
}

static void assert_weights(const OpfFilter *filter, const char *event, const double *expected)
{
  g_autoptr(OpfFilter) asked = opf_filter_new_for_event(filter, event, NULL, NULL);
  g_autofree OpfLocationId *owners = opf_memory_owners(asked->stacks);
  double found[N_SITES] = {0};

  for (const OpfCell *cell = asked->cells; cell < asked->cells + asked->n_cells; cell++)
    found[owners[opf_expanded_of_stack(asked->stacks, cell->stack)] - 1] += cell->cost.weight;
  g_assert_cmpmem(found, sizeof found, expected, sizeof found);
}

typedef struct {
  guint site;
  guint64 size;
} Place;

static void put(Place *place, Place value, double *live)
{
  live[place->site] -= (double)place->size;
  live[value.site] += (double)value.size;
  *place = value;
}

static void take_step(Run *run, GRand *random, Place *blocks, Place *pages, double *live,
                      double *allocated)
{
  guint site = g_rand_int(random) % N_SITES, at = g_rand_int(random) % N_PLACES;
  guint n_pages = 1 + g_rand_int(random) % MIN(N_PLACES - at, 9), kind = g_rand_int(random) % 4;
  Place made = {site, kind == 0 ? 1 + g_rand_int(random) % 9000 : kind == 2 ? PAGE : 0};
  OpfHeapRecord range = {
      .sequence = run->sequence++, .address = (guint64)at * PAGE, .size = (guint64)n_pages * PAGE};

  if (kind == 0)
    allocate(run, site, at, made.size, made.size);
  else if (kind == 1)
    release(run, at);
  else if (kind == 2)
    opf_blocks_map(run->blocks, &range, run->sites[site]);
  else
    opf_blocks_unmap(run->blocks, range.address, range.size, range.sequence);
  for (guint i = 0; i < (kind < 2 ? 1 : n_pages); i++) {
    put(&(kind < 2 ? blocks : pages)[at + i], made, live);
    allocated[site] += (double)made.size;
  }
}

static void test_random_runs(void)
{
  for (guint32 seed = 0; seed < 40; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Place blocks[N_PLACES] = {0}, pages[N_PLACES] = {0};
    double live[N_SITES] = {0}, allocated[N_SITES] = {0}, at_peak[N_SITES] = {0}, peak = 0;
    Run run = begin_run();

    for (guint64 step = 1; step < 2000; step++) {
      double total = 0;
      opf_heap_tally_advance(run.tally, step * (1 + seed * seed * 100));
      take_step(&run, random, blocks, pages, live, allocated);
      for (guint i = 0; i < N_SITES; i++)
        total += live[i];
      if (total > peak)
        memcpy(at_peak, live, sizeof live);
      peak = MAX(peak, total);
    }
    g_autoptr(OpfFilter) filter = end_run(&run, NULL);
    assert_weights(filter, OPF_EVENT_ALLOCATED, allocated);
    assert_weights(filter, OPF_EVENT_PEAK, at_peak);
    assert_weights(filter, OPF_EVENT_LEAKED, live);

    g_autoptr(OpfHeapHistory) history = opf_heap_history_new(filter, NULL, NULL);
    g_autofree double *highest = opf_heap_held_at(history, history->peak.time);
    g_autofree double *last = opf_heap_held_at(history, LENGTH);
    g_assert_cmpmem(highest + 2, sizeof live, at_peak, sizeof live);
    g_assert_cmpmem(last + 2, sizeof live, live, sizeof live);
  }
}

static void test_late_release(void)
{
  Run run = begin_run();

  allocate(&run, 0, 8, 100, 100);
  guint64 released_at = run.sequence;
  allocate(&run, 1, 8, 200, 200);
  opf_blocks_release(run.blocks, &(OpfHeapRecord){.address = 8, .released_at = released_at});
  g_autoptr(OpfFilter) filter = end_run(&run, NULL);
  assert_weights(filter, OPF_EVENT_LEAKED, (double[N_SITES]){0, 200});
}

static void test_sampled_churn_makes_no_peak(void)
{
  Run run = begin_run();

  for (guint i = 0; i < 100; i++) {
    allocate(&run, 0, 8, 50, MB);
    release(&run, 8);
  }
  g_autoptr(OpfFilter) filter = end_run(&run, NULL);
  assert_weights(filter, OPF_EVENT_ALLOCATED, (double[N_SITES]){100 * MB});
  assert_weights(filter, OPF_EVENT_PEAK, (double[N_SITES]){50});
}

/* None is freed at the end: one is loaded at the start, one at the end, one is a cache that
 * replaces its blocks, one is a buffer that moves as it grows, and one leaks. */
static void test_only_growth_is_a_leak(void)
{
  Run run = begin_run();
  OpfHeapFinding found[OPF_MAX_HEAP_FINDINGS];

  for (guint64 i = 0; i < 1000; i++) {
    opf_heap_tally_advance(run.tally, 1 + i * LENGTH / 1000);
    if (i < 100 || i >= 900)
      allocate(&run, i >= 900, 10000 + i, MB, MB);
    allocate(&run, 2, 20000 + i * i % 97, MB, MB);
    allocate(&run, 3, 30000, (i + 1) * 2000, (i + 1) * 2000);
    allocate(&run, 4, 40000 + i, 1000, 1000);
  }
  g_autoptr(OpfFilter) filter = end_run(&run, OPF_EVENT_LEAKED);
  g_assert_cmpint(opf_heap_findings(filter, found, NULL, NULL), ==, 3);
  g_assert_true(found[0].is_leak && found[0].owner == 4 && found[0].weight == 2 * MB);
  g_assert_true(found[1].is_leak && found[1].owner == 5 && found[1].weight == MB);
  g_assert_false(found[2].is_leak);
}

static void test_what_is_tidied_up_is_no_leak(void)
{
  Run run = begin_run();
  OpfHeapFinding found[OPF_MAX_HEAP_FINDINGS];

  for (guint64 i = 0; i < 100; i++) {
    opf_heap_tally_advance(run.tally, 1 + i * LENGTH / 100);
    allocate(&run, 0, i, MB, MB);
  }
  for (guint64 i = 1; i < 100; i++)
    release(&run, i);
  g_autoptr(OpfFilter) filter = end_run(&run, OPF_EVENT_LEAKED);
  g_assert_cmpint(opf_heap_findings(filter, found, NULL, NULL), ==, 1);
  g_assert_false(found[0].is_leak);
}

/* The heap has `early` megabytes at first and `late` from the middle on. */
static gboolean find_gap(guint64 early, guint64 late, double files, double anonymous,
                         OpfMemoryGap *gap)
{
  Run run = begin_run();

  allocate(&run, 0, 8, early * MB, early * MB);
  opf_heap_tally_advance(run.tally, LENGTH / 2);
  allocate(&run, 0, 8, late * MB, late * MB);
  for (OpfSeriesKind kind = OPF_SERIES_RESIDENT; kind <= OPF_SERIES_ANONYMOUS; kind++) {
    OpfSeriesId series = opf_builder_add(run.builder, OPF_TABLE_SERIES, &(OpfSeries){.kind = kind});
    opf_builder_add(
        run.builder, OPF_TABLE_READINGS,
        &(OpfReading){series, 10, MB * (anonymous + (kind == OPF_SERIES_RESIDENT ? files : 0))});
  }
  g_autoptr(OpfFilter) filter = end_run(&run, NULL);
  g_autoptr(OpfHeapHistory) history = opf_heap_history_new(filter, NULL, NULL);
  return opf_memory_gap_at(history, LENGTH * 9 / 10, gap);
}

static void test_gaps(void)
{
  OpfMemoryGap gap;

  g_assert_false(find_gap(100, 100, 3, 104, &gap));
  g_assert_true(find_gap(100, 100, 3, 10, &gap));
  g_assert_true(gap.unwritten == 90 * MB && gap.kept == 0);
  g_assert_true(find_gap(100, 10, 3, 100, &gap));
  g_assert_true(gap.kept == 90 * MB && gap.other == 0 && gap.files == 0);
  g_assert_true(find_gap(10, 10, 50, 40, &gap));
  g_assert_true(gap.files == 50 * MB && gap.other == 30 * MB && gap.kept == 0);
}

static void test_wrappers_own_nothing(void)
{
  static const char *const wrappers[] = {"xmalloc", "g_malloc0", "Perl_safesysmalloc",
                                         "PyMem_Malloc"};

  for (gsize i = 0; i < G_N_ELEMENTS(wrappers); i++) {
    MadeRuns runs = made_runs_new("app", 0);
    g_autofree char *stack = g_strconcat("interpret;grow;", wrappers[i], NULL);

    made_run(&runs, 1, 1, 0, (OpfRun){0});
    made_work(&runs, stack, 1);
    g_autoptr(OpfProfile) profile = made_runs_end(&runs);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
    g_autofree OpfLocationId *owners = opf_memory_owners(filter->stacks);
    OpfLocationId owner = owners[opf_expanded_of_stack(filter->stacks, filter->cells[0].stack)];

    g_assert_cmpstr(profile->functions[profile->locations[owner].function].name, ==, "grow");
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/memory/random-runs", test_random_runs);
  g_test_add_func("/memory/late-release", test_late_release);
  g_test_add_func("/memory/sampled-churn-makes-no-peak", test_sampled_churn_makes_no_peak);
  g_test_add_func("/memory/only-growth-is-a-leak", test_only_growth_is_a_leak);
  g_test_add_func("/memory/what-is-tidied-up-is-no-leak", test_what_is_tidied_up_is_no_leak);
  g_test_add_func("/memory/gaps", test_gaps);
  g_test_add_func("/owners/wrappers", test_wrappers_own_nothing);
  return g_test_run();
}
