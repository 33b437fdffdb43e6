/* Usage: live-updates FILE steady|wandering top|first|table|inverted|filtered
 * Writes an hour of samples at 1 kHz to a capture, and follows it as `top` or the window does.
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
#include "present/colours/tree-colours.h"
#include "query/annotate/site-costs.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/live/live-filter.h"
#include "query/start-up.h"
#include "query/timeline/highlights.h"
#include "query/tree/flame.h"
#include "state/filtering.h"
#include "views/timeline/timeline-data.h"

#define SAMPLES_PER_SECOND 1000
#define N_FUNCTIONS 2000
#define WANDERING_DEPTH 30
#define SECONDS_PER_STALL 5
#define STALL_TIME (100 * OPF_NS_PER_MS)
#define N_UPDATES 7
#define SHOWN_EVENTS 3
#define SELECTED_FUNCTION 1
#define GRAPH_WIDTH 1366

typedef struct {
  gboolean wanders;
  GRand *random;
  OpfBuilder *builder;
  OpfCaptureWriter *writer;
  guint second;
} Program;

typedef struct {
  OpfCaptureFollower *follower;
  const char *view;
  OpfShortener *shortener;
  OpfMemo *memo;
  OpfQuery *query;
  OpfFiltering *filtering; /* these three are what is shown, or NULL */
  OpfTree *tree;
  OpfTimelineData *timeline;
} Viewer;

static void start_program(Program *program)
{
  OpfBuilder *builder = program->builder;
  OpfModuleId module = opf_builder_module(builder, "/home/user/app", NULL, OPF_MODULE_BINARY);

  opf_builder_event(builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
  opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){0});
  opf_builder_add(builder, OPF_TABLE_PROCESSES,
                  &(OpfProcess){.name = "app", .parent = OPF_NONE, .pid = 1});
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
    guint64 start = (guint64)program->second * OPF_NS_PER_SECOND;
    if (program->second % SECONDS_PER_STALL == 0)
      opf_builder_add(program->builder, OPF_TABLE_SPANS,
                      &(OpfSpan){start, start + STALL_TIME, 0, 0, 0, OPF_SPAN_STALL});
    g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(program->builder);
    opf_capture_writer_add(program->writer, snapshot, NULL);
    opf_builder_drop_samples(program->builder);
  }
}

static double cpu_seconds(void)
{
  return (double)clock() / CLOCKS_PER_SEC;
}

static void update_flame_graph(Viewer *viewer, const OpfFilter *filter)
{
  OpfTree *tree = opf_tree_new_for_drawing(filter, NULL, OPF_LEAST_DRAWN_SHARE, NULL, NULL);
  OpfLibraryHues hues = opf_library_hues(tree);

  g_array_unref(opf_tree_legend(tree, &hues));
  g_array_unref(opf_flame_layout(tree, OPF_ROOT, GRAPH_WIDTH, 0.5));
  g_clear_pointer(&viewer->tree, opf_tree_unref);
  viewer->tree = tree;
}

static void update_timeline(Viewer *viewer, const OpfFilter *filter)
{
  OpfTimelineData *timeline = opf_timeline_data_new(
      viewer->timeline ? viewer->timeline->tracks : NULL, filter, filter->sources[0].event, FALSE);

  g_clear_pointer(&viewer->timeline, opf_timeline_data_free);
  viewer->timeline = timeline;
}

static void update_table(const OpfFilter *filter, OpfCostColumns columns)
{
  opf_costs_free(opf_costs_new(filter, OPF_BY_FUNCTION, columns, NULL, NULL));
}

static void update_top(Viewer *viewer, const OpfProfile *snapshot)
{
  g_autoptr(OpfFilter) filter =
      opf_filter_new_live(viewer->memo, snapshot, viewer->query, NULL, NULL);
  update_table(filter, 0);
}

static void update_highlights(const Viewer *viewer, const OpfFilter *filter)
{
  g_autofree guint8 *functions = g_new0(guint8, filter->profile->n_functions);

  functions[SELECTED_FUNCTION] = TRUE;
  opf_highlights_unref(opf_highlights_new(viewer->timeline->tracks, filter, functions, NULL, NULL));
}

static OpfQuery *new_query(const char *view)
{
  OpfQuery *query = opf_query_new();

  query->inverted = g_str_equal(view, "inverted");
  if (g_str_equal(view, "filtered")) {
    query->separation = OPF_SEPARATE_THREAD;
    query->from = 10 * OPF_NS_PER_SECOND;
    opf_query_add_transform(query, OPF_TRANSFORM_FOCUS, "step_0", "app");
  }
  return query;
}

/* The window's own job for the filter and the findings, and then those of the flame graph or the
 * table, the timeline, the source pane and the callers. */
static void update_window(Viewer *viewer, const OpfProfile *snapshot)
{
  const OpfFiltering *shown = viewer->filtering;
  OpfFiltering job = {opf_profile_with_entry_names(snapshot),
                      opf_shortener_ref(viewer->shortener),
                      opf_memo_ref(viewer->memo),
                      opf_query_copy(shown ? shown->query : viewer->query),
                      .known_waits = shown ? opf_waits_ref(shown->findings->waits) : NULL,
                      .follows_findings = TRUE,
                      .may_show_waits = TRUE};

  opf_filtering_run(&job, &(OpfProgress){0}, NULL);
  update_timeline(viewer, job.filter);
  if (g_str_equal(viewer->view, "table")) {
    update_table(job.filter, OPF_COLUMNS_GROUPS | OPF_COLUMNS_EVENTS);
    update_highlights(viewer, job.filter);
  } else {
    update_flame_graph(viewer, job.filter);
  }
  g_ptr_array_unref(opf_site_costs_for_events(job.filter, SHOWN_EVENTS, NULL, NULL));
  opf_callers_free(opf_callers_new(job.filter, job.findings->hottest.function, NULL, NULL));
  g_clear_pointer(&viewer->filtering, opf_filtering_free);
  viewer->filtering = g_memdup2(&job, sizeof job);
}

/* The first update catches up with all that came before, as one does after a change of filter. */
static void measure(Program *program, Viewer *viewer, OpfJsonWriter *json, guint second)
{
  opf_json_begin_array(json, NULL);
  for (guint i = 0; i <= N_UPDATES; i++) {
    run_until(program, second + i);

    double start = cpu_seconds();
    g_autoptr(OpfProfile) profile = opf_capture_follower_update(viewer->follower, NULL);
    g_assert_cmpuint(profile->n_spans, ==, (second + i - 1) / SECONDS_PER_STALL + 1);
    (g_str_equal(viewer->view, "top") ? update_top : update_window)(viewer, profile);
    opf_json_begin_object(json, NULL);
    opf_json_number(json, "seconds", cpu_seconds() - start);
    opf_json_number(json, "stacks", profile->n_stacks);
    opf_json_end_object(json);
  }
  opf_json_end_array(json);
}

int main(int argc, char **argv)
{
  if (argc != 4)
    return 2;

  g_auto(OpfFd) fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0600);
  Program program = {g_str_equal(argv[2], "wandering"), g_rand_new_with_seed(1), opf_builder_new(),
                     opf_capture_writer_new(fd, OPF_CAPTURE_NEW)};
  Viewer viewer = {opf_capture_follower_new(argv[1], NULL), argv[3],
                   opf_shortener_new(OPF_MANY_STACKS), opf_memo_new(), new_query(argv[3])};
  OpfJsonWriter json = {stdout};

  start_program(&program);
  opf_json_begin_array(&json, NULL);
  measure(&program, &viewer, &json, 60);
  measure(&program, &viewer, &json, 3600);
  opf_json_end_array(&json);
  return 0;
}
