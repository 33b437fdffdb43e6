#include "config.h"

#include "events/generic.h"

#include <glib/gi18n.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/spec.h"

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event

static const OpfGenericEvent plain_events[] = {
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK),
     N_("Time spent running on a CPU, measured with a timer. It works on every machine, virtual "
        "ones too. Start here to learn where a program spends its time.")},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK),
     N_("CPU time of the program's own threads, added up. Less than the elapsed time means that "
        "the program waited; more means that its threads ran side by side.")},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS),
     N_("The program touched a page of memory that the kernel had yet to provide. This happens "
        "once for each new page, usually 4 KiB, so it shows where memory is first used.")},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN),
     N_("Page faults that the kernel served from memory, in about a microsecond each. Very many "
        "suggest that large blocks are allocated and freed again and again.")},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ),
     N_("Page faults that had to wait for the disk, for a mapped file or for swap. Each costs as "
        "much as hundreds of minor ones.")},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES),
     N_("A thread left its CPU, because it had to wait or because its turn was over. Many of them "
        "point to small reads and writes, contended locks, or more threads than CPUs.")},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS),
     N_("The kernel moved a thread to another CPU, whose caches do not hold its data yet.")},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS),
     N_("The kernel had to finish a memory access at an address that did not suit its size. On "
        "x86 the processor does this itself, and the count stays 0.")},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS),
     N_("The kernel had to imitate an instruction that this processor lacks.")},

    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES),
     N_("Ticks of the processor's clock while it runs the program, a few billion each second. It "
        "is the most exact measure of where CPU time goes.")},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS),
     N_("Machine instructions that were completed. Divided by cycles, it tells how smoothly the "
        "code runs: a desktop processor can finish four or more in a cycle, and fewer than one "
        "usually means waiting for memory.")},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     N_("Memory accesses that reached a cache: the last level on Intel, the second on AMD and the "
        "first on Arm. Count it with cache-misses to get the miss rate.")},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES),
     N_("Memory accesses that a cache could not serve. On Intel it is the last level, and a miss "
        "takes hundreds of cycles in main memory. On AMD it is the second level and on Arm the "
        "first, so a larger cache may still have the data. Walking arrays in order and keeping "
        "data small make them rarer.")},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS),
     N_("Jumps, calls and returns: every if and every turn of a loop. Count it with branch-misses "
        "to get the miss rate.")},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES),
     N_("The processor guessed wrongly which way a branch would go, and threw away the 10 to 20 "
        "cycles of work that it had done ahead. Conditions on random data cause most of them.")},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     N_("Cycles in which the processor had no instructions ready to start, as after a wrongly "
        "guessed branch or when the code is too large for its cache.")},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     N_("Cycles in which instructions were ready but had to wait, for data from memory or for a "
        "slow operation such as a division.")},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES),
     N_("Cycles at the processor's nominal speed. Unlike cycles, they do not come faster or "
        "slower as it changes its clock rate.")},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES),
     N_("Ticks of a slow, steady clock outside the core, while the core is running.")},
};

#define OPERATION(name) (1U << PERF_COUNT_HW_CACHE_OP_##name)
#define ALL_OPERATIONS (OPERATION(READ) | OPERATION(WRITE) | OPERATION(PREFETCH))

/* In the kernel's order. */
static const struct {
  const char *name;
  guint operations;
  const char *explanation;
} caches[] = {
    {"L1-dcache", ALL_OPERATIONS,
     N_("The first-level data cache is the smallest and fastest: some tens of KiB for each core, "
        "filled a line of usually 64 bytes at a time.")},
    {"L1-icache", OPERATION(READ) | OPERATION(PREFETCH),
     N_("The first-level instruction cache holds the code that ran most recently.")},
    {"LLC", ALL_OPERATIONS,
     N_("The last-level cache is the largest, and is shared between cores. Behind it lies main "
        "memory, hundreds of cycles away.")},
    {"dTLB", ALL_OPERATIONS,
     N_("The data TLB remembers where recently used pages lie in physical memory. It misses when "
        "a program jumps between very many pages.")},
    {"iTLB", OPERATION(READ),
     N_("The instruction TLB remembers where recently run pages of code lie in physical memory.")},
    {"branch", OPERATION(READ),
     N_("The branch predictor remembers where branches went, to guess where they will go.")},
    {"node", ALL_OPERATIONS,
     N_("A node is the memory next to one processor. Another processor's is slower to reach.")},
};

/* By operation and result, in the kernel's order. */
static const struct {
  const char *name;
  const char *explanation;
} accesses[PERF_COUNT_HW_CACHE_OP_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
    {{"loads", N_("This event counts all reads from it.")},
     {"load-misses", N_("This event counts the reads that missed it.")}},
    {{"stores", N_("This event counts all writes to it.")},
     {"store-misses", N_("This event counts the writes that missed it.")}},
    {{"prefetches", N_("This event counts all fetches made ahead of need.")},
     {"prefetch-misses", N_("This event counts the fetches ahead of need that missed it.")}},
};

static const OpfOprofileAlias oprofile_aliases[] = {
    {"CPU_CLK_UNHALTED", "cycles"},
    {"CPU_CYCLES", "cycles"},
    {"GLOBAL_POWER_EVENTS", "cycles", "0x1"},
    {"UNHALTED_REFERENCE_CYCLES", "ref-cycles", "0x1"},
    {"INST_RETIRED", "instructions", "0x1"},
    {"RETIRED_INSTRUCTIONS", "instructions"},
    {"LLC_REFS", "cache-references", "0x4f"},
    {"LLC_MISSES", "cache-misses", "0x41"},
    {"BR_INST_RETIRED", "branches"},
    {"RETIRED_BRANCH_INSTRUCTIONS", "branches"},
    {"BR_MISS_PRED_RETIRED", "branch-misses"},
    {"RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", "branch-misses"},
    {"TIMER", "cpu-clock"},
    {NULL},
};

static OpfGenericEvent make_cache_event(guint cache, guint operation, guint result)
{
  gboolean has_short_name = operation == PERF_COUNT_HW_CACHE_OP_READ &&
                            result == PERF_COUNT_HW_CACHE_RESULT_MISS &&
                            cache != PERF_COUNT_HW_CACHE_BPU;
  return (OpfGenericEvent){
      .name = g_strjoin("-", caches[cache].name, accesses[operation][result].name, NULL),
      .alias = has_short_name ? g_strconcat(caches[cache].name, "-misses", NULL) : NULL,
      .type = PERF_TYPE_HW_CACHE,
      .config = cache | operation << 8 | result << 16,
      .explanation = g_strjoin(" ", _(caches[cache].explanation),
                               _(accesses[operation][result].explanation), NULL),
  };
}

static gpointer make_events(gpointer unused)
{
  GArray *events = g_array_new(TRUE, FALSE, sizeof(OpfGenericEvent));
  for (gsize i = 0; i < G_N_ELEMENTS(plain_events); i++) {
    OpfGenericEvent event = plain_events[i];
    event.explanation = _(event.explanation);
    g_array_append_val(events, event);
  }
  for (guint cache = 0; cache < G_N_ELEMENTS(caches); cache++)
    for (guint operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++)
      for (guint result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
        if (caches[cache].operations & 1U << operation) {
          OpfGenericEvent event = make_cache_event(cache, operation, result);
          g_array_append_val(events, event);
        }
  return g_array_free(events, FALSE);
}

const OpfGenericEvent *opf_generic_events(void)
{
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, make_events, NULL);
}

const OpfOprofileAlias *opf_oprofile_aliases(void)
{
  return oprofile_aliases;
}

static gboolean spells(const char *proper, const char *name, const char **spelling)
{
  if (!proper || g_ascii_strcasecmp(proper, name) != 0)
    return FALSE;
  if (spelling)
    *spelling = proper;
  return TRUE;
}

const OpfGenericEvent *opf_generic_find(const char *name, const char *mask, const char **spelling)
{
  for (const OpfOprofileAlias *alias = oprofile_aliases; alias->name; alias++)
    if ((!mask || g_strcmp0(mask, alias->mask) == 0) && spells(alias->name, name, spelling))
      return opf_generic_find(alias->generic, NULL, NULL);

  for (const OpfGenericEvent *event = opf_generic_events(); !mask && event->name; event++)
    if (spells(event->name, name, spelling) || spells(event->alias, name, spelling))
      return event;
  return NULL;
}

const OpfGenericEvent *opf_generic_for_recorded(const char *name)
{
  g_auto(GStrv) parts = g_strsplit(name, ":", 2);
  if (!parts[0] || (parts[1] && parts[1][strspn(parts[1], OPF_EVENT_MODIFIERS)]))
    return NULL;
  return opf_generic_find(parts[0], NULL, NULL);
}
