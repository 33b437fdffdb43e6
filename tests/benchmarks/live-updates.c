/* Usage: live-updates FILE steady|wandering
 * Writes an hour of samples at 1 kHz to a capture, and follows it as `top` and the window do.
 * Prints as JSON the CPU time of updates that each add one second, after a minute and after the
 * hour. */
#include <fcntl.h>
#include <time.h>

#include "base/fd.h"
#include "base/json-writer.h"
#include "base/units.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "model/builder.h"
#include "model/shortener.h"
#include "query/account/findings.h"
#include "query/annotate/site-costs.h"
#include "query/costs/callers.h"
#include "query/costs/running-costs.h"
#include "query/timeline/tracks.h"
#include "query/tree/tree.h"

#define SAMPLES_PER_SECOND 1000
#define N_FUNCTIONS 2000
#define WANDERING_DEPTH 30
#define N_UPDATES 7

typedef struct {
  gboolean wanders;
  GRand *random;
  OpfBuilder *builder;
  OpfCaptureWriter *writer;
  guint second;
} Program;

typedef struct {
  OpfCaptureFollower *follower;
  OpfRunningCosts *costs;
  OpfShortener *shortener;
  OpfQuery *query;
  OpfTree *shown;
} Viewer;

static void start_program(Program *program)
{
  OpfBuilder *builder = program->builder;
  OpfModuleId module = opf_builder_module(builder, "/home/user/app", NULL, OPF_MODULE_BINARY);

  opf_builder_event(builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
  opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  opf_builder_add(builder, OPF_TABLE_PROCESSES,
                  &(OpfProcess){.name = "app", .run = OPF_NONE, .parent = OPF_NONE, .pid = 1});
  opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"app", 0, 1});
  for (guint i = 0; i < N_FUNCTIONS; i++) {
    g_autofree char *name = g_strdup_printf("step_%u", i);
    opf_builder_named_frame(builder, module, i * 64, name);
  }
  opf_builder_stack(builder, OPF_NONE, 0);
}

/* A steady program has a new stack in every tenth sample, and a million by the end. One that
 * wanders has a new one each time, between two functions. */
static OpfStackId next_stack(Program *program)
{
  guint32 n_stacks = opf_builder_length(program->builder, OPF_TABLE_STACKS);
  OpfStackId stack = program->wanders ? 0 : g_rand_int(program->random) % n_stacks;
  guint n_calls = program->wanders ? WANDERING_DEPTH : g_rand_int(program->random) % 10 ? 0 : 3;

  while (n_calls-- > 0)
    stack = opf_builder_stack(program->builder, stack,
                              g_rand_int(program->random) % (program->wanders ? 2 : N_FUNCTIONS));
  return stack;
}

static void run_until(Program *program, guint second)
{
  for (; program->second < second; program->second++) {
    for (guint i = 1; i <= SAMPLES_PER_SECOND; i++) {
      OpfSample sample = {((guint64)program->second * SAMPLES_PER_SECOND + i) * OPF_NS_PER_MS,
                          OPF_NS_PER_MS, .stack = next_stack(program), .count = 1};
      opf_builder_add_sample(program->builder, i % 100 == 0, &sample);
    }
    g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(program->builder);
    opf_capture_writer_add(program->writer, snapshot, NULL);
    opf_builder_drop_samples(program->builder);
  }
}

static double cpu_seconds(void)
{
  return (double)clock() / CLOCKS_PER_SEC;
}

/* The queries behind the window's first page. */
static void update_window(Viewer *viewer, const OpfProfile *snapshot)
{
  g_autoptr(OpfProfile) profile = opf_shortener_apply(viewer->shortener, snapshot);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, viewer->query, NULL, NULL);
  g_autoptr(OpfFindings) findings = opf_findings_new(filter, NULL, NULL);
  OpfTree *tree = opf_tree_new_for_drawing(filter, NULL, OPF_LEAST_DRAWN_SHARE, NULL, NULL);

  opf_callers_free(opf_callers_new(filter, findings->hottest.function, NULL, NULL));
  g_ptr_array_unref(opf_site_costs_for_events(filter, 1, NULL, NULL));
  opf_tracks_unref(opf_tracks_new(profile, 0, FALSE));
  g_clear_pointer(&viewer->shown, opf_tree_unref);
  viewer->shown = tree;
}

/* The first update catches up with all that came before, and is not printed. */
static void measure(Program *program, Viewer *viewer, OpfJsonWriter *json, guint second)
{
  opf_json_begin_array(json, NULL);
  for (guint i = 0; i <= N_UPDATES; i++) {
    run_until(program, second + i);

    double start = cpu_seconds();
    g_autoptr(OpfProfile) profile = opf_capture_follower_update(viewer->follower, NULL);
    double read = cpu_seconds();
    opf_costs_free(
        opf_running_costs_update(viewer->costs, profile, viewer->query, OPF_BY_FUNCTION, NULL));
    double added_up = cpu_seconds();
    update_window(viewer, profile);
    if (i == 0)
      continue;
    opf_json_begin_object(json, NULL);
    opf_json_number(json, "top", added_up - start);
    opf_json_number(json, "window", cpu_seconds() - added_up + read - start);
    opf_json_number(json, "stacks", profile->n_stacks);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

int main(int argc, char **argv)
{
  if (argc != 3)
    return 2;

  g_auto(OpfFd) fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0600);
  Program program = {g_str_equal(argv[2], "wandering"), g_rand_new_with_seed(1), opf_builder_new(),
                     opf_capture_writer_new(fd, OPF_CAPTURE_NEW)};
  Viewer viewer = {opf_capture_follower_new(argv[1], NULL), opf_running_costs_new(),
                   opf_shortener_new(OPF_MANY_STACKS), opf_query_new()};
  OpfJsonWriter json = {stdout};

  start_program(&program);
  opf_json_begin_array(&json, NULL);
  measure(&program, &viewer, &json, 60);
  measure(&program, &viewer, &json, 3600);
  opf_json_end_array(&json);
  return 0;
}
