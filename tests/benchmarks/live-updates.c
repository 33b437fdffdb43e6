/* Usage: live-updates FILE steady|wandering|eventful VIEW
 * Writes an hour of samples at 1 kHz to a capture, and follows it as `top` or the window does.
 * Prints as JSON the CPU time of updates that each add one second, after a minute and after the
 * hour. live.py lists the views. */
#include <fcntl.h>
#include <time.h>

#include "base/fd.h"
#include "base/json-writer.h"
#include "base/units.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "model/builder.h"
#include "present/colours/tree-colours.h"
#include "present/search.h"
#include "present/sheets/heap-sheet.h"
#include "query/annotate/site-costs.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/live/live-filter.h"
#include "query/marks/marks.h"
#include "query/memory/heap-plot.h"
#include "query/thread-names.h"
#include "query/timeline/highlights.h"
#include "query/timing/latency.h"
#include "query/tree/flame.h"
#include "state/filtering.h"
#include "views/time-chart/chart-data.h"
#include "views/timeline/timeline-data.h"

#define SAMPLES_PER_SECOND 1000
#define N_FUNCTIONS 2000
#define WANDERING_DEPTH 30
#define SECONDS_PER_STALL 5
#define STALL_TIME (100 * OPF_NS_PER_MS)
#define FRAMES_PER_SECOND 25
#define MARKS_PER_FRAME 4
#define READINGS_PER_SECOND 7
#define HOLDINGS_PER_SECOND 200
#define HEAP_SITES 5000
#define PERIOD (10 * OPF_NS_PER_MS)
#define SECONDS_PER_LONG_PERIOD 400
#define N_UPDATES 7
#define SHOWN_EVENTS 3
#define SELECTED_FUNCTION 1
#define GRAPH_WIDTH 1366

typedef struct {
  gboolean wanders, is_eventful;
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
  OpfThreadNamer *namer;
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
  /* A worker that no sample ever names. */
  opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"app", 0, 2});
  for (guint i = 0; i < N_FUNCTIONS; i++) {
    g_autofree char *name = g_strdup_printf("step_%u", i);
    opf_builder_named_frame(builder, module, i * 64, name);
  }
  opf_builder_stack(builder, OPF_NONE, 0);
  if (!program->is_eventful)
    return;
  opf_builder_add(builder, OPF_TABLE_SERIES, &(OpfSeries){.kind = OPF_SERIES_RESIDENT});
  opf_builder_add(builder, OPF_TABLE_TIMINGS, &(OpfTiming){.value = PERIOD, .count = 1000});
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

/* In an hour that is nearly as many frames and marks as a recording keeps. */
static void add_frames(Program *program, guint64 start)
{
  static const char *const names[MARKS_PER_FRAME] = {"events", "update", "layout", "paint"};

  for (guint i = 0; i < FRAMES_PER_SECOND; i++) {
    guint64 begin = start + i * OPF_NS_PER_SECOND / FRAMES_PER_SECOND, end = begin;

    for (guint mark = 0; mark < MARKS_PER_FRAME; mark++) {
      OpfSpan span = {end, .thread = OPF_NONE, OPF_SPAN_MARK, names[mark]};

      span.end = end += g_rand_int(program->random) % (6 * OPF_NS_PER_MS);
      opf_builder_add(program->builder, OPF_TABLE_SPANS, &span);
    }
    opf_builder_add(program->builder, OPF_TABLE_SPANS,
                    &(OpfSpan){begin, end, .thread = OPF_NONE, OPF_SPAN_FRAME, "frame"});
  }
}

static void add_memory(Program *program, guint64 start)
{
  guint32 n_sites = MIN(opf_builder_length(program->builder, OPF_TABLE_STACKS), HEAP_SITES);

  for (guint i = 0; i < READINGS_PER_SECOND; i++)
    opf_builder_add(program->builder, OPF_TABLE_READINGS,
                    &(OpfReading){0, start + i * OPF_NS_PER_SECOND / READINGS_PER_SECOND,
                                  g_rand_int(program->random)});
  for (guint i = 0; i < HOLDINGS_PER_SECOND; i++)
    opf_builder_add(program->builder, OPF_TABLE_HOLDINGS,
                    &(OpfHolding){start + 2 * i / HOLDINGS_PER_SECOND * OPF_NS_PER_MS, 0,
                                  g_rand_int(program->random) % n_sites,
                                  g_rand_int(program->random) % 100000});
}

static void add_events(Program *program, guint64 start)
{
  add_frames(program, start);
  add_memory(program, start);
  if (program->second % SECONDS_PER_LONG_PERIOD == 0)
    opf_builder_add(program->builder, OPF_TABLE_SPANS,
                    &(OpfSpan){start, start + 3 * PERIOD, .kind = OPF_SPAN_LONG_PERIOD});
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
    if (program->is_eventful)
      add_events(program, start);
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

static void update_search(Viewer *viewer, const OpfFilter *filter)
{
  g_autoptr(GRegex) search = opf_search_new("step_1", FALSE, NULL);
  g_autofree guint8 *functions = opf_search_functions(search, filter->profile);

  update_flame_graph(viewer, filter);
  opf_matches_free(opf_matches_new(viewer->tree, search, NULL, NULL));
  opf_search_weigh(search, filter, &(double){0}, NULL, NULL);
  opf_highlights_unref(opf_highlights_new(viewer->timeline->tracks, filter, functions, NULL, NULL));
}

static void update_time_chart(const OpfFilter *filter)
{
  g_autoptr(OpfFilter) latest =
      opf_filter_new_since(filter, filter->profile->end - OPF_FOLLOWED_DATA, NULL, NULL);
  g_autoptr(OpfTimeChart) chart = opf_time_chart_new(latest, NULL, NULL, NULL);
  g_autoptr(OpfChartColours) colours = opf_chart_colours_new(chart, latest, NULL, NULL);

  g_array_unref(opf_tree_legend(chart->tree, &colours->hues));
}

static void update_memory(const OpfFilter *filter)
{
  g_autoptr(OpfHeapHistory) history = opf_heap_history_new(filter, NULL, NULL);

  g_free(opf_heap_plot_new(history, (OpfColumns){0, filter->profile->end, GRAPH_WIDTH}));
  opf_sheet_unref(opf_heap_sheet_new(history, history->peak.time, history->peak.time));
}

static void update_latency(const OpfFilter *filter)
{
  g_autoptr(OpfFilter) all = opf_filter_new_for_spans(filter);
  opf_latency_unref(opf_latency_new(all, NULL, NULL));
}

static void update_page(Viewer *viewer, const OpfFilter *filter)
{
  if (g_str_equal(viewer->view, "table")) {
    update_table(filter, OPF_COLUMNS_GROUPS | OPF_COLUMNS_EVENTS);
    update_highlights(viewer, filter);
  } else if (g_str_equal(viewer->view, "search")) {
    update_search(viewer, filter);
  } else if (g_str_equal(viewer->view, "chart")) {
    update_time_chart(filter);
  } else if (g_str_equal(viewer->view, "memory")) {
    update_memory(filter);
  } else if (g_str_equal(viewer->view, "latency")) {
    update_latency(filter);
  } else if (g_str_equal(viewer->view, "marks")) {
    opf_marks_unref(opf_marks_new(filter, 0));
  } else {
    update_flame_graph(viewer, filter);
  }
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
  if (g_str_equal(view, "stalls"))
    opf_query_set_inside(query, &(OpfSpanChoice){OPF_SPAN_STALL});
  if (g_str_equal(view, "inside"))
    opf_query_set_inside(query, &(OpfSpanChoice){OPF_SPAN_MARK, .name = "paint"});
  return query;
}

/* The window's own job for the filter and the findings, and then those of the page, the timeline,
 * the source pane and the callers. */
static void update_window(Viewer *viewer, const OpfProfile *snapshot)
{
  const OpfFiltering *shown = viewer->filtering;
  OpfFiltering job = {opf_thread_namer_apply(viewer->namer, snapshot),
                      opf_shortener_ref(viewer->shortener),
                      opf_memo_ref(viewer->memo),
                      opf_query_copy(shown ? shown->query : viewer->query),
                      .known_waits = shown ? opf_waits_ref(shown->findings->waits) : NULL,
                      .follows_findings = TRUE,
                      .may_show_waits = TRUE};

  opf_filtering_run(&job, &(OpfProgress){0}, NULL);
  update_timeline(viewer, job.filter);
  update_page(viewer, job.filter);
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
    g_assert_cmpuint(opf_profile_count_spans(profile, OPF_SPAN_STALL), ==,
                     (second + i - 1) / SECONDS_PER_STALL + 1);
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
  Program program = {g_str_equal(argv[2], "wandering"), g_str_equal(argv[2], "eventful"),
                     g_rand_new_with_seed(1), opf_builder_new(),
                     opf_capture_writer_new(fd, OPF_CAPTURE_NEW)};
  Viewer viewer = {opf_capture_follower_new(argv[1], NULL),
                   argv[3],
                   opf_shortener_new(OPF_MANY_STACKS),
                   opf_memo_new(),
                   new_query(argv[3]),
                   opf_thread_namer_new()};
  OpfJsonWriter json = {stdout};

  start_program(&program);
  opf_json_begin_array(&json, NULL);
  measure(&program, &viewer, &json, 60);
  measure(&program, &viewer, &json, 3600);
  opf_json_end_array(&json);
  return 0;
}
