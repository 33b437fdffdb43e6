/* Usage: large-profile write|write-with-waits FILE SAMPLES STACKS THREADS
 *        large-profile threads|ranges FILE
 * Makes a profile, or prints as JSON what it costs to open one with 1,000 threads and to choose
 * threads or ranges of time in it. */
#include <fcntl.h>
#include <stdlib.h>

#include "base/fd.h"
#include "base/json-writer.h"
#include "base/units.h"
#include "capture/writer.h"
#include "formats/formats.h"
#include "model/builder.h"
#include "query/account/findings.h"
#include "query/tree/tree.h"

#define N_THREADS 1000
#define N_FUNCTIONS 20000
#define N_WAITING_STACKS 50
#define N_ROUNDS 7
#define N_RANGES 15

static void add_stacks(OpfBuilder *builder, GRand *random, guint32 n_stacks)
{
  OpfModuleId module = opf_builder_module(builder, "/home/user/app", NULL, OPF_MODULE_BINARY);

  for (guint i = 0; i < N_FUNCTIONS; i++) {
    g_autofree char *name = g_strdup_printf("app::Worker<int>::step_%u(std::string const&)", i);
    opf_builder_named_frame(builder, module, i * 64, name);
  }
  /* A parent from the newer part of the table gives stacks of some 25 frames. */
  for (guint32 n; (n = opf_builder_length(builder, OPF_TABLE_STACKS)) < n_stacks;)
    opf_builder_stack(builder, n ? n - 1 - g_rand_int(random) % (n * 2 / 3 + 1) : OPF_NONE,
                      g_rand_int(random) % N_FUNCTIONS);
}

/* As in a recording: some time has no sample, and a fifth of the rows are waits. */
static void add_varied_sample(OpfBuilder *builder, GRand *random, OpfEventId running,
                              OpfEventId waiting, OpfSample sample)
{
  gboolean waits = g_rand_int_range(random, 0, 5) == 0;

  sample.time -= g_rand_int(random) % (OPF_NS_PER_MS / 16);
  if (waits || g_rand_int_range(random, 0, 10) == 0) {
    sample.weight = g_rand_int_range(random, 1, waits ? 100 * OPF_NS_PER_MS : 2 * OPF_NS_PER_MS);
    sample.count = waits;
  }
  sample.flags = waits && g_rand_boolean(random) ? OPF_SAMPLE_PREEMPTED : 0;
  if (waits)
    sample.stack %= N_WAITING_STACKS;
  opf_builder_add_sample(builder, waits ? waiting : running, &sample);
}

static int write_profile(const char *path, guint32 n_samples, guint32 n_stacks, guint32 n_threads,
                         gboolean has_waits)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfEventId event = opf_builder_event(builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
  OpfEventId waiting =
      has_waits ? opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS) : OPF_NONE;
  OpfProcess process = {.name = "app", .run = OPF_NONE, .parent = OPF_NONE, .pid = 1};
  g_auto(OpfFd) fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

  opf_builder_add(builder, OPF_TABLE_PROCESSES, &process);
  for (guint32 tid = 1; tid <= n_threads; tid++)
    opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"worker", 0, tid});
  add_stacks(builder, random, n_stacks);
  for (guint32 i = 0; i < n_samples; i++) {
    OpfSample sample = {(i + 1) * (guint64)OPF_NS_PER_MS / 16, OPF_NS_PER_MS, .count = 1,
                        .cpu = i % 16};
    sample.stack = g_rand_int(random) % n_stacks;
    sample.thread = g_rand_int(random) % n_threads;
    if (has_waits)
      add_varied_sample(builder, random, event, waiting, sample);
    else
      opf_builder_add_sample(builder, event, &sample);
  }
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  return !opf_capture_write(profile, fd, NULL);
}

static double now(void)
{
  return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static double resident_bytes(void)
{
  g_autofree char *status = NULL;
  g_file_get_contents("/proc/self/status", &status, NULL, NULL);
  return 1024 * g_ascii_strtod(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL);
}

/* What any profiler must do at the least: one loop over two ordinary arrays. */
static double time_plain_pass(const OpfProfile *profile)
{
  const OpfSamples *samples = &profile->samples[0];
  g_autofree OpfStackId *stacks = g_new(OpfStackId, samples->length);
  g_autofree double *weights = g_new(double, samples->length);

  for (gsize i = 0; i < samples->length; i++) {
    stacks[i] = opf_samples_stack(samples, i);
    weights[i] = opf_samples_weight(samples, i);
  }
  double start = now();
  g_autofree double *sums = g_new0(double, profile->n_stacks);
  for (gsize i = 0; i < samples->length; i++)
    sums[stacks[i]] += weights[i];
  __asm__ volatile("" : : "r"(sums) : "memory");
  return now() - start;
}

/* What the window does to show the flame graph of a query. */
static double time_query(const OpfProfile *profile, const OpfQuery *query, OpfTree **shown)
{
  double start = now();
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  OpfTree *tree = opf_tree_new_for_drawing(filter, NULL, OPF_LEAST_DRAWN_SHARE, NULL, NULL);
  double seconds = now() - start;

  g_clear_pointer(shown, opf_tree_unref);
  *shown = tree;
  return seconds;
}

/* Drops one thread, so that nearly every sample and stack is still there to add up. */
static double time_filter_change(const OpfProfile *profile, guint32 dropped, OpfTree **shown)
{
  g_autoptr(OpfQuery) query = opf_query_new();
  guint32 threads[N_THREADS - 1];

  for (guint32 i = 0; i < G_N_ELEMENTS(threads); i++)
    threads[i] = i + (i >= dropped);
  opf_query_set_ids(query, OPF_SET_THREADS, threads, G_N_ELEMENTS(threads));
  return time_query(profile, query, shown);
}

static void choose_threads(const OpfProfile *profile, OpfJsonWriter *json, OpfTree **shown)
{
  for (guint32 round = 1; round <= N_ROUNDS; round++) {
    opf_json_begin_array(json, NULL);
    opf_json_number(json, NULL, time_plain_pass(profile));
    opf_json_number(json, NULL, time_filter_change(profile, round, shown));
    opf_json_end_array(json);
  }
}

/* Each round gives the time of the tree, and that of the findings. */
static void choose_ranges(const OpfProfile *profile, OpfJsonWriter *json, OpfTree **shown)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(OpfQuery) query = opf_query_new();
  double length = (double)(profile->end - profile->start);

  for (guint round = 0; round < N_RANGES; round++) {
    guint64 one = (guint64)g_rand_double_range(random, 0, length);
    guint64 other = (guint64)g_rand_double_range(random, 0, length);

    query->from = MIN(one, other);
    query->to = MAX(one, other);
    opf_json_begin_array(json, NULL);
    opf_json_number(json, NULL, time_query(profile, query, shown));
    double start = now();
    opf_findings_free(opf_findings_new((*shown)->filter, NULL, NULL));
    opf_json_number(json, NULL, now() - start);
    opf_json_end_array(json);
  }
}

static int measure(const char *path,
                   void (*choose)(const OpfProfile *, OpfJsonWriter *, OpfTree **))
{
  OpfJsonWriter json = {stdout};
  double before = resident_bytes(), start = now();
  g_autoptr(OpfProfile) profile = opf_open(path, NULL, NULL, NULL);
  g_autoptr(OpfTree) shown = NULL;

  if (!profile)
    return 1;
  opf_json_begin_object(&json, NULL);
  opf_json_number(&json, "opening", now() - start);
  opf_json_number(&json, "resident", resident_bytes() - before);
  opf_json_number(&json, "first tree", time_query(profile, NULL, &shown));
  opf_json_begin_array(&json, "rounds");
  choose(profile, &json, &shown);
  opf_json_end_array(&json);
  opf_json_end_object(&json);
  return 0;
}

int main(int argc, char **argv)
{
  if (argc == 6 && g_str_has_prefix(argv[1], "write"))
    return write_profile(argv[2], strtoul(argv[3], NULL, 10), strtoul(argv[4], NULL, 10),
                         strtoul(argv[5], NULL, 10), g_str_equal(argv[1], "write-with-waits"));
  if (argc == 3 && g_str_equal(argv[1], "threads"))
    return measure(argv[2], choose_threads);
  return argc == 3 && g_str_equal(argv[1], "ranges") ? measure(argv[2], choose_ranges) : 2;
}
