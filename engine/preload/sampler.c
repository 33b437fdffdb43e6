#include "preload/sampler.h"

#include <time.h>

/* So many allocations of a run are all recorded. */
#define EXACT_SAMPLES 30000
/* After that, a cell is at most this part of the run's bytes so far. A function with 5% of the
 * bytes then has a standard error of about 3% at worst. */
#define CELLS_OF_RUN 10000
/* It is also at most a part of its stratum's bytes. The strata of a process share these cells. */
#define CELLS_OF_STRATA 2048
#define MOST_CELLS_OF_STRATUM 256
/* More processes than this share them too. */
#define FEW_PROCESSES 16
#define LARGEST_CELL ((uint64_t)1 << 48)
/* More threads than this share tables. Their stacks lie apart, so they seldom share a stratum. */
#define N_TABLES 64

/* A forked child finds it zeroed. */
typedef struct {
  OpfStratum tables[N_TABLES][1 << OPF_STRATUM_BITS];
  uint32_t n_threads, n_strata;
} Strata;

PER_THREAD OpfStratum *opf_strata;
static PER_THREAD uint64_t random_state;
static Strata *all;

bool opf_sampler_init(void)
{
  return (all = opf_map_wiped_by_fork(sizeof *all));
}

/* SplitMix64. */
static uint64_t random_below(uint64_t limit)
{
  uint64_t bits = random_state += 0x9e3779b97f4a7c15U;

  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return (bits ^ bits >> 31) % limit;
}

static void stir(void)
{
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  random_state ^= (uint64_t)now.tv_nsec << 20 ^ (uintptr_t)&random_state;
}

/* Floating point is avoided, as it would change flags that the program can read. */
static uint64_t choose_cell(const OpfHeapHeader *header, const OpfStratum *stratum)
{
  uint64_t cell = LOAD(header->mean_bytes);

  if (!cell && LOAD(header->n_samples) >= EXACT_SAMPLES) {
    uint64_t crowd =
        LOAD(all->n_strata) * (1 + (uint64_t)LOAD(header->n_processes) / FEW_PROCESSES);
    uint64_t own = crowd * MOST_CELLS_OF_STRATUM > CELLS_OF_STRATA
                       ? stratum->bytes * crowd / CELLS_OF_STRATA
                       : stratum->bytes / MOST_CELLS_OF_STRATUM;
    cell = LOAD(header->n_bytes) / CELLS_OF_RUN;
    cell = own < cell ? own : cell;
  }
  return cell < 1 ? 1 : cell < LARGEST_CELL ? cell : LARGEST_CELL;
}

static void begin_cell(OpfStratum *stratum, uint64_t cell)
{
  uint64_t chosen = 1 + random_below(cell);

  stratum->left += (int64_t)(stratum->rest + chosen);
  stratum->rest = cell - chosen;
  stratum->cell = cell;
}

uint64_t opf_sampler_weigh(OpfHeapHeader *header, OpfHeapCaller caller, size_t size)
{
  bool was_counted = opf_strata != NULL;

  if (!opf_strata)
    opf_strata = all->tables[ADD(all->n_threads, 1) % N_TABLES];
  OpfStratum *shared = opf_stratum_of(caller, size), stratum = *shared;
  uint64_t weight = 0;

  if (stratum.cell == 0) {
    ADD(all->n_strata, 1);
    stir();
  }
  if (size >= stratum.cell) {
    weight = size;
    stratum.bytes += size;
    uint64_t cell = choose_cell(header, &stratum);
    if (cell > 2 * stratum.cell) {
      stratum = (OpfStratum){.bytes = stratum.bytes};
      begin_cell(&stratum, cell);
    }
  } else {
    stratum.left -= was_counted ? 0 : (int64_t)size;
    /* The chosen bytes of two cells may lie in one block. */
    for (int i = 0; i < 2 && stratum.left <= 0; i++) {
      weight += stratum.cell;
      stratum.bytes += stratum.cell;
      uint64_t cell = choose_cell(header, &stratum);
      begin_cell(&stratum, cell > stratum.cell ? cell : stratum.cell);
    }
  }
  *shared = stratum;
  if (stratum.cell > LOAD(header->largest_cell))
    STORE(header->largest_cell, stratum.cell);
  if (LOAD(header->state) != OPF_HEAP_RECORDING)
    return 0;
  ADD(header->n_bytes, weight);
  if (LOAD(header->n_samples) < EXACT_SAMPLES)
    ADD(header->n_samples, 1);
  return weight;
}
